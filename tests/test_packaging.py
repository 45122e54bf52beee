"""The package works away from its checkout, installed from a wheel and from a git URL."""

import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
import uv

from teamgym import registry
from teamgym.extras import EXTRAS

ROOT = Path(__file__).parents[1]
FOLDERS = ("core", "baselines", "envs", "scripts", "tasks", "wrappers")
PLAY = """
import sys, teamgym
from teamgym import registry
from teamgym.baselines import rollout
assert teamgym.__file__.startswith(sys.prefix), teamgym.__file__
for name in sys.argv[1:]:
    is_swecraft = name.startswith("swecraft")
    with registry.environment(name)("stylesheets" if is_swecraft else None) as env:
        score = rollout(env, "oracle", seed=0).metrics["score"]
        assert score > 1.1 if is_swecraft else score == 1, name
"""
MODULES = [each.module for each in registry.VERSIONS.values() if each.module.startswith("teamgym.")]
NAMES = [module.rpartition(".")[2] for module in MODULES]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it is now."""
    folder = tmp_path_factory.mktemp("clone")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("LICENSE", "README.md", "pyproject.toml", "setup.cfg", "setup.py"):
        shutil.copy(ROOT / name, folder)
    commit = (
        "git init -q && git add -A && git -c user.name=t -c user.email=t@t.invalid commit -qm t"
    )
    run("sh", "-c", commit, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    """Built through a source archive, so that this is checked too."""
    folder = tmp_path_factory.mktemp("dist")
    run(uv.find_uv_bin(), "build", "-q", "--python", sys.executable, "-o", folder, cwd=clone)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_module_and_task_file(clone, wheel):
    tracked = run("git", "ls-files", "-z", *FOLDERS, cwd=clone).split("\0")[:-1]
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    plugin = {"teamgym_verifiers/__init__.py"}
    assert held == {f"teamgym/{path.removeprefix('core/')}" for path in tracked} | plugin


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_environment_runs_from_an_install(clone, wheel, source, tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    package = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    run(uv.find_uv_bin(), "pip", "install", "-q", "--no-deps", "-p", python, package, cwd=tmp_path)
    # Dependencies come from this environment. A path added so doesn't load our editable install.
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    (tmp_path / "venv/bin/uv").symlink_to(uv.find_uv_bin())
    run(python, "-c", PLAY, *NAMES, cwd=tmp_path)
    assert "tinydb" in run(tmp_path / "venv/bin/teamgym", "tasks", "list", "asyncode", cwd=tmp_path)


def test_importing_the_environments_imports_no_extra(tmp_path):
    script = f"import sys, teamgym.wrappers, teamgym.baselines, {', '.join(MODULES)}"
    loaded = run(sys.executable, "-c", f"{script}; print(*sys.modules)", cwd=tmp_path).split()
    assert {module for extra in EXTRAS.values() for module in extra}.isdisjoint(loaded)
