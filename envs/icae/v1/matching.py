"""Finding the records that answer a question. It never depends on the draw."""

import functools

from teamgym.envs.icae.retrieval import Method, Retriever
from teamgym.envs.icae.v1.questions import Question, questions
from teamgym.tasks.catalogue import Check
from teamgym.tasks.icae import knowledge
from teamgym.tasks.icae.v1.task import DrawnTask
from teamgym.tasks.icae.v1.wishes import spoken_records


class Matcher:
    """Matches questions with one task's records."""

    def __init__(self, task: DrawnTask, method: Method) -> None:
        manifest = task.manifest
        self.records = [
            *spoken_records(manifest, manifest.package_draw()),
            knowledge.examples_record(()),
        ]
        self._retriever = Retriever(self.records, manifest.indifferent, method)

    def find(self, question: Question) -> list[str]:
        """The ids of the records that answer `question`, best first."""
        record = self._retriever.find(question.text)
        if record is None and question.leans:
            record = self._retriever.find(f"{question.context} {question.text}")
        return [record.id] if record else []


@functools.lru_cache(maxsize=64)
def matcher(task: DrawnTask, method: Method) -> Matcher:
    """The task's matcher, which is kept since it holds the records' vectors."""
    return Matcher(task, method)


def check_triggers(task: DrawnTask) -> Check:
    """Check that each record can be reached by asking. Otherwise its cases would be unfair."""
    found = matcher(task, "embedding")
    lost = [
        record.id
        for record in found.records
        if not any(record.id in found.find(each) for each in questions(record.triggers[0]))
    ]
    return Check.unless("each record answers its first trigger", lost)
