"""The verifiers harness of a seat, which runs in the environment's own process."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeAlias

import verifiers.v1 as vf

AnyTrace: TypeAlias = vf.Trace[Any, Any, Any]

Turn: TypeAlias = Callable[[str, str], Awaitable[None]]
"""Chooses a seat's next action, given the URL and the key at which its model answers."""


class SeatHarness(vf.Harness[vf.HarnessConfig]):
    """Runs one turn of a seat in each of verifiers' segments.

    It only asks the model. The calls run later in teamgym's sandboxes, with the whole team's.
    """

    APPENDS_SYSTEM_PROMPT = True
    SUPPORTS_RESUME = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    def __init__(self, config: vf.HarnessConfig) -> None:
        super().__init__(config)
        self.next_turns: dict[str, Turn] = {}
        """By the id of a seat's trace, what its next segment runs."""

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: AnyTrace,
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        """Run the turn that waits for this trace."""
        await self.next_turns.pop(trace.id)(endpoint, secret)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")
