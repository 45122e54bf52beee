"""Running checks on an agent's tree, apart from the agent, and remembering what they said."""

from teamgym.grading.grader import Grader, Verdict
from teamgym.grading.suite import Suite

__all__ = ["Grader", "Suite", "Verdict"]
