"""Finding the one record, if any, that answers a question."""

from typing import Literal

import numpy as np

from teamgym.envs.icae.encoder import embed
from teamgym.tasks.icae.knowledge import Record
from teamgym.tasks.icae.task import Task

Method = Literal["embedding", "lexical"]


class Retriever:
    def __init__(self, task: Task, method: Method) -> None:
        self._records = task.records
        self._vectors = [np.array([embed(t) for t in r.triggers]) for r in task.records]

    def find(self, question: str) -> Record | None:
        vector = embed(question)
        scores = [float((vectors @ vector).max()) for vectors in self._vectors]
        return self._records[int(np.argmax(scores))] if max(scores) > 0.5 else None
