"""pyquery's own tests need a web server and the network, so these stand in for them."""

import pytest
from cssselect import SelectorError
from pyquery import PyQuery
from pyquery.cssselectpatch import JQueryTranslator

PAGE = """<div><p id="a" class="x y" lang="en-GB">a</p><p title="it's">b</p>
<ul><li>c</li><li class="x">d</li><li>e</li></ul></div>"""
CASES = {
    "id": ("#a", "a"),
    "classes": ("p.x.y, li.x", "a d"),
    "attribute": ("[lang|=en]", "a"),
    "quote": ('[title="it\'s"]', "b"),
    "escape": (r"\6c i.x", "d"),
    "adjacent": ("li.x + li", "e"),
    "position": ("ul > li:nth-child(2n+1)", "c e"),
    "negation": ("p:not(.x)", "b"),
    "extension": ("li:last", "e"),
}


@pytest.mark.parametrize("name", CASES)
def test_selects(name):
    selector, expected = CASES[name]
    assert PyQuery(PAGE)(selector).text() == expected


@pytest.mark.parametrize("selector", ["p >", "p:nope", "[a='b]"], ids=["end", "pseudo", "string"])
def test_refuses_a_bad_selector(selector):
    with pytest.raises(SelectorError):
        PyQuery(PAGE)(selector)


def test_keeps_the_case_of_names_in_xml():
    assert PyQuery("<svg><clipPath>a</clipPath></svg>", parser="xml")("clipPath").text() == "a"


def test_takes_a_translator_of_the_callers():
    class Renaming(JQueryTranslator):
        def xpath_element(self, selector):
            path = super().xpath_element(selector)
            path.element = "li"
            return path

    assert PyQuery(PAGE, css_translator=Renaming())("item.x").text() == "d"
