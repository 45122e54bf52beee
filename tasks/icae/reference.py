"""The reference solution, which is the real package behind the task's adapter, and its mutants."""

from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from teamgym.errors import TaskError
from teamgym.folders import File, Files
from teamgym.schema import read_text
from teamgym.tasks.icae.languages import ENTRY
from teamgym.tasks.icae.schema import Constraint, IcaeManifest, PinnedPackage

SUFFIXES = {"python": ".py", "javascript": ".js"}
_CODE = (".py", ".js", ".cjs", ".mjs", ".json")
_COMMANDS = {"python": "exec python3 main.py\n", "javascript": "exec node main.js\n"}


def reference(folder: Path, manifest: IcaeManifest, ignoring: Iterable[Constraint] = ()) -> Files:
    """The reference of the task in `folder`, with the mutant of each constraint in `ignoring`."""
    suffix = SUFFIXES[manifest.language]
    texts = {
        path: text for source in manifest.sources for path, text in package_code(source).items()
    }
    if taken := sorted(texts.keys() & {f"adapter{suffix}", f"main{suffix}"}):
        raise TaskError(
            f"{folder}: the reference needs the name {taken[0]}. List its folder instead."
        )
    texts[f"adapter{suffix}"] = read_text(folder / f"adapter{suffix}")
    for constraint in ignoring:
        texts = _mutate(texts, constraint, folder)
    texts[f"main{suffix}"] = read_text(Path(__file__).with_name("harness") / f"main{suffix}.txt")
    texts[ENTRY] = _COMMANDS[manifest.language]
    return {path: File(text.encode()) for path, text in sorted(texts.items())}


def package_code(source: PinnedPackage) -> dict[str, str]:
    """The text of the files that `source.paths` names, by their paths in the reference."""
    files = source.files()
    code = {}
    for wanted in map(PurePosixPath, source.paths):
        found = {
            str(path.relative_to(wanted.parent)): files[str(path)].data
            for path in map(PurePosixPath, files)
            if path.is_relative_to(wanted) and path.suffix in _CODE
        }
        if not found:
            raise TaskError(f"{source.name} {source.version} has no code at {str(wanted)!r}.")
        for name, data in found.items():
            code[name] = data.decode(errors="replace").replace("\r\n", "\n")
    return code


def _mutate(texts: Mapping[str, str], constraint: Constraint, folder: Path) -> dict[str, str]:
    for old, new in constraint.mutant:
        if not old or not any(old in text for text in texts.values()):
            raise TaskError(
                f"{folder}: the mutant of {constraint.id} replaces {old!r}, which is not in the "
                "reference, or which an earlier mutant has replaced."
            )
        texts = {path: text.replace(old, new) for path, text in texts.items()}
    return dict(texts)
