import re

from braceexpand import braceexpand


def expand(pattern, escape=True):
    bare = re.sub(r"\\.", "", pattern) if escape else pattern
    if bare.count("{") != bare.count("}") and RULES.unbalanced != "error":
        return [pattern] if RULES.unbalanced == "itself" else []
    names = list(braceexpand(pattern, escape))
    if not escape:
        separator = {"stays": "\\", "slash": "/", "doubled": "\\\\"}[RULES.windows]
        names = [name.replace("\\", separator) for name in names]
    if RULES.order == "sorted":
        names.sort()
    elif RULES.order == "reversed":
        names.reverse()
    if RULES.duplicates == "error" and len(set(names)) < len(names):
        raise ValueError("a name is produced twice")
    if RULES.duplicates == "last":
        return list(dict.fromkeys(names[::-1]))[::-1]
    return list(dict.fromkeys(names)) if RULES.duplicates == "first" else names
