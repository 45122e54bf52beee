import re

from tests.playing import command


def test_the_team_that_coordinates_beats_the_one_that_does_not():
    done = command("demo", "--task", "cachetools")
    assert done.returncode == 0, done.stderr
    scores = dict(re.findall(r"(?m)^(oracle|silent) +(\d\.\d\d) ", done.stdout))
    assert float(scores["silent"]) < float(scores["oracle"]) == 1
    assert re.search(r"\.+#+ +step \d", done.stdout) and "never" in done.stdout
