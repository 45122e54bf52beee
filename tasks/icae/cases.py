"""Cases: the calls that an author writes in `inputs.txt`, and their record in `cases.jsonl`."""

import ast
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import ValidationError

from teamgym import syntax
from teamgym.errors import TaskError, unknown
from teamgym.schema import Model, read_text
from teamgym.tasks.icae.schema import Operation

Tier = Literal["public", "native", "enhanced"]
TIERS: tuple[Tier, ...] = get_args(Tier)
TOLERANCE = 1e-9

Request = dict[str, Any]
"""`{"op": name, "args": {argument: value}}`."""
Response = dict[str, Any]
"""`{"result": value}` or `{"error": message}`."""


@dataclass(frozen=True)
class CaseInput:
    """A case before its output is recorded."""

    tier: Tier
    request: Request


@dataclass(frozen=True)
class Scenario:
    """A case as the grader takes it: requests in order, and the response that each must get."""

    id: str
    tier: Tier
    requests: Sequence[Request]
    expected: Sequence[Response | None]
    """None where any response will do."""
    needs: Sequence[str]
    """The ids of the constraints that the responses depend on."""

    @property
    def scored(self) -> bool:
        """Whether it counts towards the score. Public cases don't, since the user shows them."""
        return self.tier != "public"

    def first_difference(self, responses: Sequence[Response | None]) -> int | None:
        """The index of the first wrong response, or None if all are right."""
        for index, (expected, actual) in enumerate(zip(self.expected, responses, strict=True)):
            if expected is not None and not agrees(expected, actual):
                return index
        return None


class Case(Model):
    """A request, the real package's response, and the constraints that the response depends on."""

    id: str
    tier: Tier
    request: Request
    expected: Response
    needs: list[str]

    @property
    def scored(self) -> bool:
        """Whether it counts towards the score. Public cases don't, since the user shows them."""
        return self.tier != "public"

    def scenario(self) -> Scenario:
        """This case, for the grader."""
        return Scenario(self.id, self.tier, [self.request], [self.expected], self.needs)


def agrees(expected: Response, actual: Response | None) -> bool:
    """Whether a response passes. Any error matches any other: its wording is free."""
    if actual is None or ("error" in actual) != ("error" in expected):
        return False
    return "error" in expected or same_value(expected["result"], actual["result"])


def same_value(left: object, right: object) -> bool:
    """Compare JSON values. `1` equals `1.0` but not `true`, and key order is free."""
    if isinstance(left, bool) or isinstance(right, bool):
        return left is right
    if isinstance(left, int | float) and isinstance(right, int | float):
        if left % 1 == 0 and right % 1 == 0:
            return left == right
        try:
            return math.isclose(left, right, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
        except OverflowError:
            return False
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same_value, left, right))
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same_value(left[k], right[k]) for k in left)
    return left == right


def read_calls(path: Path, operations: Mapping[str, Operation]) -> list[CaseInput]:
    """Read `inputs.txt`: a `[tier]` heading, then one call a line with literal arguments."""
    calls = []
    tier: Tier | None = None
    headings = {f"[{name}]": name for name in TIERS}
    for number, line in numbered_lines(path):
        try:
            if line.startswith("["):
                if line not in headings:
                    raise ValueError(unknown("tier", line, headings))
                tier = headings[line]
            elif not line.startswith("#"):
                if tier is None:
                    raise ValueError("a heading such as [public] must come before the first call")
                calls.append(CaseInput(tier, _parse_call(line, operations)))
        except (SyntaxError, TypeError, ValueError) as error:
            raise TaskError(f"{path}, line {number}: {error}") from None
    return calls


def read_cases(path: Path) -> tuple[Case, ...]:
    """Read `cases.jsonl`, whose layout the manifest's `format` covers."""
    cases = []
    for number, line in numbered_lines(path):
        try:
            cases.append(Case.model_validate_json(line))
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise TaskError(f"{path}, line {number}: {cause}. Record the task again.") from None
    return tuple(cases)


def count_cases(path: Path) -> int:
    """How many cases `cases.jsonl` holds, without parsing them."""
    return len(numbered_lines(path)) if path.exists() else 0


def write_cases(path: Path, cases: Iterable[Case]) -> None:
    """Write `cases.jsonl`."""
    path.write_text("".join(json.dumps(case.model_dump()) + "\n" for case in cases), "utf-8")


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a user's file that aren't blank, stripped, each with its number."""
    text = read_text(path)
    return [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]


class _JsonConstants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        constants = {"true": True, "false": False, "null": None}
        return ast.Constant(constants[node.id]) if node.id in constants else node


def _parse_call(line: str, operations: Mapping[str, Operation]) -> Request:
    call = _JsonConstants().visit(syntax.expression(line)).body
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)):
        raise ValueError('expected a call such as name("text", option=true)')
    try:
        values = [ast.literal_eval(node) for node in call.args]
        named = [
            (keyword.arg or "**", ast.literal_eval(keyword.value)) for keyword in call.keywords
        ]
    except ValueError:
        raise ValueError("arguments must be literal values") from None
    return request_for(call.func.id, values, named, operations)


def request_for(
    name: str,
    values: Sequence[object],
    named: Iterable[tuple[str, object]],
    operations: Mapping[str, Operation],
) -> Request:
    """The request for a call with positional `values` and `named` arguments.

    Raises:
        ValueError: The call doesn't fit its operation.
    """
    if name not in operations:
        raise ValueError(unknown("operation", name, operations))
    operation = operations[name]
    names = operation.required + operation.optional
    if len(values) > len(names):
        raise ValueError(f"{name} takes at most {len(names)} arguments")
    arguments = dict(zip(names, values, strict=False))
    for key, value in named:
        if key not in names:
            raise ValueError(unknown("argument", key, names))
        if key in arguments:
            raise ValueError(f"{key} is given twice")
        arguments[key] = value
    if missing := [key for key in operation.required if key not in arguments]:
        raise ValueError(f"{name} needs {', '.join(missing)}")
    return {"op": operation.name, "args": json.loads(json.dumps(arguments, allow_nan=False))}
