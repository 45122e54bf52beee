import dictdiffer


def compare(old, new, ignore=None, tolerance=dictdiffer.EPSILON, margin=None, expand=False):
    return list(
        dictdiffer.diff(
            old, new, ignore=ignore, expand=expand, tolerance=tolerance, absolute_tolerance=margin
        )
    )


def apply(changes, record):
    return dictdiffer.patch(changes, record)


def invert(changes):
    return list(dictdiffer.swap(changes))


def undo(changes, record):
    return dictdiffer.revert(changes, record)
