"""Reading a project's layout from its files. Nothing of it runs here."""

import ast
import email
import importlib.util
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgym.errors import TaskError
from teamgym.folders import EXECUTABLE, REGULAR, File, Files
from teamgym.tasks.asyncode import stubs

_TEST_FOLDER = re.compile(r"(^|/)(\w*_|unit)?(tests?|specs)/|^(testing|t)/")
_TEST_NAME = re.compile(r"(?i)(^|/)(test[^/]*|[^/]*_tests?)\.py$")
_NOT_LIBRARY = re.compile(
    r"(bin|docs?|examples?|demos?|samples?|bench\w*|scripts?|tools|utils|tasks|ci|extras?|contrib"
    r"|fuzz\w*|setup|conftest|noxfile|fabfile|versioneer|ez_setup|run_?tests|build)(/|\.py$)"
)
_BYPRODUCT = re.compile(
    r"(build|dist|site|htmlcov)/|(.*?/)??(_build|_modules|__pycache__|[^/]*\.(egg|dist)-info)/"
    r"|.*\.(py[co]|orig|bak|swp|whl|egg)$|docs?/.*\.(png|jpe?g|gif|svg|ico|pdf|html)$"
)
_NOT_SOURCE = re.compile(r"\.(?!$).*|node_modules|__pycache__")
_NATIVE = (".c", ".cc", ".cpp", ".pyx", ".rs")
_MOST_BYTES = 64 << 20


@dataclass(frozen=True)
class Project:
    """Where a project keeps its library and its tests, and what its metadata says."""

    name: str
    version: str
    summary: str
    license: str
    root: str
    """The folder that its packages are imported from."""
    modules: Mapping[str, str]
    """The dotted name of each module of the library, by path."""
    tests: tuple[str, ...]
    """Files that may hold tests."""
    byproducts: tuple[str, ...]
    """Build output and the like, where removed code could survive unseen."""
    compiled: bool
    python: str = ""
    """The versions of Python that it asks for, such as `>=3.9`, if it says."""

    @property
    def metadata(self) -> dict[str, str]:
        """The files that `importlib.metadata` needs in order to find the project, by path."""
        folder = f"{re.sub(r'[-_.]+', '_', self.name.lower())}-{self.version}.dist-info"
        text = f"Metadata-Version: 2.1\nName: {self.name}\nVersion: {self.version}\n"
        return {os.path.normpath(f"{self.root}/{folder}/METADATA"): text}


def read(files: Files, fallback_name: str) -> Project:
    """The layout of a project. It is called `fallback_name` if its metadata gives no name."""
    byproducts = {found[0] for path in files if (found := _BYPRODUCT.match(path))}
    python = [p for p in files if p.endswith(".py") and not _BYPRODUCT.match(p)]
    header = email.message_from_bytes(files["PKG-INFO"].data if "PKG-INFO" in files else b"")
    declared = pyproject(files).get("project") or pyproject(files).get("tool", {}).get("poetry", {})
    library = [path for path in python if not (is_test(path) or _NOT_LIBRARY.match(path))]
    root = next(
        (
            folder
            for folder in ("src", "lib")
            if f"{folder}/__init__.py" not in files
            and any(path.startswith(f"{folder}/") for path in library)
        ),
        ".",
    )
    for path in library:
        _check_decodes(path, files[path].data)
    names = {path: _dotted(path, root) for path in library if parses(files[path].data)}
    return Project(
        name=str(header["Name"] or declared.get("name") or fallback_name),
        version=str(header["Version"] or declared.get("version") or "0"),
        summary=" ".join(str(header["Summary"] or declared.get("description") or "").split()),
        license=_license(header),
        python=str(header["Requires-Python"] or declared.get("requires-python") or ""),
        root=root,
        modules={path: name for path, name in names.items() if name},
        tests=tuple(
            path
            for path in python
            if is_test(path)
            and not _NOT_LIBRARY.match(path)
            and not path.endswith("conftest.py")
            and re.search(rb"(?m)^\s*(async )?def test|^class .*Test", files[path].data)
            and (_TEST_NAME.search(path) or b"TestCase" in files[path].data)
        ),
        byproducts=tuple(sorted(byproducts)),
        compiled=any(
            p.endswith(_NATIVE) and not (is_test(p) or _NOT_LIBRARY.match(p)) for p in files
        ),
    )


def is_test(path: str) -> bool:
    """Whether a path is test code. `testing.py` in a package is not: it is for the users."""
    named = re.search(r"(^|/)(test_[^/]*|[^/]*_tests?|conftest)\.py$|^tests?\w*\.py$", path)
    return bool(named or _TEST_FOLDER.search(path))


def pyproject(files: Files) -> dict[str, Any]:
    """The values in a project's `pyproject.toml`, which are none if it has no such file."""
    if "pyproject.toml" not in files:
        return {}
    try:
        return tomllib.loads(files["pyproject.toml"].data.decode("utf-8-sig"))
    except ValueError as error:
        raise TaskError(f"its pyproject.toml is not valid: {error}.") from None


def imports(source: bytes, package: str = "") -> Iterator[str]:
    """Every dotted name that a module in `package` imports, with the names taken from each."""
    if not parses(source):
        return
    for node in ast.walk(stubs.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else None
            origin = ".".join(part for part in (above, node.module) if part is not None)
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))


def read_folder(folder: Path) -> dict[str, File]:
    """A project's own files: not hidden ones, which may be secrets, nor links or environments."""
    files: dict[str, File] = {}
    room = _MOST_BYTES
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if not _NOT_SOURCE.fullmatch(name)
            and not any(Path(parent, name, mark).exists() for mark in ("pyvenv.cfg", "task.json"))
        ]
        for path in (Path(parent, name) for name in names if not _NOT_SOURCE.fullmatch(name)):
            relative = path.relative_to(folder).as_posix()
            if path.is_symlink() or not path.is_file() or _BYPRODUCT.match(relative):
                continue
            status = path.stat()
            room -= status.st_size
            if room < 0:
                raise TaskError(f"it holds more than {_MOST_BYTES >> 20} MB of files.")
            mode = EXECUTABLE if status.st_mode & 0o100 else REGULAR
            files[relative] = File(path.read_bytes(), mode)
    return dict(sorted(files.items()))


def _dotted(path: str, root: str) -> str:
    if root != "." and not path.startswith(f"{root}/"):
        return ""
    parts = path.removeprefix(f"{root}/").removesuffix(".py").removesuffix("/__init__").split("/")
    return ".".join(parts) if all(map(str.isidentifier, parts)) else ""


def _check_decodes(path: str, source: bytes) -> None:
    try:
        importlib.util.decode_source(source)
    except (SyntaxError, UnicodeError) as error:
        raise TaskError(
            f"Python can't decode {path}: {error}. Save it as UTF-8, or declare its encoding."
        ) from None


def parses(source: bytes) -> bool:
    """Whether a module is valid in this Python."""
    try:
        stubs.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


def _license(header: Any) -> str:
    classified = [
        str(line).rpartition(" :: ")[2]
        for line in header.get_all("Classifier", ())
        if str(line).startswith("License :: OSI Approved :: ")
    ]
    stated = str(header["License"] or "").strip().partition("\n")[0][:60]
    return str(header["License-Expression"] or " or ".join(classified) or stated)
