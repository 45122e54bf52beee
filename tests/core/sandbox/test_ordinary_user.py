"""Bubblewrap works, and isolates, without root. Run as root, this test gives it up."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[3]
NOBODY = 65534


def as_nobody(command):
    """Run in a mount namespace where this Python and this checkout can be reached by anyone."""
    needed = [Path(path).resolve() for path in (sys.base_prefix, sys.prefix, ROOT)]
    closed = {p for path in needed for p in path.parents if not p.stat().st_mode & 0o001}
    view = ["bwrap", "--dev-bind", "/", "/"]
    for folder in sorted(closed):
        view += ["--tmpfs", folder]
    for path in (path for path in needed if closed & set(path.parents)):
        view += [part for parent in reversed(path.parents) for part in ("--dir", parent)]
        view += ["--ro-bind", path, path]
    drop = [
        "setpriv",
        f"--reuid={NOBODY}",
        f"--regid={NOBODY}",
        "--clear-groups",
        "--inh-caps=-all",
    ]
    return [*view, *drop, *command]


def test_the_contract_holds_and_an_episode_runs_for_an_ordinary_user():
    tests = [
        "tests/core/sandbox/test_contract.py",
        "tests/envs/base/test_fork.py::test_looking_at_locked_files_leaves_them_locked",
        "tests/envs/asyncode/test_protocols.py::test_peers_get_full_marks_beside_a_stray_file",
    ]
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qp",
        "no:cacheprovider",
        "-k",
        "not docker",
        *tests,
    ]
    with tempfile.TemporaryDirectory() as home:
        if os.getuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            command = as_nobody(command)
        variables = os.environ | {"HOME": home, "TMPDIR": home, "TEAMGYM_CACHE": f"{home}/a cäche"}
        variables["UV_CACHE_DIR"] = f"{home}/uv"
        done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-5000:] + done.stderr
        assert (Path(home) / "a cäche").stat().st_uid != 0
