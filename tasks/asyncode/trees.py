"""A task's two trees: the reference, and the owned files as they start."""

from collections.abc import Collection, Iterable, Mapping

from teamgym.errors import TaskError
from teamgym.folders import File, Files
from teamgym.tasks.asyncode.stubs import stub


def reference(source: Files, remove: Collection[str], add: Mapping[str, str]) -> dict[str, File]:
    """The source, without the files and folders in `remove`, and with the texts in `add`."""
    folders = tuple(path for path in remove if path.endswith("/"))
    kept = {
        path: file
        for path, file in source.items()
        if path not in remove and not path.startswith(folders)
    }
    return kept | {path: File(text.encode()) for path, text in add.items()}


def unfinished(
    files: Files, owned: Iterable[str], keep: Mapping[str, Collection[str]], old: Files | None
) -> dict[str, File]:
    """Each owned file as the `old` release has it, or else with its bodies removed."""

    def start(path: str) -> bytes:
        known = counterpart(path, old) if old else None
        try:
            return known.data if known else stub(files[path].data, keep.get(path, ()))
        except (SyntaxError, UnicodeError) as error:
            raise TaskError(f"{path} is not valid Python: {error}.") from None

    return {path: files[path]._replace(data=start(path)) for path in owned}


def retired(paths: Iterable[str], old: Files) -> dict[str, File]:
    """These modules, which the new release lacks, as the `old` one has them."""
    return {path: file for path in paths if (file := counterpart(path, old))}


def counterpart(path: str, old: Files) -> File | None:
    """A module in an older release, which may have had another layout."""
    inner = path.removeprefix("src/")
    return old.get(path) or old.get(inner) or old.get(f"src/{inner}")
