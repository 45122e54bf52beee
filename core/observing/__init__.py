"""Hidden checks: tests that report what the code computes, for the host to compare.

A project's tests are rewritten to write down each value that they would have compared. They are run
as they are and in variants, whose literals differ, once on the reference and once on the code to be
judged. The process that runs that code never learns what the reference computed.
"""

from teamgym.observing.observer import Observer, Sitting
from teamgym.observing.plans import Plan, Probe, Variant
from teamgym.observing.rewrite import Rewriter
from teamgym.observing.study import Finding, rewritten, study
from teamgym.observing.transcripts import Observations, Transcript, difference

__all__ = [
    "Finding",
    "Observations",
    "Observer",
    "Plan",
    "Probe",
    "Rewriter",
    "Sitting",
    "Transcript",
    "Variant",
    "difference",
    "rewritten",
    "study",
]
