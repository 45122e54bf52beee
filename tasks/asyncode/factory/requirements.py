"""What a project and its tests need installed, read from its files."""

import ast
import configparser
import contextlib
import email
import functools
import re
import sys
from collections.abc import Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from teamgym.folders import Files
from teamgym.sources import environments
from teamgym.tasks.asyncode import stubs
from teamgym.tasks.asyncode.factory.project import Project, imports, is_test, pyproject

_WELL_KNOWN = {
    **{name: name for name in ("mock", "six", "pytz", "freezegun", "pretend", "parameterized")},
    "yaml": "pyyaml",
    "dateutil": "python-dateutil",
    "typing_extensions": "typing-extensions",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "hamcrest": "pyhamcrest",
    "pkg_resources": "setuptools<81",
}
_SPELLINGS = ("{}", "py{}", "{}py", "py-{}", "{}-py", "python-{}", "{}-python")
"""How a package is often named after its module, as `pyjwt` after `jwt`. One in a namespace, such
as `zope.interface`, has its module's whole name."""
_PLUGINS = {
    rb"\bmocker\b": "pytest-mock",
    rb"pytest\.mark\.asyncio": "pytest-asyncio<1",
    rb"def test\w*\(.*\bfreezer\b": "pytest-freezer",
}
_HEAVY = {"hypothesis", "numpy", "pandas", "scipy", "django", "sphinx", "mypy", "twisted", "torch"}
"""Every graded run would pay for importing these, so only a `conftest.py` can call for one."""
_DECLARING = re.compile(
    r"(?i)(.*requirements.*\.(txt|in)|.*requires\.txt|tox\.ini|setup\.(py|cfg)|pyproject\.toml"
    r"|noxfile\.py|Pipfile)"
)


def needed(files: Files, project: Project) -> list[str]:
    """Its declared dependencies, and what its tests import, also through its own modules.

    A name is never installed only because a test imports it, since anyone may hold that name on
    the index. It must be well known, or stand in one of the project's lists of requirements.
    """
    declared = {
        canonicalize_name(word)
        for path, file in files.items()
        if _DECLARING.fullmatch(path)
        for word in re.findall(
            r"""(?m)(?:^\s*|["']|deps\s*=\s*)([A-Za-z][\w.-]*)(?=\s*(?:$|[<>=~!;\["']))""",
            file.data.decode(errors="replace"),
        )
    }
    own = {name.partition(".")[0] for name in project.modules.values()}
    for path in files.keys() - project.modules.keys():  # Tests may import helpers from anywhere.
        own.update(path.removesuffix(".py").split("/") if path.endswith(".py") else ())
    wanted = {environments.PYTEST, *_runtime(files)}
    for path in (path for path in files if path.endswith(".py") and is_test(path)):
        source = files[path].data
        wanted.update(plugin for sign, plugin in _PLUGINS.items() if re.search(sign, source))
        reached = _imported_through_library(imports(source), files, project)
        for dotted in reached:
            name = dotted.partition(".")[0]
            if name in ("", "pytest") or name in sys.stdlib_module_names:
                continue
            if name in own and name not in _WELL_KNOWN:
                continue
            if name in _HEAVY and not path.endswith("conftest.py"):
                continue
            if name in _WELL_KNOWN:
                wanted.add(_WELL_KNOWN[name])
            else:
                spellings = map(canonicalize_name, [dotted, *(s.format(name) for s in _SPELLINGS)])
                wanted.update([each for each in spellings if each in declared][:1])
    return sorted(line for line in wanted if name_of(line) != canonicalize_name(project.name))


def _imported_through_library(names: Iterable[str], files: Files, project: Project) -> set[str]:
    """These dotted names, and all that the library must import in order to give them."""
    paths = {name: path for path, name in project.modules.items()}
    found, due = set(), list(names)
    while due:
        name = due.pop()
        if name in found:
            continue
        found.add(name)
        due.append(name.rpartition(".")[0])
        if path := paths.get(name):
            package = name if path.endswith("__init__.py") else name.rpartition(".")[0]
            due += _unconditional_imports(files[path].data, package)
    return found


