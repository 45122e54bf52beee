import json
import shutil
import signal
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from typing import ClassVar

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import teamgym
from examples.shell_v0 import ShellEnv
from teamgym import InfrastructureError, TaskError, baselines, call
from teamgym.baselines import LLM, read_results, replay
from teamgym.baselines.runner import plan
from teamgym.envs.base import Scripted
from teamgym.sandbox import Spec, Toolset
from tests.baselines.scenes import GREET, SHELL, eventually, script, shell_run, turn_of
from tests.model_server import ModelServer, Response, refusal
from tests.playing import command

KEY = "sk-made-up-for-this-test"
HELD = """
import os, time
from teamgym.baselines.random_policy import RandomPolicy

def make(env, agent):
    while env.view.seed >= 3 and os.path.exists("hold"):
        time.sleep(0.05)
    return RandomPolicy(env, agent)
"""


def scalars(folder):
    events = EventAccumulator(str(folder)).Reload()
    return {tag: [e.value for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_line_has_the_documented_fields_and_its_trajectory_replays(tmp_path):
    baselines.run("asyncode", "cachetools", policy="oracle", out=tmp_path, protocol="single")
    line = json.loads((tmp_path / "results.jsonl").read_text())
    expected = {"format": 1, "env": "asyncode", "env_version": 0, "task": "cachetools", "seed": 0}
    expected |= {"policy": "oracle", "status": "ok", "end_reason": "finished", "return": 1}
    assert expected.items() <= line.items()
    assert (line["options"]["protocol"], line["options"]["max_turns"]) == ("single", 100)
    assert line["models"] == {"dev_0": None} and line["usage"]["dev_0"]["tokens"] == 0
    assert line["metrics"]["score"] == 1 and line["task_hash"]
    assert replay(tmp_path / line["trajectory"]) is None


def test_a_sweep_pairs_seeds_and_may_sweep_the_policy(tmp_path):
    sweep = {"policy": ["oracle", "noop"], "limits.calls": [1, 2]}
    run = shell_run(tmp_path, seeds=[5, 7], sweep=sweep)
    played = [(r.seed, r.policy, r.options["limits"]["calls"], r.team_return) for r in run.results]
    scores = {"oracle": 1, "noop": 0}
    assert played == [(s, p, n, scores[p]) for s in (5, 7) for p in scores for n in (1, 2)]


def test_episodes_run_at_the_same_time(tmp_path):
    together = threading.Barrier(5, timeout=120)

    def waits(env, agent):
        together.wait()
        return script()(env, agent)

    assert not shell_run(tmp_path, policy={"dev_0": waits, "*": "noop"}, seeds=5).errors


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_to_the_same_results(tmp_path, how):
    (tmp_path / "held.py").write_text(HELD)
    (tmp_path / "hold").touch()
    results = tmp_path / "killed" / "results.jsonl"
    words = ["run", "asyncode", "--policy", "held:make", "--seeds", "5", "--set", "max_turns=2"]
    words += ["--set", "checks=reward", "--out"]
    program = Path(sys.executable).with_name("teamgym")
    with subprocess.Popen(
        [program, *words, "killed"],
        cwd=tmp_path,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            eventually(lambda: results.exists() and results.read_text().count("\n") == 3, process)
            process.send_signal(how)
            assert process.wait(120) != 0
        finally:
            process.kill()
    results.write_bytes(results.read_bytes()[:-200])
    (tmp_path / "hold").unlink()
    resumed = command(*words, "killed", cwd=tmp_path)
    assert "Resuming: 2 of 5" in resumed.stderr and "5/5" in resumed.stderr
    assert command(*words, "whole", cwd=tmp_path).returncode == 0
    assert results.read_bytes() == (tmp_path / "whole" / "results.jsonl").read_bytes()
    assert len(scalars(tmp_path / "killed" / "tensorboard")["episode/score"]) == 5


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"max_turns": 5}, "max_turns was 100, not 5"),
        ({"policy": "noop"}, "policy was 'oracle', not 'noop'"),
        ({"seeds": 2}, "seeds was"),
        ({"sweep": {"max_turns": [5, 6]}}, "the sweep was None, not .max_turns=5 max_turns=6"),
    ],
)
def test_a_folder_with_another_configuration_is_refused_and_untouched(tmp_path, change, named):
    shell_run(tmp_path)
    before = snapshot(tmp_path)
    with pytest.raises(TaskError, match=f"different configuration.*{named}"):
        shell_run(tmp_path, **change)
    assert snapshot(tmp_path) == before


