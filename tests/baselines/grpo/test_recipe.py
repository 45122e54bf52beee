"""The recipe's defaults, its dial and its folder. No model is loaded."""

import pytest

from examples.relay_v0 import RelayEnv
from teamgym import TaskError
from teamgym.baselines import rollout
from teamgym.baselines.grpo.dial import LEVELS, WINDOW, Dial
from teamgym.baselines.grpo.progress import Update
from teamgym.baselines.grpo.recipe import GRPORecipe
from teamgym.baselines.grpo.run_folder import RunFolder
from teamgym.wrappers.base import unwrap
from tests.baselines.grpo.tiny import recipe


def test_the_default_is_v1_with_a_dense_reward_and_a_dial_that_ends_at_the_benchmark():
    default = GRPORecipe(model="m", tasks=("cachetools",))
    options = unwrap(default.make_env()).options
    assert default.env == "asyncode_v1" and options.reward["progress"] > 0
    assert default.levels() == list(LEVELS)
    assert LEVELS[-1] == {"removed": options.removed, "amendments": options.amendments}


def test_an_option_that_is_set_leaves_the_dial():
    fixed = GRPORecipe(model="m", options={"removed": 0.5})
    assert fixed.levels() == [{"amendments": count} for count in (1, 2, 3, 4)]
    assert GRPORecipe(model="m", env="asyncode").levels() == []


def test_the_dial_rises_only_with_enough_success_and_stops_at_the_top():
    dial, seen = Dial([{"n": 0}, {"n": 1}, {"n": 2}]), []
    half, few = (WINDOW // 2, WINDOW), (WINDOW // 2 - 1, WINDOW)
    for update in [few, (WINDOW - 1, WINDOW - 1), (0, 1), few, half, half]:
        dial.record(*update)
        seen.append(dial.level["n"])
    assert seen == [0, 0, 1, 1, 2, 2]


def test_a_checkpoint_or_a_line_that_a_kill_cut_short_is_left_out(tmp_path):
    folder = RunFolder(tmp_path)
    with folder.claim(recipe("m")):
        for step, state in [(1, '{"global_step": 1}'), (2, '{"global_')]:
            folder.add(Update(step, [[0.0]], [], 1.0))
            (tmp_path / f"checkpoint-{step}").mkdir()
            (tmp_path / f"checkpoint-{step}/trainer_state.json").write_text(state)
    with (tmp_path / "updates.jsonl").open("a") as log:
        log.write('{"step": 3')
    with folder.claim(recipe("m", save_every=3)):
        assert folder.checkpoint() == tmp_path / "checkpoint-1"
        assert folder.read(Update) == [Update(1, [[0.0]], [], 1.0)]


def test_a_run_is_resumed_only_alone_and_with_its_own_settings(tmp_path):
    folder = RunFolder(tmp_path)
    second = folder.claim(recipe("m"))
    with folder.claim(recipe("m")), pytest.raises(TaskError, match="Another command"), second:
        pass
    with folder.claim(recipe("m", steps=3)):  # Nothing has been saved yet.
        folder.warm.mkdir()
    with pytest.raises(TaskError, match="has steps=3"), folder.claim(recipe("m", steps=2)):
        pass


def test_the_relay_needs_both_seats_and_its_teacher_is_right_by_chance():
    with RelayEnv() as env:
        assert rollout(env, "oracle", 0).returns == {"dev_0": 1, "dev_1": 1}
        assert rollout(env, {"dev_0": "noop", "*": "oracle"}, 0).metrics["score"] == 0
        guessed = [rollout(env, "guesser", seed).metrics for seed in range(64)]
    assert all(each["score"] == each["sent_code"] * each["used_message"] for each in guessed)
    assert 8 <= sum(each["score"] for each in guessed) <= 24
