"""AsynCode as a game of when to tell, publish, sync and redo, with the coding left to a worker."""

from teamgym.wrappers.coordination.translator import FEATURES, Desk, Features, Move, MoveTranslator
from teamgym.wrappers.coordination.workers import ModelWorker, Order, Worker, reference_worker
from teamgym.wrappers.coordination.wrapper import GAME, Coordination

__all__ = [
    "FEATURES",
    "GAME",
    "Coordination",
    "Desk",
    "Features",
    "ModelWorker",
    "Move",
    "MoveTranslator",
    "Order",
    "Worker",
    "reference_worker",
]
