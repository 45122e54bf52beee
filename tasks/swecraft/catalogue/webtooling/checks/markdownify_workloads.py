"""Turning web pages into Markdown."""

import prose
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter, markdownify


def article(rng, sections):
    return "".join(
        f'<section class="part"><h2>{prose.sentence(rng, 3)}</h2>'
        f'<p class="lead">{prose.sentence(rng)} <b>{prose.sentence(rng, 2)}</b> '
        f'<a href="{prose.link(rng)}">{prose.sentence(rng, 2)}</a></p>'
        f"<ul><li>{prose.sentence(rng, 4)}</li><li>{prose.sentence(rng, 4)}</li></ul>"
        f'<div class="{rng.choice(["ad", "note"])}">{prose.sentence(rng)}</div></section>'
        for _ in range(sections)
    )


def workload_article(rng):
    return markdownify(article(rng, 20))


def workload_scrape(rng):
    page = f"<nav><a href='/'>Home</a></nav><main>{article(rng, 14)}</main><footer>Bye</footer>"
    soup = BeautifulSoup(page, "html.parser")
    for clutter in soup.select("nav, footer, script, section > div.ad"):
        clutter.decompose()
    return MarkdownConverter(heading_style="atx").convert_soup(soup.select_one("main"))
