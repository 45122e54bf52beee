"""What an ICAE episode keeps."""

from dataclasses import dataclass, field

from teamgym.envs.base.rounds import RoundsState
from teamgym.tasks.icae.grader import Verdict


@dataclass
class Exchange:
    """A question, the user's reply, and the ids of the records that it drew on."""

    agent: str
    question: str
    reply: str
    revealed: list[str]


@dataclass
class Opinion:
    """A model's marks for one tree, each from 0 to 1."""

    semantic: float = 0.0
    api: float = 0.0
    design: float = 0.0


@dataclass
class IcaeState(RoundsState):
    exchanges: list[Exchange] = field(default_factory=list)
    rounds: int = 0
    """How many rounds have closed."""
    corrected: list[str] = field(default_factory=list)
    """The public cases that the user has complained of."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By tree, so that a timeout is not tried again within the episode."""
    opinion: Opinion = field(default_factory=Opinion)
    judged: str = ""
    """The tree that `opinion` is of, when a model is the judge."""
