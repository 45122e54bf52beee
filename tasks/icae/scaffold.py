"""Starting a task from a package and an adapter, and recording its outputs."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from teamgym import syntax
from teamgym.errors import TaskError
from teamgym.folders import File, Files
from teamgym.sandbox import Backend, Sandbox, Spec
from teamgym.schema import read_text
from teamgym.sources import npm, pypi
from teamgym.tasks.catalogue import check_vacant
from teamgym.tasks.icae.cases import Case, write_cases
from teamgym.tasks.icae.languages import NODE
from teamgym.tasks.icae.record import record
from teamgym.tasks.icae.task import CASES, MANIFEST, IcaeTask

PLACEHOLDER = "Replace this with"
"""How each text that the author has yet to write begins."""

_MANIFEST = """\
format = 1
split = "test"
field = "general"
brief = "{placeholder} a short, vague note from the user that does not name the package."
api = "{placeholder} the names of the main classes and functions."
# indifferent = ["A question about this product that no record answers?"]

[operations]
{operations}
{sources}
# [[phrases]]
# id = "usual-way"
# phrase = "the usual way"
# answer = "What the user means by these words of the brief."

# [[constraints]]
# id = "one-rule"
# triggers = ["A question that calls for this rule?", "The same in other words?"]
# answer = "The rule, stated exactly."
# mutant = [["text in the package", "text that makes it ignore the rule"]]
"""
_INPUTS = """\
# One call a line, with literal arguments: name("text", option=true)
[public]

[native]

[enhanced]
"""
_EXPORT = re.compile(r"(?m)^(?:module\.)?exports\.(\w+) = \((?:\{(.*?)\})?\) =>")
_SESSION = re.compile(r"(?m)^class Session\b|^exports\.Session = class\b")
_METHOD = re.compile(r"(?m)^  (?!constructor)([a-z]\w*)\((?:\{(.*?)\})?\) \{")


def scaffold(
    folder: Path,
    packages: Sequence[str],
    adapter: Path,
    inputs: Path | None = None,
    paths: Sequence[str] = (),
    template: str = _MANIFEST,
) -> None:
    """Write a new task folder. The adapter's suffix says whether the packages are PyPI's or npm's.

    `paths` are the first package's files that the reference needs. By default they are guessed.
    """
    check_vacant(folder, "To record it again, give only --out.")
    if adapter.suffix not in (".py", ".js"):
        raise TaskError(f"The adapter {adapter} must be a .py file, or a .js file for npm.")
    code, calls = read_text(adapter), read_text(inputs) if inputs else _INPUTS
    python = adapter.suffix == ".py"
    operations = _python_operations(code, adapter) if python else _javascript_operations(code)
    if not operations:
        example = "def name(first, second=1):" if python else "exports.name = ({ first }) =>"
        raise TaskError(f"{adapter} defines no operation. Each one starts like: {example}")
    described = f"{PLACEHOLDER} the types of the arguments and the shape of the result."
    manifest = template.format(
        project=json.dumps(bool(_SESSION.search(code))),
        placeholder=PLACEHOLDER,
        operations="".join(f'"{signature}" = "{described}"\n' for signature in operations),
        sources="\n".join(
            _source(package, python, () if index else paths)
            for index, package in enumerate(packages)
        ),
    )
    folder.mkdir(parents=True, exist_ok=True)
    inputs_name = "inputs.py" if inputs and inputs.suffix == ".py" else "inputs.txt"
    texts = {MANIFEST: manifest, f"adapter{adapter.suffix}": code, inputs_name: calls}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def rerecord(
    folder: Path, backend: Backend, errors: dict[str, object] | None = None
) -> tuple[Case, ...]:
    """Record a task's outputs. Its cases stay as they were if that fails."""
    manifest = IcaeTask(folder).manifest
    with Sandbox(backend, Spec(toolsets=(NODE,))) as sandbox:
        cases = record(folder, manifest, sandbox, errors)
    write_cases(folder / CASES, cases)
    return cases


def _source(package: str, python: bool, paths: Sequence[str]) -> str:
    release = pypi.pin(package) if python else npm.pin(package)
    files = release.files()
    licence, guess = _read_pypi(release.name, files) if python else _read_npm(files)
    if not (paths or guess):
        raise TaskError(f"Cannot tell where the code of {release} is. Name it with --path.")
    fields: Mapping[str, object] = {
        "registry": "pypi" if python else "npm",
        **release.model_dump(include={"name", "version", "sha256"}),
        "license": licence or "unknown",
        "paths": list(paths) or guess[:1],
    }
    return "[[sources]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in fields.items())


def _read_pypi(name: str, files: Files) -> tuple[str, list[str]]:
    """The licence, and the likely places of the code."""
    about = files.get("PKG-INFO", File(b"")).data.decode(errors="replace")
    licence = re.search(r"(?m)^(?:License(?:-Expression)?:|Classifier: License .*::) (.+)", about)
    module = name.removeprefix("python-").replace("-", "_")
    places = [f"{root}{module}{end}" for root in ("", "src/") for end in ("/__init__.py", ".py")]
    found = [place.removesuffix("/__init__.py") for place in places if place in files]
    return licence[1].rpartition("::")[2].strip() if licence else "", found


def _read_npm(files: Files) -> tuple[str, list[str]]:
    about = json.loads(files["package.json"].data) if "package.json" in files else {}
    main = PurePosixPath(about.get("main") or "index.js")
    places = (str(main), f"{main}.js", f"{main}/index.js")
    return str(about.get("license", "")), [place for place in places if place in files]


def _python_operations(code: str, path: Path) -> list[str]:
    try:
        body = syntax.parse(code).body
    except SyntaxError as error:
        raise TaskError(f"{path}, line {error.lineno}: {error.msg}") from None
    sessions = [node for node in body if isinstance(node, ast.ClassDef) and node.name == "Session"]
    signatures = []
    for node in sessions[0].body if sessions else body:
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            arguments = node.args.args[1:] if sessions else node.args.args
            required = len(arguments) - len(node.args.defaults)
            names = [f"{a.arg}?" if n >= required else a.arg for n, a in enumerate(arguments)]
            signatures.append(f"{node.name}({', '.join(names)})")
    return signatures


def _javascript_operations(code: str) -> list[str]:
    pattern = _METHOD if _SESSION.search(code) else _EXPORT
    signatures = []
    for name, listed in pattern.findall(code):
        found = re.findall(r"(?:^|,)\s*(\w+)\s*(=?)", listed)
        names = [f"{argument}?" if has_default else argument for argument, has_default in found]
        signatures.append(f"{name}({', '.join(names)})")
    return signatures
