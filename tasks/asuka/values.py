"""The values that a script enters, drawn from the seed, and arithmetic on them."""

import ast
import datetime
import math
import operator
import random
import re
import string
from collections.abc import Callable, Mapping
from typing import Any

from teamgym import syntax
from teamgym.errors import TaskError, unknown

Value = str | int | float

# What every page takes for the present: a Wednesday morning, far from any change of month.
NOW = datetime.datetime(2025, 3, 12, 9, tzinfo=datetime.UTC)


def _word(rng: random.Random, first: str = "A", last: str = "Z") -> str:
    """A made-up word, which no app prints unless it was entered."""
    initials = [letter for letter in string.ascii_uppercase if first <= letter <= last]
    syllables = (rng.choice("aeiou") + rng.choice("bfgklmnprtvz") for _ in range(3))
    return rng.choice(initials) + "".join(syllables)


def _money(rng: random.Random, low: str, high: str) -> float:
    # Never a round amount, which a page might show by chance.
    return round(rng.randrange(int(low), int(high)) + rng.randrange(11, 90) / 100, 2)


def _pick(rng: random.Random, *words: str) -> Value:
    choice = rng.choice(" ".join(words).split("|"))
    return int(choice) if re.fullmatch(r"[1-9]\d{0,8}", choice) else choice


_KINDS: dict[str, Callable[..., Value]] = {
    "word": _word,
    "email": lambda rng: f"{_word(rng).lower()}@example.com",
    "int": lambda rng, low, high: rng.randint(int(low), int(high)),
    "money": _money,
    "digits": lambda rng, count: "".join(rng.sample("123456789", int(count))),
    "pick": _pick,
}

_EXAMPLES = {
    "word": "word A F",
    "email": "email",
    "int": "int 2 9",
    "money": "money 10 30",
    "digits": "digits 4",
    "pick": "pick Red|Green",
}

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "len": len,
    "max": max,
    "min": min,
    "round": round,
    "lower": str.lower,
    "upper": str.upper,
    "part": lambda text, start, stop: text[start:stop],
    "day": lambda days: (NOW + datetime.timedelta(days)).date().isoformat(),
    "cents": lambda amount: f"{amount:.2f}",
    "clock": lambda seconds: f"{seconds // 60:02}:{seconds % 60:02}",
}

_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
}


def draw(
    recipes: Mapping[str, str], seed: str, known: Mapping[str, Value] | None = None
) -> dict[str, Value]:
    """Draw each value by its recipe, such as `int 2 9`, or `= x * 2` for a derived one.

    The result also has the `known` values, which recipes may use.
    """
    rng = random.Random(seed)
    values: dict[str, Value] = dict(known or {})
    for name, recipe in recipes.items():
        kind, _, rest = recipe.partition(" ")
        if kind == "=":
            values[name] = evaluate(rest, values)
        elif kind not in _KINDS:
            raise TaskError(f"Value {name!r}: {unknown('kind', kind, [*_KINDS, '='])}")
        else:
            try:
                values[name] = _KINDS[kind](rng, *rest.split())
            except (TypeError, ValueError, IndexError) as error:
                problem = f"{recipe!r} has the wrong arguments. A good one is {_EXAMPLES[kind]!r}."
                raise TaskError(f"Value {name!r}: {problem}") from error
    return values


def evaluate(expression: str, values: Mapping[str, Value]) -> Value:
    """Work out arithmetic on `values`. Raises `TaskError` for anything else."""

    def visit(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name in values:
                return values[name]
            case ast.Name(name):
                raise TaskError(unknown("value", name, values))
            case ast.UnaryOp(ast.USub(), operand):
                return -visit(operand)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](visit(left), visit(right))
            case ast.Call(ast.Name(name), arguments, []):
                if name not in _FUNCTIONS:
                    raise TaskError(unknown("function", name, _FUNCTIONS))
                return _FUNCTIONS[name](*map(visit, arguments))
        raise TaskError(f"{{{expression}}} may hold only values, arithmetic and functions.")

    try:
        result: Value = visit(syntax.expression(expression.strip()).body)
    except (SyntaxError, TypeError, ValueError, ArithmeticError) as error:
        raise TaskError(f"{{{expression}}} can't be worked out: {error}.") from error
    return result


def substitute(template: str, values: Mapping[str, Value]) -> str:
    """Replace each `{expression}` by its value, and `\\n` by a line break."""

    def text(match: re.Match[str]) -> str:
        value = evaluate(match[1], values)
        return f"{value:.4f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)

    return re.sub(r"\{([^{}]+)\}", text, template).replace("\\n", "\n")
