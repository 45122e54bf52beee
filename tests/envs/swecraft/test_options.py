"""Each option's rule."""

import pytest

from teamgym import InfrastructureError, TaskError
from teamgym.envs import swecraft_v0
from teamgym.envs.swecraft.options import assign
from teamgym.policy import call
from teamgym.tasks.swecraft import meter

LOOK = call("read_file", path="cssselect/LICENSE")
EVERYONE = dict.fromkeys(["dev_0", "dev_1", "dev_2"], LOOK)
PACKAGES = {"cssselect", "tinycss2", "webencodings"}


@pytest.mark.parametrize("size", [1, 2, 3, 7])
@pytest.mark.parametrize("ownership", ["one_each", "shared", "coordinator"])
def test_any_team_size_leaves_no_package_or_maintainer_out(size, ownership):
    env = swecraft_v0.parallel_env("stylesheets", team_size=size, ownership=ownership)
    owned = [
        packages for agent, packages in assign(env.task, env.options).items() if "dev" in agent
    ]
    assert len(owned) == size and all(owned) and set().union(*owned) == PACKAGES
    if ownership == "one_each":
        assert sum(map(len, owned)) == max(size, 3)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"ownership": "shard"}, "'shared'"),
        ({"ownership": {"dev_0": ["tinycs"]}}, "'tinycss2'"),
        ({"ownership": {"dev_5": ["tinycss2"]}, "team_size": 2}, "dev_5"),
        ({"communication": "forj"}, "'forge'"),
        ({"budget_unit": "tokens"}, "budget_total"),
        ({"team_size": 0}, "team_size"),
    ],
)
def test_a_bad_option_is_refused_by_the_constructor(options, complaint):
    with pytest.raises(TaskError, match=complaint):
        swecraft_v0.parallel_env("stylesheets", **options)


def test_isolated_agents_learn_nothing_of_each_other(start):
    game = start(communication="isolated", nudge_every=1, disclose_budget=False)
    assert game.tools("dev_0").isdisjoint({"message", "open_issue", "open_pull_request"})
    assert not game.do("dev_0", "open_issue", repo="tinycss2", title="Hello")["ok"]
    game.append("dev_2", "webencodings/webencodings/__init__.py", "MARK = 1")
    game.must("dev_2", "publish", message="Mark")
    assert game.seen["dev_0"] == ""
    game.must("dev_2", "release")
    assert game.seen["dev_0"] == "" and game.env.metrics()["releases"][0]["affected"]
    assert not game.do("dev_0", "sync", repo="webencodings")["ok"]
    game.must("dev_0", "sync")
    assert game.do("dev_0", "bash", command="grep -r 'MARK = 1' . ~")["exit_code"] == 1
    assert game.infos["dev_0"]["events"] == []


def test_only_direct_communication_has_messages(start):
    assert not start().do("dev_0", "message", to="dev_1", text="Hello")["ok"]
    game = start(communication="direct")
    game.must("dev_0", "message", to="dev_1", text="Hello")
    assert "Hello" in game.seen["dev_1"] and "open_issue" in game.tools("dev_0")


def test_a_nudge_comes_every_n_turns(start):
    game, nudged = start(nudge_every=2), []
    for _ in range(4):
        game.step(dev_0=LOOK)
        nudged.append(bool(game.events("dev_0", "nudge")))
    assert nudged == [False, True, False, True]


def test_shared_ownership_lets_anyone_publish_anywhere(start):
    game = start(ownership="shared", team_size=2)
    for agent in ("dev_0", "dev_1"):
        game.append(agent, f"tinycss2/{agent}.txt", "Hello")
        game.release(agent, "tinycss2")
    assert set(game.infos) == {"dev_0", "dev_1"}


def test_a_coordinator_only_writes_issues_and_messages(start):
    game = start(ownership="coordinator", communication="direct", team_size=2)
    heads = dict(game.env.episode.state.heads)
    assert game.tools("manager_0").isdisjoint({"publish", "release", "open_pull_request"})
    game.must("manager_0", "open_issue", repo="tinycss2", title="Start here")
    game.must("manager_0", "message", to="all", text="See #1")
    game.append("manager_0", "tinycss2/README.rst", "Mine")
    game.must("manager_0", "finish")
    assert game.env.episode.state.heads == heads


