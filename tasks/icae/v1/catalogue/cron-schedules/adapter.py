import calendar
import re
from datetime import datetime, timedelta
from itertools import islice

from cronsim import CronSim, CronSimError

FULL_NAMES = "|".join([*calendar.month_name[1:], *calendar.day_name])


def _standard(expression):
    """The expression in the package's own dialect."""
    if RULES.extras == "macros":
        expression = {"@daily": "0 0 * * *", "@hourly": "0 * * * *"}.get(expression, expression)
    if RULES.names == "full":
        expression = re.sub(f"(?i){FULL_NAMES}", lambda name: name[0][:3], expression)
    if RULES.names == "upper" and any(
        word != word.upper() for word in re.findall("[A-Za-z]{3}", expression)
    ):
        raise CronSimError("a name is not in capitals")
    fields = [
        "*" if field == "?" and RULES.extras == "question" else field
        for field in expression.split()
    ]
    return " ".join(fields[:5] if RULES.extras == "command" else fields)


def _runs(expression, moment, count, direction):
    start = datetime.fromisoformat(moment)
    if RULES.boundary in (direction, "both"):
        start += timedelta(minutes=1 if direction == "recent" else -1)
    runs = CronSim(_standard(expression), start, reverse=direction == "recent")
    return [run.strftime(RULES.time_format) for run in islice(runs, count)]


def _is_valid(expression):
    try:
        CronSim(_standard(expression), datetime(2000, 1, 1))
    except CronSimError:
        return False
    return True


def upcoming(expression, moment, count):
    return _runs(expression, moment, count, "upcoming")


def recent(expression, moment, count):
    runs = _runs(expression, moment, count, "recent")
    return runs if RULES.recent_order == "latest first" else runs[::-1]


def rejected(expressions):
    return [expression for expression in expressions if not _is_valid(expression)]
