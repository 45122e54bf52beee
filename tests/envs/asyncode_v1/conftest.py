import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from teamgym.scripts.main import app

TILL = Path(__file__).parents[2] / "samples/till"


@pytest.fixture(scope="session")
def till(tmp_path_factory):
    """A small library of our own as a task: `dev_0` owns `money`, and `dev_1` `receipt`."""
    folder = tmp_path_factory.mktemp("tasks") / "till"
    for arguments in (("asyncode", TILL / "project", "--out", folder), ("asyncode_v1", folder)):
        result = CliRunner().invoke(app, ["tasks", "make", *map(str, arguments)])
        assert result.exit_code == 0, (result.output, result.exception)
    shutil.copy(TILL / "changes.toml", folder)
    return str(folder)
