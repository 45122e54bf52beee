"""How the rules of `asuka_v1` differ from those of `asuka_v0`."""

from typing import Annotated

from pydantic import Field

from teamgym.envs.asuka import user
from teamgym.envs.asuka.episode import AsukaEpisode
from teamgym.envs.asuka.options import AsukaOptions
from teamgym.tasks.asuka import results
from teamgym.tasks.asuka.values import NOW

_PERCEPTION = f"""\
The user starts with empty storage and their own data, so ship no sample entries. Their window is \
1280 by 800 pixels, though they may also try a phone's, and the date is {NOW:%A %d %B %Y}. \
Design and word the app as you like: they click, type, drag, read English, and open and save \
files. They can't perceive a canvas, an iframe, sound or the shapes of a chart, don't read a \
meaning into colour alone, and know an icon only by its label or name. So put every figure and \
state that matters into text."""


class AsukaV1Options(AsukaOptions):
    """The arguments of `asuka_v1`."""

    threshold: Annotated[float, Field(ge=0, le=1)] = 0
    """By default every criterion is tried, whatever became of its prerequisites."""


class AsukaV1Episode(AsukaEpisode):
    """Tries every criterion, and gives feedback that says what was done and seen.

    A criterion whose script stops at a fault that another already reports is "blocked": it counts
    as failed, and gets no feedback of its own.
    """

    shows_turns_left = True
    guidance = f"{AsukaEpisode.guidance}\n\n{_PERCEPTION}"
    review = staticmethod(results.charged_once)
    describe_failure = staticmethod(user.what_happened)
