import copy
import functools
import itertools
import json
import math
import operator
import re
from datetime import datetime

import cerberus
from cerberus import errors

TYPES = {
    "text": "string",
    "integer": "integer",
    "number": "number",
    "boolean": "boolean",
    "date": "day",
    "email": "email",
}
LITERAL = r'-?\d+|true|false|"[^"]*"'
RULE = re.compile(
    rf""",\ *(?: (?P<flag>required|optional|nullable|readonly|unique)
    | (?P<rule>min|max|default|mask)\ (?P<value>{LITERAL})
    | (?P<among>in|not\ in)\ (?P<values>\[(?:(?:{LITERAL})(?:,\ *)?)+\])
    | (?P<link>needs|excludes|was)\ (?P<other>\w+)(?:\ =\ (?P<wanted>{LITERAL}))?
    )\ *(?=,|$)""",
    re.VERBOSE,
)
CODES = {
    "nullable": "null",
    "minlength": "min",
    "maxlength": "max",
    "allowed": "choice",
    "forbidden": "choice",
    "regex": "mask",
    None: "unknown",
}
PHRASES = {"min": "is too small", "max": "is too large", "unique": "is already taken"}


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def parsed_field(line):
    head = re.match(r"(\w+): *(list of )?(@?\w+) *", line)
    refuse(not head or not (head[3] in TYPES or head[3][0] == "@"), "a bad field")
    rules, position = {"type": head[3], "list": bool(head[2])}, head.end()
    while position < len(line):
        found = RULE.match(line, position)
        refuse(not found, "a bad rule")
        position = found.end()
        if found["flag"]:
            rules[found["flag"].replace("optional", "required")] = found["flag"] != "optional"
        elif found["link"]:
            rules[found["link"]] = (found["other"], json.loads(found["wanted"] or "null"))
        else:
            rules[found["rule"] or found["among"]] = json.loads(found["value"] or found["values"])
    return head[1], rules


def is_day(text, form="%Y-%m-%d"):
    try:
        return len(text) == 10 and datetime.strptime(text, form)
    except (TypeError, ValueError):
        return False


def is_email(text):
    found = isinstance(text, str) and re.fullmatch(r"[^@ ]+@([^@ ]+)", text)
    return bool(found) and ("." in found[1] or RULES.domain == "any")


def spaced(value):
    if not isinstance(value, str) or " " not in value or RULES.spaces == "kept":
        return value
    return value.strip(" ") if RULES.spaces == "trimmed" else " ".join(value.split())


def numeric(value, kind):
    number = value
    if isinstance(value, str):
        text = value if value.isdigit() else "".join(c for c in value if c not in RULES.digits)
        if not re.fullmatch(r"-?\d+(\.\d+)?", text):
            return value
        number = float(text) if "." in text else int(text)
    if kind == "integer" and isinstance(number, float):
        return {"cut": int(number), "rounded": math.floor(number + 0.5)}.get(RULES.fraction, value)
    return number


def converted(value, rules):
    kind = rules["type"]
    if kind in ("integer", "number"):
        return numeric(value, kind)
    if kind == "text" and type(value) is int and RULES.stringify == "digits":
        value = str(value)
    if not isinstance(value, str):
        return value
    if kind == "boolean":
        yes, no = (words.split() for words in RULES.truth.split("/"))
        return value.lower() in yes if value.lower() in yes + no else value
    if kind == "date" and "/" in value and RULES.dates and is_day(value, RULES.dates):
        return is_day(value, RULES.dates).date().isoformat()
    if kind == "email" and is_email(value) and RULES.email_case != "kept":
        name, domain = value.split("@")
        return f"{name if RULES.email_case == 'domain' else name.lower()}@{domain.lower()}"
    if "in" in rules and RULES.choice_case == "fixed":
        value = {str(each).lower(): each for each in rules["in"]}.get(value.lower(), value)
    if kind == "text" and "max" in rules and not rules["list"] and RULES.too_long == "cut":
        return value[: rules["max"] - (RULES.upper == "exclusive")]
    return value


def folded(value):
    if isinstance(value, list):
        return list(map(folded, value))
    return value.lower() if isinstance(value, str) else value


def path_of(steps):
    text = ""
    for step in steps:
        if isinstance(step, int):
            text += re.sub(r"\d", lambda first, n=step: str(n + int(first[0])), RULES.item_path[4:])
        else:
            text += f".{step}"
    return text[1:]


