"""`tasks import asyncodebench`, on a small benchmark of our own in the original's format."""

import hashlib
import json
import re
import shutil

import pytest
from typer.testing import CliRunner

from teamgym import TaskError
from teamgym.baselines import rollout
from teamgym.envs import asyncode_v0
from teamgym.scripts.main import app
from teamgym.tasks.asyncode import CATALOGUE

TESTS = "tests/test_pair.py"
MORE_TESTS = """
import pytest
from pair import high

@pytest.mark.parametrize("word", ["two words", "broken"])
def test_words(word): assert high.two() == len(word.split())
def test_slow(): pass
"""
STRIPPED = {
    "pair/low.py": "# Nothing is left.\n",
    "pair/high.py": "from pair.low import one\n\ndef two():\n    pass\n",
}
OVERLAY = """\
--- a/pair/low.py
+++ b/pair/low.py
@@ -1 +1,2 @@
-# Nothing is left.
+def one():
+    pass
"""
PATCH = "data/overlays/commit0/pair/0001-import.patch"
INDEX = "manifests/release/v0.4/task_index.json"
PROBLEM = "Restore the pair.\n\nKeep its API."
CHECKER = [f"{TESTS}::test_two", "tests/test_more.py::test_words[two words]", f"{TESTS}::test_one"]


def point(name, producer, consumer, tests):
    lists = {f"{side}_probe_tests": tests for side in ("upstream", "downstream", "integrated")}
    ends = {"producer_agent": producer, "consumer_agent": consumer}
    kind = {"dependency_type": "shared_api_contract", "contract_summary": "They agree."}
    return {"dependency_id": name, **ends, **kind, **lists}


def specialist(name, *targets):
    paths = {"writable_paths": [f"pair/{name}.py"], "primary_test_targets": targets}
    return {"agent_id": f"{name}_agent", "role": f"{name} specialist", **paths}


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory, write_tree, commit, pair):
    folder = tmp_path_factory.mktemp("original")
    commit(folder / "repos/pair", pair | {"tests/test_more.py": MORE_TESTS})
    start = commit(folder / "repos/pair", STRIPPED)
    team = [specialist("low", TESTS), specialist("high", "tests", "-q", "-k", "not slow")]
    documents = {
        "task": {
            "problem_statement": PROBLEM,
            "evaluator_command": [
                "python",
                "-m",
                "pytest",
                "-q",
                "tests",
                "-k",
                "one or two or words",
            ],
            "upstream_version": start,
        },
        "scenarios": {"scenarios": [{"execution_mode": "serial_specialists", "assignments": team}]},
        "metrics": {
            "dependency_points": [
                point("pair.low_to_high", "low_agent", "high_agent", CHECKER),
                point("pair.low_to_all", "low_agent", "integrator", [f"{TESTS}::test_one"]),
            ]
        },
    }
    paths = {
        "task": "manifests/pilot/v0.3/tasks/commit0_pair.json",
        "scenarios": "manifests/pilot/v0.3/scenarios/commit0_pair.json",
        "metrics": "manifests/pilot/v0.3/metrics/commit0_pair_async_metrics.json",
    }
    files = {paths[kind]: json.dumps(data) for kind, data in documents.items()} | {PATCH: OVERLAY}

    def pinned(path):
        return {"path": path, "sha256": hashlib.sha256(files[path].encode()).hexdigest()}

    def entry(name, origin, repository):
        source = {"repository": repository, "base_sha": start, "overlays": [pinned(PATCH)]}
        artifacts = {kind: pinned(path) for kind, path in paths.items()}
        names = {"task_id": f"asyncodebench:{name}", "source_task_id": f"{origin}:{name}"}
        return names | {"source": source, "artifacts": artifacts}

    tasks = [entry("pair", "commit0", "pair"), entry("apache-tvm-1", "pr-hard", "apache/tvm")]
    write_tree(folder / "clone", files | {INDEX: json.dumps({"tasks": tasks})})
    return folder


def run_import(benchmark, clone, out, *options):
    arguments = [clone, "--out", out, "--repos", benchmark / "repos", *options]
    return CliRunner().invoke(app, ["tasks", "import", "asyncodebench", *map(str, arguments)])


