"""Runs the reference's tests under a tracer, and looks for variants of each that are fair.

A variant is fair if the reference runs it to its end without taking a branch that the test itself
doesn't take. It then asks for no behaviour but what the visible test shows.
"""

import ast
import copy
import json
import opcode
import random
import string
import sys
import time
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import Any

import pytest
from teamgym_observe import Observing, Recorder, copy_parameters
from teamgym_session import report
from teamgym_values import TOKEN, Simplifier, substitute, texts

_WORKSPACE = "/workspace/"
_TRIES, _ENOUGH = 36, 3
"""For each test function: how many variants are tried, and how many hard ones end the search."""
_LEAST_END = 4
"""A smaller number equals some text's length too often by chance."""
_NOTHINGS = {"None", "0", "0.0", "''", "b''", "[]", "()", "{}", "set()"}
_MOST_CASES = 6
"""How many of a test's sets of parameters get variants."""
_MOST_EVENTS, _EVENTS_FOR_A_TEST = 6_000_000, (40_000, 400_000)
"""The calls and lines that variants may trace: in all, and the least and most for a test function.

Unlike a limit on time, a count gives the same variants on every machine.
"""


class StudyRecorder(Recorder):  # type: ignore[misc]
    """Also keeps the test's literals, what it expected, and the library functions that it calls."""

    library: dict[str, str]
    last: Any
    """A copy of this recorder as the last run left it."""

    def begin(self, variant: list[Any] | None, probe: dict[str, Any] | None) -> None:
        if getattr(self, "values", None) is not None:
            self.last = copy.copy(self)
            self.last.last = None
        super().begin(variant, probe)
        self.statements: list[int] = []
        self.literals: dict[int, object] = {}
        self.expected: list[str] = []
        self.opaque: set[str] = set()
        self.calls: dict[str, dict[str, Any]] = {}

    def literal(self, place: int, value: object) -> object:
        self.literals.setdefault(place, Simplifier().simplify(value))
        return super().literal(place, value)

    def times(self, place: int) -> range:
        self.statements.append(place)
        return super().times(place)  # type: ignore[no-any-return]

    def compare(self, site: str, value: object, expected: object) -> None:
        known = len(self.values)
        super().compare(site, value, expected)
        if len(self.values) > known + 1:
            self.opaque.add(site)
        self.expected.append(repr(Simplifier().simplify(expected)))

    def callee(self, site: str, function: Any) -> Any:
        code = getattr(getattr(function, "__func__", function), "__code__", None)
        path = self.library.get(getattr(code, "co_filename", ""))
        if code is None or path is None:
            return function
        call = self.calls.setdefault(site, {"functions": [], "raises": [], "firsts": []})

        def watched(*arguments: object, **keywords: object) -> object:
            call["functions"].append(f"{path}::{code.co_qualname}")
            call["firsts"].append(type(arguments[0]).__name__ if arguments else "")
            call["raises"].append("")
            try:
                return function(*arguments, **keywords)
            except Exception as error:
                deliberate = _is_raised_in(code.co_filename, error)
                call["raises"][-1] = type(error).__name__ if deliberate else "?"
                raise

        return watched


