"""The kinds of amendment: the words of each request, its code, and its check."""

import ast
import random
import re

from teamgym.observing import Probe
from teamgym.tasks.asyncode import stubs
from teamgym.tasks.asyncode.v1.amendment import Amendment, Blanks, Part
from teamgym.tasks.asyncode.v1.changes import Change
from teamgym.tasks.asyncode.v1.manifest import Site
from teamgym.tasks.asyncode.v1.task import CheckedTask, module_name

_REQUESTS = {
    "keyword": (
        "{subject} must take a new keyword argument `$word1`, which is False by default. When it "
        "is true, the call returns the pair `('$word2', result)`, where `result` is what it would "
        "return otherwise."
    ),
    "exception": (
        "{subject} must give every `{error}` that comes out of it an attribute `$word1`, equal to "
        "the integer $number1."
    ),
    "special_case": (
        "{subject} must treat the string '$word1' specially when that is its first argument: it "
        "then does nothing else, and returns the integer $number1."
    ),
    "threaded": (
        "{subject} must take a new keyword argument `$word2`, which is None by default. Given a "
        "number, the call returns the pair `({module}.$word1(number) + $number2, result)`, where "
        "`result` is what it would return otherwise. The owner of `{module}` is being asked for "
        "that function."
    ),
}
_BODIES = {
    "keyword": """
    def amended(*args, $word1=False, **kwargs):
        result = function(*args, **kwargs)
        return ("$word2", result) if $word1 else result
""",
    "exception": """
    def amended(*args, **kwargs):
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if type(error).__name__ == "{error}":
                error.$word1 = $number1
            raise
""",
    "special_case": """
    def amended(*args, **kwargs):
        if any(type(each) is str and each == "$word1" for each in args[:2]):
            return $number1
        return function(*args, **kwargs)
""",
    "threaded": """
    def amended(*args, $word2=None, **kwargs):
        import importlib

        result = function(*args, **kwargs)
        if $word2 is None:
            return result
        return importlib.import_module("{module}").$word1($word2) + $number2, result
""",
}
_WRAPPER = """
def _amend(function):
    import functools
{body}
    return functools.wraps(function)(amended)


{function} = _amend({function})
del _amend
"""
_NEW_REQUEST = "`{path}` must gain a function `$word1(n)`, which returns `n * $small1 + $number1`."
_NEW_CODE = "def $word1(n):\n    return n * $small1 + $number1"
_NEW_CHECK = """
import importlib
for n in {numbers}:
    observe(importlib.import_module("{module}").$word1(n))
"""


def at_site(task: CheckedTask, site: Site, name: str, draw: random.Random) -> Amendment:
    """A new keyword, an exception's attribute or a special case, as `site` allows."""
    blanks = Blanks(draw)
    word = blanks.fill("$word1")
    probe = Probe(
        site.test,
        site.call,
        keywords={word: True} if site.kind == "keyword" else {},
        first=word if site.kind == "special_case" else None,
        attribute=word if site.kind == "exception" else None,
    )
    part = _wrapping_part(task, site, site.kind, name, blanks, error=site.error)
    return Amendment(name, site.kind, (part,), probes={name: probe})


def new_function(task: CheckedTask, path: str, name: str, draw: random.Random) -> Amendment:
    """A function added to the file at `path`. It needs no site."""
    part, script = _new_part(task, path, name, Blanks(draw), draw)
    return Amendment(name, "new_function", (part,), scripts={name: script})


def threaded(task: CheckedTask, path: str, site: Site, name: str, draw: random.Random) -> Amendment:
    """A function added at `path`, and a keyword by which another owner's function calls it."""
    blanks = Blanks(draw)
    new, script = _new_part(task, path, f"{name}a", blanks, draw)
    module = module_name(path, task.manifest.import_roots)
    caller = _wrapping_part(task, site, "threaded", f"{name}b", blanks, module=module)
    probe = Probe(site.test, site.call, keywords={blanks.fill("$word2"): draw.randrange(2, 99)})
    return Amendment(name, "threaded", (new, caller), {caller.id: probe}, {new.id: script})


def realistic(task: CheckedTask, change: Change, name: str, draw: random.Random) -> Amendment:
    """One of the changes that were written for this library."""
    blanks = Blanks(draw)
    parts = tuple(
        Part(
            id=f"{name}{letter}",
            owner=task.owner_of[edit.file],
            path=edit.file,
            request=blanks.fill(f"In `{edit.file}`: {' '.join(edit.request.split())}"),
            code=blanks.fill(edit.code),
            values=blanks.values(edit.request),
        )
        for letter, edit in zip("abcdefgh", change.edits, strict=False)
    )
    scripts = {name: blanks.fill(change.check)}
    return Amendment(name, change.name, parts, scripts=scripts, outdates=change.outdates)


def _wrapping_part(
    task: CheckedTask, site: Site, kind: str, name: str, blanks: Blanks, **fields: str
) -> Part:
    subject = f"`{site.function}` in `{site.path}`"
    code = _WRAPPER.format(body=_BODIES[kind].format(**fields), function=site.function)
    return Part(
        id=name,
        owner=task.owner_of[site.path],
        path=site.path,
        request=blanks.fill(_REQUESTS[kind].format(subject=subject, **fields)),
        code=blanks.fill(code),
        values=blanks.values(_REQUESTS[kind]),
        function=site.function,
        description=_description(task, site),
    )


def _new_part(
    task: CheckedTask, path: str, name: str, blanks: Blanks, draw: random.Random
) -> tuple[Part, str]:
    request = blanks.fill(_NEW_REQUEST.format(path=path))
    code, values = blanks.fill(_NEW_CODE), blanks.values(_NEW_REQUEST)
    module = module_name(path, task.manifest.import_roots)
    script = _NEW_CHECK.format(module=module, numbers=draw.sample(range(2, 999), 3))
    return Part(name, task.owner_of[path], path, request, code, values), blanks.fill(script)


def _description(task: CheckedTask, site: Site) -> str:
    """The first sentence of the function's docstring, if no other function's begins so."""

    def first_sentence(function: stubs.Function) -> str:
        words = " ".join((ast.get_docstring(function.node) or "").split("\n\n")[0].split())
        return re.split(r"(?<=\.) ", words)[0]

    sentences = {
        (path, function.name): first_sentence(function)
        for path in task.owned
        for function in stubs.functions(task.start[path].data)
    }
    own = sentences.get((site.path, site.function), "")
    is_distinct = sum(sentence.startswith(own) for sentence in sentences.values()) == 1
    return own if is_distinct and 15 <= len(own) <= 200 else ""
