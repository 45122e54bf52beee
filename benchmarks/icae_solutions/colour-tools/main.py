"""The line protocol: one JSON request in, one JSON reply out."""

import json
import sys

from colour import Colour, mix, most_readable

CHANGES = {
    "lighten": Colour.lighten,
    "darken": Colour.darken,
    "brighten": Colour.brighten,
    "saturate": Colour.saturate,
    "desaturate": Colour.desaturate,
    "spin": Colour.spin,
}
SCHEMES = {
    "triad": Colour.triad,
    "splitcomplement": Colour.splitcomplement,
    "analogous": Colour.analogous,
}


def convert(colour, format=None):
    return Colour.parse(colour).to_string(format)


def adjust(colour, change, amount=10):
    return CHANGES[change](Colour.parse(colour), amount).to_hex_string()


def blend(first, second, amount=50):
    return mix(Colour.parse(first), Colour.parse(second), amount).to_rgb_string()


def palette(colour, scheme):
    return [member.to_hex_string() for member in SCHEMES[scheme](Colour.parse(colour))]


def text_colour(background, candidates, fallback=False):
    choices = [Colour.parse(candidate) for candidate in candidates]
    return most_readable(Colour.parse(background), choices, fallback).to_hex_string()


OPERATIONS = {
    "convert": convert,
    "adjust": adjust,
    "mix": blend,
    "palette": palette,
    "text_colour": text_colour,
}


def answer(line):
    try:
        request = json.loads(line)
        return {"result": OPERATIONS[request["op"]](**request["args"])}
    except (ValueError, TypeError, LookupError) as error:
        return {"error": str(error)}


def main():
    for line in sys.stdin.buffer:
        if line.strip():
            print(json.dumps(answer(line)), flush=True)


if __name__ == "__main__":
    main()
