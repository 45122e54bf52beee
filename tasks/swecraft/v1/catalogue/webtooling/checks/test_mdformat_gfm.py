"""mdformat-gfm's release ships no tests, so these stand in for them."""

import mdformat
import pytest

CASES = {
    "heading": ("Title\n===\n", "# Title\n"),
    "tasks": ("* [X] done\n* [ ] open\n", "- [x] done\n- [ ] open\n"),
    "wide_table": ("a|b\n-|-:\n東京|1\n", "| a    |   b |\n| ---- | --: |\n| 東京 |   1 |\n"),
    "strikethrough": ("~~gone~~ \\~~kept\\~~\n", "~~gone~~ \\~~kept\\~~\n"),
    "entity": ("&amp;copy; &copy;\n", "\\&copy; ©\n"),
    "reference": ("[a][b]\n\n[b]: <x y>\n", "[a][b]\n\n[b]: x%20y\n"),
    "numbering": ("3) a\n7) b\n", "3. a\n1. b\n"),
    "code": ("    x = 1\n", "```\nx = 1\n```\n"),
}


@pytest.mark.parametrize("name", CASES)
def test_formats(name):
    source, expected = CASES[name]
    assert mdformat.text(source, extensions={"gfm"}) == expected
