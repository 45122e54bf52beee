"""The manual's links lead somewhere, and the programs on its main pages run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SELF_CONTAINED = [
    "README.md",
    "docs/episodes.md",
    "docs/clocks.md",
    "docs/asyncode.md",
    "docs/amendments.md",
    "docs/training-rllib.md",
    "docs/sandboxes.md",
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in {re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings}


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []


@pytest.mark.parametrize("page", SELF_CONTAINED)
def test_programs_run(page, tmp_path):
    programs = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text())
    assert programs
    subprocess.run([sys.executable, "-c", "\n".join(programs)], cwd=tmp_path, check=True)


def test_the_example_environment_runs():
    done = subprocess.run([sys.executable, ROOT / "examples/shell_v0.py"], capture_output=True)
    assert done.stdout == b"score: 1.0\nfirst difference on replay: None\n"
