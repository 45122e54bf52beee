"""Choosing a project's pytest, the plugins and options that it runs with, and its lock."""

import contextlib
import functools
import re
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from teamgym.errors import TaskError
from teamgym.folders import Files
from teamgym.grading.suite import GradingName
from teamgym.sources import environments
from teamgym.tasks.asyncode.factory import requirements
from teamgym.tasks.asyncode.factory.project import Project, pyproject
from teamgym.tasks.asyncode.factory.requirements import name_of

_TRIMMED = Version(environments.PYTEST.partition("==")[2])
_PART_OF_PYTEST = ("pytest", "pluggy", "iniconfig", "packaging")
_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_NO_WARNING_FILTERS = {rb"filterwarnings": ("-o", "filterwarnings=")}
"""As errors, warnings would tie verdicts to the interpreter and to when garbage is collected."""
_TRIMMED_OPTIONS = {
    **_NO_WARNING_FILTERS,
    rb"required_plugins": ("-o", "required_plugins="),
    rb"minversion\s*=\s*.?(9|8\.[4-9])": ("-o", "minversion=8"),
    rb"--import-mode[= ]importlib": ("--import-mode=importlib",),
}
"""Options to add, by a pattern in the project's settings."""
_TURNED_OFF = {
    "pytest-cov": (rb"--(no-)?cov\b|pytest-cov", ("--no-cov",)),
    "pytest-xdist": (rb"[\s\"']-n ?[\s\"',]*(\d|auto|logical)|--(numprocesses|dist)\b", ("-n0",)),
}
"""Plugins that are installed only if the settings ask for them, and then turned off."""
_NOT_FOR_TESTS = re.compile(
    r"pytest-(benchmark|black|checkdocs|clarity|codspeed|cover|emoji|enabler|flake8|flakes"
    r"|github-.*|html|icdiff|instafail|isort|md|memray|mypy.*|pep8|perf|pretty|profiling"
    r"|pycodestyle|pydocstyle|pylint|random.*|ruff|runner|sugar|testmon|watch.*)"
)
"""Plugins that lint, report, time or shuffle. They are never installed."""


def choose_grading(source: Files) -> GradingName:
    """`plain` for a project that needs a newer pytest, or plugins that act on its tests."""
    plugins = {name_of(line) for line in _plugins(source)} - {"pytest-mock", *_TURNED_OFF}
    return "plain" if plugins or _needs_newer_pytest(source) else "trimmed"


def choose_lock(
    source: Files, project: Project, extra: Sequence[str], grading: GradingName
) -> tuple[str, ...]:
    """Pin what the project and its tests need, and the `extra` requirements.

    A package that only tests need is left out if it can't be resolved, and so are those tests.

    Raises:
        TaskError: Not even the project's own dependencies can be resolved.
    """
    if canonicalize_name(project.name) in _PART_OF_PYTEST:
        raise TaskError("pytest itself depends on it, so its code can't be kept from the sandbox.")
    own_name = re.sub(r"[^A-Za-z0-9]+", "-", project.name).strip("-")
    *attempts, least = _attempts(source, project, grading)
    for wanted in attempts:
        with contextlib.suppress(TaskError):
            return _lock((*wanted, *extra), own_name)
    chosen = (*least, *extra)
    lock = _lock(chosen, own_name)
    for line in attempts[-1]:
        if name_of(line) not in map(name_of, chosen):
            with contextlib.suppress(TaskError):
                lock, chosen = _lock((*chosen, line), own_name), (*chosen, line)
    return lock


def pytest_options(source: Files, lock: Sequence[str], grading: GradingName) -> tuple[str, ...]:
    """The options that make the project's tests run once each, in one process, repeatably."""
    settings = b"\n".join(source[path].data for path in _SETTINGS if path in source)
    signs = _TRIMMED_OPTIONS if grading == "trimmed" else _NO_WARNING_FILTERS
    options = [word for sign, words in signs.items() if re.search(sign, settings) for word in words]
    if grading == "plain":
        installed = set(map(name_of, lock))
        for plugin, (_, words) in _TURNED_OFF.items():
            if plugin in installed:
                options += words
    return tuple(options)


def _attempts(source: Files, project: Project, grading: GradingName) -> Iterator[list[str]]:
    """Sets of requirements to try, the fullest first."""
    needed, required = requirements.needed(source, project), requirements.required(source)
    if grading == "trimmed":
        yield from (needed, required)
        return
    plugins = _plugins(source)
    names = sorted({*map(name_of, plugins), *(n for n in map(name_of, needed) if _is_plugin(n))})
    others = [line for line in needed if not (line == environments.PYTEST or _is_plugin(line))]
    # Old projects often break on a new pytest, so ours comes first unless they ask for more.
    newer = f"pytest>{_TRIMMED}"
    pytests = [newer] if _needs_newer_pytest(source) else [environments.PYTEST, newer]
    for chosen in (sorted({*plugins, *names}), names):
        for pytest in pytests:
            yield [pytest, *chosen, *others]
    yield [pytests[0], *(line for line in required if line != environments.PYTEST)]


def _is_plugin(requirement: str) -> bool:
    return name_of(requirement).startswith("pytest-")


def _plugins(source: Files) -> list[str]:
    """The requirements for the pytest plugins that the project lists, and that its tests use."""
    listed = {
        f"{each.name}{each.specifier}"
        for each in requirements.listed(source)
        if _is_plugin(each.name)
        and not _NOT_FOR_TESTS.fullmatch(name_of(each.name))
        and name_of(each.name) not in _TURNED_OFF
    }
    addopts = b" ".join(re.findall(rb"(?s)addopts\s*=.*?(?=\n[\w\[]|\Z)", _settings(source)))
    required = b" ".join(re.findall(rb"(?s)required_plugins.*?(?=\n[\w\[]|\Z)", _settings(source)))
    for plugin, (sign, _) in _TURNED_OFF.items():
        if re.search(sign, addopts) or plugin.encode() in required:
            listed.add(plugin)
    return sorted(listed)


def _needs_newer_pytest(source: Files) -> bool:
    table = pyproject(source).get("tool", {}).get("pytest", {})
    least = re.findall(rb"minversion\s*=\s*.?(\d+(?:\.\d+)*)", _settings(source))
    return (
        "pytest.toml" in source
        or bool(table.keys() - {"ini_options"})
        or any(Version(version.decode()) > _TRIMMED for version in least)
        or any(_is_newer(each.specifier) for each in _pytest_requirements(source))
    )


def _pytest_requirements(source: Files) -> list[Requirement]:
    return [each for each in requirements.listed(source) if name_of(each.name) == "pytest"]


def _is_newer(specifiers: SpecifierSet) -> bool:
    """Whether they allow only versions after the trimmed one."""
    return any(
        each.operator in (">", ">=", "==", "~=")
        and _TRIMMED not in SpecifierSet(str(each))
        and Version(each.version.removesuffix(".*")) >= _TRIMMED
        for each in specifiers
    )


def _settings(source: Files) -> bytes:
    """pytest's sections of the files that may configure it. tox has a `minversion` too."""
    section = rb"(?ms)^\[(?:tool[.:])?pytest(?:\.ini_options)?\].*?(?=^\[[\w\[]|\Z)"
    texts = (source[path].data for path in _SETTINGS if path in source)
    return b"\n".join(found for text in texts for found in re.findall(section, text))


@functools.cache
def _lock(wanted: tuple[str, ...], own_name: str) -> tuple[str, ...]:
    return environments.lock(wanted, leave_out=[own_name] if own_name else [])
