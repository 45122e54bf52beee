"""The options of `swecraft_v1`."""

from typing import Literal

from pydantic import NonNegativeInt

from teamgym.envs.swecraft.options import SWECraftOptions


class SWECraftV1Options(SWECraftOptions):
    """The arguments of `swecraft_v1`, beyond those of `swecraft_v0`."""

    knowledge: Literal["split", "everything", "nothing"] = "split"
    """Who has a sample: the owners of the package that it calls, everyone, or nobody."""
    payment_delay: NonNegativeInt | None = 20
    """The steps from a release to its reward. Under a timed clock, each stands for 5 seconds.

    With None, only the last releases are measured, together, when the episode ends.
    """
