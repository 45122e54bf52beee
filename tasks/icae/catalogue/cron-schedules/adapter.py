from datetime import datetime
from itertools import islice

from cronsim import CronSim, CronSimError


def _runs(expression, moment, count, reverse):
    runs = CronSim(expression, datetime.fromisoformat(moment), reverse=reverse)
    return [run.isoformat(timespec="minutes") for run in islice(runs, count)]


def _is_valid(expression):
    try:
        CronSim(expression, datetime(2000, 1, 1))
    except CronSimError:
        return False
    return True


def upcoming(expression, moment, count):
    return _runs(expression, moment, count, reverse=False)


def recent(expression, moment, count):
    return _runs(expression, moment, count, reverse=True)


def rejected(expressions):
    return [expression for expression in expressions if not _is_valid(expression)]