def flattened(found):
    for error in found:
        if error.is_group_error:
            yield from flattened(error.child_errors)
        else:
            code = (
                error.info[0]
                if error.code == errors.CUSTOM.code
                else CODES.get(error.rule, error.rule)
            )
            yield path_of(error.document_path), code


class Checker(cerberus.Validator):
    """The package's validator, with the rules that it lacks or that the draw changes."""

    types_mapping = cerberus.Validator.types_mapping | {
        "integer": cerberus.TypeDefinition("integer", (int,), (bool,))
    }

    def _validate_type_day(self, value):
        return bool(is_day(value))

    def _validate_type_email(self, value):
        return is_email(value)

    def _validate_max(self, bound, field, value):
        """{'nullable': False}"""
        super()._validate_max(bound, field, value + (value == bound and RULES.upper == "exclusive"))

    def _validate_maxlength(self, bound, field, value):
        """{'type': 'integer'}"""
        super()._validate_maxlength(bound - (RULES.upper == "exclusive"), field, value)

    def _validate_allowed(self, values, field, value):
        """{'type': 'container'}"""
        form = copy.copy if RULES.choice_case == "exact" else folded
        super()._validate_allowed(form(values), field, form(value))

    def _validate_forbidden(self, values, field, value):
        """{'type': 'list'}"""
        form = copy.copy if RULES.choice_case == "exact" else folded
        super()._validate_forbidden(form(values), field, form(value))

    def _validate_needs(self, link, field, value):
        """{'type': 'list'}"""
        other, wanted = link
        met = self._has(other) if wanted is None else self.document.get(other) == wanted
        if value is not None and not met:
            self._error(field if RULES.needs_path == "own" else other, "needs")

    def _validate_excludes(self, link, field, value):
        """{'type': 'list'}"""
        if value is not None and self._has(link[0]):
            self._error(field, "excludes")

    def _has(self, field):
        value = self.document.get(field)
        return field in self.document and (value is not False or RULES.false_field == "there")


def checker(schema, **settings):
    # As a child, it takes the schema without checking it first.
    return Checker(schema, is_child=True, **settings)


COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "starts": str.startswith,
}
SOUNDS = {
    letter: str(digit)
    for digit, letters in enumerate(["bfpv", "cgjkqsxz", "dt", "l", "mn", "r"], 1)
    for letter in letters
}


def comparable(value):
    return value if RULES.formula_case == "matters" else folded(value)


def age(born, on):
    passed = {"on": on[5:] >= born[5:], "after": on[5:] > born[5:], "year": True}[RULES.birthday]
    return int(on[:4]) - int(born[:4]) - (not passed)


CALLS = {
    "len": len,
    "has": lambda items, item: comparable(item) in comparable(items),
    "year": lambda date: int(date[:4]),
    "days": lambda first, last: (is_day(last) - is_day(first)).days + RULES.same_day,
    "age": age,
}


