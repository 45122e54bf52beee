from pathlib import Path

import pytest

from teamgym import tasks
from teamgym.baselines import validation_record
from teamgym.envs.asyncode_v1 import parallel_env as asyncode_env
from teamgym.tasks.asyncode.v1 import CATALOGUE
from teamgym.tasks.catalogue import Check


@pytest.mark.parametrize(
    ("edited", "still_good"),
    [
        ("icae/grader.py", True),
        ("asyncode/factory/make.py", True),
        ("asyncode/v1/marking.py", False),
        ("seeding.py", False),
    ],
)
def test_a_record_outlasts_only_changes_to_code_that_validation_does_not_run(
    edited, still_good, tmp_path, monkeypatch
):
    task, path = CATALOGUE.load("cachetools"), tmp_path / "record.jsonl"
    validation_record.ValidationRecord(asyncode_env, {}, path).add(task, [Check("sound", True)])

    read_text, source = Path.read_text, Path(tasks.__file__).parent / edited
    monkeypatch.setattr(
        Path, "read_text", lambda self, **how: read_text(self, **how) + "#" * (self == source)
    )
    monkeypatch.setattr(
        validation_record, "_code_digest", validation_record._code_digest.__wrapped__
    )
    later = validation_record.ValidationRecord(asyncode_env, {}, path)
    assert bool(later.passed(task)) is still_good
