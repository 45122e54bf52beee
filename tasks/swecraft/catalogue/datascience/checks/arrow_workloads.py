"""arrow converting, scheduling and bucketing times in zones with daylight saving."""

import arrow
from dateutil import tz

# POSIX rules, since the zone database differs between machines.
ZONES = [
    tz.tzstr("EST5EDT,M3.2.0,M11.1.0"),
    tz.tzstr("CET-1CEST,M3.5.0,M10.5.0/3"),
    tz.tzstr("AEST-10AEDT,M10.1.0,M4.1.0/3"),
]


def moment(rng):
    return arrow.Arrow.utcfromtimestamp(rng.randrange(1_600_000_000, 1_700_000_000))


def workload_localise_log(rng):
    return [moment(rng).to(rng.choice(ZONES)).isoformat() for _ in range(90)]


def workload_billing_dates(rng):
    starts = [moment(rng).to(rng.choice(ZONES)) for _ in range(3)]
    return [str(start.shift(months=month, weekday=0)) for start in starts for month in range(12)]


def workload_weekly_buckets(rng):
    start = moment(rng).to(rng.choice(ZONES))
    spans = arrow.Arrow.span_range("week", start, start.shift(weeks=10))
    return [(str(first), str(last)) for first, last in spans]
