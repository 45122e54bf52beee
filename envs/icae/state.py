"""What an ICAE episode keeps."""

from dataclasses import dataclass, field

from teamgym.envs.base.rounds import RoundsState
from teamgym.tasks.icae.grader import CaseResults


@dataclass
class AskedQuestion:
    """A question, the user's reply, and the ids of the records that it drew on."""

    agent: str
    question: str
    reply: str
    revealed: list[str]
    cost: int = 1
    """How many of the budget's questions it spent."""


@dataclass
class JudgeMarks:
    """A model's marks for one tree, each from 0 to 1."""

    semantic: float = 0.0
    api: float = 0.0
    design: float = 0.0


@dataclass
class IcaeState(RoundsState):
    """The dialogue, the corrections and the grades so far."""

    exchanges: list[AskedQuestion] = field(default_factory=list)
    rounds: int = 0
    """How many rounds have closed."""
    corrected: list[str] = field(default_factory=list)
    """The public cases that the user has complained of."""
    verdicts: dict[str, CaseResults] = field(default_factory=dict)
    """By tree, so that a timeout is not tried again within the episode."""
    opinion: JudgeMarks = field(default_factory=JudgeMarks)
    judged: str = ""
    """The tree that `opinion` is of, when a model is the judge."""
