"""Optional dependencies. Importing an environment imports none of them."""

import importlib.util

from teamgym.errors import InfrastructureError

EXTRAS = {
    "ray": ("ray", "tensorboard", "psutil"),
    "train": ("torch",),
    "trl": ("trl", "torch", "transformers", "datasets"),
    "openenv": ("openenv",),
    "web": ("playwright",),
}
"""The modules that each extra in setup.cfg provides."""


def install_command(extra: str) -> str:
    """How to install an extra, for messages."""
    return f'pip install ".[{extra}]" in a clone of teamgym'


def require(extra: str, purpose: str) -> None:
    """Check that an extra is installed. Call this before importing from it.

    Args:
        extra: Its name in `EXTRAS`.
        purpose: What needs it, as the subject of the error's sentence.

    Raises:
        InfrastructureError: One of its modules is missing.
    """
    for module in EXTRAS[extra]:
        if importlib.util.find_spec(module) is None:
            raise InfrastructureError(
                f"{purpose} needs {module}, from the extra {extra!r}: {install_command(extra)}."
            )
