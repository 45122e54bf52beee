"""The manual's links lead somewhere, and the Python on each of its pages runs."""

import json
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from teamgym import call
from teamgym.tasks.asyncode import v1
from tests.model_server import ModelServer, completion

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FILE_NAME = re.compile(r"(?m)^# (\S+\.py)\n")
"""A block that starts with such a comment holds files to save, and is no program."""

GIVEN = {
    "architecture.md": "from typing import Annotated\nfrom teamgym.envs.base import tool",
    "swecraft-worlds.md": (
        f"import sys; sys.path.append({str(ROOT / 'tasks/swecraft/v1/catalogue/support')!r})"
    ),
    "training-llm.md": (
        "from transformers import AutoTokenizer\n"
        "tokenizer = AutoTokenizer.from_pretrained('HuggingFaceTB/SmolLM2-135M-Instruct')\n"
        "generate = lambda prompt: ([0], [0.0])"
    ),
}
"""What a page's text takes for granted."""
AFTERWARDS = {
    "asyncode-tasks.md": (
        "import sys, pytest; sys.path.append('my-project'); sys.exit(pytest.main(['my-project']))"
    ),
    "swecraft-worlds.md": "import random; assert '->' in workload_read_graph(random.Random(0))",
}
"""What runs the code that a page only defines."""


def blocks(page, language):
    found = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text())
    return [textwrap.dedent(block) for block in found]


def with_model(text, server):
    return re.sub(r"\bURL\b|http://localhost:8000/v1", server.url, text)


def finish_at_once(request):
    body = completion("Done.", [call("finish")] if request.get("tools") else ())
    if request.get("return_token_ids"):
        body["choices"][0]["token_ids"], body["prompt_token_ids"] = [3], [1, 2]
    return body


def save_files(page, folder):
    """Save the page's files in `folder`, and return the rest of its Python."""
    programs = []
    for block in blocks(page, "python"):
        if not FILE_NAME.match(block):
            programs.append(block)
            continue
        parts = FILE_NAME.split(block)[1:]
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    return "\n".join(programs)


def make_my_tasks(folder):
    """What the commands in catalogues.md make, copied from our own catalogue to save time."""
    for name, split in (("deepmerge", "easy"), ("cssselect", "tough")):
        task = v1.CATALOGUE.load(name)
        manifest = json.loads((task.base.folder / "task.json").read_text())
        (copy := folder / "my_tasks" / name).mkdir(parents=True)
        (copy / "task.json").write_text(json.dumps(manifest | {"split": split}))
        checks = json.loads((task.folder / "checks.json").read_text())
        del checks["base"]
        checks["base_hash"] = type(task.base).read(copy).hash
        (copy / "checks.json").write_text(json.dumps(checks))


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


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_the_python_runs(page, tmp_path):
    parts = [GIVEN.get(page.name, ""), save_files(page, tmp_path), AFTERWARDS.get(page.name, "")]
    if page.name == "catalogues.md":
        make_my_tasks(tmp_path)
    saved = program = "page.py"
    if page.name == "icae-tasks.md":  # Its Python is a task's inputs.py, which a harness runs.
        saved, program = "inputs.py", ROOT / "tasks/icae/v1/harness/generate.py.txt"
    with ModelServer(finish_at_once) as server:
        (tmp_path / saved).write_text(with_model("\n".join(parts), server))
        command = ["sh", "-c", '"$0" "$1" 3>report', sys.executable, program]
        subprocess.run(command, cwd=tmp_path, check=True)


def test_the_commands_of_the_tutorial_run(tmp_path):
    page = ROOT / "docs/tutorial.md"
    save_files(page, tmp_path)
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    with ModelServer(finish_at_once) as server:
        script = with_model("".join(blocks(page, "sh")), server)
        said = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=variables)
    assert re.search(rb"mine:Novice +1 +4 +0 +0\.50 ", said)
    assert (tmp_path / "runs/tutorial/report.html").exists()
    assert server.requests


def test_the_example_environment_runs():
    done = subprocess.run([sys.executable, ROOT / "examples/shell_v0.py"], capture_output=True)
    assert done.stdout == b"score: 1.0\nfirst difference on replay: None\n"
