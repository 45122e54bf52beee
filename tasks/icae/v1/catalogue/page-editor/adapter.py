import html as entities
import re
from urllib.parse import urljoin

import soupsieve
from bs4 import BeautifulSoup, Comment, NavigableString

VOID = ("br", "hr", "img", "input")


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def mended(text):
    """The same HTML, with implied end tags put in and stray ones dealt with."""
    opened = []

    def mend(tag):
        name = tag[2].lower()
        if not tag[1]:
            closes = opened[-1:] == [name] and name in RULES.implied.split()
            opened.extend([name] * (not closes and name not in VOID))
            return f"</{name}>" * closes + tag[0]
        if name not in opened:
            refuse(RULES.stray == "error", "a stray end tag")
            return entities.escape(tag[0]) if RULES.stray == "text" else ""
        while opened.pop() != name:
            pass
        return tag[0]

    return re.sub(r"<(/?)(\w+)[^>]*>", mend, text)


def repeated(attributes, name, value):
    attributes[name] = {
        "last": value,
        "first": attributes[name],
        "joined": f"{attributes[name]} {value}",
    }[RULES.repeat]


def parsed(text):
    whole = {BeautifulSoup.ROOT_TAG_NAME}
    options = {
        "multi_valued_attributes": None,
        "on_duplicate_attribute": repeated,
        "preserve_whitespace_tags": whole,
    }
    soup = BeautifulSoup(f"<body>{mended(text)}</body>", "html.parser", **options)
    for node in list(soup.descendants):
        if isinstance(node, Comment):
            if RULES.comments == "dropped":
                node.extract()
        elif not isinstance(node, NavigableString):
            if node.name in ("b", "i"):
                node.name = dict(pair.split(":") for pair in RULES.old_tags.split()).get(
                    node.name, node.name
                )
        elif not node.strip(" ") and RULES.blanks == "dropped":
            node.extract()
        elif "  " in node and RULES.blanks == "squeezed":
            node.replace_with(re.sub(" +", " ", node))
    return soup.body


def escaped(text):
    text = entities.escape(text, quote=False)
    if text.isascii() or RULES.wide == "plain":
        return text
    return (
        text.replace("\xa0", "&nbsp;")
        if RULES.wide == "nbsp"
        else text.encode("ascii", "xmlcharrefreplace").decode()
    )


def written(node):
    if isinstance(node, NavigableString):
        return f"<!--{node}-->" if isinstance(node, Comment) else escaped(node)
    names = list(node.attrs)
    if names[1:] and RULES.order != "kept":
        names.sort(key=None if RULES.order == "sorted" else lambda name: name != "id")
    start = f"<{node.name}"
    for name in names:
        value = escaped(node[name]).replace('"', "&quot;")
        start += f' {name}="{value}"' if value else " " + RULES.bare.replace("checked", name)
    return (
        start + RULES.void[3:]
        if node.name in VOID
        else f"{start}>{''.join(map(written, node.contents))}</{node.name}>"
    )


def text_of(element):
    texts = []
    for node in element.descendants:
        if node.name == "img":
            texts.append(RULES.picture.replace("ALT", node["alt"]))
        elif isinstance(node, NavigableString) and not isinstance(node, Comment):
            texts.append(str(node))
    if RULES.join == "plain":
        return "".join(texts)
    return (" " if RULES.join == "spaced" else "|").join(
        filter(None, (text.strip(" ") for text in texts))
    )


BLOCKS = ("h1", "h2", "h3", "p", "ul", "ol", "blockquote")


def inline(node):
    if node.name is None:
        text = re.sub(r"\s+", " ", node)
        return (
            re.sub("[*_]", r"\\\g<0>", text)
            if re.search("[*_]", text) and RULES.escaping == "stars"
            else text
        )
    content = "".join(inline(child) for child in node.children if child.name not in ("ul", "ol"))
    if node.name in ("b", "strong", "i", "em"):
        mark = RULES.marks.split()[node.name in ("i", "em")]
        return mark + content + mark
    forms = {
        "code": f"`{content}`",
        "a": f"[{content}]({node.get('href')})",
        "img": f"![{node.get('alt')}]({node.get('src')})",
    }
    return forms.get(node.name, content)


