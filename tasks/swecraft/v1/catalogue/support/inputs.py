"""Seeded inputs that vary as real ones do: a few values are common, and most are rare.

Words follow Zipf's law, so a small cache has many hits, and one with no bound never stops growing.
"""

import base64
import datetime

_COMMON = (
    "the a of request cache worker queue returns handles each when before config value server "
    "retry limit user build page index token stream error order search report image event archive"
)
_SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstvwz" for vowel in "aeio"]
_PAIRS = [first + second for first in _SYLLABLES for second in _SYLLABLES]
_WORDS = [*_COMMON.split(), *(f"{pair}n" for pair in _PAIRS)][: len(_PAIRS)]
_ALPHABETS = [
    str.maketrans("aeo", "äéö"),
    str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз"),
    str.maketrans("abcdefghijklmnopqrstuvwxyz", "αβψδεφγηιξκλμνοπώρστθωέχυζ"),
    str.maketrans(
        "abcdefghijklmnopqrstuvwxyz", "あぶちでえふぐはいじくるむのおぽけらすつうべわさやず"
    ),
]


def rank(rng, bits):
    """A number below 2**bits, where n is about twice as likely as 2n."""
    return int(2 ** (bits * rng.random())) - 1


def word(rng):
    number = int(2 ** (18 * rng.random())) - 1
    if number < 4096:
        return _WORDS[number]
    return _PAIRS[number & 4095] + _SYLLABLES[number >> 12]


def name(rng, separator="_"):
    return word(rng) + separator + word(rng)


def foreign_word(rng):
    return word(rng).translate(_ALPHABETS[rank(rng, 2.3)])


def sentence(rng, length=9):
    words = [word(rng) for _ in range(length)]
    if rng.random() < 0.15:
        words[-1] = foreign_word(rng)
    return " ".join(words).capitalize()


def token(rng, length):
    return base64.urlsafe_b64encode(rng.randbytes(length))[:length].decode()


def path(rng):
    return f"/v2/{word(rng)}/{rng.getrandbits(20)}/{word(rng)}"


def link(rng):
    return f"https://{word(rng)}.example{path(rng)}?v={rank(rng, 6)}"


def international_host(rng):
    return f"{word(rng)}.{foreign_word(rng)}.example"


def moment(rng):
    """A time without a zone, between 2015 and 2025."""
    return datetime.datetime(2015, 1, 1) + datetime.timedelta(seconds=rng.randrange(315_000_000))


def record(rng):
    """An order, as an API would give it."""
    return {
        "id": rng.getrandbits(24),
        "title": sentence(rng, 3),
        "email": f"{word(rng)}@{word(rng)}.example",
        "total": rank(rng, 16) / 100,
        "paid": rng.random() < 0.8,
        "placed": moment(rng).isoformat(),
        "tags": [word(rng) for _ in range(rank(rng, 2.3))],
    }


def markdown(rng, sections):
    return "\n".join(
        f"## {sentence(rng, 3)}\n\n"
        f"{sentence(rng)} **{sentence(rng, 2)}** and `{name(rng)}()`.\n"
        f"{sentence(rng)}, see [{sentence(rng, 2)}]({link(rng)}).\n\n"
        f"* {sentence(rng, 5)}\n* _{sentence(rng, 2)}_ {sentence(rng, 4)}\n\n"
        f"> {sentence(rng)}\n"
        for _ in range(sections)
    )


def html(rng, sections):
    return "".join(
        f'<section class="part {word(rng)}"><h2>{sentence(rng, 3)}</h2>'
        f'<p class="lead">{sentence(rng)} <b>{sentence(rng, 2)}</b> '
        f'<a href="{link(rng)}">{sentence(rng, 2)}</a></p>'
        f"<ul><li>{sentence(rng, 4)}</li><li>{sentence(rng, 4)}</li></ul>"
        f'<div class="{rng.choice(["ad", "note"])}">{sentence(rng)}</div></section>'
        for _ in range(sections)
    )


def python(rng, functions):
    return "\n\n".join(
        f"def {name(rng)}(self, items, limit={rank(rng, 10)}):\n"
        f'    """{sentence(rng, 6)}."""\n'
        f"    total = sum(item.{name(rng)} for item in items if item is not None)\n"
        f"    if total > limit:  # {sentence(rng, 4)}\n"
        f'        raise ValueError("{sentence(rng, 3)} %d" % total)\n'
        f"    return {{'{name(rng)}': total * {rng.random():.2f}}}\n"
        for _ in range(functions)
    )
