"""Choosing a backend by name."""

import functools
import pkgutil

from teamgym.errors import InfrastructureError, NotInstalledError, TaskError, unknown
from teamgym.sandbox import descriptors
from teamgym.sandbox.spec import Backend

BACKENDS = {
    "bubblewrap": "teamgym.sandbox.bubblewrap:Bubblewrap",
    "docker": "teamgym.sandbox.docker:Docker",
    "landlock": "teamgym.sandbox.landlock:Landlock",
}


def check_choice(name: str, image: str | None = None) -> None:
    """Check the arguments of `backend` without starting anything.

    Raises:
        TaskError: The name is unknown, or that backend takes no image.
    """
    if name not in ("auto", *BACKENDS) and ":" not in name:
        raise TaskError(unknown("sandbox", name, ("auto", *BACKENDS)))
    if image and name in ("bubblewrap", "landlock"):
        raise TaskError(f'`image` needs sandbox="docker": {name} uses this machine\'s programs.')


def backend(name: str = "auto", image: str | None = None) -> Backend:
    """A backend that works on this machine. The same arguments give the same object.

    Args:
        name: A built-in backend, or your own as `module:Class`. `auto` takes the first built-in
            one that works, and never goes without isolation.
        image: A Docker image to use as it is, in place of the default one.

    Raises:
        TaskError: The name is unknown.
        InfrastructureError: The backend doesn't work here. The message gives the remedy.
    """
    return _backend(name, image)


@functools.cache
def _backend(name: str, image: str | None) -> Backend:
    check_choice(name, image)
    descriptors.raise_limit()
    if name == "auto":
        problems = []
        for candidate in ["docker"] if image else BACKENDS:
            try:
                return backend(candidate, image)
            except InfrastructureError as error:
                problems.append(f"- {candidate}: {error}")
        raise NotInstalledError("\n".join(["No sandbox works on this machine.", *problems]))
    try:
        factory = pkgutil.resolve_name(BACKENDS.get(name, name))
    except (ImportError, AttributeError, ValueError) as error:
        raise TaskError(f"Cannot load the sandbox backend {name!r}: {error}") from error
    chosen: Backend = factory(image) if image else factory()
    chosen.check()
    return chosen