def block_lines(node):
    text = inline(node).strip()
    if node.name in ("ul", "ol"):
        lines = []
        for number, item in enumerate(node.find_all("li", recursive=False), 1):
            lines.append(
                (f"{number}." if node.name == "ol" else RULES.bullet) + f" {inline(item).strip()}"
            )
            lines += (
                f"  {line}"
                for inner in item.find_all(["ul", "ol"], recursive=False)
                for line in block_lines(inner)
            )
        return lines
    if node.name == "blockquote":
        return [f"> {line}".rstrip() for line in markdown_lines(node)]
    if node.name not in BLOCKS[:3]:
        return [text] if node.name == "p" else markdown_lines(node)
    level = int(node.name[1])
    if RULES.heading_style == "lines" and level < 3:
        return [text, " =-"[level] * len(text)]
    return [
        f"{'#' * level} {text}" + (f" {'#' * level}" if RULES.heading_style == "closed" else "")
    ]


def markdown_lines(parent):
    return [
        line for child in parent.find_all(recursive=False) for line in ["", *block_lines(child)]
    ][1:]


def declarations(text):
    for piece in filter(str.strip, text.split(";")):
        name, colon, value = piece.partition(":")
        refuse(not colon, "a declaration with no colon")
        yield name.strip(), value.removesuffix("!important").strip(), value.endswith("!important")


def style_rules(css):
    css = re.sub(r"/\*.*?\*/", "", css)
    refuse(not re.fullmatch(r"([^{}]+\{[^{}]*\})*\s*", css), "unbalanced braces")
    for selectors, body in re.findall(r"([^{}]+)\{([^{}]*)\}", css):
        for selector in map(str.strip, selectors.split(",")):
            counts = (
                len(re.findall(pattern, selector))
                for pattern in ("#", r"[.:\[]", r"(?:^|[ >+~])[a-z]")
            )
            yield selector, tuple(counts), list(declarations(body.strip().replace(" ;", ";")))


def folded_style(element, offers):
    """The `style` from each offer of a rank and some declarations, in the order of the sheet."""
    if element.get("style") and RULES.own_style != "dropped":
        offers = [
            *offers,
            ((9,) if RULES.own_style == "wins" else (), list(declarations(element["style"]))),
        ]
    ranked = [
        (important, rank, name, value) for rank, each in offers for name, value, important in each
    ]
    values = {name: value for _, _, name, value in sorted(ranked, key=lambda each: each[:2])}
    _, colon, joint, end = re.fullmatch("(a)(.+)1(.+)b.+2(.*)", RULES.style_form).groups()
    return (
        joint.join(
            name + colon + values[name]
            for name in sorted(values, reverse=RULES.style_order == "down")
        )
        + end
    )


def field_value(field):
    if field.has_attr("disabled") and RULES.disabled == "out":
        return None
    if field.name == "select":
        chosen = field.find("option", selected=True) or (
            RULES.unselected == "first" and field.find("option")
        )
        return chosen.get("value", chosen.get_text()) if chosen else None
    if field.get("type") in ("checkbox", "radio"):
        return (field.get("value") or RULES.checked) if field.has_attr("checked") else None
    if field.get("type") == "submit":
        return None
    return field.get_text() if field.name == "textarea" else field.get("value", "")


