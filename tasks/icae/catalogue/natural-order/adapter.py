import natsort
from natsort import ns

FLAGS = {
    "decimals": ns.FLOAT,
    "signed": ns.SIGNED,
    "no_exponent": ns.NOEXP,
    "paths": ns.PATH,
    "ignore_case": ns.IGNORECASE,
    "lower_first": ns.LOWERCASEFIRST,
    "group_letters": ns.GROUPLETTERS,
    "numbers_last": ns.NUMAFTER,
}


def _algorithm(modes):
    return sum(FLAGS[mode] for mode in modes)


def sort(items, modes=(), reverse=False):
    return natsort.natsorted(items, reverse=reverse, alg=_algorithm(modes))


def order(items, modes=(), reverse=False):
    return natsort.index_natsorted(items, reverse=reverse, alg=_algorithm(modes))
