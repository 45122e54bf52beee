"""Projects that need their own pytest, come from git, or test with threads."""

import json

import pytest
from typer.testing import CliRunner

from teamgym import InfrastructureError, TaskError
from teamgym.folders import File
from teamgym.scripts.main import app
from teamgym.sources.git import Commit
from teamgym.tasks.asyncode import CATALOGUE, briefs
from teamgym.tasks.asyncode.factory import locking

MODERN = {
    "pyproject.toml": """
        [project]
        name = "pair"
        version = "1"
        [dependency-groups]
        test = ["pytest>=9", "pytest-asyncio==1.3.0", "pytest-cov", "pytest-sugar"]
        [tool.pytest]
        addopts = ["-x", "--cov=pair", "-m", "not manual"]
        asyncio_mode = "auto"
        markers = ["manual"]
    """,
    "tests/test_modern.py": """
        import pytest
        from pair import high

        async def test_awaited(): assert high.two() == 2
        def test_parts(subtests):
            with subtests.test():
                assert high.two() == 2
        def test_a_part_fails(subtests):
            with subtests.test():
                assert high.two() == 3
        @pytest.mark.manual
        def test_by_hand(): pass
    """,
}


def names(manifest):
    return {test.partition("::")[2] for test in manifest.tests}


def test_a_project_is_tested_with_its_own_pytest_settings_and_plugins(make_task, pair):
    result, folder = make_task(pair | MODERN)
    assert result.exit_code == 0, (result.output, result.exception)
    manifest = CATALOGUE.load(folder).manifest
    assert names(manifest) == {"test_one", "test_two", "test_awaited", "test_parts"}
    assert manifest.grading == "plain" and "sugar" not in str(manifest.lock)
    assert "tests/test_modern.py::test_a_part_fails" in result.output


@pytest.mark.parametrize(
    ("path", "text", "grading"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]\nminversion = '6'", "trimmed"),
        ("pyproject.toml", "[tool.pytest.ini_options]\nminversion = '9.0'", "plain"),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\npytest = '^9.0'", "plain"),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\npytest = '^7.1'", "trimmed"),
        ("tox.ini", "[tox]\nminversion = 14\n[testenv]\ndeps = pytest-cov", "trimmed"),
        ("tox.ini", "[testenv]\ndeps =\n  pytest-httpserver>=1  # A server.", "plain"),
        ("requirements-dev.txt", "pytest==5.4\npytest-mock\npytest-flake8", "trimmed"),
        ("setup.py", "setup(tests_require=['pytest-trio'])", "plain"),
    ],
)
def test_the_quick_way_is_taken_where_it_will_do(path, text, grading):
    assert locking.choose_grading({path: File(text.encode())}) == grading


def test_a_test_that_waits_for_ever_on_unfinished_code_is_dropped(make_task, pair):
    waits = """
        import queue, threading
        from pair import high

        def test_waits():
            results = queue.Queue()
            threading.Thread(target=lambda: results.put(high.two())).start()
            assert results.get() == 2
    """
    result, folder = make_task(pair | {"tests/test_waits.py": waits}, name="my café")
    assert result.exit_code == 0, (result.output, result.exception)
    causes = json.loads((folder / "left-out.json").read_bytes())
    assert causes == {
        "tests/test_waits.py::test_waits": "hangs or crashes while code is unfinished"
    }


def test_files_that_exit_or_wait_for_a_server_cost_only_those_tests(make_task, pair):
    waits = """
        import threading
        from pair import high

        def test_waits_long(): threading.Event().wait()
        def test_then_gets_less_time(): threading.Event().wait(5)
        def test_goes_on(): assert high.two() == 2
    """
    exits = "import sys\nsys.exit()\ndef test_never(): pass"
    result, folder = make_task(pair | {"tests/test_waits.py": waits, "tests/test_exits.py": exits})
    assert result.exit_code == 0, (result.output, result.exception)
    assert json.loads((folder / "left-out.json").read_bytes()) == {
        "tests/test_exits.py": "does not import: It calls sys.exit.",
        "tests/test_waits.py::test_waits_long": "is slow",
        "tests/test_waits.py::test_then_gets_less_time": "is slow",
    }


def test_a_git_commit_is_a_source(tmp_path, commit, pair):
    repository = tmp_path / "pair lib"
    hidden_from_archives = {".gitattributes": "tests export-ignore"}
    source = f"git+{repository.as_uri()}@{commit(repository, pair | hidden_from_archives)}"
    commit(repository, {"pair/low.py": "raise SystemExit"})
    made = CliRunner().invoke(app, ["tasks", "make", "asyncode", source, "--out", tmp_path / "t"])
    assert made.exit_code == 0, (made.output, made.exception)
    row = CATALOGUE.load(tmp_path / "t").summary()
    assert (row["source"], row["package"], row["released"]) == (source, "pair lib", "2021-03-04")


def test_a_bad_git_source_says_what_is_wrong(tmp_path, commit, pair):
    commit(tmp_path, pair)
    with pytest.raises(TaskError, match="all 40 digits"):
        Commit.from_text(f"git+{tmp_path.as_uri()}@main")
    with pytest.raises(TaskError, match="password"):
        Commit.from_text(f"git+https://me:secret@host.invalid/a@{'1' * 40}")
    with pytest.raises(TaskError, match="url"):
        Commit.from_text(f"git+--upload-pack=true@{'1' * 40}")
    with pytest.raises(TaskError, match="has no commit 1111"):
        Commit.from_text(f"git+{tmp_path.as_uri()}@{'1' * 40}").files()
    with pytest.raises(InfrastructureError, match="Cannot fetch"):
        Commit.from_text(f"git+{tmp_path.as_uri()}/absent@{'1' * 40}").files()


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("aniso8601", "Its signatures, documents and tests", "docstrings"),
        ("flask", "`_after_request_functions`: set in `RequestContext.__init__`", "`_cv_tokens`"),
        ("simpy", "`_capacity`: set in `BaseResource.__init__`", "`_ok`"),
    ],
)
def test_a_completed_problem_is_true_and_names_what_owners_share(name, said, unsaid):
    problem = briefs.complete_problem(CATALOGUE.load(name))
    assert said in problem and unsaid not in problem


def test_lists_filter_by_release_date():
    def listed(*flags):
        result = CliRunner().invoke(app, ["tasks", "list", "asyncode", "--json", *flags])
        return {row["name"] for row in json.loads(result.stdout)}

    assert listed("--released-after", "2024-08-17", "--released-before", "2024-08-19") == {
        "cachetools"
    }
    assert "cachetools" not in listed("--released-after", "2024-08-18")
    assert listed("--released-after", "1990-01-01") == set(CATALOGUE.names())
