import dataclasses

import pytest

from teamgym.sandbox import backend
from teamgym.tasks.asuka import script
from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.task import CATALOGUE, Criterion
from teamgym.tasks.asuka.tester import play


@pytest.fixture(scope="package")
def browser():
    with Browser(backend()) as browser:
        yield browser


@pytest.fixture(scope="package")
def expenses():
    return CATALOGUE.load("expenses")


@pytest.fixture
def judge(browser, expenses):
    """Play a script on a page, with the values and words of the expenses task."""

    def run(page, text, seed=0, **files):
        site = {"index.html": page, **{f"{name}.html": body for name, body in files.items()}}
        browser.load({name: f"<!doctype html>{body}".encode() for name, body in site.items()})
        criterion = Criterion("c", "functionality", 1, (), "It works.", script.parse(text, {}))
        return play(browser, dataclasses.replace(expenses, criteria=(criterion,)), criterion, seed)

    return run