class Session:
    def __init__(self):
        self.page = parsed("")

    def load(self, html):
        self.page = parsed(html)
        return len(self.page.find_all())

    def html(self):
        return "".join(map(written, self.page.contents))

    def find(self, selector):
        return list(map(written, self._select(selector)))

    def text(self, selector):
        return list(map(text_of, self._select(selector)))

    def set_attribute(self, selector, name, value):
        return self._edit(
            selector,
            lambda each: (
                each.attrs.pop(name, None) if value is None else each.attrs.update({name: value})
            ),
        )

    def add_class(self, selector, name):
        def add(element):
            names = element.get("class", "").split()
            if name not in names:
                orders = {
                    "last": [*names, name],
                    "first": [name, *names],
                    "sorted": sorted([*names, name]),
                }
                element["class"] = " ".join(orders[RULES.class_place])

        return self._edit(selector, add)

    def set_text(self, selector, text):
        def replace(element):
            element.clear()
            element.extend(list(parsed(text).contents) if RULES.set_text == "html" else [text])

        return self._edit(selector, replace)

    def insert(self, selector, html, where=None):
        def add(element):
            (node,) = parsed(html).contents
            ways = {
                "before": element.insert_before,
                "after": element.insert_after,
                "end": element.append,
            }
            ways.get(where or RULES.where, lambda node: element.insert(0, node))(node)

        return self._edit(selector, add)

    def remove(self, selector):
        def take_out(element):
            parent = element.parent
            element.extract()
            if parent is not self.page and not parent.contents and RULES.emptied == "goes":
                take_out(parent)

        return self._edit(selector, take_out)

    def wrap(self, selector, tag):
        attributes = {"class": "wrap"} if RULES.wrapper == "class" else {}
        return self._edit(
            selector, lambda each: each.wrap(self.page.parent.new_tag(tag, attrs=attributes))
        )

    def unwrap(self, selector):
        def open_up(element):
            if RULES.unwrapped == "spaced":
                element.append(" ")
            element.unwrap()

        return self._edit(selector, open_up)

    def clean(self):
        for element in self.page.find_all("script"):
            element.decompose()
        for element in self.page.find_all(RULES.banned.split()):
            element.unwrap() if RULES.clean_how == "unwrap" else element.extract()
        for element in self.page.find_all():
            names = [
                name
                for name in element.attrs
                if name.startswith("on") or name in RULES.clean_attributes.split()
            ]
            element.attrs = {
                name: value for name, value in element.attrs.items() if name not in names
            }

    def links(self, base):
        found = [urljoin(base, link["href"]) for link in self.page.find_all("a", href=True)]
        found = (
            [address.partition("#")[0] for address in found] if RULES.fragments == "cut" else found
        )
        return {"all": found, "once": list(dict.fromkeys(found)), "sorted": sorted(set(found))}[
            RULES.link_order
        ]

    def table(self, selector):
        def cells(cell):
            more = int(cell.get("colspan", 1)) - 1
            return [
                text_of(cell),
                *({"repeated": [text_of(cell)], "padded": [""]}.get(RULES.span, []) * more),
            ]

        rows = [
            row
            for row in self._select(selector)[0].find_all("tr")
            if row.td or RULES.header == "kept"
        ]
        return [
            [text for cell in row.find_all(["td", "th"]) for text in cells(cell)] for row in rows
        ]

    def markdown(self):
        return markdown_lines(self.page)

    def restyle(self, css):
        offers = {}
        for selector, rank, declared in list(style_rules(css)):
            for element in self.page.select(selector):
                offers.setdefault(id(element), (element, []))[1].append((rank, declared))
        for element, own in offers.values():
            element["style"] = folded_style(element, own)
        return len(offers)

    def fields(self, selector):
        found = self.page.select_one(selector).select("input[name], select[name], textarea[name]")
        return [
            [field["name"], value] for field in found if (value := field_value(field)) is not None
        ]

    def audit(self):
        faults, ids, level = [], set(), None
        for element in self.page.find_all():
            kinds = {"id": element.get("id") in ids}
            if element.name == "img":
                kinds["alt"] = not element.has_attr("alt") or (
                    not element["alt"] and RULES.alt_fault == "empty"
                )
            if re.fullmatch(r"h\d", element.name):
                highest = level + 1 if level else 1 if RULES.first_heading == "one" else 6
                level = int(element.name[1])
                kinds["level"] = level > highest
            if element.name == "a":
                kinds["text"] = not element.contents or (
                    element.string in ("here", "more") and RULES.link_fault == "vague"
                )
            faults += (
                [element.name, kind] for kind in ("alt", "level", "text", "id") if kinds.get(kind)
            )
            ids |= {element.get("id")} - {None}
        return faults

    def _select(self, selector):
        if "." in selector and "[" not in selector and RULES.class_case != "matters":
            selector = re.sub(r"\.(\w+)", r'[class~="\1" i]', selector)
        selector = re.sub(
            r"(?<=nth-child\()\d+", lambda n: str(int(n[0]) + 1 - RULES.first_child), selector
        )
        wanted = re.search(r':contains\("(.*)"\)$', selector)
        if wanted and RULES.contains_case != "matters":
            return [
                each
                for each in self._select(selector[: wanted.start()])
                if wanted[1].lower() in each.get_text().lower()
            ]
        return soupsieve.select(selector.replace(":contains", ":-soup-contains"), self.page)

    def _edit(self, selector, change):
        found = [
            each for each in self._select(selector) if not soupsieve.closest(RULES.protected, each)
        ]
        refuse(not found and RULES.no_match == "error", "no match")
        found = (
            {"all": found, "first": found[:1], "last": found[-1:]}[RULES.many]
            if found[1:]
            else found
        )
        for element in found:
            change(element)
        return len(found)
