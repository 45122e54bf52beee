"""Optional dependencies. Importing an environment imports none of them."""

import importlib.util
import shlex

from teamgym.errors import NotInstalledError

EXTRAS = {
    "ray": ("ray", "tensorboard", "psutil"),
    "train": ("torch",),
    "trl": ("trl", "torch", "transformers", "datasets"),
    "verifiers": ("verifiers",),
    "verl": ("verl", "transfer_queue"),
    "openenv": ("openenv",),
    "mcp": ("mcp",),
    "web": ("playwright",),
}
"""The modules that each extra in setup.cfg provides."""


def install_command(extra: str) -> str:
    """The command that installs an extra's packages, however teamgym itself was installed."""
    from importlib import metadata

    from packaging.requirements import Requirement

    wanted = []
    for requirement in map(Requirement, metadata.requires("teamgym") or ()):
        if requirement.marker and requirement.marker.evaluate({"extra": extra}):
            requirement.marker = None
            wanted.append(str(requirement))
    return shlex.join(["pip", "install", *wanted])


def require(extra: str, purpose: str) -> None:
    """Check that an extra is installed. Call this before importing from it.

    Args:
        extra: Its name in `EXTRAS`.
        purpose: What needs it, as the subject of the error's sentence.

    Raises:
        NotInstalledError: One of its modules is missing.
    """
    for module in EXTRAS[extra]:
        if importlib.util.find_spec(module) is None:
            raise NotInstalledError(
                f"{purpose} needs {module}, from the extra {extra!r}: {install_command(extra)}."
            )