def _is_raised_in(filename: str, error: BaseException) -> bool:
    """Whether a `raise` statement in that file made the error, and not an accident."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or last.tb_frame.f_code.co_filename != filename:
        return False
    return last.tb_frame.f_code.co_code[last.tb_lasti] == _RAISE


class Studying(Observing):  # type: ignore[misc]
    """Reports what each test runs and computes, and the variants that it found."""

    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(request, StudyRecorder())
        self.library = self.recorder.library = {_WORKSPACE + p: p for p in request["library"]}
        self.vocabulary = set(request["vocabulary"])
        self.cases: Counter[str] = Counter()
        self.seen: Counter[str] = Counter()
        least, most = _EVENTS_FOR_A_TEST
        self.budget = min(max(_MOST_EVENTS // len(request["tests"]), least), most)
        self.spent: Counter[str] = Counter()
        self.begin_trace()

    def begin_trace(self) -> None:
        """Forget what the last run did."""
        self.branches: set[tuple[int, int, int]] = set()
        self.functions: set[tuple[str, str]] = set()
        self.crossings: set[tuple[str, str, str, str]] = set()
        self.events = 0
        self.random_state: object = None
        """That of `random` when the library was first called. Fixtures may draw before then."""

    def trace(self, frame: FrameType, event: str, argument: object) -> Any:
        """Note a call of a library function, and follow its lines."""
        self.events += 1
        code = frame.f_code
        path = self.library.get(code.co_filename)
        if path is None:
            return None
        self.random_state = self.random_state or random.getstate()
        self.functions.add((path, code.co_qualname))
        caller = frame.f_back
        for _ in range(4):  # A call may pass through the standard library, as a mixin's does.
            if caller and not caller.f_code.co_filename.startswith(_WORKSPACE):
                caller = caller.f_back
        if caller and (other := self.library.get(caller.f_code.co_filename, path)) != path:
            self.crossings.add((other, caller.f_code.co_qualname, path, code.co_qualname))
        branches, key, last = self.branches, id(code), 0

        def follow(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal last
            line = frame.f_lineno if event == "line" else -len(event)
            branches.add((key, last, line))
            last = line
            self.events += 1
            return follow

        return follow

    def traced(self, item: pytest.Item, *how: Any) -> tuple[list[tuple[str, str]], str]:
        """`run_item` under the tracer, keeping the test's fixtures for another run."""
        self.begin_trace()
        sys.settrace(self.trace)
        try:
            return self.run_item(item, item.parent, *how)  # type: ignore[no-any-return]
        finally:
            sys.settrace(None)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.cases.update(item.nodeid.partition("[")[0] for item in session.items)

    def observe(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        test, _, case = item.nodeid.partition("[")
        parameters, started = copy_parameters(item), time.process_time()
        values, error = self.traced(item, parameters)
        seconds, draws = time.process_time() - started, random.getstate() != self.random_state
        seen = self.recorder.last
        found = {
            "error": error,
            "seconds": seconds,
            "values": len(values),
            "opaque": sorted(seen.opaque),
            "calls": seen.calls,
            "functions": sorted(self.functions),
            "crossings": sorted(self.crossings),
            "variants": [],
        }
        cases = min(self.cases[test], _MOST_CASES)
        place, self.seen[test] = self.seen[test], self.seen[test] + 1
        chosen = place in {self.cases[test] * n // cases for n in range(cases)}
        if self.request["search"] and chosen and not (error or draws):
            draw = random.Random(f"{self.request['secret']} {item.nodeid}")
            candidates = self.candidates({**seen.literals, **parameters}, draw) if values else []
            candidates = candidates[: max(_TRIES // cases, 8)]
            if test in self.request["reshape"]:
                places = list(dict.fromkeys(seen.statements))[-8:]
                candidates += [["", str(times), place] for place in places for times in (3, 0)]
            variants = self.search(item, parameters, candidates, values, cases)
            found["variants"] = [[case, *variant] for variant in variants]
        item.session._setupstate.teardown_exact(nextitem)
        report("observed", "studied", test, found)

    def search(
        self,
        item: pytest.Item,
        parameters: dict[str, object],
        candidates: list[list[Any]],
        original: list[tuple[str, str]],
        cases: int,
    ) -> Iterator[list[Any]]:
        """Fair variants of one test, each as its old token, new token, place and hardness."""
        allowed, hard, test = self.branches, 0, item.nodeid.partition("[")[0]
        for variant in candidates:
            if self.spent[test] > self.budget and variant[0]:
                continue
            values, error = self.traced(item, parameters, variant)
            self.spent[test] += self.events
            is_fair = not error and self.branches <= allowed
            if is_fair and values != original and not (variant[0] and _empties(original, values)):
                level = _hardness(original, values, self.recorder.last.expected, variant)
                hard += level == 2
                yield [*variant, level]
            if hard >= max(_ENOUGH // cases, 1):
                return

    def candidates(self, sources: dict[Any, object], draw: random.Random) -> list[list[Any]]:
        """Changes of one token, everywhere or in one literal, in the order to try them."""
        places: dict[str, list[Any]] = {}
        # A number that is a text's length may be its end, and past that lies only garbage.
        ends = {len(value) for value in sources.values() if isinstance(value, str | bytes)}
        for place, value in sources.items():
            if type(value) is int and value in ends and value >= _LEAST_END:
                continue
            for token in dict.fromkeys(t for text in texts(value) for t in self.tokens(text)):
                places.setdefault(token, []).append(place)
        rounds: list[list[list[Any]]] = [[], [], []]
        for token, holders in places.items():
            first, second = (self.replacement(token, places, draw, n) for n in range(2))
            rounds[0].append([token, first, None])
            rounds[2].append([token, second, None])
            if len(holders) > 1:
                some = draw.sample(holders, min(len(holders), 4))
                rounds[1] += [[token, draw.choice((first, second)), place] for place in some]
        ordered = [
            (draw.random() + number / 3, variant)
            for number, variants in enumerate(rounds)
            for variant in variants
        ]
        return [variant for _, variant in sorted(ordered, key=lambda pair: pair[0]) if variant[1]]

    def tokens(self, text: str) -> Iterator[str]:
        """The tokens that are free to change: no word of the library's, nor a grammar's letter."""
        for found in TOKEN.finditer(text[:3000]):
            token, before = found[0], text[max(found.start() - 1, 0) : found.start()]
            after = text[found.end() : found.end() + 1]
            if not token.isascii():
                free = True
            elif token.isdigit():
                is_in_word = before.isalpha() and after.isalpha()
                free = len(token) < 10 and int(token) > 0 and not is_in_word
            elif len(token) == 1:
                is_unit = before.isdigit() or after.isdigit() or before in ("-", "!")
                free = not is_unit and token.lower() not in self.vocabulary
            else:
                free = token.lower() not in self.vocabulary and not before.isdigit()
            if free and before not in ("%", "\\"):
                yield token

    def replacement(self, token: str, taken: dict[str, Any], draw: random.Random, way: int) -> str:
        """A token of the same kind that the test doesn't hold yet, or nothing."""
        for _ in range(8):
            if token.isdigit() and token.isascii():
                new = str(_number_like(int(token), draw, far=bool(way))).zfill(len(token))
            elif not token.isascii():
                new = token * 2 if way else token + token[-1] * draw.randint(1, 2)
            else:
                new = _word_like(token, draw, longer=way if len(token) > 1 else 0)
            if new not in taken and new.lower() not in self.vocabulary:
                return new
        return ""


def _number_like(number: int, draw: random.Random, *, far: bool) -> int:
    """One with as many digits. A long one goes down if it can, as a range often ends just above."""
    least = 10 ** (len(str(number)) - 1)
    spread = max(number // 3, 4) if far else min(max(number // 10, 2), 9)
    if number < 10:
        return draw.randint(max(number - spread, 1), min(number + spread, 9))
    if number < least + 2:
        return draw.randint(least, least + max(least // 10, 2))
    return draw.randint(max(number - spread, least), number - 1)


def _empties(original: list[tuple[str, str]], values: list[tuple[str, str]]) -> bool:
    """Whether a value has turned into nothing. The variant has then run off the end of the data."""
    before = dict(original)
    return any(
        text in _NOTHINGS and before.get(site, text) not in _NOTHINGS for site, text in values
    )


def _word_like(word: str, draw: random.Random, longer: int) -> str:
    """Letters in the same cases. The first stays close, since tests often rely on their order."""
    letters = "abcdef" if set(word.lower()) <= set("abcdef") and len(word) > 1 else "bcdfghklmnprt"
    new = [draw.choice(letters) for _ in range(len(word) + longer * draw.randint(1, 2))]
    new[0] = word[0].lower() if len(word) > 1 else draw.choice(string.ascii_lowercase[6:])
    cases = word + word[-1] * 2
    return "".join(a.upper() if b.isupper() else a for a, b in zip(new, cases, strict=False))


def _hardness(
    original: list[tuple[str, str]],
    values: list[tuple[str, str]],
    expected: list[str],
    variant: list[Any],
) -> int:
    """How well a variant resists a forger who knows the test's own values.

    0: substituting the token in those values gives the variant's. 1: it doesn't, though each value
    is one or the other. 2: some value is neither, nor a boolean, nor anything that the test holds.
    """
    old, new, _ = variant
    if not old:
        return 1  # A statement was repeated or left out, so there is nothing to substitute.
    if [site for site, _ in values] != [site for site, _ in original]:
        return 0
    known = [ast.literal_eval(text) for _, text in original]
    guesses = [substitute(value, old, new) for value in known]
    actual = [ast.literal_eval(text) for _, text in values]
    for value, before, guess in zip(actual, known, guesses, strict=True):
        is_boolean = isinstance(value, bool | None) or repr(value).startswith("('<equal>'")
        undone = repr(value).replace(new, old) == repr(before)
        if not (is_boolean or undone or value in (before, guess) or repr(value) in expected):
            return 2
    return 0 if actual in (guesses, known) else 1


_RAISE = opcode.opmap["RAISE_VARARGS"]


def run(argument: bytes) -> None:
    """Study the tests that a JSON request names."""
    Studying(json.loads(argument)).run()
