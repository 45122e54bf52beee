"""binaryornot telling text from other data, as a project generator does for each file."""

import inputs
from binaryornot.helpers import is_binary_string


def foreign(rng, words):
    return " ".join(inputs.foreign_word(rng) for _ in range(words))


def workload_source_files(rng):
    files = [inputs.python(rng, 1).encode("ascii", "ignore") * 3 for _ in range(5)]
    return [is_binary_string(data[:1024]) for data in files]


def workload_utf8_text(rng):
    return is_binary_string(foreign(rng, 120).encode()[:1024])


def workload_legacy_text(rng):
    return is_binary_string(f"é {foreign(rng, 14)}".encode("cp1252", "ignore"))


def workload_images(rng):
    return is_binary_string(b"\x89PNG\r\n" + rng.randbytes(100))


def workload_wide_text(rng):
    return is_binary_string((f"{inputs.sentence(rng, 12)}\r\n" * 12).encode("utf-16-le")[:1024])
