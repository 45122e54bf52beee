import isodate


def _read(text):
    return isodate.parse_duration(text, as_timedelta_if_possible=False)


def parts(text):
    duration = _read(text)
    return {
        "years": float(duration.years),
        "months": float(duration.months),
        "seconds": duration.total_seconds(),
    }


def normalise(text):
    return isodate.duration_isoformat(_read(text))


def add(first, second):
    return isodate.duration_isoformat(_read(first) + _read(second))


def same(text, others):
    return [_read(text) == _read(other) for other in others]


def shift_date(date, duration):
    return isodate.date_isoformat(isodate.parse_date(date) + _read(duration))


def shift_time(moment, duration):
    return isodate.datetime_isoformat(isodate.parse_datetime(moment) + _read(duration))
