"""The adapter, called as GRPOTrainer calls it. tests/baselines/grpo has the trainer itself."""

import inspect

import pytest
from transformers.utils import get_json_schema

from teamgym import InfrastructureError, registry
from teamgym.sandbox import Sandbox
from teamgym.wrappers.trl import OVER, environment_factory, offered, rows

SHELL = "examples.shell_v0:ShellEnv"
BENCHMARKS = ["asyncode", "swecraft", "icae", "asuka"]


@pytest.fixture
def make():
    made = []

    def make(env=SHELL, **options):
        made.append(environment_factory(env, **options)())
        return made[-1]

    yield make
    for each in made:
        each.seat.close()


def outline(schema):
    function = schema["function"]
    parameters = function["parameters"]
    types = {key: (p["type"], p.get("enum")) for key, p in parameters["properties"].items()}
    return function["name"], function["description"], parameters.get("required"), types


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in BENCHMARKS),
        ("asyncode", {"protocol": "async_manager", "agent": "manager_0"}),
    ],
)
def test_the_public_methods_are_exactly_the_seats_tools(make, name, options):
    env = make(name, **options)
    methods = [
        getattr(env, method)
        for method, _ in inspect.getmembers(type(env), inspect.isfunction)
        if method[0] != "_" and method not in ("reset", "get_reward")
    ]
    assert list(map(outline, map(get_json_schema, methods))) == sorted(
        map(outline, env.seat.tools())
    )


@pytest.mark.parametrize("name", BENCHMARKS)
def test_each_environment_plays_from_a_row(make, name):
    env = make(name, teammates="noop")
    (row,) = rows([registry.environment(name).default_task], [3])
    assert "dev_0" in env.reset(**row)
    assert "42" in env.bash(command="echo $((6 * 7))")
    assert env.get_reward() == 0
    assert env.seat.metrics()["end_reason"] == "finished"
    assert env.seat.env.episode.state.seed == 3


def test_get_reward_hands_work_in_and_an_instance_can_be_used_again(make):
    env = make()
    env.reset()
    env.write_file(path="greet.sh", content='echo "Hello, $1!"')
    assert env.get_reward() == env.get_reward() == 1
    assert env.bash(command="ls") == OVER
    env.reset()
    assert env.get_reward() == 0.5


def test_get_reward_goes_on_through_further_rounds(make):
    env = make("asyncode", protocol="caid_manager", checks="final")
    env.reset()
    env.get_reward()
    assert env.seat.metrics()["end_reason"] == "finished"


def test_a_bad_call_is_an_observation_that_costs_a_turn(make):
    env = make()
    env.reset()
    assert "Did you mean 'command'" in env.bash(comand="ls", self=1, name=2)
    assert env.seat.metrics()["turns"]["dev_0"] == 1


def test_our_fault_is_kept_from_the_model_and_raised_in_place_of_a_reward(make, monkeypatch):
    def fail(*_, **__):
        raise InfrastructureError("The sandbox is gone.")

    env = make()
    env.reset()
    with monkeypatch.context() as patch:
        patch.setattr(Sandbox, "run", fail)
        assert env.bash(command="ls") == OVER
    with pytest.raises(InfrastructureError, match="The sandbox is gone"):
        env.get_reward()
    env.reset()
    assert env.get_reward() == 0.5


def test_one_name_is_not_taken_for_its_letters():
    assert rows("tinydb", seeds=2) == rows(["tinydb"], seeds=[0, 1])
    bash = {"function": {"name": "bash"}}
    assert offered([bash], "bash") == [bash]
