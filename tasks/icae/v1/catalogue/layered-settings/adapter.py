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
