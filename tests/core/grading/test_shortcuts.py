"""What makes the grader quick must leave its verdicts those of a new pytest process."""

import dataclasses
import re
from pathlib import Path

import pytest

from teamgym import sandbox
from teamgym.folders import File
from teamgym.grading import Grader, Suite, preloading
from teamgym.sandbox import Mount, Sandbox, Spec
from teamgym.sources import environments
from teamgym.tasks.asyncode import CATALOGUE

AWKWARD = """
import gc, logging, os, sys, threading, unittest, pytest

strict = pytest.mark.filterwarnings("error")
class Noisy:
    def __del__(self): raise ValueError
def stray():
    thread = threading.Thread(target=lambda: 1 / 0)
    thread.start(); thread.join()
@pytest.fixture
def stray_after():
    yield
    stray()

def test_thread(): stray()
@strict
def test_strict_thread(): stray()
@strict
def test_strict_thread_in_teardown(stray_after): pass
def test_unraisable(): Noisy()
@strict
def test_strict_unraisable(): Noisy()
@pytest.mark.filterwarnings("error", "ignore:Exception ignored in")
def test_excused_unraisable(): Noisy()
def test_prints(): print("earlier"); os.write(2, b"earlier")
def test_capfd(capfd):
    os.system("echo out"); print("err", file=sys.stderr)
    assert capfd.readouterr() == ("out\\n", "err\\n")
def test_spoils_the_streams(): sys.stdout = None; os.close(2)
def test_has_the_streams(): sys.stdout.write("."); os.write(2, b".")
def test_caplog(caplog):
    logging.warning("said")
    assert caplog.messages == ["said"]
def test_tmp_path(tmp_path): assert gc.isenabled() and tmp_path.is_dir()
@pytest.fixture
def fail(): pass
def test_own_fixtures(stray_after, fail): pass
class TestNew:
    @pytest.fixture
    def given(self): pass
    def test_fixture(self, given): pass
def test_no_fixture_of_a_sibling(inner): pass

class TestOld(unittest.TestCase):
    @pytest.fixture(autouse=True)
    def run_first(self): self.given = 1
    def test_fixture(self): assert self.given
    def test_cleanup(self): self.addCleanup(lambda: 1 / 0)
class TestBrokenClass(unittest.TestCase):
    @classmethod
    def tearDownClass(cls): raise ValueError
    def test_last(self): pass
"""
HOOKS = """
import pytest
@pytest.fixture
def inner(): pass
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "teardown" and "vetoed" in item.name:
        report.outcome = "failed"
    return report
"""
TREE = {
    "a/conftest.py": HOOKS,
    "a/test_one.py": "def test_inner(inner): pass\ndef test_vetoed(): pass\n",
    "a/test_two.py": "def test_inner(inner): pass\n",
    "b/test_awkward.py": AWKWARD + "def test_not_vetoed(): pass\n",
}


def files(texts):
    return {path: File(text.encode()) for path, text in texts.items()}


@pytest.mark.parametrize("options", [(), ("-s",), ("--capture=sys", "-pno:threadexception")])
def test_awkward_tests_end_as_they_do_in_a_new_process(options):
    tree = files(TREE)
    if options:  # Without capture by descriptor, nothing would open it again.
        tree["b/test_awkward.py"] = File(re.sub("def test_spoils.*", "", AWKWARD).encode())
    suite = Suite(tree, CATALOGUE.load("cachetools").manifest.lock, pytest_options=options)
    grader = Grader(sandbox.backend(), suite)
    ours = grader.outcomes({}, [path for path in tree if "test_" in path])
    with Sandbox(grader.backend, Spec(grader.spec.mounts, grader.spec.environment)) as plain:
        plain.load(tree)
        output = plain.run(f"python -m pytest -rA --tb=no {' '.join(options)}").output
    ends = re.findall(r"^(PASSED|FAILED|ERROR) (\S+::\S+)", output, re.MULTILINE)
    theirs = {test: all(end == "PASSED" for end, t in ends if t == test) for _, test in ends}
    assert ours.complete and ours.outcomes == theirs
    plainly = Grader(grader.backend, dataclasses.replace(suite, grading="plain"))
    assert plainly.outcomes({}, ["a", "b/test_awkward.py"]).outcomes == theirs
    assert 5 <= sum(theirs.values()) <= len(theirs) - 5


def test_the_parent_imports_only_dependencies_that_forks_can_share(tmp_path):
    installed = {
        "plain": "",
        "optional": "try: import lib\nexcept ImportError: lib = None",
        "threaded": "import threading; threading.Timer(9, print).start()",
        "opener": "file = open('/dev/null')",
        "broken": "raise ValueError",
        "shadowed": "",
        "unused": "",
    }
    for name, text in installed.items():
        (tmp_path / f"{name}.py").write_text(text)
    imports = "".join(f"import {name}\n" for name in installed if name != "unused")
    tree = files({"lib.py": imports, "tests/shadowed.py": ""})
    look = tmp_path / "look.py"
    look.write_text("import sys\ndef run(_): print(*sys.modules)")
    warm = Path(preloading.__file__).with_name("guest") / "teamgym_warm.py"
    spec = Spec(
        mounts=(Mount(tmp_path, environments.TARGET),),
        modules=(warm, look),
        module_path=(environments.TARGET,),
        preparation=("teamgym_warm:preload", preloading.request(tree, ["."], tmp_path)),
    )
    with Sandbox(sandbox.backend(), spec) as parent:
        assert installed.keys() & parent.call("look:run").output.split() == {"plain"}
