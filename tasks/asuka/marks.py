"""One marked-up reference app gives the whole app, and the app without any set of features.

`/*sort{*/ code /*}*/` is code that the criterion `sort` depends on. A closing `/*} other */` names
what stands there without it. In HTML the marks are `<!--sort{-->` and `<!--}-->`. Marks nest, and
are comments, so the file runs as it is. A mark named `sort.2` is a near miss: without its code, the
second outcome of `sort` must fail.
"""

import re
from collections.abc import Collection

from teamgym.errors import TaskError

_MARK = re.compile(
    r"(?:/\*|<!--)(?:(?P<opens>[\w-]+(?:\.\d+)?)\{|\}(?P<instead>.*?))(?:\*/|-->)", re.DOTALL
)


def marked(source: str) -> set[str]:
    """The names of the features that `source` marks."""
    return {match["opens"] for match in _MARK.finditer(source) if match["opens"]}


def only(source: str, criteria: Collection[str]) -> str:
    """`source` with all its code, and with no marks but those of `criteria`."""
    kept: list[bool] = []

    def mark(match: re.Match[str]) -> str:
        if match["opens"]:
            kept.append(match["opens"].partition(".")[0] in criteria)
            return match[0] if kept[-1] else ""
        return match[0] if kept.pop() else ""

    return _MARK.sub(mark, source)


def without(source: str, features: Collection[str]) -> str:
    """`source` with those features taken out and no mark left."""
    stack = [("", "")]
    position = 0
    for match in _MARK.finditer(source):
        feature, text = stack.pop()
        text += source[position : match.start()]
        position = match.end()
        if match["opens"]:
            stack += [(feature, text), (match["opens"], "")]
        elif not stack:
            line = source.count("\n", 0, position) + 1
            raise TaskError(f"Line {line} closes a mark that was never opened.")
        else:
            outer, earlier = stack.pop()
            kept = match["instead"].strip() if feature in features else text
            stack.append((outer, earlier + kept))
    if len(stack) > 1:
        raise TaskError(f"The mark {stack[-1][0]!r} is never closed.")
    return stack[0][1] + source[position:]
