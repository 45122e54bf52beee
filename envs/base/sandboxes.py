"""A team's sandboxes, in which commands may be running while the episode goes on."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

from teamgym import threads
from teamgym.sandbox import Sandbox


class TeamSandboxes(dict[str, Sandbox]):
    """The sandboxes by agent. Indexing waits for the work that is running in that sandbox."""

    def __init__(self) -> None:
        super().__init__()
        self.work: dict[str, Future[None]] = {}
        """By agent, the background work that nobody has yet waited for."""
        self._this_thread = threading.local()

    def __getitem__(self, agent: str) -> Sandbox:
        self.wait_for(agent)
        return super().__getitem__(agent)

    def start_work(self, agent: str, work: Callable[[], None]) -> None:
        """Run `work` on a thread that has the sandbox of `agent` to itself until it ends."""

        def run() -> None:
            self._this_thread.agent = agent
            work()

        self.work[agent] = threads.start(run)

    def wait_for(self, agent: str) -> None:
        """Wait for the agent's background work, if it has any, and raise what that raised."""
        if agent in self.work and getattr(self._this_thread, "agent", None) != agent:
            self.work[agent].result()
            del self.work[agent]
