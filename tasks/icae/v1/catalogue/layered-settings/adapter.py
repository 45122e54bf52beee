import fractions
import re

import configobj
from configobj import validate

VALIDATOR = validate.Validator()
KINDS = {"integer": "integer", "number": "float", "text": "string", "list": "list"}


class Fault(Exception):
    pass


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def named(name):
    return name.lower() if name != name.lower() and RULES.name_case == "lower" else name


def mended(text):
    """The lines of a file, as the package will take them."""
    lines, places = [], {}
    for line in map(str.strip, text.split("\n")):
        if re.fullmatch(r"\w+", line) and RULES.bare != "error":
            line = f"{line} = on" if RULES.bare == "flag" else ""
        if line.startswith(";") and RULES.semicolon == "comment":
            line = ""
        if re.match(r"\w+: ", line) and RULES.colon == "fine":
            line = line.replace(":", " =", 1)
        if line.startswith("["):
            line, places = named(line), {}
        elif key := re.match(r"\w+(?= *=)", line):
            line = named(key[0]) + line[key.end() :]
            if (
                places.setdefault(named(key[0]), len(lines)) != len(lines)
                and RULES.repeat != "error"
            ):
                if RULES.repeat == "last":
                    lines[places[named(key[0])]] = line
                continue
        lines += filter(None, [line])
    return lines


def is_locked(value):
    return (
        isinstance(value, str) and "!" in value and value[0 if RULES.lock == "start" else -1] == "!"
    )


def merge(final, section, layer, sources, path=()):
    for key in section.scalars:
        old, new = final.get(key), section[key]
        if is_locked(old) or (new == "" and RULES.empty == "ignored"):
            continue
        if isinstance(old, list) and isinstance(new, list) and RULES.lists != "replaces":
            new = old + [item for item in new if item not in old or RULES.lists == "appends"]
        final[key], sources[*path, key] = new, layer
        if new == "" and RULES.empty == "deletes":
            del final[key]
    for key in section.sections:
        merge(final.setdefault(key, {}), section[key], layer, sources, (*path, key))


def at(section, path):
    for name in path:
        section = section.get(name) if isinstance(section, dict) else None
    return section


def leaves(section, path=()):
    for key, value in section.items():
        yield from leaves(value, (*path, key)) if isinstance(value, dict) else [(*path, key)]


def outwards(path):
    return [(*path[:length], path[-1]) for length in reversed(range(len(path)))]


def resolved(final, path, trail=()):
    refuse(path in trail, "a circle")

    def replacement(found):
        name = (*path[:-1], found[1])
        places = {"outwards": outwards(name), "own": [name], "top": [name[-1:], name]}[RULES.scope]
        places = [tuple(found[1].split("."))] if "." in found[1] else places
        place = next((each for each in places if at(final, each) is not None), None)
        if not place:
            refuse(RULES.lost == "error", "a lost reference")
            return found[0] if RULES.lost == "kept" else ""
        value = at(final, place)
        return (
            resolved(final, place, (*trail, path))
            if "$" in value and RULES.depth == "deep"
            else value
        )

    def text(value):
        return re.sub(r"\$\{([\w.]+)\}", replacement, value)

    value = at(final, path)
    if isinstance(value, list):
        return [
            text(item) if "$" in item and RULES.in_lists == "are resolved" else item
            for item in value
        ]
    return text(value.strip("!") if is_locked(value) else value)


def prepared(kind, value):
    if kind == "list" and isinstance(value, str) and RULES.as_list == "one":
        return [value]
    if kind == "text" and isinstance(value, list) and RULES.as_text == "joined":
        return ", ".join(value)
    if kind == "integer" and value.startswith("0x") and RULES.hex == "yes":
        return int(value, 16)
    return (
        int(float(value))
        if kind == "integer" and "." in value and RULES.fraction == "cut"
        else value
    )


def checked(check, value):
    kind, choices, options, default = VALIDATOR._parse_with_caching(check)
    if value is None:
        if default is None:
            raise Fault("missing")
        value = default
    if kind == "boolean":
        yes, no = (words.split() for words in RULES.truth.split("/"))
        if value.lower() not in yes + no:
            raise Fault("type")
        return validate.is_boolean(value)
    if kind == "option":
        fits = {
            "exact": str.__eq__,
            "any_case": lambda a, b: a.lower() == b.lower(),
            "prefix": str.startswith,
        }
        found = [choice for choice in choices if fits[RULES.option](choice, value)]
        if len(found) != 1:
            raise Fault("choice")
        return validate.is_option(found[0], *choices)
    try:
        return VALIDATOR.functions[KINDS[kind]](prepared(kind, value), **options)
    except validate.VdtTypeError:
        raise Fault("type") from None
    except validate.VdtValueError as error:
        if kind in ("integer", "number") and RULES.range == "clamped":
            return float(
                options["min" if isinstance(error, validate.VdtValueTooSmallError) else "max"]
            )
        if kind in ("integer", "number") and RULES.range == "default" and default:
            return float(default)
        raise Fault("range") from None


