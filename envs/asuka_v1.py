"""Asuka: build a web app from a vague request and a note, for a user whose needs may change."""

from collections.abc import Iterator

from teamgym.envs.asuka.v1 import AsukaV1Episode, AsukaV1Options
from teamgym.envs.asuka_v0 import AsukaEnv
from teamgym.envs.base import TeamEnv, aec
from teamgym.sandbox import Backend
from teamgym.tasks.asuka import validation
from teamgym.tasks.asuka.task import CATALOGUE_V1
from teamgym.tasks.catalogue import Check


class AsukaV1Env(AsukaEnv):
    """The `asuka_v1` environment. See docs/asuka.md."""

    metadata = AsukaEnv.metadata | {"name": "asuka_v1"}
    episode_type = AsukaV1Episode
    options_type = AsukaV1Options
    catalogue = CATALOGUE_V1
    expectations = tuple(TeamEnv.expectations)

    def checks(self, backend: Backend) -> Iterator[Check]:
        """Validation's checks of the reference app, and of a page with only the task's words."""
        yield validation.stuffed_check(self.task, self.options.browser_setup(backend), most=0.1)
        yield from super().checks(backend)


parallel_env = AsukaV1Env
env = aec(AsukaV1Env)
