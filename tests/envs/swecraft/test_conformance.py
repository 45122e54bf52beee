import json

import gymnasium

from teamgym import call, testing
from teamgym.baselines import rollout, run
from teamgym.envs import swecraft_v0
from tests.model_server import ModelServer, completion

SMALL = {"task": "stylesheets"}


def test_pettingzoo_and_gymnasium_accept_it():
    testing.check_pettingzoo(swecraft_v0, **SMALL, max_turns=4)
    testing.check_gymnasium("swecraft", **SMALL)


def test_whole_oracle_episodes_repeat_replay_and_fork():
    testing.check_replay(swecraft_v0, **SMALL)
    testing.check_fork(swecraft_v0, **SMALL)  # Taken while a pull request is open.


def test_each_sandbox_runs_the_meter_and_the_gate(start, sandbox_name):
    game = start(sandbox=sandbox_name, team_size=1, cache_verdicts=False)
    for edit in game.env.task.optimised("cssselect").replacements:
        game.must("dev_0", "edit_file", path=f"cssselect/{edit.path}", old=edit.old, new=edit.new)
    game.release("dev_0", "cssselect")
    assert game.env.metrics()["dependents"]["pyquery"]["ratios"]["compile_rules"] > 1.2


def test_teammates_do_their_part_around_a_seat_that_does_nothing():
    with gymnasium.make("teamgym/SWECraft-v0", **SMALL, agent="dev_2") as env:
        env.reset(seed=3)
        _, reward, terminated, _, info = env.step(call("finish"))
    released = {release["repo"] for release in info["metrics"]["releases"]}
    assert terminated and reward > 0 and released == {"cssselect", "tinycss2"}


def test_the_report_shows_the_graph_and_the_curve():
    with swecraft_v0.parallel_env(**SMALL) as env:
        score = rollout(env, "oracle", seed=3).metrics["score"]
        graph, curve, *_ = env.panels()
    assert graph.nodes["pyquery"] == "hidden" and graph.nodes["tinycss2"] == "dev_1"
    assert curve.series["speedup"][-1][1] == score


def test_a_model_starts_each_wake_afresh_and_spends_a_token_budget(tmp_path):
    note = call("write_notebook", text="Look at the tokenizer")
    with ModelServer(lambda _: completion("Thinking aloud", [note], usage=(90, 10))) as server:
        options = {"team_size": 1, "wake_turns": 2, "budget_unit": "tokens", "budget_total": 300}
        model = {"name": "scripted", "base_url": server.url}
        run("swecraft", "stylesheets", policy="llm", model=model, out=tmp_path, options=options)
    _, second, third = (json.dumps(request["messages"]) for request in server.requests)
    assert "Thinking aloud" in second and "Thinking aloud" not in third
    assert "This is wake 2" in third and "Look at the tokenizer" in third
    result = json.loads((tmp_path / "results.jsonl").read_text())
    assert (result["status"], result["metrics"]["budget_left"]) == ("ok", 0)
