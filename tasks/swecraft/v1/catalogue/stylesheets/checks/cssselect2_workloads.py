"""cssselect2 styling pages, as an inliner of email styles or a renderer does."""

from xml.etree import ElementTree

import cssselect2
import inputs
import tinycss2

TAGS = ["div", "section", "span", "a", "li", "p"]
BARE = {"skip_whitespace": True, "skip_comments": True}


def rule(rng, classes):
    comment = f"/* {inputs.word(rng)}\n * {inputs.word(rng)} */\n" if rng.random() < 0.3 else ""
    return comment + (
        f"{rng.choice(TAGS)}.{rng.choice(classes)} > {rng.choice(TAGS)} {{\n"
        f"  margin: {inputs.rank(rng, 7)}px auto; font-family: {inputs.word(rng).title()}, serif;\n"
        f"  background-color: #{rng.getrandbits(24):06x}; border: 1px solid rgba(0, 0, 0, 0.2);\n"
        f"  --{inputs.name(rng, '-')}: {rng.random():.2f}rem;"
        f"  color: var(--{inputs.name(rng, '-')});"
        f"  animation: {inputs.name(rng, '-')} {rng.random():.1f}s ease-in-out; display: flex }}"
    )


def workload_style_page(rng):
    classes = [inputs.name(rng, "-") for _ in range(6)]
    sheet = "\n".join(rule(rng, classes) for _ in range(10))
    matcher = cssselect2.Matcher()
    for parsed in tinycss2.parse_stylesheet(sheet, **BARE):
        declarations = tinycss2.parse_blocks_contents(parsed.content, skip_whitespace=True)
        # Mail readers know neither flex boxes nor the unprefixed animation.
        declarations[-1].value[1].value = "block"
        declarations[-2].name = "-webkit-animation"
        for compiled in cssselect2.compile_selector_list(parsed.prelude):
            matcher.add_selector(compiled, tinycss2.serialize(declarations))
    page = ElementTree.Element("body")
    for _ in range(6):
        parent = ElementTree.SubElement(page, rng.choice(TAGS), {"class": rng.choice(classes)})
        ElementTree.SubElement(parent, rng.choice(TAGS))
    root = cssselect2.ElementWrapper.from_html_root(page)
    return [matcher.match(element) for element in root.iter_subtree()]


def workload_list_selectors(rng):
    """What a tool that prunes unused rules reads from a file."""
    sheet = "\n".join(rule(rng, [inputs.name(rng, "-")]) for _ in range(14))
    rules, encoding = tinycss2.parse_stylesheet_bytes(sheet.encode(), **BARE)
    return encoding.name, [
        (each.source_line, tinycss2.serialize(each.prelude), selector.specificity)
        for each in rules
        for selector in cssselect2.parser.parse(each.prelude)
    ]