def operated(sign, left, right):
    if sign in ("and", "or"):
        return bool(left and right if sign == "and" else left or right)
    if sign in COMPARISONS:
        if left is not None and right is not None:
            return COMPARISONS[sign](comparable(left), comparable(right))
        holding = {"false": [], "unequal": ["!="], "least": ["!=", "<" if left is None else ">"]}
        return sign in holding[RULES.absent_test]
    if left is None or right is None:
        return None
    if sign != "/":
        return {"+": left + right, "-": left - right, "*": left * right}[sign]
    if not right:
        return 0 if RULES.by_zero == "zero" else None
    return {
        "down": left // right,
        "up": -(-left // right),
        "nearest": (2 * left + right) // (2 * right),
    }[RULES.quotient]


class Formula:
    """Parses a formula into `value`, a function of a record's data."""

    LEVELS = (["or"], ["and"], ["not"], COMPARISONS, ["+", "-"], ["*", "/"])

    def __init__(self, text):
        self.tokens = [*re.findall(r'"[^"]*"|[\w.]+|!=|\S', text), ""]
        self.value = self.level(0)
        refuse(self.tokens != [""], "a bad formula")

    def skip(self, *words):
        return self.tokens[0] in words and self.tokens.pop(0)

    def level(self, depth):
        if depth == len(self.LEVELS):
            return self.simple()
        if self.LEVELS[depth] == ["not"]:
            if not self.skip("not"):
                return self.level(depth + 1)
            inner = self.level(depth)
            return lambda data: not inner(data)
        found = self.level(depth + 1)
        while sign := self.skip(*self.LEVELS[depth]):
            found = self.joined(sign, found, self.level(depth + 1))
        return found

    def joined(self, sign, left, right):
        return lambda data: operated(sign, left(data), right(data))

    def simple(self):
        if self.skip("("):
            inner = self.level(0)
            refuse(not self.skip(")"), "a bad formula")
            return inner
        word = self.tokens.pop(0)
        if re.fullmatch(LITERAL, word):
            return lambda data: json.loads(word)
        refuse(not re.fullmatch(r"[\w.]+", word), "a bad formula")
        if self.skip("("):
            return self.call(word)
        return lambda data: functools.reduce(
            lambda held, key: (held or {}).get(key), word.split("."), data
        )

    def call(self, name):
        arguments = [self.level(0)]
        while self.skip(","):
            arguments.append(self.level(0))
        refuse(name not in CALLS or not self.skip(")"), "a bad call")

        def value(data):
            given = [argument(data) for argument in arguments]
            return None if None in given else CALLS[name](*given)

        return value


def sound(name):
    runs = [digit for digit, _ in itertools.groupby(SOUNDS.get(c, "") for c in name.lower()[1:])]
    if runs[0] and runs[0] == SOUNDS.get(name[0].lower()) and RULES.first_sound == "merged":
        runs.pop(0)
    return (name[0].upper() + "".join(runs) + "0000")[: RULES.sound_length]


def in_words(value):
    if isinstance(value, bool):
        return RULES.letter_truth.split()[not value]
    if isinstance(value, list):
        return RULES.letter_list.join(value)
    return RULES.letter_gap if value is None else str(value)


def filled(paragraph, data):
    text, keeping = "", []
    for index, piece in enumerate(re.split(r"\{(.*?)\}", paragraph)):
        if index % 2 and piece.startswith("if "):
            keeping.append(bool(Formula(piece[3:]).value(data)))
        elif index % 2 and piece in ("else", "end"):
            refuse(not keeping, "no if")
            keeping[-1:] = [not keeping[-1]] if piece == "else" else []
        elif all(keeping):
            text += in_words(Formula(piece).value(data)) if index % 2 else piece
    refuse(keeping, "no end")
    return text


def wrapped(words, width):
    lines = []
    for word in words:
        word = word[:8] if len(word) > width and RULES.long_word == "cut" else word
        if lines and len(lines[-1]) + 1 + len(word) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word if lines else " " * RULES.indent + word)
    return lines


