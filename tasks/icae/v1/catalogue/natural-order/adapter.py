import math
import re
import unicodedata

import natsort
from natsort import ns

FLAGS = {
    "decimals": ns.FLOAT,
    "signed": ns.SIGNED,
    "no_exponent": ns.NOEXP,
    "ignore_case": ns.IGNORECASE,
    "lower_first": ns.LOWERCASEFIRST,
    "group_letters": ns.GROUPLETTERS,
    "numbers_last": ns.NUMAFTER,
}
NOT_A_SIGN = {"+": "+\0", "-": "-\0"}


def _algorithm(modes):
    flags = sum(FLAGS.get(mode, 0) for mode in modes)
    if RULES.exponent == "never":
        flags |= ns.NOEXP
    if RULES.capitals == "last":
        flags ^= ns.LOWERCASEFIRST
    if RULES.grouped_case == "flipped" and "group_letters" in modes:
        flags ^= ns.LOWERCASEFIRST
    if RULES.numbers_place == "after":
        flags = flags ^ ns.NUMAFTER if RULES.numbers_last == "flips" else flags | ns.NUMAFTER
    return flags


def _prepared(text, modes):
    if RULES.commas == "grouping":
        text = re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", text)
    if RULES.accents == "dropped":
        text = "".join(
            c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c)
        )
    if RULES.sign_place == "start" and "signed" in modes:
        in_exponent = (
            r"(?<!\d[eE])" if "decimals" in modes and not _algorithm(modes) & ns.NOEXP else ""
        )
        text = re.sub(rf"(?<=.){in_exponent}[-+](?=[\d.])", lambda sign: NOT_A_SIGN[sign[0]], text)
    return text


def _key(item, modes):
    if isinstance(item, list):
        return tuple(_key(cell, modes) for cell in item)
    if "paths" in modes:
        parts = natsort.utils.path_splitter(item, treat_base=RULES.extensions == "two")
        return _key(list(parts), set(modes) - {"paths"})
    if item is None:
        item = math.inf * (-1 if RULES.null_place == "before" else 1)
    pieces = natsort.natsort_keygen(alg=_algorithm(modes))(
        _prepared(item, modes) if isinstance(item, str) else item
    )
    return tuple(piece.replace("\0", "") if isinstance(piece, str) else piece for piece in pieces)


def _indexes(items, modes, reverse):
    modes = RULES.default_modes.split() if modes is None else modes
    ties = {
        "given": lambda n: n,
        "backwards": lambda n: -n,
        "longest": lambda n: -len(str(items[n])),
    }
    indexes = sorted(range(len(items)), key=ties[RULES.ties])
    stable = reverse and RULES.reverse == "stable"
    indexes.sort(key=lambda n: _key(items[n], modes), reverse=stable)
    return indexes[::-1] if reverse and not stable else indexes


def sort(items, modes=None, reverse=False):
    return [items[index] for index in _indexes(items, modes, reverse)]


def order(items, modes=None, reverse=False):
    return [index + RULES.first_position for index in _indexes(items, modes, reverse)]
