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
