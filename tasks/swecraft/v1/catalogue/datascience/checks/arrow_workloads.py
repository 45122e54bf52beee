"""arrow converting, scheduling and bucketing times in zones with daylight saving."""

import arrow
import inputs
from dateutil import tz

# POSIX rules, since the zone database differs between machines.
RULES = ["EST5EDT,M3.2.0,M11.1.0", "CET-1CEST,M3.5.0,M10.5.0/3", "AEST-10AEDT,M10.1.0,M4.1.0/3"]
ZONES = [tz.tzstr(rule) for rule in RULES]


def local(rng):
    return arrow.Arrow.fromdatetime(inputs.moment(rng)).to(rng.choice(ZONES))


def workload_localise_log(rng):
    return [local(rng).isoformat() for _ in range(30)]


def workload_billing_dates(rng):
    start = local(rng)
    return [str(start.shift(months=month, weekday=0)) for month in range(12)]


def workload_weekly_buckets(rng):
    start = local(rng)
    spans = arrow.Arrow.span_range("week", start, start.shift(weeks=3))
    return [(str(first), str(last)) for first, last in spans]
