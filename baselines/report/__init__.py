"""Comparing runs: a table, a page, and files for fine-tuning."""

from teamgym.baselines.report.comparison import Comparison, compare
from teamgym.baselines.report.export import export
from teamgym.baselines.report.page import write_page

__all__ = ["Comparison", "compare", "export", "write_page"]
