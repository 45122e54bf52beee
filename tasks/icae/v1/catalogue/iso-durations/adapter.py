import calendar
import re
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import isodate

SECONDS = {"W": 604800, "D": 86400, "H": 3600, "M": 60, "S": 1}


def _read(text):
    if (
        RULES.strictness == "lone_weeks"
        and "W" in text
        and not re.fullmatch(r"[-+]?P[\d.,]+W", text)
    ):
        raise ValueError("weeks must stand alone")
    text = text.upper() if RULES.strictness == "any_case" else text
    return isodate.parse_duration(text, as_timedelta_if_possible=False)


def _fields(duration):
    years, months = duration.years, duration.months
    if RULES.months != "kept":
        total = years * 12 + months
        years, months = divmod(total, 12) if RULES.months == "years" else (Decimal(0), total)
    seconds = Decimal(duration.tdelta // timedelta(microseconds=1)) / 10**6
    return years, months, Decimal(int(seconds)) if RULES.fractions == "cut" else seconds


def _tidy(duration):
    fields = _fields(duration)
    years, months, seconds = map(abs, fields)
    date, clock = [(years, "Y"), (months, "M")], []
    for unit in RULES.units:
        count, seconds = (seconds, 0) if unit == "S" else divmod(seconds, SECONDS[unit])
        (date if unit in "WD" else clock).append((count, unit))
    sign = "-" if min(fields) < 0 else ""
    inner = sign if RULES.negative == "each" else ""
    date, clock = (
        "".join(f"{inner}{n.normalize():f}{unit}" for n, unit in half if n)
        for half in (date, clock)
    )
    if not date + clock:
        return RULES.zero
    start = {"before": f"{sign}P", "after": f"P{sign}", "each": "P"}[RULES.negative]
    text = start + date + (f"T{clock}" if clock else "")
    return text.replace(".", ",") if RULES.fractions == "comma" else text


def _shifted(moment, duration):
    months, rest = duration.years * 12 + duration.months, duration.tdelta
    if (duration.years % 1 or duration.months % 1) and RULES.part_month == "error":
        raise ValueError("part of a month")
    if RULES.part_month == "days":
        rest += timedelta(days=float(months % 1 * 30))
    moved = moment + isodate.Duration(months=int(months))
    if RULES.month_end == "spills":
        moved += timedelta(days=moment.day - moved.day)
    elif RULES.month_end == "first" and moved.day < moment.day:
        moved += timedelta(days=1)
    elif RULES.month_end == "sticks" and (moment + timedelta(days=1)).day == 1:
        moved = moved.replace(day=calendar.monthrange(moved.year, moved.month)[1])
    return moved + rest


def parts(text):
    return dict(zip(("years", "months", "seconds"), map(float, _fields(_read(text))), strict=True))


def normalise(text):
    return _tidy(_read(text))


def add(first, second):
    return _tidy(_read(first) + _read(second))


def same(text, others):
    def length(duration):
        if RULES.equality == "months":
            return duration
        days = duration.years * int(RULES.equality) + duration.months * 30
        return duration.tdelta + timedelta(days=float(days))

    return [length(_read(text)) == length(_read(other)) for other in others]


def shift_date(date, duration):
    if RULES.hours == "error" and _read(duration).tdelta % timedelta(days=1):
        raise ValueError("not whole days")
    start = datetime.combine(isodate.parse_date(date), time(12 if RULES.hours == "noon" else 0))
    return _shifted(start, _read(duration)).strftime(RULES.date_form)


def shift_time(moment, duration):
    moved = _shifted(isodate.parse_datetime(moment), _read(duration)).replace(microsecond=0)
    if RULES.zones == "kept":
        return isodate.datetime_isoformat(moved)
    moved = moved.replace(tzinfo=moved.tzinfo or UTC)
    return (
        moved.isoformat()
        if RULES.zones == "offset"
        else f"{moved.astimezone(UTC):%Y-%m-%dT%H:%M:%S}Z"
    )
