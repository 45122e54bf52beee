import json
import pickle

import pytest

import teamgym
from examples.shell_v0 import ShellEnv
from teamgym import TaskError, call
from teamgym.baselines import replay, rollout
from teamgym.envs import asyncode_v0
from teamgym.wrappers import Coordination, Credit, Record
from teamgym.wrappers.trajectory import Trajectory
from tests.playing import command, sh


@pytest.fixture
def recorded(tmp_path):
    with Record(asyncode_v0.parallel_env(), tmp_path / "episode.jsonl") as env:
        rollout(env, "oracle", seed=0)
    return env.path


def test_the_command_confirms_a_match(recorded):
    done = command("replay", recorded)
    assert done.returncode == 0 and "match in all 4 steps" in done.stdout


def test_the_command_names_the_first_difference(recorded):
    trajectory = Trajectory.read(recorded)
    trajectory.steps[1]["actions"]["dev_1"] = json.dumps(call("bash", command="touch other"))
    trajectory.write(recorded)
    done = command("replay", recorded)
    assert done.returncode == 1 and "step 2, trees of dev_1" in done.stdout


def test_a_changed_reward_is_a_difference(recorded):
    trajectory = Trajectory.read(recorded)
    trajectory.steps[2]["rewards"]["dev_0"] = 0.25
    assert str(replay(trajectory)) == "step 3, rewards of dev_0: recorded 0.25, replayed 1.0"


def test_an_episode_replays_on_the_other_backend(recorded):
    assert replay(recorded, sandbox="docker") is None


def test_a_half_written_last_line_is_dropped_and_other_damage_is_named(recorded):
    text = recorded.read_text()
    recorded.write_text(text[:-20])
    assert len(Trajectory.read(recorded).steps) == 3
    assert "stops before the episode's end" in command("replay", recorded).stdout
    recorded.write_text(text.replace('{"step":2', "{step:2"))
    with pytest.raises(TaskError, match="line 3 is not JSON"):
        Trajectory.read(recorded)


def test_a_second_episode_does_not_replace_the_first(tmp_path):
    with Record(asyncode_v0.parallel_env(), tmp_path / "a.jsonl") as env:
        env.reset()
        for seed in (5, 6):
            rollout(env, "noop", seed)
    seeds = {path.name: Trajectory.read(path).header["seed"] for path in tmp_path.iterdir()}
    assert seeds == {"a.jsonl": 5, "a-2.jsonl": 6}


def test_forks_restores_charges_and_an_early_end_all_replay():
    with Record(asyncode_v0.parallel_env()) as env:
        env.reset(seed=0)
        sh(env, "dev_0", "touch a")
        env.charge("dev_0", tokens=5)
        saved = pickle.loads(pickle.dumps(env.snapshot()))
        sh(env, "dev_0", "touch undone")
        env.restore(saved)
        with env.fork() as fork:
            fork.step({"dev_0": "not json", "dev_1": call("bash", command="touch b")})
            fork.end()
    assert [step["charged"] for step in fork.trajectory.steps] == [{}, {"dev_0": 5}, {}]
    assert len(env.trajectory.steps) == 1 and replay(fork.trajectory) is None


def test_step_takes_its_actions_by_keyword():
    with Record(ShellEnv()) as env:
        env.reset(seed=0)
        env.step(actions={"dev_0": call("finish")})
        env.step(chosen={"dev_1": call("finish")})
    assert [list(step["actions"]) for step in env.trajectory.steps] == [["dev_0"], ["dev_1"]]


def test_a_recording_of_agents_own_credit_replays():
    with Record(Credit(ShellEnv())) as env:
        returns = rollout(env, "oracle", seed=0).returns
    assert returns == {"dev_0": 0.5, "dev_1": 0.5} and replay(env.trajectory) is None


def test_recording_numbers_in_place_of_tool_calls_is_refused_at_once():
    with pytest.raises(TaskError, match=r"Coordination\(Record\(env\)\)"):
        Record(Coordination(asyncode_v0.parallel_env()))


def test_a_trajectory_names_its_release_and_a_missing_field(tmp_path):
    with Record(ShellEnv(), tmp_path / "a.jsonl") as env:
        rollout(env, "noop", seed=0)
    assert Trajectory.read(env.path).header["teamgym_version"] == teamgym.__version__
    env.path.write_text(env.path.read_text().replace('"trees"', '"tree"'))
    with pytest.raises(TaskError, match=r"a\.jsonl: step 1 has no 'trees'"):
        Trajectory.read(env.path)
