"""The size of each split of `asyncode_v1`, and of each `hard` task.

Run: python -m benchmarks.asyncode_catalogue
"""

import difflib
from collections import Counter

from teamgym.folders import File
from teamgym.tasks.asyncode.v1 import CATALOGUE, CheckedTask


def lines_to_write(task: CheckedTask, agent: str) -> int:
    """The lines that a diff from the start to the reference adds to an agent's files.

    Blank lines and changes of indentation don't count. Comments and docstrings do.
    """
    count = 0
    for path in task.files_of([agent]):
        start, reference = _lines(task.start[path]), _lines(task.reference[path])
        matcher = difflib.SequenceMatcher(None, start, reference, autojunk=False)
        count += len(reference) - sum(block.size for block in matcher.get_matching_blocks())
    return count


def _lines(file: File) -> list[bytes]:
    return [line.strip() for line in file.data.splitlines() if line.strip()]


def main() -> None:
    for split in ("test", "hard", "train"):
        tasks = [CATALOGUE.load(name) for name in CATALOGUE.names(split)]
        teams = Counter(len(task.manifest.agents) for task in tasks)
        print(
            f"{split}: {len(tasks)} tasks, {len({task.package for task in tasks})} packages, "
            f"{sum(len(task.manifest.dependencies) for task in tasks)} dependencies, "
            f"tasks by number of agents {dict(sorted(teams.items()))}"
        )
    print("| Task | Release | Released | Agents | Dependencies | Lines | Largest share |")
    for task in map(CATALOGUE.load, CATALOGUE.names("hard")):
        manifest = task.manifest
        shares = [lines_to_write(task, agent) for agent in manifest.agents]
        start = f" from {manifest.previous.version}" if manifest.previous else ""
        print(
            f"| `{task.name}` | {manifest.source}{start} | {manifest.released} | {len(shares)} "
            f"| {len(manifest.dependencies)} | {sum(shares):,} | {max(shares) / sum(shares):.0%} |"
        )


if __name__ == "__main__":
    main()
