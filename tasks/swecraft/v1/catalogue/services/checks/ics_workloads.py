"""Filling a calendar with ics, and writing it out."""

import arrow
import ics
import inputs
from dateutil import tz

ZONE = tz.tzstr("CET-1CEST,M3.5.0,M10.5.0/3")  # The zone database differs between machines.


def workload_schedule(rng):
    seen = []
    for _ in range(8):
        begin = arrow.get(inputs.moment(rng).isoformat()).to(ZONE)
        end = begin.shift(minutes=15 * (1 + inputs.rank(rng, 4)))
        event = ics.Event(inputs.sentence(rng, 3), begin, end, uid=inputs.token(rng, 16))
        seen.append(event.serialize())
    return seen
