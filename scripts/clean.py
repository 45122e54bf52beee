"""`teamgym clean`."""

import contextlib
from typing import Annotated

import typer

from teamgym import cache
from teamgym.errors import InfrastructureError
from teamgym.scripts import terminal


def clean(
    days: Annotated[float, typer.Option(min=0, help="Prune what is unused for this long.")] = 30,
    everything: Annotated[bool, typer.Option("--all", help="The same as --days 0.")] = False,
) -> None:
    """Reclaim what dead processes left, and prune the cache. A live run is never touched."""
    from teamgym.sandbox import cgroups
    from teamgym.sandbox.docker import Docker

    containers = 0
    with contextlib.suppress(InfrastructureError):  # With no engine, there are no containers.
        containers = Docker().reclaim()
    folders = cache.reclaim()
    cgroups.reclaim(cgroups.parents())
    pruned = cache.prune(0 if everything else days)
    terminal.out.print(
        f"Reclaimed {folders} folders and {containers} containers, and pruned {pruned} cached "
        f"items from {terminal.plain(cache.root())}.",
        soft_wrap=True,
    )
