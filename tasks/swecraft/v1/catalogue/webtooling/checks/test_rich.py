"""rich's release ships no tests, so these stand in for them."""

import io

from rich.console import Console
from rich.markdown import Markdown
from rich.syntax import Syntax


def lines(renderable):
    console = Console(file=io.StringIO(), width=40, color_system=None)
    console.print(renderable)
    return [line.strip() for line in console.file.getvalue().splitlines() if line.strip()]


def test_lists_and_quotes():
    assert lines(Markdown("1. one\n2. *two*\n\n> said")) == ["1 one", "2 two", "▌ said"]


def test_escapes_and_entities():
    assert lines(Markdown(r"\*a\* &amp; ~~b~~ `c*`")) == ["*a* & b c*"]


def test_links_are_normalised():
    markdown = Markdown("[home](<https://example.org/a b>)", hyperlinks=False)
    assert lines(markdown) == ["home (https://example.org/a%20b)"]


def test_fenced_code_keeps_its_text():
    assert lines(Markdown('```json\n{"a": [1, null]}\n```')) == ['{"a": [1, null]}']


def test_keywords_and_strings_differ_in_style():
    code = "return 'return'"
    keyword, *_, string = Syntax(code, "python").highlight(code).spans[:4]
    assert (keyword.start, keyword.end) == (0, 6)
    assert keyword.style != string.style