@pytest.fixture(scope="module")
def imported(benchmark):
    result = run_import(benchmark, benchmark / "clone", benchmark / "out")
    assert result.exit_code == 0, (result.output, result.exception)
    assert "apache-tvm-1: skipped, since it needs a C++ build" in result.output
    return CATALOGUE.at(benchmark / "out").load("pair")


def test_the_originals_trees_owners_words_and_checkers_are_kept(imported, pair):
    manifest = imported.manifest
    assert imported.start["pair/low.py"].data == b"def one():\n    pass\n"
    assert imported.reference["pair/low.py"].data.decode() == pair["pair/low.py"]
    assert manifest.problem == PROBLEM
    assert [(each.files, each.tests) for each in manifest.agents.values()] == [
        (("pair/low.py",), (TESTS,)),
        (("pair/high.py",), ("tests",)),
    ]
    assert [(d.producer, d.consumer, list(d.integrated)) for d in manifest.dependencies] == [
        ("dev_0", "dev_1", CHECKER),
        ("dev_0", "integrator", [f"{TESTS}::test_one"]),
    ]
    assert sorted(manifest.tests) == sorted(CHECKER)


def test_an_imported_task_plays_and_is_drawn_with_its_integrator(imported):
    with asyncode_v0.parallel_env(imported.folder, protocol="async_manager") as env:
        metrics = rollout(env, "oracle", seed=0).metrics
        assert (metrics["score"], metrics["success"]) == (1, True)
        assert "integrator" in env.panels()[0].nodes


def test_a_clone_without_an_index_gives_the_same_task(benchmark, imported, tmp_path):
    clone = shutil.copytree(benchmark / "clone", tmp_path / "clone")
    (clone / INDEX).unlink()
    assert run_import(benchmark, clone, tmp_path / "out").exit_code == 0
    assert CATALOGUE.at(tmp_path / "out").load("pair").hash == imported.hash
    assert "already there" in run_import(benchmark, clone, tmp_path / "out").output


def test_a_repository_that_cannot_be_fetched_stops_no_other_task(benchmark, tmp_path):
    (tmp_path / "repos/pair").mkdir(parents=True)
    clone = shutil.copytree(benchmark / "clone", tmp_path / "clone")
    (clone / INDEX).unlink()
    for path in clone.rglob("*.json"):  # A commit that is in no cache.
        path.write_text(re.sub(r'"[0-9a-f]{40}"', f'"{"1" * 40}"', path.read_text()))
    result = run_import(tmp_path, clone, tmp_path / "out")
    assert "pair: skipped, since Cannot fetch" in result.output
    assert "0 of 1 tasks" in result.output


def test_a_changed_overlay_is_refused(benchmark, tmp_path):
    clone = shutil.copytree(benchmark / "clone", tmp_path / "clone")
    (clone / PATCH).write_text(OVERLAY.replace("pass", "return 1"))
    result = run_import(benchmark, clone, tmp_path / "out")
    assert result.exit_code == 1 and f"{PATCH} differs from the hash" in result.output
    assert not (tmp_path / "out").exists()


def test_a_task_that_the_release_does_not_solve_is_kept_only_on_request(benchmark, tmp_path):
    clone = shutil.copytree(benchmark / "clone", tmp_path / "clone")
    (clone / INDEX).unlink()
    metrics = next(clone.rglob("*_metrics.json"))
    metrics.write_text(metrics.read_text().replace("two words", "broken"))
    refused = run_import(benchmark, clone, tmp_path / "out")
    assert refused.exit_code == 1 and "test_words[broken]" in refused.output
    assert run_import(benchmark, clone, tmp_path / "out", "--no-validate").exit_code == 0
    assert CATALOGUE.at(tmp_path / "out").names() == ["pair"]


def test_another_folder_is_refused(benchmark, tmp_path):
    refusal = run_import(benchmark, tmp_path, tmp_path / "out").exception
    assert isinstance(refusal, TaskError) and "not a clone of AsynCodeBench" in str(refusal)
