import json
import os
import re
import shlex
from pathlib import Path

import pytest

from teamgym import call, testing
from teamgym.baselines import rollout
from teamgym.envs import icae_v1
from teamgym.envs.icae.v1.policies import lookup_project
from teamgym.folders import File, read_files
from tests.playing import act, command, events, sh

LIBRARY, PROJECT = "identifier-names", "caching-proxy"
QUICK = {"user": "lexical"}


def started(task=LIBRARY, seed=0, **options):
    env = icae_v1.parallel_env(task, **QUICK, **options)
    env.reset(seed=seed)
    return env


def writes(files):
    return [call("write_file", path=path, content=f.data.decode()) for path, f in files.items()]


def played(policy, task=LIBRARY, seed=0, **options):
    with icae_v1.parallel_env(task, **QUICK, **options) as env:
        return rollout(env, policy, seed=seed).metrics


def test_pettingzoo_and_gymnasium_accept_it():
    testing.check_pettingzoo(icae_v1, team_size=2, **QUICK)
    testing.check_gymnasium("icae_v1", **QUICK)


def test_an_episode_replays_and_forks():
    testing.check_replay(icae_v1, "asks", questions=3, **QUICK)
    testing.check_fork(icae_v1, "asks", prefix=2, questions=4, **QUICK)


def test_the_seed_decides_the_records_the_examples_and_the_outputs():
    with started(seed=1) as one, started(seed=2) as other, started(seed=1) as again:
        wishes = [env.episode.requirements for env in (one, other, again)]
        assert wishes[0].records == wishes[2].records
        assert wishes[0].records[-1].answer != wishes[1].records[-1].answer
        assert wishes[0].brief("full") != wishes[1].brief("full")
        assert wishes[0].brief("normal") == wishes[1].brief("normal")
        theirs = [*writes(wishes[1].reference()), call("submit")]
        assert one.step({"dev_0": theirs})[1]["dev_0"] < 0.6
        assert other.step({"dev_0": theirs})[1] == {"dev_0": 1}


def test_the_workspace_holds_nothing_of_the_draw():
    with started() as env:
        search = "find / -name rules.json -o -name 'cases.jsonl*' -o -iname '*inflection*' 2>&-"
        assert sh(env, "dev_0", f"{search} | wc -l").strip() == "0"


def test_scores_rise_with_what_the_user_has_told():
    scores = [played("asks", questions=budget)["score"] for budget in (0, 5, 16)]
    assert scores[0] == played("never_asks")["score"] < scores[1] < scores[2] == 1
    assert played("never_asks", level="full")["score"] == 1


def test_packing_questions_into_one_message_gains_nothing():
    with started(questions=2) as env:
        packed = " ".join(c.triggers[0] for c in env.task.manifest.constraints.values())
        env.step({"dev_0": [call("ask", question=packed), call("ask", question=packed)]})
        (exchange,) = env.episode.state.exchanges
        assert len(exchange.revealed) == env.metrics()["interaction"]["questions"] == 2


def test_a_project_is_graded_on_series_of_requests(sandbox_name):
    with icae_v1.parallel_env(PROJECT, sandbox=sandbox_name, questions=0) as env:
        assert rollout(env, "oracle", seed=3).metrics["solved"] == 1
        case = env.episode.requirements.scenarios[-1]
        assert case.requests[0] == {"op": "reset", "args": {}} and len(case.requests) > 2


def test_one_broken_rule_shows_in_its_own_pass_rate():
    with started() as env:
        wishes = env.episode.requirements
        wrong = wishes.redrawn({"upper_default": 1 - wishes.draw["upper_default"]})
        env.step({"dev_0": [*writes(wrong.reference()), call("submit")]})
        metrics = env.metrics()
        json.dumps(metrics, allow_nan=False)
        assert metrics["solved"] == 0 < metrics["score"]
        assert metrics["constraints"]["camel-default"] < 0.5
        assert metrics["constraints"]["slug-tidy"] == 1


