import functools
import html
import itertools
import re
import textwrap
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


def aligned(old, new, key=str):
    """The steps from one list of lines to another, each a sign and a line."""
    keys = list(map(key, old)), list(map(key, new))

    @functools.cache
    def common(left, right):
        if left == len(old) or right == len(new):
            return 0
        if keys[0][left] == keys[1][right]:
            return 1 + common(left + 1, right + 1)
        return max(common(left + 1, right), common(left, right + 1))

    steps, left, right = [], 0, 0
    while left < len(old) or right < len(new):
        if left < len(old) and right < len(new) and keys[0][left] == keys[1][right]:
            sign = " "
        elif right == len(new) or (
            left < len(old) and common(left + 1, right) >= common(left, right + 1)
        ):
            sign = "-"
        else:
            sign = "+"
        steps.append((sign, old[left] if sign == "-" else new[right]))
        left, right = left + (sign != "+"), right + (sign != "-")
    return steps


def revised(old, new):
    key = {"exact": str, "spaces": str.strip, "case": str.lower}[RULES.same_line]
    return aligned(old.split("\n"), new.split("\n"), key)


def hunks(steps):
    changed = [at for at, (sign, _) in enumerate(steps) if sign != " "]
    shown = [
        any(abs(at - other) <= int(RULES.context) for other in changed) for at in range(len(steps))
    ]
    for is_shown, run in itertools.groupby(range(len(steps)), shown.__getitem__):
        if is_shown:
            places = list(run)
            before, own = steps[: places[0]], [steps[at] for at in places]
            old, new = (1 + sum(sign != other for sign, _ in before) for other in "+-")
            olds, news = (sum(sign != other for sign, _ in own) for other in "+-")
            yield {
                "counts": f"@@ -{old},{olds} +{new},{news} @@",
                "starts": f"@@ {old} {new} @@",
                "line": f"Line {old}:",
            }[RULES.hunk]
            yield from map("".join, own)


def kept_places(base, side):
    places, left, right = {}, 0, 0
    for sign, _ in aligned(base, side):
        if sign == " ":
            places[left] = right
        left, right = left + (sign != "+"), right + (sign != "-")
    return places | {len(base): len(side)}


def conflict(base, ours, theirs):
    middle = ["|||", *base] if RULES.markers == "base" else []
    marked = ["<<<", *ours, *middle, "===", *theirs, ">>>"]
    return {"both": ours + theirs, "theirs": theirs}.get(RULES.markers, marked)


def calculated(text):
    refuse(not re.fullmatch(r"[\d+*() -]+", text), "bad arithmetic")
    return str(eval(text))


def box_function(name, test, *parts):
    refuse(name not in ("if", "switch", "calc"), "an unknown function")
    if name == "calc":
        return calculated(test)
    if name == "if":
        is_empty = not test or (test == "0" and RULES.zero_test == "empty")
        return [*parts, "", ""][is_empty]
    fold = str if RULES.switch_case == "matters" else str.lower
    pairs = [[each.strip() for each in part.split("=", 1)] for part in parts]
    results = {fold(key): result for key, result in reversed(pairs)}
    return results.get(fold(test), results.get("*", ""))


class Box:
    def __init__(self, template, values):
        self.rest, self.values = template, values

    def take(self, pattern):
        found = re.match(pattern, self.rest)
        self.rest = self.rest[found.end() if found else 0 :]
        return found

    def parts(self, end):
        found = [""]
        while not self.take(end):
            refuse(not self.rest, "unclosed braces")
            if end != r"\Z" and self.take(r"\|"):
                found.append("")
            elif self.take(r"\{\{\{"):
                found[-1] += self.value(*self.parts(r"\}\}\}"))
            elif function := self.take(r"\{\{#(\w+):"):
                found[-1] += box_function(function[1], *map(str.strip, self.parts(r"\}\}")))
            else:
                found[-1] += self.take(".")[0]
        return found

    def value(self, name, default=None):
        value = self.values.get(name)
        if default is not None and (value is None or (not value and RULES.default_when == "empty")):
            return default
        if value is None:
            refuse(RULES.no_value == "error", "a missing value")
            return "{{{" + name + "}}}" if RULES.no_value == "kept" else ""
        return value


def mailed_list(token):
    for number, item in enumerate(token["children"], 1):
        text, *inner = item["children"]
        yield (f"{number}." if token["attrs"]["ordered"] else RULES.bullet) + f" {plain(text)}"
        yield from (f"  {line}" for each in inner for line in mailed_list(each))


def mailed_block(token, width):
    match token["type"]:
        case "heading" if RULES.mail_heading == "capitals":
            return [plain(token).upper()]
        case "heading":
            is_minor = token["attrs"]["level"] > 1 and RULES.mail_heading == "levels"
            return [plain(token), "=-"[is_minor] * len(plain(token))]
        case "block_code":
            return [f"    {line}" for line in token["raw"].rstrip("\n").split("\n")]
        case "thematic_break":
            return ["-" * width]
        case "block_quote":
            return [f"> {line}" for line in mailed(token["children"], width - 2)]
        case "list":
            return list(mailed_list(token))
        case "table":
            head, body = token["children"]
            rows = [list(map(plain, row["children"])) for row in [head, *body["children"]]]
            widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
            return [RULES.cell_gap.join(map(str.ljust, row, widths)) for row in rows]
    return textwrap.wrap(plain(token), width, break_on_hyphens=False)


def mailed(tokens, width):
    shown = [token for token in tokens if token["type"] != "blank_line"]
    return [line.rstrip() for token in shown for line in ["", *mailed_block(token, width)]][1:]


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

    def diff(self, title, old, new):
        return list(hunks(revised(self.source(title, old), self.source(title, new))))

    def blame(self, title):
        origins = [1] * len(self.source(title, 1).split("\n"))
        for number, sources in enumerate(itertools.pairwise(self.pages[titled(title)]), 2):
            earlier, origins = iter(origins), []
            for sign, _ in revised(*sources):
                origin = number if sign == "+" else next(earlier)
                origins += [origin] if sign != "-" else []
        return origins

    def merge(self, base, ours, theirs):
        texts = [source.split("\n") for source in (base, ours, theirs)]
        places = [kept_places(texts[0], text) for text in texts]
        lines, conflicts, starts = [], 0, [0, 0, 0]
        for anchor in sorted(places[1].keys() & places[2].keys()):
            ends = [each[anchor] for each in places]
            old, one, other = (
                text[start:end] for text, start, end in zip(texts, starts, ends, strict=True)
            )
            if one == old or other in (old, one):
                lines += other if one == old else one
            else:
                lines, conflicts = lines + conflict(old, one, other), conflicts + 1
            lines += texts[0][anchor : anchor + 1]
            starts = [end + 1 for end in ends]
        return {"lines": lines, "conflicts": conflicts}

    def box(self, template, values):
        return Box(template, values).parts(r"\Z")[0]

    def email(self, title, width):
        return mailed(blocks(self.source(title)), width)

    def _links(self, title):
        return {
            parts(token["raw"])[0]
            for token in walk(blocks(self.source(title)))
            if token["type"] == "wiki"
        }
