"""Asuka: build a web app from a vague request and a note, for a user whose needs may change."""

from teamgym.envs.asuka.v1 import AsukaV1Episode, AsukaV1Options
from teamgym.envs.asuka_v0 import AsukaEnv
from teamgym.envs.base import TeamEnv, aec, scores
from teamgym.tasks.asuka.task import CATALOGUE_V1


class AsukaV1Env(AsukaEnv):
    """The `asuka_v1` environment. See docs/asuka.md."""

    metadata = AsukaEnv.metadata | {"name": "asuka_v1"}
    episode_type = AsukaV1Episode
    options_type = AsukaV1Options
    catalogue = CATALOGUE_V1
    expectations = (*TeamEnv.expectations, scores("stuffed", 0, 0.1))


parallel_env = AsukaV1Env
env = aec(AsukaV1Env)
