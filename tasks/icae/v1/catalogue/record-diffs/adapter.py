import dictdiffer
from dictdiffer.utils import dot_lookup


def _prepared(value):
    if isinstance(value, list):
        return list(map(_prepared, value))
    if not isinstance(value, dict):
        return value
    keys = sorted(value) if RULES.key_order == "sorted" else value
    return {
        key: _prepared(value[key])
        for key in keys
        if value[key] is not None or RULES.nulls == "value"
    }


def _written(path):
    steps = list(filter(None, path.split("."))) if isinstance(path, str) else path
    return {
        "dotted": path,
        "lists": steps,
        "slashes": "".join(f"/{step}" for step in steps),
        "dollar": "$"
        + "".join(f".{step}" if isinstance(step, str) else f"[{step}]" for step in steps),
    }[RULES.paths]


def compare(old, new, ignore=None, tolerance=dictdiffer.EPSILON, margin=None, expand=None):
    changes = dictdiffer.diff(
        _prepared(old),
        _prepared(new),
        ignore=ignore,
        expand=RULES.expand if expand is None else expand,
        tolerance=tolerance,
        absolute_tolerance=RULES.margin if margin is None else margin,
    )
    if RULES.order == "kinds":
        changes = sorted(changes, key=lambda change: ["remove", "change", "add"].index(change[0]))
    return [[kind, _written(path), values] for kind, path, values in changes]


def _holds(record, path, value):
    dot_lookup(record, path, parent=True)
    try:
        return dot_lookup(record, path) == value
    except LookupError:
        return False


def apply(changes, record):
    for kind, path, values in changes:
        if kind == "change":
            if RULES.conflicts == "blind" or _holds(record, path, values[0]):
                record = dictdiffer.patch([(kind, path, values)], record)
            elif RULES.conflicts == "checked":
                raise ValueError("the old value is not there")
            continue
        for key, value in values:
            container = dot_lookup(record, path)
            if kind == "add" and isinstance(container, list):
                if RULES.list_add == "strict" and key > len(container):
                    raise ValueError("past the end")
                key = len(container) if RULES.list_add == "append" else key
            absent = isinstance(container, dict) and key not in container
            if not (kind == "remove" and absent and RULES.remove_missing == "ignored"):
                record = dictdiffer.patch([(kind, path, [(key, value)])], record)
    return record


def invert(changes):
    swapped = dictdiffer.swap(changes[:: int(RULES.invert_order)])
    return [
        [kind, path, values[:: int(RULES.restored) if kind == "add" else 1]]
        for kind, path, values in swapped
    ]


def undo(changes, record):
    return apply(invert(changes), record)