class Saver(configobj.ConfigObj):
    def _quote(self, value, multiline=True):
        if isinstance(value, list):
            return ", ".join(map(self._quote, value)) + "," * (len(value) == 1)
        needs = not value or re.search("[,#]", value) or (" " in value and RULES.quoted == "spaces")
        return RULES.quote + value + RULES.quote if needs else value

    def _write_line(self, indent_string, entry, this_entry, comment):
        return indent_string + entry + RULES.line[3:-5] + self._quote(this_entry) + comment

    def _handle_comment(self, comment):
        return f" {comment}" if comment and RULES.comments == "both" else ""


def version_of(text):
    numbers = tuple(map(int, text.split(".")))
    return (*numbers, 0, 0, 0)[:4], len(numbers)


def meets(condition, version):
    sign, first, last = re.fullmatch(r"(>=|<|=|~|)([\d.]+)(?:-([\d.]+))?", condition).groups()
    refuse(bool(sign) == bool(last), "a bad range")
    bound, count = version_of(first)
    if sign == "~":
        return version >= bound and version[: int(RULES.tilde)] == bound[: int(RULES.tilde)]
    if sign == "=":
        return (
            version[:count] == bound[:count]
            if RULES.equal_version == "prefix"
            else version == bound
        )
    return bound <= version <= version_of(last)[0] if last else (version >= bound) == (sign == ">=")


def in_range(text, version):
    results = [
        [meets(each, version_of(version)[0]) for each in part.split()] for part in text.split(" | ")
    ]
    return any(map(all, results))


class Test:
    def __init__(self, text, facts):
        self.tokens, self.facts = [*re.findall(r"\[.*?\]|[\w.]+|[=!]=|\S", text), ""], facts
        self.holds = self.either()
        refuse(self.tokens != [""], "a bad test")

    def skip(self, *words):
        return self.tokens[0] in words and self.tokens.pop(0)

    def joined(self, word, operand):
        results = [operand()]
        while self.skip(word):
            results.append(operand())
        return results

    def either(self):
        return any(self.joined("or", lambda: all(self.joined("and", self.simple))))

    def simple(self):
        if self.skip("not"):
            return not self.simple()
        if self.skip("("):
            holds = self.either()
            refuse(not self.skip(")"), "a bad test")
            return holds
        name, sign = self.tokens.pop(0), self.skip("==", "!=", "in")
        fact, word = self.facts.get(name, ""), sign and self.tokens.pop(0)
        if not sign or sign == "in":
            return bool(fact) and (not sign or in_range(word[1:-1], fact))
        if name not in self.facts and RULES.no_fact == "false":
            return False
        fold = str if RULES.fact_case == "matters" else str.lower
        return (fold(fact) == fold(word)) == (sign == "==")


def block_parts(head, lines):
    """Take a block's lines, as each of its own `@` lines with the lines under it."""
    parts, depth = [(head, [])], 0
    while lines:
        line = lines.pop(0)
        if line == "@end" and not depth:
            return parts
        depth += line.startswith(("@if ", "@each ")) - (line == "@end")
        if line.startswith(("@elif ", "@else")) and not depth:
            parts.append((line, []))
        else:
            parts[-1][1].append(line)
    return refuse(True, "a block with no end")


def expanded(lines, facts):
    while lines:
        line = lines.pop(0)
        if each := re.fullmatch(r"@each (\w+) in (.+)", line):
            ((_, body),) = block_parts(line, lines)
            for item in each[2].split(", "):
                yield from expanded([text.replace(f"%{each[1]}%", item) for text in body], facts)
        elif line.startswith("@if "):
            is_done = False
            for head, body in block_parts(line, lines):
                if not is_done and (
                    is_done := head == "@else" or Test(head.split(" ", 1)[1], facts).holds
                ):
                    yield from expanded(body, facts)
                elif RULES.dropped_line == "comment":
                    yield from (f"# {text}" for text in body if not text.startswith("@"))
        else:
            refuse(line.startswith("@"), "a bad line")
            yield line


def unit_of(name):
    """A unit's kind and size."""
    kinds = [
        {"ms": 1, "s": 1000, "min": 60000, "h": 3600000},
        {"ul": 1, "ml": 1000, "l": 1000000},
        {"B": 0, "KB": 1, "MB": 2},
    ]
    for kind, sizes in enumerate(kinds):
        for unit, size in sizes.items():
            if name == unit or (name.lower() == unit.lower() and RULES.unit_case == "is ignored"):
                return kind, RULES.kilo**size if kind == 2 else size
    return refuse(True, "an unknown unit")