@functools.lru_cache(maxsize=512)
def _unconditional_imports(source: bytes, package: str) -> tuple[str, ...]:
    """Not those within a function, an `if` or a `try`, which the module can do without."""
    kinds = (ast.Import, ast.ImportFrom)
    lines = [ast.unparse(node) for node in stubs.parse(source).body if isinstance(node, kinds)]
    return tuple(imports("\n".join(lines).encode(), package))


def required(files: Files) -> list[str]:
    """The least that could work: pytest and the declared dependencies."""
    return sorted({environments.PYTEST, *_runtime(files)})


def listed(files: Files) -> list[Requirement]:
    """Every requirement that the project lists anywhere: for use, tests, documents or tools."""
    lines = list(_strings_about_dependencies(pyproject(files), inside=False))
    for path, file in files.items():
        text = file.data.decode("utf-8-sig", errors="replace") if _DECLARING.fullmatch(path) else ""
        if path.endswith(".py"):
            lines += re.findall(r"""["']([A-Za-z][^"'\n]*)["']""", text)
        elif not path.endswith(".toml"):
            lines += [re.sub(r"^\s*deps\s*=|\s#.*|\\$", "", line) for line in text.splitlines()]
    found = []
    for line in lines:
        with contextlib.suppress(InvalidRequirement):
            found.append(Requirement(line.strip()))
    return [each for each in found if not each.url]


def _strings_about_dependencies(value: object, *, inside: bool) -> Iterator[str]:
    """Strings under any key such as `dependency-groups`. In Poetry's tables the keys are names."""
    if isinstance(value, str) and inside:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings_about_dependencies(item, inside=inside)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if inside and isinstance(inner, str):
                yield key + re.sub(r"^[\^~](?!=)", ">=", inner).removeprefix("*")
            about = inside or "dependenc" in key or key == "deps"
            yield from _strings_about_dependencies(inner, inside=about)


def name_of(requirement: str) -> str:
    """The normalised name of the package in a requirement."""
    return canonicalize_name(re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0])


def _runtime(files: Files) -> Iterator[str]:
    for line in next(filter(None, map(list, _statements(files))), []):
        with contextlib.suppress(InvalidRequirement):
            requirement = Requirement(line)
            if not requirement.url and "extra" not in str(requirement.marker):
                yield str(requirement)


def _statements(files: Files) -> Iterator[Iterable[str]]:
    """Each place where dependencies may be declared, the most reliable first."""

    def text(path: str) -> str:
        return files[path].data.decode("utf-8-sig", errors="replace") if path in files else ""

    yield email.message_from_string(text("PKG-INFO")).get_all("Requires-Dist", ())
    for path in files:
        if re.fullmatch(r"(\w+/)?[^/]+\.egg-info/requires\.txt", path):
            yield _egg_requirements(text(path))
    yield pyproject(files).get("project", {}).get("dependencies", ())
    poetry = pyproject(files).get("tool", {}).get("poetry", {}).get("dependencies", {})
    yield [name for name in poetry if name != "python" and "optional" not in poetry[name]]
    setup = configparser.ConfigParser(interpolation=None)
    with contextlib.suppress(configparser.Error):
        setup.read_string(text("setup.cfg"))
    yield setup.get("options", "install_requires", fallback="").splitlines()
    with contextlib.suppress(SyntaxError, ValueError):
        yield _install_requires(stubs.parse(text("setup.py").encode()))
    if "PKG-INFO" not in files:
        yield [line.partition(" #")[0] for line in text("requirements.txt").splitlines()]


def _install_requires(setup: ast.Module) -> Iterable[str]:
    """That argument in a `setup.py`, if it is a literal, or a name that is given one."""
    assignments = (node for node in setup.body if isinstance(node, ast.Assign))
    named = {ast.unparse(node.targets[0]): node.value for node in assignments}
    for node in ast.walk(setup):
        if isinstance(node, ast.keyword) and node.arg == "install_requires":
            stated = ast.literal_eval(named.get(ast.unparse(node.value), node.value))
            return stated.splitlines() if isinstance(stated, str) else list(stated)
    return ()


def _egg_requirements(text: str) -> Iterator[str]:
    extra = marker = ""
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
        elif not extra:
            yield f"{line} ; {marker}" if marker else line
