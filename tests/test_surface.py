"""What a release offered to programs stays. Never edit a sample: add the next release's."""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest

from tests import surface

SAMPLES = sorted(Path(__file__).with_name("samples").glob("*/surface.json"))


def accepts(now, then):
    """Whether every call that fitted the parameters `then` fits those of `now`."""

    def positional(parameters):
        return [each.rstrip("=") for each in parameters if each[0] not in ":*"]

    def names(parameters, optional):
        return {each.strip(":/=") for each in parameters if each.endswith("=") == optional}

    starred = {name for name in names(now, False) if name.startswith("*")}
    return (
        positional(now)[: len(positional(then))] == positional(then)
        and names(then, True) <= names(now, True)
        and names(then, False) <= names(now, False) | names(now, True)
        and names(now, False) - starred <= names(then, False)
    )


def problem(name, then):
    module, _, path = name.partition(":")
    *owners, last = path.split(".")
    owner = pkgutil.resolve_name(f"{module}:{'.'.join(owners)}" if owners else module)
    if not hasattr(owner, last):
        is_field = inspect.isclass(owner) and last in surface.members(owner)
        return None if is_field else f"{name} is gone"
    now = surface.parameters(getattr(owner, last))
    if then is not None and (now is None or not accepts(now, then)):
        return f"{name} took {then}, and takes {now}"
    return None


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.parent.name)
def test_released_names_and_arguments_stay(sample):
    names = json.loads(sample.read_text())["names"]
    assert list(filter(None, (problem(name, then) for name, then in names.items()))) == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.parent.name)
def test_released_commands_and_flags_stay(sample):
    now = surface.flags()
    gone = [
        (command, flag)
        for command, flags in json.loads(sample.read_text())["commands"].items()
        for flag in [None, *flags]
        if command not in now or (flag and flag not in now[command])
    ]
    assert gone == []


@pytest.mark.parametrize(
    ("now", "fits"),
    [
        (["task", "seed=", ":budget=", ":clock="], True),
        (["task=", "seed=", "budget="], True),
        (["task", ":budget="], False),
        (["task", "seed", ":budget="], False),
        (["seed=", "task=", ":budget="], False),
        (["task", "seed=", ":budget=", ":clock"], False),
    ],
)
def test_a_change_that_breaks_a_call_is_noticed(now, fits):
    assert accepts(now, ["task", "seed=", ":budget="]) == fits


def test_a_name_that_goes_is_noticed():
    assert (
        problem("teamgym.wrappers:Record.rewind", None) == "teamgym.wrappers:Record.rewind is gone"
    )
