from braceexpand import braceexpand


def expand(pattern, escape=True):
    return list(braceexpand(pattern, escape))
