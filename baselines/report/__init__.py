"""Comparing runs: tables, a page, and files for other programs."""

from teamgym.baselines.report.atif import export_atif
from teamgym.baselines.report.comparison import Comparison, compare
from teamgym.baselines.report.export import export
from teamgym.baselines.report.page import write_page
from teamgym.baselines.report.tables import write_latex, write_task_csv

__all__ = [
    "Comparison",
    "compare",
    "export",
    "export_atif",
    "write_latex",
    "write_page",
    "write_task_csv",
]
