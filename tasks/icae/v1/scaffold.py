"""Starting an `icae_v1` task from a package and an adapter."""

from collections.abc import Sequence
from pathlib import Path

from teamgym.tasks.icae import scaffold as shared

_MANIFEST = """\
format = 2
project = {project}
split = "test"
field = "general"
brief = "{placeholder} a short, vague note from the user that does not name the package."
api = "{placeholder} the names of the main classes and functions."
# formats = "Syntax that every brief states."
# indifferent = ["A question about this product that no record answers?"]

[operations]
{operations}
{sources}
# [phrases.usual-way]
# phrase = "the usual way"
# answer = "What the user means by these words of the brief."

# [constraints.ties]
# triggers = ["Which one wins a tie?", "The same in other words?"]
# answer = "In a tie, <<winner>> wins."
# draw.winner = {{ first = "the first", last = "the last" }}  # The package's own way comes first.
# patches = [["text in the package", "text that reads RULES.winner"]]
"""


def scaffold(
    folder: Path,
    packages: Sequence[str],
    adapter: Path,
    inputs: Path | None = None,
    paths: Sequence[str] = (),
) -> None:
    """Write a new task folder. An adapter with a class `Session` makes it a project.

    Raises:
        TaskError: The folder is in use, the adapter has no operation, or a package is not found.
    """
    shared.scaffold(folder, packages, adapter, inputs, paths, template=_MANIFEST)
