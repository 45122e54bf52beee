import humanize


def file_size(value, binary=False, short=False):
    return humanize.naturalsize(value, binary=binary, gnu=short)


def grouped(value, places=None):
    return humanize.intcomma(value, places)


def headline(value):
    return humanize.intword(value)


def fraction(value):
    return humanize.fractional(value)


def measure(value, **options):
    return humanize.metric(value, **options)


def scientific(value, **options):
    return humanize.scientific(value, **options)