class Session:
    def __init__(self):
        self.forms, self.records, self.used = {}, {}, 0

    def define(self, form, source):
        lines = [line.strip() for line in source.split("\n")]
        lines = [line for line in lines if line and not line.startswith("#")]
        parent = lines.pop(0)[8:] if lines and lines[0].startswith("extends ") else None
        own = dict(map(parsed_field, lines))
        refuse(len(own) < len(lines), "a field is named twice")
        for other in self._uses(parent, own):
            self._fields(other)
        if parent and own.keys() & self._fields(parent).keys():
            refuse(RULES.override == "error", "an inherited field")
        self.forms[form] = (parent, own)
        for id_, data in self._held(form).items():
            if RULES.migrate == "tidied":
                self.records[id_] = (form, self._tidy(form, data, trusted=True))

    def drop(self, form):
        self._fields(form)
        refuse(any(form in self._uses(*other) for other in self.forms.values()), "it is in use")
        refuse(self._held(form) and RULES.drop_used == "error", "it has records")
        for id_ in self._held(form):
            del self.records[id_]
        del self.forms[form]

    def fields(self, form):
        fields = self._fields(form).items()
        names = [
            name for name, rules in fields if "readonly" not in rules or RULES.field_list != "open"
        ]
        return sorted(names) if RULES.field_list == "sorted" else names

    def tidy(self, form, data):
        return self._tidy(form, data)

    def check(self, form, data):
        fields = self._fields(form)
        sent = [
            name
            for name in data
            if "readonly" in fields.get(name, ()) and RULES.readonly == "error"
        ]
        return self._told(self._errors(form, self._tidy(form, data), sent))

    def explain(self, form, data):
        phrases = PHRASES | dict.fromkeys(("required", "null"), RULES.missing_words)
        return [
            RULES.layout.replace("PHRASE", phrases.get(code, RULES.wrong_words)).replace(
                "LABEL", path if RULES.label == "path" else path.replace("_", " ")
            )
            for path, code in self.check(form, data)
        ]

    def submit(self, form, data):
        if found := self.check(form, data):
            self.used += RULES.id_reuse == "spent"
            return {"errors": found}
        id_ = RULES.first_id + self.used
        if RULES.id_reuse == "lowest":
            id_ = min(set(range(RULES.first_id, id_ + 1)) - self.records.keys())
        self.used += 1
        self.records[id_] = (form, self._tidy(form, data))
        return {"id": id_}

    def amend(self, id, changes):
        data = dict(self.get(id))
        form = self.records[id][0]
        for name, value in changes.items():
            if isinstance(value, dict) and name in data and RULES.merge == "merges":
                value = data[name] | value
            data[name] = value
            if value is None and RULES.amend_null == "removes":
                del data[name]
        fields = self._fields(form)
        sent = [
            n
            for n in changes
            if "readonly" in fields.get(n, ()) and RULES.readonly_amend == "error"
        ]
        data = self._tidy(form, data, trusted=True)
        found = self._told(self._errors(form, data, sent, id))
        if not found:
            self.records[id] = (form, data)
        return found

    def get(self, id):
        refuse(id not in self.records, "an unknown id")
        return self.records[id][1]

    def delete(self, id):
        self.get(id)
        del self.records[id]

    def find(self, form, where):
        def agrees(value, wanted):
            if not (isinstance(value, str) and isinstance(wanted, str)) or RULES.search == "exact":
                return value == wanted
            return (
                value[: len(wanted)] if RULES.search == "prefix" else value
            ).lower() == wanted.lower()

        self._fields(form)
        found = [
            id_
            for id_, data in self._held(form).items()
            if all(agrees(data.get(name), wanted) for name, wanted in where.items())
        ]
        return sorted(found, reverse=RULES.found_order == "descending")

    def load(self, form, text):
        names, *rows = (re.split(f"[{RULES.cells}]", line) for line in text.split("\n"))
        before, ids = (dict(self.records), self.used), []
        for row in rows:
            if len(row) < len(names) and RULES.short_line == "blank":
                row += [""] * (len(names) - len(row))
            stopped = None in ids and RULES.batch == "stops"
            ids.append(
                None
                if stopped
                else self.submit(form, dict(zip(names, row, strict=False))).get("id")
            )
        if None in ids and RULES.batch == "none":
            self.records, self.used = before
            return [None] * len(ids)
        return ids

    def audit(self, form):
        self._fields(form)
        tidied = {
            id_: self._tidy(form, data, trusted=True) for id_, data in self._held(form).items()
        }
        return sorted(id_ for id_, data in tidied.items() if self._broken(form, data))

    def select(self, form, formula):
        self._fields(form)
        holds = Formula(formula).value
        return sum(bool(holds(data)) for data in self._held(form).values())

    def tally(self, form, by, total="1"):
        self._fields(form)
        key, amount, figures = Formula(by).value, Formula(total).value, {}
        for data in self._held(form).values():
            figures[key(data)] = figures.get(key(data), 0) + (amount(data) or 0)
        rest = [[None, figures.pop(None)]] if None in figures else []
        rows = sorted(figures.items())
        if RULES.tally_order == "figure":
            rows.sort(key=lambda row: -row[1])
        return rows + rest if rest and RULES.ungrouped == "last" else rows

    def alike(self, form, field):
        self._fields(form)
        groups = {}
        for data in self._held(form).values():
            groups.setdefault(sound(data[field]), []).append(data[field])
        return {key: sorted(names) for key, names in groups.items() if len(names) > 1}

    def letter(self, form, data, template, width):
        data, lines = self._tidy(form, data), []
        for paragraph in template.split("\n\n"):
            if words := filled(paragraph, data).split():
                lines += ["", *wrapped(words, width)]
        return lines[1:]

    def _uses(self, parent, own):
        contained = [rules["type"][1:] for rules in own.values() if rules["type"][0] == "@"]
        return [parent, *contained] if parent else contained

    def _held(self, form):
        return {id_: data for id_, (kind, data) in self.records.items() if kind == form}

    def _fields(self, form):
        refuse(form not in self.forms, "an unknown form")
        parent, own = self.forms[form]
        fields = self._fields(parent) if parent else {}
        for name, rules in own.items():
            fields[name] = (
                fields[name] | rules if name in fields and RULES.override == "merges" else rules
            )
        return fields

    def _tidy(self, form, sent, trusted=False):
        fields, data = self._fields(form), {}
        for name, value in sent.items():
            if name != name.lower() and RULES.names != "exact":
                name = name.lower().replace(" ", "_" if RULES.names == "snake" else " ")
            data[name] = value
        for name, rules in fields.items():
            if "was" in rules and rules["was"][0] in data:
                old = data.pop(rules["was"][0])
                if name not in data or RULES.both_names == "old":
                    data[name] = old
        for name in list(data):
            if name not in fields:
                if RULES.unknown == "dropped" or name.startswith(RULES.private):
                    del data[name]
            elif "readonly" in fields[name] and not trusted and RULES.readonly == "dropped":
                del data[name]
            else:
                self._tidy_field(data, name, fields[name])
        schema = {}
        for name, rules in fields.items():
            schema[name] = {"coerce": lambda value, rules=rules: self._convert(value, rules)}
            if "default" in rules:
                keeps = data.get(name, 0) is None and ("nullable" in rules or RULES.null == "error")
                schema[name] |= {"default": rules["default"], "nullable": keeps}
        return checker(schema).normalized(data, always_return_document=True)

    def _tidy_field(self, data, name, rules):
        value = spaced(data[name])
        if (
            isinstance(value, str)
            and value in ("n/a", "-", "none")
            and value in RULES.blank_words.split()
        ):
            value = ""
        if value == "" and RULES.blank != "kept":
            value = None
            if RULES.blank == "missing":
                del data[name]
                return
        if rules["list"] and isinstance(value, str) and RULES.listing:
            value = [value] if RULES.listing == "one" else value.split("/")
        data[name] = (
            list(map(spaced, value)) if rules["list"] and isinstance(value, list) else value
        )
        if value is None and "nullable" not in rules and RULES.null == "missing":
            del data[name]

    def _convert(self, value, rules):
        def one(item):
            if rules["type"][0] == "@":
                return self._tidy(rules["type"][1:], item) if isinstance(item, dict) else item
            return converted(item, rules)

        if rules["list"]:
            return list(map(one, value)) if isinstance(value, list) else value
        return one(value)

    def _schema(self, form):
        return {name: self._rules(rules) for name, rules in self._fields(form).items()}

    def _rules(self, rules):
        kind = rules["type"]
        found = (
            {"type": "dict", "schema": self._schema(kind[1:])}
            if kind[0] == "@"
            else {"type": TYPES[kind]}
        )
        if rules["list"]:
            found = {"type": "list", "schema": found}
        length = "length" if found["type"] in ("string", "list") else ""
        names = {
            "min": f"min{length}",
            "max": f"max{length}",
            "in": "allowed",
            "not in": "forbidden",
        }
        names |= {name: name for name in ("nullable", "needs", "excludes")}
        found |= {theirs: rules[ours] for ours, theirs in names.items() if ours in rules}
        if "mask" in rules:
            parts = [
                {"9": r"\d", "A": f"[{RULES.letter}]"}.get(c, re.escape(c)) for c in rules["mask"]
            ]
            found["regex"] = "".join(parts) + ("" if RULES.mask_span == "whole" else ".*")
        if "required" in rules:
            return found | {"required": rules["required"]}
        is_text = found["type"] == "string"
        return found | {"required": {"required": True, "text": is_text}.get(RULES.presence, False)}

    def _broken(self, form, data):
        validator = checker(self._schema(form), allow_unknown=RULES.unknown != "error")
        validator.validate(data, normalize=False)
        return set(flattened(validator._errors))

    def _errors(self, form, data, readonly, own_id=None):
        found = {error for error in self._broken(form, data) if error[0] not in readonly}
        found |= {(name, "readonly") for name in readonly}
        unique = [
            name for name, rules in self._fields(form).items() if "unique" in rules and name in data
        ]
        if not unique or (found and RULES.unique_when == "last"):
            return found
        same = copy.copy if RULES.unique_case == "exactly" else folded
        others = [other for id_, other in self._held(form).items() if id_ != own_id]
        return found | {
            (name, "unique")
            for name in unique
            if any(same(other.get(name)) == same(data[name]) for other in others)
        }

    def _told(self, found):
        if len(found) < 2:
            return list(found)
        ordered = sorted(
            found, key=lambda error: error[:: 1 if RULES.error_order == "path" else -1]
        )
        if RULES.error_limit == "path":
            return [
                e for n, e in enumerate(ordered) if all(e[0] != other[0] for other in ordered[:n])
            ]
        return ordered[: 6 if RULES.error_limit == "six" else 3]
