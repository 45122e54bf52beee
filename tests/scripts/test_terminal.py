import logging

import pytest

from teamgym import TaskError, registry
from teamgym.scripts import terminal


@pytest.mark.parametrize("order", [1, -1])
def test_setting_an_option_both_whole_and_in_part_names_it(order):
    with pytest.raises(TaskError, match=r"Cannot set limits.*limits.* already set"):
        terminal.options(["limits=3", "limits.memory_mb=5"][::order])


def test_a_newer_version_is_mentioned_in_one_line(monkeypatch, capsys):
    monkeypatch.setattr(registry, "newer", {"asyncode": "asyncode_v9"}.get)
    assert terminal.environment("asyncode") is terminal.environment("asyncode_v0")
    said = capsys.readouterr()
    assert said.err == "asyncode is asyncode_v0. A newer version exists: asyncode_v9.\n"
    assert not said.out


def test_verbose_prints_each_of_our_records_once_as_plain_text(monkeypatch, capsys):
    logger = logging.getLogger("teamgym")
    monkeypatch.setattr(logger, "handlers", [])
    try:
        terminal.verbose()
        terminal.verbose()
        logging.getLogger("teamgym.part").debug("task %s", "\x1b[2J")
        logging.getLogger("other").info("not ours")
    finally:
        logger.setLevel(logging.NOTSET)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith(r"teamgym.part: task \x1b[2J")
