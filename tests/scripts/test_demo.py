import re

import pytest

from tests.playing import command


@pytest.mark.parametrize("version", [(), ("--env", "asyncode_v0")])
def test_the_team_that_coordinates_beats_the_one_that_does_not(version):
    done = command("demo", "--task", "cssselect", *version)
    assert done.returncode == 0, done.stderr
    scores = dict(re.findall(r"(?m)^(oracle|silent) +(\d\.\d\d) ", done.stdout))
    assert float(scores["silent"]) < float(scores["oracle"]) == 1
    assert re.search(r"\.+#+ +step \d", done.stdout) and "never" in done.stdout
    assert ("who heard at" in done.stdout) == (not version)
