"""A command-line parser that needs no declarations, but takes them."""

import copy
import math
import re
from collections import deque
from dataclasses import dataclass, field

DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.ASCII)
HEXADECIMAL = re.compile(r"0x[0-9a-fA-F]+")


@dataclass
class Options:
    """What a script declares about its command line."""

    boolean: list = field(default_factory=list)
    string: list = field(default_factory=list)
    alias: dict = field(default_factory=dict)
    default: dict = field(default_factory=dict)
    stop_early: bool = False

    def names_of(self, name):
        """Every name of an option, `name` included."""
        names = [name]
        for known in names:  # The list grows as further aliases are found.
            for key, others in self.alias.items():
                group = dict.fromkeys([key, *others])
                if known in group:
                    names += [other for other in group if other not in names]
        return names

    def is_boolean(self, name):
        return any(other in self.boolean for other in self.names_of(name))

    def is_string(self, name):
        return any(other in self.string for other in self.names_of(name))


def is_number(word):
    return bool(DECIMAL.fullmatch(word) or HEXADECIMAL.fullmatch(word))


def convert(word):
    """The number that a word spells, or else the word itself."""
    if not is_number(word):
        return word
    if HEXADECIMAL.fullmatch(word):
        return int(word, 16)
    number = float(word)
    if not math.isfinite(number):
        return word
    return int(number) if number.is_integer() else number


def is_option(word):
    return word.startswith("-") and word != "-"


def has_key(target, name):
    for key in name.split("."):
        if not isinstance(target, dict) or key not in target:
            return False
        target = target[key]
    return True


def set_key(target, name, value):
    """Store a value under a dotted name, collecting repeats in a list."""
    *parents, key = name.split(".")
    for parent in parents:
        target = target.setdefault(parent, {})
        if not isinstance(target, dict):
            return  # A plain value is in the way, and stays.
    if key not in target or isinstance(target[key], bool):
        target[key] = value
    elif isinstance(target[key], list):
        target[key].append(value)
    else:
        target[key] = [target[key], value]


class _Parser:
    """The state of one pass over a command line."""

    def __init__(self, words, options):
        self.words = deque(words)
        self.options = options
        self.result = {"_": []}

    def run(self):
        while self.words:
            word = self.words.popleft()
            if word.startswith("--"):
                self.read_long(word[2:])
            elif is_option(word):
                self.read_short(word[1:])
            else:
                self.result["_"].append(convert(word))
                if self.options.stop_early:
                    break
        self.result["_"].extend(self.words)
        self.fill_in_defaults()
        return self.result

    def read_long(self, body):
        name, equals, text = body.partition("=")
        if equals:
            self.set_text(name, text)
        elif name.startswith("no-") and name != "no-":
            self.set_arg(name.removeprefix("no-"), False)
        else:
            self.take_next_word(name)

    def read_short(self, letters):
        for index, letter in enumerate(letters[:-1]):
            rest = letters[index + 1 :]
            if re.match(r"\W", rest) or (letter.isalpha() and is_number(rest)):
                self.set_text(letter, rest.removeprefix("="))
                return
            self.set_bare(letter)
        self.take_next_word(letters[-1])

    def take_next_word(self, name):
        if self.words and self.accepts(name, self.words[0]):
            self.set_text(name, self.words.popleft())
        else:
            self.set_bare(name)

    def accepts(self, name, word):
        if self.options.is_boolean(name):
            return word in ("true", "false")
        return not is_option(word)

    def set_bare(self, name):
        self.set_arg(name, "" if self.options.is_string(name) else True)

    def set_text(self, name, text):
        if self.options.is_boolean(name):
            self.set_arg(name, text != "false")
        else:
            self.set_arg(name, text if self.options.is_string(name) else convert(text))

    def set_arg(self, name, value):
        for other in self.options.names_of(name):
            set_key(self.result, other, copy.deepcopy(value))

    def fill_in_defaults(self):
        switches = [(name, False) for name in self.options.boolean]
        for name, value in [*self.options.default.items(), *switches]:
            if not has_key(self.result, name):
                self.set_arg(name, value)


def parse(args, opts=None):
    """Parse a list of words into a dict of options, with the positionals under "_"."""
    end = args.index("--") if "--" in args else len(args)
    result = _Parser(args[:end], opts or Options()).run()
    result["_"].extend(args[end + 1 :])
    return result
