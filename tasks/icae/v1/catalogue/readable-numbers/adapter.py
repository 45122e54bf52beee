import functools
import math
import re
from fractions import Fraction

import humanize

SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
WORDS = ["thousand", "million", "billion", "trillion", "quadrillion"]


def _numbers_only(operation):
    @functools.wraps(operation)
    def checked(value, **options):
        try:
            float(str(value).replace(",", "") if operation.__name__ == "grouped" else value)
        except ValueError:
            if RULES.other_text == "error":
                raise
            return value if RULES.other_text == "kept" else RULES.other_text
        return operation(value, **options)

    return checked


def _unit_of(value, step):
    """The size of the unit that the exact value is in."""
    return step ** int(math.log(abs(value), step) + 1e-12) if value else 1


def file_size(value, binary=False, short=False):
    step = 1024 if binary or short else 1000
    form = f"%.{RULES.short_places if short else RULES.size_places}f"
    text = humanize.naturalsize(value, binary=binary, gnu=short, format=form)
    if abs(value) < step:
        return (
            f"{value}{RULES.short_bytes}"
            if short
            else f"{value} {RULES.bytes.split()[abs(value) != 1]}"
        )
    if RULES.rollover == "stay":
        unit = _unit_of(value, step)
        text = form % (value / unit) + humanize.naturalsize(unit, binary, short).removeprefix("1.0")
    return text.replace("kB", RULES.kilo)


@_numbers_only
def grouped(value, places=None):
    return humanize.intcomma(value, places).translate(str.maketrans(",.", RULES.marks))


@_numbers_only
def headline(value):
    form, unit = f"%.{RULES.headline_places}f", _unit_of(int(value), 1000)
    text = humanize.intword(value, form)
    if RULES.rollover == "stay" and unit > 1:
        text = form % (int(value) / unit) + humanize.intword(unit).removeprefix("1.0")
    return re.sub(" (.*)", lambda word: RULES.words.split(",")[WORDS.index(word[1])], text)


@_numbers_only
def fraction(value):
    text = humanize.fractional(value)
    if RULES.layout != "improper":
        return text.replace(" ", "-") if RULES.layout == "hyphen" else text
    size = sum(map(Fraction, text.removeprefix("-").split()))
    return str(-size if text.startswith("-") else size)


def measure(value, unit="", precision=None):
    text = humanize.metric(value, unit, precision or RULES.digits).replace("μ", RULES.micro)
    return text.replace(" ", "") if RULES.measure_space == "tight" else text


@_numbers_only
def scientific(value, precision=None):
    text = humanize.scientific(value, RULES.mantissa_places if precision is None else precision)
    return (
        text
        if RULES.power == "superscript"
        else text.replace(" x 10", RULES.power).translate(SUPERSCRIPTS)
    )
