"""pyquery translating a scraper's selectors to XPath.

Running them is left out: libxml2 seeds its hash tables at random, so its count doesn't repeat.
"""

from pyquery.cssselectpatch import JQueryTranslator

FIELDS = ["name", "price", "stock", "rating", "seller", "colour"]
SHAPES = [
    'div.card[data-id="{number}"] > ul li.{field}:not(.hidden) > b:first-child',
    "#item-{number} .{field} a[href^='https']",
    "table.{field} tr:nth-child({number}) > td:last",
]


def workload_compile_rules(rng):
    translator = JQueryTranslator()
    rules = [
        shape.format(number=rng.randrange(1, 999), field=rng.choice(FIELDS))
        for shape in SHAPES * 12
    ]
    return [translator.css_to_xpath(rule) for rule in rules]
