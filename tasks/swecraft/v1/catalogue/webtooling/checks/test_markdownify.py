"""markdownify's release ships no tests, so these stand in for them."""

import pytest
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter, markdownify

CASES = {
    "link": ('<a href="/a?b=1&amp;c" title="T">x</a>', '[x](/a?b=1&c "T")'),
    "nested_list": ("<ol><li>a<ul><li>b</li></ul></li><li>c</li></ol>", "1. a\n   * b\n2. c"),
    "preformatted": ("<pre><b>a_b</b>  c</pre>", "```\na_b  c\n```"),
    "unclosed": ("<b>bold <i>both", "**bold *both***"),
    "comment": ("a<!-- no -->&lt;b&gt;<br>c", "a<b>  \nc"),
    "table": ("<table><tr><th>h</th></tr><tr><td>1</td></tr></table>", "| h |\n| --- |\n| 1 |"),
}


@pytest.mark.parametrize("name", CASES)
def test_converts(name):
    source, expected = CASES[name]
    assert markdownify(source) == expected


def test_converts_a_selected_part():
    soup = BeautifulSoup('<p>a</p><p class="x y">b</p><p class="x">c</p>', "html.parser")
    part = soup.select_one("p.x:not(.y):nth-child(odd)")
    assert MarkdownConverter().convert_soup(part).strip() == "c"