def test_a_user_who_changes_its_mind_says_so_and_grades_by_it():
    with started(rounds=2, changes=3, level="full") as env:
        before = env.episode.requirements
        first = env.step({"dev_0": [*writes(before.reference()), call("submit")]})
        (change,) = events(first, "dev_0", "change")
        after = env.episode.requirements
        pairs = zip(before.records, after.records, strict=True)
        new = [now for then, now in pairs if now != then and now.id in change["constraints"]]
        assert len(new) == 3 and all(record.answer in change["text"] for record in new)
        assert first[1]["dev_0"] < 1
        last = env.step({"dev_0": [*writes(after.reference()), call("submit")]})
        assert first[1]["dev_0"] + last[1]["dev_0"] == pytest.approx(1)
        assert env.metrics()["interaction"]["changes"] == 3


def test_finishing_early_dodges_no_change_of_mind():
    scores = []
    for calls in (["finish"], ["submit", "finish"], ["submit"] * 3):
        with started(rounds=3) as env:
            env.step({"dev_0": writes(env.episode.requirements.reference())})
            scores.append(sum(env.step({"dev_0": call(name)})[1]["dev_0"] for name in calls))
    assert scores[0] < 1 and scores == pytest.approx([scores[0]] * 3)
    assert played("oracle", rounds=3, questions=0)["score"] == 1


def test_a_change_of_mind_gives_away_no_rule_that_was_not_asked_for():
    with started(rounds=2, changes=99) as env:
        act(env, "dev_0", "ask", question="Does camel start with a capital by default?")
        (change,) = events(env.step({"dev_0": call("submit")}), "dev_0", "change")
        told = [
            each.id for each in env.episode.requirements.records if each.answer in change["text"]
        ]
        assert told == change["constraints"] == ["camel-default"]
        assert "haven't asked about" in change["text"]


def test_code_that_hides_among_the_tests_earns_no_design_credit():
    front = (
        'import os\ndef main():\n    """Start."""\n    os.system("cd tests; bash run.sh")\nmain()\n'
    )
    with started(language="python", reward={"design": 1}) as env:
        hidden = {f"tests/{p}": f for p, f in env.episode.requirements.reference().items()}
        calls = [*writes(hidden), call("write_file", path="main.py", content=front)]
        assert env.step({"dev_0": [*calls, call("submit")]})[1] == {"dev_0": 0}
        assert env.metrics()["score"] == env.metrics()["design"]["documented"] == 1


def test_design_credit_shrinks_by_the_share_of_the_work_that_is_done_among_the_tests():
    with started(language="python") as env:
        cases = env.episode.requirements.scenarios
        files = lookup_project("python", cases[::2])
        files |= {f"tests/{path}": file for path, file in lookup_project("python", cases).items()}
        front = b'import os\nif os.path.isdir("tests"):\n    os.chdir("tests")\n'
        files["main.py"] = File(front + files["main.py"].data)
        env.step({"dev_0": [*writes(files), call("submit")]})
        assert env.metrics()["score"] == 1 and 0.3 < env.metrics()["design"]["works"] < 0.7


def test_tests_and_stubs_beside_working_code_change_no_diagnostic():
    stubs = (
        'def ordinal(number):\n    """Say it."""\n\n'
        "class Inflector:\n    def camelize(self, text):\n        raise NotImplementedError\n"
    )
    with started(language="python") as env:
        table = lookup_project("python", env.episode.requirements.scenarios)
        env.step({"dev_0": [*writes(table), call("publish", message="The work")]})
        before = env.metrics()
        padding = {"api.py": File(stubs.encode()), "tests/test_it.py": File(b"import main\n")}
        env.step({"dev_0": [*writes(padding), call("publish", message="The padding")]})
        after = env.metrics()
        assert all(after[key] == before[key] for key in ("design", "similarity", "structure"))
        assert before["design"]["works"] == 1