def test_an_ownership_map_is_followed(start):
    game = start(ownership={"dev_0": ["tinycss2", "cssselect"], "dev_1": []})
    assert [info["owns"] for info in game.infos.values()] == [["tinycss2/", "cssselect/"], []]
    assert "nobody" in game.do("dev_0", "publish", message="x", repo="webencodings")["text"]


def test_an_equal_budget_ends_each_agent_at_its_share_and_hands_its_work_in(start):
    game = start(budget_total=7)
    game.append("dev_1", "tinycss2/README.rst", "Last words")
    game.step(dev_1=LOOK)
    assert game.statuses() == ["active", "finished", "active"]
    assert "Published README.rst" in game.seen["dev_1"]
    while game.env.agents:
        game.step(**EVERYONE)
    assert game.env.metrics()["turns"] == {"dev_0": 3, "dev_1": 2, "dev_2": 2}


def test_a_pool_can_go_to_one_agent_and_is_never_overdrawn(start):
    game = start(budget="pooled", max_turns=3)
    for _ in range(5):
        game.step(dev_0=LOOK)
    assert "pool has 4 turns" in game.seen["dev_0"]
    while game.env.agents:
        game.step(**EVERYONE)
    assert sum(game.env.metrics()["turns"].values()) == 9


def test_a_transfer_moves_budget_and_makes_none(start):
    game = start(budget="transferable", budget_total=12)
    assert not game.do("dev_0", "give_budget", to="dev_1", amount=4)["ok"]
    game.must("dev_0", "give_budget", to="dev_1", amount=2)
    assert game.statuses() == ["finished", "active", "active"]
    assert not game.do("dev_1", "give_budget", to="dev_0", amount=1)["ok"]
    while game.env.agents:
        game.step(**EVERYONE)
    metrics = game.env.metrics()
    assert metrics["turns"] == {"dev_0": 2, "dev_1": 6, "dev_2": 4}
    assert (metrics["agents"]["dev_0"]["given"], metrics["agents"]["dev_1"]["received"]) == (2, 2)
    assert "give_budget" not in start().tools("dev_0")


def test_a_token_budget_follows_charges(start):
    game = start(budget_unit="tokens", budget_total=3000)
    game.env.charge("dev_0", tokens=1000)
    game.env.charge("dev_1", tokens=400)
    game.step(**EVERYONE)
    assert game.statuses() == ["finished", "active", "active"]
    assert "600 tokens left" in game.seen["dev_1"]


@pytest.mark.parametrize("disclosed", [True, False])
def test_the_budget_is_told_only_if_disclosed(start, disclosed):
    game = start(budget_total=3 * 4321, disclose_budget=disclosed)
    assert ("4321" in game.seen["dev_0"]) == disclosed
    game.step(dev_0=LOOK)
    assert ("4320" in game.seen["dev_0"]) == disclosed


def test_a_wake_starts_from_the_brief_and_the_private_notebook(start):
    game = start(wake_turns=2)
    game.must("dev_0", "write_notebook", text="Try the tokenizer")
    assert "brief" not in game.infos["dev_0"] and game.events("dev_0", "wake_ending")
    game.step(**EVERYONE)
    assert "This is wake 2" in game.infos["dev_0"]["brief"]
    assert "Try the tokenizer" in game.seen["dev_0"]
    game.step(**EVERYONE)
    assert "brief" in game.infos["dev_1"] and "Try the tokenizer" not in game.seen["dev_1"]


def test_an_early_finish_is_refused_n_times_and_reported(start):
    game = start(team_size=1, force_continues=2, max_turns=10)
    assert [game.do("dev_0", "finish")["ok"] for _ in range(3)] == [False, False, True]
    metrics = game.env.metrics()
    assert metrics["agents"]["dev_0"]["budget_left_at_finish"] == 7
    assert (metrics["budget_left_share"], metrics["steps_since_last_gain"]) == (0.7, 3)


def test_idle_share_counts_steps_without_a_turn(start):
    game = start(team_size=2)
    game.step(dev_0=LOOK, dev_1=call("finish"))
    game.step(dev_0=LOOK)
    assert game.env.metrics()["idle_share"] == 0.25


def test_a_missing_valgrind_is_an_error_that_names_the_alternative(start, monkeypatch):
    absent = meter.Toolset("the instruction meter", ("no-valgrind",), packages=("valgrind",))
    monkeypatch.setattr(meter, "valgrind", lambda: absent)
    with pytest.raises(InfrastructureError, match='meter="cpu_time"'):
        start()
