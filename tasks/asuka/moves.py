"""Operating a page one move at a time, for whoever reads its accessibility tree."""

import time
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from teamgym.schema import Model
from teamgym.tasks.asuka.browser import Browser
from teamgym.tasks.asuka.player import ScriptPlayer
from teamgym.tasks.asuka.script import Step
from teamgym.tasks.asuka.session import Session, StepFailed
from teamgym.tasks.asuka.vocabulary import LiteralVocabulary

MAX_WAIT_SECONDS = 3600
MAX_TREE_CHARS = 20_000


class Move(Model):
    """One thing that a person does on the page."""

    action: Literal["click", "fill", "press", "wait", "reload", "resize"]
    target: str = Field("", max_length=200, description="For click and fill: the control's name.")
    value: str = Field(
        "",
        max_length=5000,
        description="Text or an option for fill (on or off for a checkbox), a key such as Enter "
        "for press, seconds for wait, a width in pixels for resize, "
        "or the answer to a prompt that a click opens.",
    )
    row: str = Field("", max_length=200, description="Text of the row or card that holds it.")


def make(browser: Browser, move: Move) -> str:
    """Make the move, and say what stood in its way, if anything."""
    args = {
        "click": (move.target,),
        "fill": (f"{move.target.rstrip('?')}={move.value}",),
        "reload": (),
    }
    if move.action in ("click", "fill") and not move.target.strip():
        return f"{move.action} needs a target."
    if move.action == "wait" and not _within(move.value, 0, MAX_WAIT_SECONDS):
        return f"wait needs a value of 0 to {MAX_WAIT_SECONDS} seconds."
    if move.action == "resize" and not (move.value.isdecimal() and _within(move.value, 200, 2560)):
        return "resize needs a value of 200 to 2560 pixels."
    try:
        step = Step(move.action, args.get(move.action, (move.value,)), item=move.row or None)
        answer = Step("fill", (f"={move.value}",)) if move.value else None
        ScriptPlayer(Session(browser, LiteralVocabulary({}, {}), guesses=False)).do(
            step, following=answer
        )
    except StepFailed as error:
        return str(error)
    return ""


def make_all(browser: Browser, moves: Iterable[Move], timeout: float) -> str:
    """Make the moves up to the first that can't be made, and say why not."""
    deadline = time.monotonic() + timeout
    for number, move in enumerate(moves, 1):
        if time.monotonic() > deadline:
            return f"Timed out after {timeout:g} seconds, before step {number}."
        if trouble := make(browser, move):
            return f"Step {number} failed. {trouble}"
    return ""


def describe(browser: Browser) -> str:
    """The page as text: its accessibility tree, and any alerts."""
    tree = browser.tree()
    if len(tree) > MAX_TREE_CHARS:
        tree = f"{tree[:MAX_TREE_CHARS]}\n[... {len(tree) - MAX_TREE_CHARS} characters cut ...]"
    return "\n".join([tree or "(The page is blank.)", *(f"Alert: {x}" for x in browser.alerts)])


def _within(text: str, least: float, most: float) -> bool:
    try:
        return least <= float(text) <= most
    except ValueError:
        return False
