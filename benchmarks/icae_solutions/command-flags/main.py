"""The line protocol: one JSON request in, one JSON reply out."""

import json
import sys

from flags import Options, parse


def parse_declared(words, switches=(), strings=(), aliases=None, defaults=None):
    return parse(words, Options(list(switches), list(strings), aliases or {}, defaults or {}))


def parse_leading(words):
    return parse(words, Options(stop_early=True))


OPERATIONS = {
    "parse": lambda words: parse(words),
    "parse_declared": parse_declared,
    "parse_leading": parse_leading,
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
