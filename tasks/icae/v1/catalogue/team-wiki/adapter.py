import functools
import html
import re
from collections import Counter

import mistune

WIKI_LINK = r"\[\[(?P<target>[^\]]+)\]\]"
STYLES = ["emphasis", "strong", "strikethrough"]


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def wiki_link(inline, found, state):
    state.append_token({"type": "wiki", "raw": found["target"]})
    return found.end()


markdown = mistune.create_markdown(renderer=None, plugins=["table", "strikethrough"])
markdown.inline.register("wiki", WIKI_LINK, wiki_link, before="link")


@functools.cache
def blocks(source):
    return [block for block in markdown(source) if block["type"] != "blank_line"]


def titled(text):
    text = text.strip()
    if re.search("[_-]", text):
        text = "".join(" " if c in RULES.underscores else c for c in text)
    if text == text.title() or RULES.title_case == "kept":
        return text
    return (
        text[0].upper() + text[1:]
        if RULES.title_case == "first"
        else " ".join(map(str.capitalize, text.split(" ")))
    )


def parts(raw):
    """A wiki link's title, heading and text."""
    target, _, text = raw.partition("|")
    title, _, heading = target.partition("#")
    return titled(title), heading, text or raw


def walk(tokens):
    for token in tokens:
        yield token
        yield from walk(token.get("children", ()))


def plain(token):
    if token["type"] == "wiki":
        return parts(token["raw"])[2]
    if token["type"] == "codespan":
        return html.unescape(token["raw"])
    if token["type"] == "softbreak":
        return " "
    return token.get("raw") or "".join(map(plain, token.get("children", ())))


def anchor(text):
    text = RULES.anchor_joint.join(re.findall("[A-Za-z0-9]+", text))
    return text.lower() if RULES.anchor_case == "lower" else text


def words(text):
    return re.findall("[a-z0-9]+", text.lower())


def redirect(source):
    found = re.fullmatch(r"REDIRECT \[\[(.+)\]\]", source)
    return found and titled(found[1])


class Renderer:
    """Turns the package's tokens into this user's HTML."""

    def __init__(self, session):
        self.session, self.used = session, Counter()

    def unique(self, text):
        name = anchor(text)
        self.used[name] += 1
        if self.used[name] == 1 or RULES.repeat == "same":
            return name
        return f"{name}-{self.used[name] - 2 + int(RULES.repeat)}"

    def page(self, tokens, depth=0):
        for token in tokens:
            wanted = token["type"] == "paragraph" and re.fullmatch(r"\{\{(.+)\}\}", plain(token))
            if not wanted:
                yield self.one(token)
            elif depth and depth >= RULES.depth:
                continue
            elif titled(wanted[1]) in self.session.pages:
                yield from self.page(self.part(blocks(self.session.source(wanted[1]))), depth + 1)
            else:
                refuse(RULES.lost == "error", "an unknown page")
                if RULES.lost == "text":
                    yield self.one(token)

    def part(self, tokens):
        kinds = [token["type"] for token in tokens]
        if "thematic_break" in kinds and RULES.part == "rule":
            return tokens[: kinds.index("thematic_break")]
        return tokens[1:] if kinds[0] == "heading" and RULES.part == "heading" else tokens

    def inside(self, token):
        return "".join(map(self.one, token["children"]))

    def tagged(self, name, token, attributes=""):
        return f"<{name}{attributes}>{self.inside(token)}</{name}>"

    def text(self, raw):
        raw = html.escape(raw, quote=False)
        raw = raw.replace('"', RULES.quote) if '"' in raw else raw
        return raw.replace(" -- ", RULES.dash) if " -- " in raw else raw

    def code(self, token):
        language = token.get("attrs", {}).get("info")
        start = RULES.fence.replace("sh", language) if language else "<pre><code>"
        return start + html.escape(token["raw"].rstrip("\n"), quote=False) + "</code></pre>"

    def link(self, token):
        url = token["attrs"]["url"]
        if url.startswith(("javascript:", "ftp:")) and url.startswith(tuple(RULES.banned.split())):
            return (
                self.inside(token)
                if RULES.harmful == "text"
                else self.tagged("a", token, ' href="#"')
            )
        return self.tagged(
            "a", token, f' href="{url}"' + (RULES.outside if url.startswith("http") else "")
        )

    def wiki(self, token):
        title, heading, text = parts(token["raw"])
        look = "same" if title in self.session.pages else RULES.missing
        if look == "span":
            return f'<span class="missing">{self.text(text)}</span>'
        address = (
            RULES.prefix + title.replace(" ", RULES.space) + (heading and f"#{anchor(heading)}")
        )
        extra = ' class="new"' if look == "class" else ""
        return f'<a href="{address}"{extra}>{self.text(text)}</a>'

    def one(self, token):
        kind, given = token["type"], token.get("attrs", {})
        match kind:
            case "text":
                return self.text(token["raw"])
            case "softbreak":
                return RULES.line_break
            case "inline_html":
                if RULES.html == "kbd" and token["raw"].strip("</>") == "kbd":
                    return token["raw"]
                return "" if RULES.html == "removed" else self.text(token["raw"])
            case "codespan":
                return f"<code>{html.escape(plain(token), quote=False)}</code>"
            case "emphasis" | "strong" | "strikethrough":
                return self.tagged(RULES.tags.split()[STYLES.index(kind)], token)
            case "link" | "wiki":
                return getattr(self, kind)(token)
            case "heading":
                level = min(given["level"] + RULES.top - 1, 6)
                return self.tagged(f"h{level}", token, f' id="{self.unique(plain(token))}"')
            case "block_code":
                return self.code(token)
            case "block_quote":
                return self.tagged(RULES.quote_tag, token)
            case "thematic_break":
                return RULES.rule
            case "list":
                starts = "start" in given and RULES.start == "attribute"
                return self.tagged(
                    "ol" if given["ordered"] else "ul",
                    token,
                    f' start="{given["start"]}"' if starts else "",
                )
            case "table":
                return f"{RULES.table}{self.inside(token)}</table>"
            case "table_cell":
                return self.tagged(
                    "th" if given["head"] else "td", token, RULES.right if given["align"] else ""
                )
            case "paragraph" | "list_item" | "table_head" | "table_row":
                return self.tagged({"paragraph": "p", "list_item": "li"}.get(kind, "tr"), token)
            case "blank_line":
                return ""
        return self.inside(token)


