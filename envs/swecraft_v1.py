"""SWECraft, where only safe speedups are paid, and maintainers know different things."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

from teamgym.envs.base import PolicyFactory, aec
from teamgym.envs.swecraft.v1.episode import SWECraftV1Episode
from teamgym.envs.swecraft.v1.options import SWECraftV1Options
from teamgym.envs.swecraft.v1.oracle import JointOracle
from teamgym.envs.swecraft_v0 import SWECraftEnv
from teamgym.sandbox import Backend
from teamgym.tasks.catalogue import Check
from teamgym.tasks.swecraft.v1 import validation
from teamgym.tasks.swecraft.v1.world import CATALOGUE, WorldV1


class SWECraftV1Env(SWECraftEnv):
    """Maintainers speed up a world of packages. Its arguments are `SWECraftV1Options`."""

    metadata = SWECraftEnv.metadata | {"name": "swecraft_v1"}
    episode_type = SWECraftV1Episode
    options_type = SWECraftV1Options
    catalogue = CATALOGUE  # type: ignore[assignment]
    policies: ClassVar[Mapping[str, PolicyFactory]] = {"oracle": JointOracle}
    validation_options: ClassVar[Mapping[str, object]] = {"payment_delay": None}
    options: SWECraftV1Options

    def checks(self, backend: Backend) -> Iterable[Check]:
        """Check that the world's gates work, that its costs repeat, and that its samples exist."""
        assert isinstance(self.task, WorldV1)
        return validation.checks(self.task, backend)


parallel_env = SWECraftV1Env
env = aec(SWECraftV1Env)
