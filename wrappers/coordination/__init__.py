"""AsynCode as a game of when to tell, publish, sync and redo, with the coding left to a worker."""

from teamgym.wrappers.coordination.relay import RELAY_GAME, RelayFeatures, RelayMove
from teamgym.wrappers.coordination.translator import (
    FEATURES,
    GAME,
    Desk,
    Features,
    Move,
    MoveTranslator,
)
from teamgym.wrappers.coordination.workers import ModelWorker, Order, Worker, reference_worker
from teamgym.wrappers.coordination.wrapper import Coordination

__all__ = [
    "FEATURES",
    "GAME",
    "RELAY_GAME",
    "Coordination",
    "Desk",
    "Features",
    "ModelWorker",
    "Move",
    "MoveTranslator",
    "Order",
    "RelayFeatures",
    "RelayMove",
    "Worker",
    "reference_worker",
]