class Session:
    def __init__(self):
        self.pages, self.deleted = {}, {}

    def save(self, title, source, base=None):
        title = titled(title)
        if source != source.rstrip() and RULES.stored == "trimmed":
            source = source.rstrip()
        history = self.pages.get(title, [])
        if history and base not in (None, len(history)):
            refuse(RULES.conflict == "error", "a conflict")
            source = f"{history[-1]}\n\n{source}" if RULES.conflict == "appended" else source
        if history[-1:] == [source] and RULES.unchanged != "new":
            refuse(RULES.unchanged == "error", "no change")
            return len(history)
        if not history and title in self.deleted and RULES.recreate == "continues":
            history = self.deleted[title]
        self.pages.pop(title, None)
        self.pages[title] = [*history, source]
        return len(self.pages[title])

    def source(self, title, revision=None):
        refuse(titled(title) not in self.pages, "an unknown page")
        history = self.pages[titled(title)]
        refuse(revision and revision > len(history), "an unknown revision")
        return history[(revision or 0) - 1]

    def revert(self, title, revision):
        old, history = self.source(title, revision), self.pages[titled(title)]
        history[:] = [*history, old] if RULES.revert == "new" else history[:revision]
        return len(history)

    def rename(self, title, to):
        self.source(title)
        title, to = titled(title), titled(to)
        refuse(to in self.pages, "the title is in use")
        self.pages[to] = self.pages.pop(title)
        if RULES.rename == "redirect":
            self.pages[title] = [f"REDIRECT [[{to}]]"]
        if RULES.rename == "rewrite":
            for history in self.pages.values():
                history[-1] = re.sub(
                    r"(?<=\[\[)[^\]|#]+",
                    lambda link: to if titled(link[0]) == title else link[0],
                    history[-1],
                )

    def delete(self, title):
        self.source(title)
        title = titled(title)
        linked = any(title in self._links(other) for other in self.pages if other != title)
        refuse(linked and RULES.delete_linked == "error", "it is linked to")
        self.deleted[title] = self.pages.pop(title)

    def titles(self):
        kept = [
            t
            for t in self.pages
            if not redirect(self.source(t)) or RULES.list_redirects == "includes"
        ]
        return sorted(kept) if RULES.title_order == "sorted" else kept[::-1]

    def render(self, title):
        source, hops = self.source(title), 0
        while redirect(source) in self.pages and hops < RULES.hops:
            source, hops = self.source(redirect(source)), hops + 1
        note = [f"<p>From {titled(title)}</p>"] if hops and RULES.note == "yes" else []
        return [*note, *Renderer(self).page(blocks(source))]

    def contents(self, title):
        renderer = Renderer(self)
        headings = [block for block in blocks(self.source(title)) if block["type"] == "heading"]
        rows = [
            [each["attrs"]["level"], plain(each), renderer.unique(plain(each))] for each in headings
        ]
        return [row for row in rows if str(row[0]) in RULES.levels]

    def backlinks(self, title):
        self.source(title)
        title = titled(title)
        aliases = {other for other in self.pages if redirect(self.source(other)) == title}
        targets = {title} | (aliases if aliases and RULES.through == "yes" else set())
        found = [other for other in self.pages if targets & self._links(other)]
        return sorted(other for other in found if other != title or RULES.own_link == "includes")

    def broken(self):
        return sorted(
            {link for title in self.pages for link in self._links(title)} - self.pages.keys()
        )

    def search(self, query):
        def fits(word, wanted):
            return word == wanted or (word.startswith(wanted) and RULES.match == "prefix")

        counts = {}
        for title in self.pages:
            hits = [
                [fits(word, wanted) for wanted in words(query)]
                for word in words(self.source(title))
            ]
            if (all if RULES.needed == "all" else any)(map(any, zip(*hits, strict=True))):
                counts[title] = sum(map(any, hits))
        return sorted(
            counts, key=lambda title: (-counts[title] if RULES.ranking == "count" else 0, title)
        )

    def excerpt(self, title):
        lead = next(
            block for block in blocks(self.source(title)) if block["type"] in RULES.lead.split()
        )
        pieces = plain(lead).split(" ")
        return " ".join(pieces[: RULES.words]) + (RULES.more if len(pieces) > RULES.words else "")

    def _links(self, title):
        return {
            parts(token["raw"])[0]
            for token in walk(blocks(self.source(title)))
            if token["type"] == "wiki"
        }