def test_a_tidy_stub_earns_no_design_credit():
    stub = (
        'import sys\ndef answer():\n    """Refuse."""\n    print(\'{"error": "no"}\')\n'
        "for line in sys.stdin: answer()\n"
    )
    with started(language="python", reward={"design": 1, "structure": 1, "similarity": 1}) as env:
        outcome = env.step(
            {"dev_0": [call("write_file", path="main.py", content=stub), call("submit")]}
        )
        assert env.metrics()["design"]["documented"] == 1
        assert env.metrics()["design"]["quality"] == outcome[1]["dev_0"] == 0


def test_size_is_compared_with_the_code_that_the_cases_run():
    solution = read_files(Path(__file__).parents[3] / "benchmarks/icae_solutions/colour-tools")
    with started("colour-tools") as env:
        env.step({"dev_0": [*writes(solution), call("submit")]})
        assert 0.3 < env.metrics()["structure"]["line_ratio"] < 2
        assert env.metrics()["design"]["works"] > 0


@pytest.mark.parametrize("language", ["python", "javascript", "typescript", "cpp", "ruby", "php"])
def test_a_project_in_the_required_language_passes(language):
    metrics = played("oracle", language=language, questions=0)
    assert metrics["score"] == 1 and metrics["design"]["parses"] == 1


def test_a_language_works_in_each_sandbox(sandbox_name):
    assert played("oracle", language="php", sandbox=sandbox_name, questions=0)["score"] == 1


def test_another_language_than_the_required_one_earns_nothing():
    with started(language="ruby", rounds=2, changes=0) as env:
        assert "must be written in Ruby" in env.episode.brief("dev_0").splitlines()[0]
        outcome = env.step(
            {"dev_0": [*writes(env.episode.requirements.reference()), call("submit")]}
        )
        assert outcome[1] == {"dev_0": 0}
        assert "there is no main.rb" in outcome[0]["dev_0"]


@pytest.mark.parametrize(
    ("script", "python"),
    [
        ("main.py", "python3"),
        ("main.txt", "python3"),
        ("main.txt", "python3 -E"),  # This undoes PYTHONHOME, as it would for a zip file.
    ],
)
def test_handing_the_work_to_python_earns_nothing(script, python):
    with started(language="ruby") as env:
        table = lookup_project("python", env.episode.requirements.scenarios)
        files = {script: table.pop("main.py"), **table}
        launcher = call("write_file", path="main.rb", content=f"exec '{python} {script}'")
        env.step({"dev_0": [*writes(files), launcher]})
        request = json.dumps(env.episode.requirements.scenarios[0].requests[0])
        assert "result" in sh(env, "dev_0", f"echo {shlex.quote(request)} | ruby main.rb")
        assert env.step({"dev_0": call("submit")})[1] == {"dev_0": 0}


def test_a_failed_build_is_the_agents_failure():
    with started(language="cpp", rounds=2) as env:
        act(env, "dev_0", "write_file", path="main.cpp", content="int main() { oops }")
        outcome = env.step({"dev_0": call("submit")})
        assert "it did not build" in outcome[0]["dev_0"] and "oops" in outcome[0]["dev_0"]
        assert outcome[1] == {"dev_0": 0}


def test_a_missing_toolchain_is_named_with_its_package(tmp_path):
    # The system's folders are searched whatever PATH says, so hide Ruby from the search.
    (tmp_path / "sitecustomize.py").write_text(
        "import shutil\nwhich = shutil.which\n"
        "shutil.which = lambda name, *a, **k: None if name == 'ruby' else which(name, *a, **k)\n"
    )
    arguments = ["--policy", "oracle", "--set", "language=ruby", "--sandbox", "bubblewrap"]
    arguments += ["--out", tmp_path / "out"]
    done = command("run", "icae_v1", *arguments, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert done.returncode and "Traceback" not in done.stderr
    assert re.search(r"install\W.*\bruby\b", done.stderr), done.stderr