def test_a_changed_task_a_busy_folder_and_a_strangers_results_are_refused(tmp_path):
    task = shutil.copytree("examples/shell_tasks/greeting", tmp_path / "my tâsk")

    def intrude(_):
        with pytest.raises(TaskError, match="Another run is writing"):
            shell_run(tmp_path / "out", task=task)

    assert shell_run(tmp_path / "out", task=task, on_progress=intrude).results[0].team_return == 1
    manifest = task / "task.toml"
    manifest.write_text(manifest.read_text().replace("Ada", "Bo"))
    with pytest.raises(TaskError, match=r"tasks\.my tâsk was"):
        shell_run(tmp_path / "out", task=task)
    (tmp_path / "results.jsonl").write_text("mine")
    with pytest.raises(TaskError, match=r"no run\.json"):
        shell_run(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"policy": "orcale"}, "Did you mean 'oracle'"),
        ({"policy": "llm"}, "needs a model"),
        ({"model": "m"}, "no seat has the policy llm"),
        ({"policy": {"dev_0": "noop"}}, "No policy is given for dev_1"),
        ({"policy": {"*": "noop", "dev_7": "noop"}}, "Unknown agent 'dev_7'"),
        ({"sweep": {"max_turn": [1]}}, "Did you mean 'max_turns'"),
        ({"sweep": {"max_turns": [1, 1]}}, "different values"),
        ({"task": "greeting", "split": "test"}, "not both"),
        ({"seeds": 0}, "at least one seed"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, arguments, said):
    with pytest.raises(TaskError, match=said):
        shell_run(tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()


def test_an_endpoint_failure_is_an_error_that_hides_the_key_and_is_played_again(tmp_path):
    words = ["run", SHELL, "--policy", "llm", "--model", "m", "--model", "dev_1=small", "--export"]
    words += ["--llm", "max_retries=0", "--llm", "dev_1.temperature=1", "--out", tmp_path]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OPENAI_API_KEY", KEY)
        look = [GREET, call("bash", command="env; cat /proc/*/environ")]
        with ModelServer(lambda r: Response(500, KEY) if turn_of(r) else look) as server:
            failed = command(*words, "--base-url", server.url)
    (result,) = read_results(tmp_path)
    assert (failed.returncode, result.status, result.team_return) == (3, "error", None)
    assert "answered 500" in result.error and "answered 500" in failed.stderr
    assert "left out of the averages: 1 of 1" in failed.stdout
    assert result.tokens == 220 and result.models == {"dev_0": "m", "dev_1": "small"}
    assert {(r["model"], r.get("temperature")) for r in server.requests} == {
        ("m", None),
        ("small", 1),
    }
    assert set(server.keys) == {KEY}
    assert KEY not in repr((snapshot(tmp_path), failed.stdout, failed.stderr))
    with ModelServer([[GREET, call("finish")]]) as server:
        assert command(*words, "--base-url", server.url).returncode == 0
    assert [result.team_return for result in read_results(tmp_path)] == [0.5]


def test_a_policy_that_raises_fails_only_its_own_episode(tmp_path):
    class Faulty(Scripted):
        def __init__(self, env, agent):
            self.seed = env.view.seed

        def act(self, observation, info, tools):
            return call("finish", summary=str(1 / self.seed))

    run = shell_run(tmp_path, policy=Faulty, seeds=2)
    assert [result.status for result in run.results] == ["error", "ok"]
    assert "ZeroDivisionError" in run.errors[0].error and "test_run.py" in run.errors[0].error


def test_a_run_stops_at_its_total_tokens_and_goes_on_under_a_larger_one(tmp_path):
    with ModelServer([[call("finish")]]) as server:
        settings = {"policy": LLM(name="m", base_url=server.url), "seeds": 4, "concurrency": 1}
        assert len(shell_run(tmp_path, total_tokens=400, **settings).results) == 2
        assert len(shell_run(tmp_path, total_tokens=600, **settings).results) == 3
    assert len(server.requests) == 6


def test_tensorboard_reads_back_scores_curves_tokens_and_times(tmp_path):
    steps = [[GREET], [call("publish", message="Greet")], [call("finish")]]
    with ModelServer(lambda request: steps[turn_of(request)]) as server:
        team = {"dev_0": LLM(name="m", base_url=server.url), "*": "noop"}
        shell_run(tmp_path, policy=team, seeds=2, sweep={"max_turns": [1, 3]})
    read = scalars(tmp_path / "tensorboard" / "max_turns=3")
    assert read["episode/score"] == read["run/mean_score"] == [0.5, 0.5]
    assert read["resolution/all"] == read["resolution/task/greeting"] == [0, 0, 0.5, 0.5]
    assert (read["tokens/dev_0"], read["tokens/dev_1"]) == ([330, 330], [0, 0])
    assert min(read["seconds/step"] + read["seconds/policy"]) > 0
    assert scalars(tmp_path / "tensorboard" / "max_turns=1")["resolution/all"] == [0, 0.5]


def test_the_command_takes_several_tasks_after_one_flag(tmp_path):
    other = shutil.copytree("examples/shell_tasks/greeting", tmp_path / "other")
    words = ["--task", "greeting", other, "--sweep", "policy=noop,oracle", "--out", tmp_path]
    done = command("run", SHELL, *words)
    assert done.returncode == 0, done.stderr
    assert [result.task for result in read_results(tmp_path)] == ["greeting", "other"] * 2
    assert "1.00 [1.00, 1.00]" in done.stdout and (tmp_path / "report.html").exists()


def test_a_key_in_a_policys_error_is_blanked_out(tmp_path, monkeypatch):
    monkeypatch.setenv("OTHER_API_KEY", "sk-made-up-for-this-test")

    def failing(env, agent):
        raise RuntimeError("bad key sk-made-up-for-this-test")

    (result,) = shell_run(tmp_path, policy=failing).results
    assert "bad key [key]" in result.error
    assert "made-up" not in (tmp_path / "results.jsonl").read_text()


class CodeVerify(ShellEnv):
    metadata: ClassVar = {"name": "code_verify_v2", "render_modes": []}


def test_a_result_names_any_environment_and_the_release_that_played_it(tmp_path, monkeypatch):
    monkeypatch.setattr("examples.shell_v0.CodeVerify", CodeVerify, raising=False)
    (result,) = baselines.run("examples.shell_v0:CodeVerify", policy="noop", out=tmp_path).results
    assert (result.env, result.env_version) == ("code_verify", 2)
    assert result.teamgym_version == teamgym.__version__


def test_a_run_whose_lines_name_no_release_resumes(tmp_path):
    shell_run(tmp_path)
    line = json.loads((tmp_path / "results.jsonl").read_text())
    del line["teamgym_version"]
    (tmp_path / "results.jsonl").write_text(json.dumps(line) + "\n")
    run = shell_run(tmp_path)
    assert (run.resumed, run.results[0].teamgym_version) == (1, None)


def test_the_command_plays_a_users_catalogue_and_its_episodes_replay(tmp_path):
    for name in ("first", "second"):
        shutil.copytree("examples/shell_tasks/greeting", tmp_path / "mine" / name)
    words = ["--catalogue", tmp_path / "mine", "--policy", "oracle", "--out", tmp_path / "all"]
    done = command("run", SHELL, *words)
    assert done.returncode == 0, done.stderr
    results = read_results(tmp_path / "all")
    assert [(each.task, each.team_return) for each in results] == [("first", 1), ("second", 1)]
    assert replay(tmp_path / "all" / results[1].trajectory) is None
    with pytest.raises(TaskError, match="Unknown task 'greeting'"):
        shell_run(tmp_path / "one", catalogue=tmp_path / "mine", task="greeting")


def test_a_plan_does_not_hold_its_tasks(tmp_path):
    for number in range(200):
        shutil.copytree("examples/shell_tasks/greeting", tmp_path / f"task-{number}")
    alive, most = weakref.WeakSet(), 0

    def tasks():
        nonlocal most
        for task in plan.choose_tasks(ShellEnv, None, None, tmp_path):
            alive.add(task)
            most = max(most, len(alive))
            yield task

    assert len(plan.make(ShellEnv, tasks(), "noop", None, 1, {}, {}, None).jobs) == 200
    assert most < 100


def test_a_run_records_its_clock_and_does_not_resume_under_another(tmp_path):
    done = command(
        "run", SHELL, "--policy", "oracle", "--clock", "tokens:rate=5", "--out", tmp_path
    )
    (result,) = read_results(tmp_path)
    assert (done.returncode, result.clock, result.team_return) == (0, "tokens:rate=5", 1)
    assert result.metrics["seconds"] > 0 and replay(tmp_path / result.trajectory) is None
    with pytest.raises(TaskError, match="clock was 'tokens:rate=5', not 'steps'"):
        shell_run(tmp_path)


@pytest.mark.parametrize(
    ("name", "left"), [("details.json", ""), ("details.json", "[]"), ("trajectory.jsonl", "")]
)
def test_an_episode_with_a_damaged_file_is_played_again(tmp_path, name, left):
    first = shell_run(tmp_path, seeds=2)
    (tmp_path / first.results[0].trajectory).with_name(name).write_text(left)
    again = shell_run(tmp_path, seeds=2)
    assert again.resumed == 1 and again.results == first.results


def test_a_full_disk_is_named_with_its_remedy_and_the_run_resumes(tmp_path):
    def fill(run):
        if len(run.results) == 1:
            (tmp_path / ".results.jsonl.draft").symlink_to("/dev/full")

    with pytest.raises(InfrastructureError, match=r"results\.jsonl: No space left.*Make room"):
        shell_run(tmp_path, seeds=2, on_progress=fill)
    assert shell_run(tmp_path, seeds=2).resumed == 2


def test_a_missing_program_is_said_before_the_run_starts(tmp_path, monkeypatch):
    needed = Toolset("this test", ("no-such-program",), packages=("no-such-package",))
    monkeypatch.setattr(ShellEnv.episode_type, "spec", lambda *_: Spec(toolsets=(needed,)))
    with pytest.raises(InfrastructureError, match="no-such-program"):
        shell_run(tmp_path / "out", sandbox="bubblewrap")
    assert not (tmp_path / "out").exists()


def test_each_model_is_tried_once_unless_nothing_is_left_to_play(tmp_path):
    with ModelServer([refusal("No such setting")], script_probes=True) as server:
        model = LLM(name="m", base_url=server.url)
        with pytest.raises(TaskError, match="No such setting"):
            shell_run(tmp_path / "out", policy=model)
        assert not (tmp_path / "out").exists()
        assert shell_run(tmp_path / "unchecked", policy=model, check=False).errors
    with ModelServer([[call("finish")]]) as server:
        for _ in range(2):
            model = LLM(name="m", base_url=server.url)
            shell_run(tmp_path / "out", policy=model, sweep={"max_turns": [1, 2]})
    assert len(server.probes) == 1


def test_a_run_has_the_default_folder_that_the_first_release_gave_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = baselines.run("asyncode", policy="noop", checks="reward", check=False)
    assert run.folder == Path("runs/asyncode_v0-8a84fe72")
