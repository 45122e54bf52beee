"""What it takes to play one seat: the policy, what it is shown, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, Protocol, TypeAlias, runtime_checkable

from typing_extensions import TypedDict  # pydantic refuses typing's own before Python 3.12.

Status = Literal["active", "waiting", "finished", "busy"]
"""`busy` is for an agent in the middle of a turn, which the clock `steps` never has."""

Action: TypeAlias = str | Mapping[str, object] | Sequence[object]
"""One turn: a tool call or a list of them, as Python values or JSON text."""

ToolCall: TypeAlias = dict[str, Any]
"""A tool's `name` and `arguments`, and optionally an `id` that its result repeats."""

ToolSchema: TypeAlias = dict[str, Any]
"""A tool in the form of OpenAI's function tools."""

Metrics: TypeAlias = dict[str, Any]
"""An episode's figures, ready for JSON. Each environment's page lists its own."""


class ResultInfo(TypedDict):
    """What one tool call returned."""

    id: str
    """The call's id, or `call_0` and so on if it had none."""
    text: str
    ok: bool
    images: list[str]
    """`data:` URLs."""
    exit_code: int | None
    timed_out: bool
    truncated: bool


class EventInfo(TypedDict):
    """Something that an agent is told of, such as a message. Some types add fields of their own."""

    type: str
    sender: str | None
    text: str
    paths: NotRequired[list[str]]
    """The files that were published, or that conflict."""
    reason: NotRequired[str]
    """Why the episode ended."""
    round: NotRequired[int]
    repo: NotRequired[str]
    number: NotRequired[int]
    """An issue's or a pull request's."""
    action: NotRequired[str]
    """What was done to that issue or pull request."""
    request: NotRequired[str]
    """The id of the amendment that a change request is about."""
    amount: NotRequired[float]
    """The budget that was handed over."""


class Info(TypedDict):
    """An observation as data."""

    status: Status
    results: list[ResultInfo]
    events: list[EventInfo]
    reward_parts: dict[str, float]
    """The step's reward, part by part and before weighting."""
    task: NotRequired[str]
    """The task's name. It comes with the brief, as does `owns`."""
    owns: NotRequired[list[str]]
    brief: NotRequired[str]
    turns_left: NotRequired[int]
    """From `_v1` on."""
    metrics: NotRequired[Metrics]
    """On the last step."""
    team_reward: NotRequired[float]
    """Under `Credit`: the reward before it was divided."""


@runtime_checkable
class Policy(Protocol):
    """One seat's player for one episode.

    It may also be any of `Closable`, `Listening`, `ModelBacked`, `teamgym.model.Metered` and
    `teamgym.baselines.llm.Transcribed`, which declare the optional attributes.
    """

    def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Choose this turn's action. It is called only while the seat is active.

        Args:
            observation: What the seat sees, as text.
            info: The same as data.
            tools: The tools that it may call.

        Returns:
            A tool call or a list of them.
        """

    def fork(self) -> "Policy":
        """An independent copy with the same memory."""


class AsyncPolicy(Protocol):
    """A `Policy` whose `act` is a coroutine. It is accepted wherever a `Policy` is."""

    async def act(self, observation: str, info: Info, tools: list[ToolSchema]) -> Action:
        """Choose this turn's action, as `Policy.act` does."""

    def fork(self) -> "AsyncPolicy":
        """An independent copy with the same memory."""


@runtime_checkable
class Closable(Protocol):
    """A policy that has something to release."""

    def close(self) -> None:
        """Called once its episode is over. It may be a coroutine."""


@runtime_checkable
class Listening(Protocol):
    """A policy that also wants the observations which need no answer."""

    def listen(self, observation: str, info: Info) -> None:
        """Called by a rollout as the seat finishes, or as its turn leaves it waiting.

        What a waiting seat is shown comes again at the start of its next observation.
        """


@runtime_checkable
class ModelBacked(Protocol):
    """A policy that says which model plays it."""

    @property
    def model(self) -> str | None:
        """The name that results record."""


def call(name: str, /, **arguments: object) -> ToolCall:
    """A call of the tool `name` with these arguments: `call("bash", command="ls")`."""
    return {"name": name, "arguments": arguments}
