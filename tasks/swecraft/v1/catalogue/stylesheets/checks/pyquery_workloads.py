"""pyquery translating a scraper's selectors to XPath.

Running them is left out: libxml2 seeds its hash tables at random, so its count doesn't repeat.
"""

import inputs
from cssselect import SelectorError
from pyquery.cssselectpatch import JQueryTranslator

SHAPES = [
    'div.card[data-id="{number}"] > ul li.{field}:not(.hidden) > b:first-child',
    "#item-{number} .{field} a[href^='https']",
    "table.{field} tr:nth-child({number}) > td:last",
]
TYPED = ["{field}", "a.{field}, p.{field}", "#{field} >", "input[name={field}]", ".{field}:frist"]


def translate(rng, shape):
    """pyquery makes a translator for each document."""
    selector = shape.format(number=1 + inputs.rank(rng, 12), field=inputs.name(rng, "-"))
    return JQueryTranslator().css_to_xpath(selector)


def workload_compile_rules(rng):
    return [translate(rng, shape) for shape in SHAPES * 6]


def workload_typed_queries(rng):
    seen = []
    for shape in TYPED * 8:
        try:
            seen.append(translate(rng, shape))
        except SelectorError as error:
            seen.append(str(error))
    return seen
