"""The options of `icae_v1`."""

from pydantic import NonNegativeInt

from teamgym.envs.icae.options import IcaeOptions
from teamgym.tasks.icae.languages import LanguageName


class DrawnOptions(IcaeOptions):
    """See the table of options in docs/icae.md."""

    per_episode = ("language", "level", "questions")

    language: LanguageName = "any"
    changes: NonNegativeInt = 1
    """How many constraints the user changes between two rounds."""
