"""cssselect2 compiling selectors and matching them against a page."""

from xml.etree import ElementTree

import cssselect2
import tinycss2

NAMES = [
    "header",
    "sidebar",
    "card-title",
    "button-primary",
    "navigation",
    "footer",
    "article-body",
    "badge",
]
TAGS = ["div", "section", "span", "a", "li", "p"]


def selector(rng):
    return f"{rng.choice(TAGS)}.{rng.choice(NAMES)} > {rng.choice(TAGS)}"


def workload_style_page(rng):
    sheet = "\n".join(
        f"{selector(rng)} {{ margin: {rng.randrange(20)}px auto; font-family: Georgia, serif; "
        f"background-color: #{rng.randrange(16**6):06x}; border: 1px solid rgba(0, 0, 0, 0.2); "
        f"text-transform: uppercase; transition: opacity {rng.random():.1f}s ease-in-out; "
        "display: flex; align-items: center; justify-content: space-between; padding: 0 1.5rem }"
        for _ in range(25)
    )
    matcher = cssselect2.Matcher()
    for rule in tinycss2.parse_stylesheet(sheet, skip_whitespace=True):
        declarations = tinycss2.parse_blocks_contents(rule.content, skip_whitespace=True)
        for compiled in cssselect2.compile_selector_list(rule.prelude):
            matcher.add_selector(compiled, tinycss2.serialize(declarations))
    page = ElementTree.Element("body")
    for _ in range(15):
        parent = ElementTree.SubElement(page, rng.choice(TAGS), {"class": rng.choice(NAMES)})
        ElementTree.SubElement(parent, rng.choice(TAGS))
    root = cssselect2.ElementWrapper.from_html_root(page)
    return [matcher.match(element) for element in root.iter_subtree()]
