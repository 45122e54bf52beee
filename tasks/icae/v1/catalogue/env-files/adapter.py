import io
import re

from dotenv.parser import parse_stream
from dotenv.variables import Variable, parse_variables


def _statements(text):
    return list(parse_stream(io.StringIO(text)))


def _expanded(value, known):
    pattern = r"\$\{[^}]*\}" + (r"|\$\w+" if RULES.bare_reference == "expanded" else "")

    def resolved(reference):
        (atom,) = (
            parse_variables(reference[0])
            if "{" in reference[0]
            else [Variable(reference[0][1:], None)]
        )
        if atom.name not in known and atom.default is None and RULES.undefined != "empty":
            if RULES.undefined == "error":
                raise ValueError("an undefined name")
            return reference[0]
        return atom.resolve(known) or (RULES.blank == "default" and atom.default) or ""

    return re.sub(pattern, resolved, value)


def read(text, environment=None):
    environment, settings = environment or {}, {}
    for name, value, original, malformed in _statements(text):
        if malformed and RULES.rubbish == "error":
            raise ValueError("a malformed statement")
        if malformed and RULES.rubbish == "stops":
            break
        if name is None or (name in settings and RULES.repeated == "first"):
            continue
        quoted = original.string.partition("=")[2].lstrip().startswith(tuple(RULES.expanded))
        if value and (RULES.expanded == "all" or not quoted):
            known = environment | settings if RULES.lookup == "file" else settings | environment
            value = _expanded(value, known)
        settings[name] = value
    cased = {"str": str, "upper": str.upper, "lower": str.lower}[RULES.name_case]
    return {cased(name): value for name, value in settings.items()}


def bad_lines(text):
    return [each.original.line - 1 + RULES.first_line for each in _statements(text) if each.error]


def set(text, name, value):
    quote = RULES.quote
    escaped = value.replace("\\", "\\\\").replace(quote, f"\\{quote}")
    line = RULES.style.replace("NAME", name).removesuffix("value") + f"{quote}{escaped}{quote}\n"
    in_place = RULES.replacing == "every" and any(each.key == name for each in _statements(text))
    replacement = line if in_place else ""
    rest = "".join(
        replacement if each.key == name else each.original.string for each in _statements(text)
    )
    if in_place:
        return rest
    return rest + ("\n" if rest and not rest.endswith("\n") else "") + line


def unset(text, name):
    def without(statement):
        lines = statement.splitlines(keepends=True) if RULES.unsetting != "removed" else []
        return "".join(RULES.unsetting + line for line in lines)

    return "".join(
        without(each.original.string) if each.key == name else each.original.string
        for each in _statements(text)
    )
