"""One seat in the form that TRL's `GRPOTrainer` takes as its `environment_factory`.

TRL takes any class that has the right methods, so this module doesn't import it.
"""

import functools
import inspect
import json
import operator
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal, TypedDict

from teamgym import registry
from teamgym.envs.base.players import Players
from teamgym.errors import TaskError, unknown
from teamgym.policy import ToolSchema, call
from teamgym.wrappers.base import AnyTeamEnv
from teamgym.wrappers.one_seat import OneSeat

OVER = "The episode is over. Call no more tools."
_TYPES = {"string": str, "integer": int, "number": float, "boolean": bool}


class DataRow(TypedDict):
    """A row of a TRL data set. TRL passes `task` and `seed` on to `TRLSeat.reset`."""

    prompt: list[dict[str, str]]
    task: str
    seed: int


class TRLSeat:
    """One seat as a TRL environment. `environment_factory` adds a method for each tool.

    TRL offers public methods to the model as tools, so helpers here are attributes or private.
    """

    _make: ClassVar[Callable[[], OneSeat]]

    def __init__(self) -> None:
        self.seat = type(self)._make()
        """For reward functions, which may read `seat.metrics()`, and for `seat.close()`."""
        self.calls: list[dict[str, Any]] = []
        """What the model has called in this episode."""
        self.reward = 0.0
        self._over = False
        self._failure: Exception | None = None

    def reset(self, task: str | None = None, seed: int | None = None, **_: object) -> str:
        """Start the episode that a data row names, and return the seat's first observation.

        The seed is 0 by default, since GRPO compares several plays of one row, which must start
        alike.
        """
        self.calls, self.reward, self._over, self._failure = [], 0.0, False, None
        return self.seat.reset(seed=int(seed or 0), options={"task": task})[0]

    def get_reward(self) -> float:
        """The seat's return, once it has finished and its teammates have run the episode out."""
        if self._failure:
            raise self._failure
        while not self._over:  # The rules may refuse `finish`, or start another round.
            self._step(call("finish"))
        return self.reward

    def _call(self, name: str, arguments: dict[str, Any]) -> str:
        if self._over:
            return OVER
        self.calls.append(call(name, **arguments))
        try:
            return self._step(self.calls[-1])
        except Exception as failure:
            # TRL catches a tool's exceptions and lets the model go on, so a broken sandbox would
            # be scored as poor play. We keep the exception, and `get_reward` raises it.
            self._failure, self._over = failure, True
            return OVER

    def _step(self, action: dict[str, Any]) -> str:
        observation, reward, terminated, truncated, _ = self.seat.step(action)
        self.reward += reward
        self._over = terminated or truncated
        return observation


def environment_factory(
    env: str | Callable[..., AnyTeamEnv],
    *,
    agent: str = "dev_0",
    teammates: Players = "oracle",
    tools: Iterable[str] | None = None,
    **options: object,
) -> type[TRLSeat]:
    """Make a class to pass to `GRPOTrainer` as its `environment_factory`.

    Args:
        env: An environment's name, or a function that makes one.
        agent: The model's seat.
        teammates: Who plays the other seats.
        tools: The tools that become methods. By default, all of the seat's.
        **options: The environment's options.

    Raises:
        TaskError: The environment, an option, the seat, a policy or a tool is unknown.
    """
    build: Callable[..., AnyTeamEnv] = registry.environment(env) if isinstance(env, str) else env

    def make() -> OneSeat:
        return OneSeat(build(**options), agent, teammates)

    probe = make()
    schemas = offered(probe.tools(), tools)
    methods = {schema["function"]["name"]: _method(schema["function"]) for schema in schemas}
    return type(probe.env.metadata["name"], (TRLSeat,), {"_make": make, **methods})


def rows(tasks: Iterable[str], seeds: int | Iterable[int] = 1, system: str = "") -> list[DataRow]:
    """A data row for each task and seed. TRL appends the brief to the empty last message.

    Args:
        tasks: Names of tasks, or one name.
        seeds: Seeds, or a count of seeds from 0.
        system: The system prompt, if there is to be one.
    """
    tasks = [tasks] if isinstance(tasks, str) else tasks
    seeds = range(seeds) if isinstance(seeds, int) else seeds
    opening = [{"role": "system", "content": system}] if system else []
    prompt = [*opening, {"role": "user", "content": ""}]
    seeds = list(seeds)
    return [{"prompt": prompt, "task": task, "seed": seed} for task in tasks for seed in seeds]


def offered(schemas: Sequence[ToolSchema], names: Iterable[str] | None) -> list[ToolSchema]:
    """The tools that are named, or all, in the alphabetical order that TRL shows them in."""
    known = {schema["function"]["name"]: schema for schema in schemas}
    chosen = sorted(known if names is None else {names} if isinstance(names, str) else set(names))
    for name in chosen:
        if name not in known:
            raise TaskError(unknown("tool", name, known))
    return [known[name] for name in chosen]


def _method(function: ToolSchema) -> Callable[..., str]:
    """A method that calls the tool, with the signature and docstring that transformers reads."""
    name, parameters = function["name"], function["parameters"]

    # It takes any arguments: the environment says what is wrong with them, and charges the turn.
    def method(self: TRLSeat, /, **arguments: Any) -> str:
        return self._call(name, arguments)

    parameter = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    signature = [parameter("self", kind=inspect.Parameter.POSITIONAL_ONLY)]
    hints, lines = {}, [function["description"], "", "Args:"]
    for key, schema in parameters["properties"].items():
        hints[key] = _hint(schema)
        default = inspect.Parameter.empty if key in parameters.get("required", ()) else None
        signature.append(parameter(key, annotation=hints[key], default=default))
        description = schema.get("description", f"The {key}.")
        if "$ref" in json.dumps(schema):  # No type hint that transformers reads can say this.
            description += f" Schema: {json.dumps(schema | {'$defs': parameters['$defs']})}"
        lines.append(f"    {key}: {description}")
    method.__name__, method.__doc__, method.__annotations__ = name, "\n".join(lines), hints
    vars(method)["__signature__"] = inspect.Signature(signature)
    return method


def _hint(schema: ToolSchema) -> Any:
    """The type hint from which transformers would make this JSON schema."""
    if "enum" in schema:
        return operator.getitem(Literal, tuple(schema["enum"]))
    if schema.get("type") == "array":
        return types.GenericAlias(list, _hint(schema.get("items", {})))
    return _TYPES.get(schema.get("type", ""), dict)
