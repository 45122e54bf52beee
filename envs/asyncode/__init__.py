"""AsynCode: a team builds a real library, scored by the dependencies between its members."""

from collections.abc import Mapping

from teamgym.envs.asyncode import managed, protocols
from teamgym.envs.asyncode.episode import AsynCodeEpisode

PROTOCOLS: Mapping[str, type[AsynCodeEpisode]] = {
    "single": protocols.Single,
    "serial_specialists": protocols.SerialSpecialists,
    "async_private": protocols.AsyncPrivate,
    "caid_manager": managed.CaidManager,
    "async_manager": managed.AsyncManager,
    "async_peers": protocols.AsyncPeers,
}
"""The rules of each value of the option `protocol`."""
