"""Turning web pages into Markdown."""

import inputs
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter, markdownify


def workload_article(rng):
    return markdownify(inputs.html(rng, 7))


def workload_scrape(rng):
    body = inputs.html(rng, 6)
    page = f"<nav><a href='/'>Home</a></nav><main>{body}</main><footer>Bye</footer>"
    soup = BeautifulSoup(page, "html.parser")
    for clutter in soup.select("nav, footer, script, section > div.ad"):
        clutter.decompose()
    main = soup.select_one("main")
    titles = [part.select_one("h2").text for part in main.select("section.part")]
    return titles, MarkdownConverter(heading_style="atx").convert_soup(main)