def written_values(section, prefix=""):
    for key, value in section.items():
        yield from (
            written_values(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else [(prefix + key, value)]
        )


class Session:
    def __init__(self):
        self.layers, self.checks = {}, {}

    def load(self, layer, text):
        parsed = Saver(["top = 1", *mended(text)], interpolation=False, raise_errors=True)
        del parsed["top"]
        if layer in self.layers and RULES.reload == "moves":
            del self.layers[layer]
        self.layers[layer] = parsed
        return list(self.layers)

    def drop(self, layer):
        self._layer(layer, "no_drop")
        del self.layers[layer]

    def get(self, path):
        final, _ = self._merged()
        place = self._place(final, path)
        return place and resolved(final, place)

    def source(self, path):
        final, sources = self._merged()
        return sources.get(self._place(final, path))

    def keys(self, section):
        found = at(self._merged()[0], named(section).split(".") if section else ())
        refuse(found is None, "no such section")
        sections = [name for name in found if isinstance(found[name], dict)]
        keys = [name for name in found if name not in sections]
        return {"both": keys + sections, "keys": keys, "sorted": sorted(found)}[RULES.listing]

    def set(self, layer, path, value):
        section, (*names, key) = self._layer(layer, "no_edits"), named(path).split(".")
        for name in names:
            section = section.setdefault(name, {})
        section[key] = value

    def unset(self, layer, path):
        *names, key = named(path).split(".")
        section = at(self._layer(layer, "no_edits"), names)
        if key not in (section or ()):
            return refuse(RULES.unset_missing == "error", "no such key")
        del section[key]
        if names and not section and RULES.emptied == "goes":
            del section.parent[names[-1]]
        return None

    def save(self, layer):
        parsed = self._layer(layer)
        parsed.indent_type = " " * int(RULES.indent)
        return [line for line in parsed.write() if line.strip()]

    def specify(self, text):
        self.checks = configobj.ConfigObj(
            text.split("\n"), _inspec=True, interpolation=False
        ).dict()

    def typed(self, path):
        return self._typed(self._merged()[0], tuple(named(path).split(".")))

    def faults(self):
        final, found = self._merged()[0], []
        for path in leaves(self.checks):
            try:
                self._typed(final, path)
            except Fault as fault:
                found.append([".".join(path), str(fault)])
        for path in leaves(final):
            if at(self.checks, path) is None and not path[-1].startswith(RULES.note):
                is_covered = path[:-1] and at(self.checks, path[:-1]) is not None
                found += [[".".join(path), "extra"]] * bool(is_covered or RULES.extra == "anywhere")
        return sorted(found, key=lambda fault: fault[:: 1 if RULES.fault_order == "path" else -1])

    def expand(self, text, facts):
        return list(expanded(text.split("\n"), facts))

    def allows(self, range, version):
        return in_range(range, version)

    def convert(self, quantity, unit):
        (kind, size), total = unit_of(unit), 0
        for term in quantity.replace(" ", "").split("+"):
            number, name = re.fullmatch(r"([\d.]+)(\w+)", term).groups()
            refuse(unit_of(name)[0] != kind, "a mixture")
            total += fractions.Fraction(number) * unit_of(name)[1] / size
        if total.denominator > 1:
            refuse(RULES.part_unit == "error", "not whole")
            total += fractions.Fraction(RULES.part_unit == "nearest", 2)
        return int(total)

    def changes(self, layer):
        earlier = {}
        for name in list(self.layers)[: list(self.layers).index(layer)]:
            earlier.update(written_values(self.layers[name]))
        kinds = {
            path: "new" if path not in earlier else "same" if earlier[path] == value else "changed"
            for path, value in written_values(self.layers[layer])
        }
        return sorted([path, kind] for path, kind in kinds.items() if kind != RULES.unlisted)

    def _typed(self, final, path):
        return checked(
            at(self.checks, path), None if at(final, path) is None else resolved(final, path)
        )

    def _layer(self, name, guard=None):
        refuse(name not in self.layers, "an unknown layer")
        refuse(
            guard and name == next(iter(self.layers)) and RULES.first_layer == guard,
            "the first layer",
        )
        return self.layers[name]

    def _merged(self):
        final, sources = {}, {}
        for name, layer in self.layers.items():
            merge(final, layer, name, sources)
        return final, sources

    def _place(self, final, path):
        first, *others = outwards(named(path).split("."))
        if at(final, first) is not None:
            return first
        found = [
            place for place in others if at(final, place) is not None and RULES.inherit == "yes"
        ]
        return found[0] if found else refuse(RULES.missing == "error", "no such key")
