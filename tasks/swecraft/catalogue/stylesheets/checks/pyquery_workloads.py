"""pyquery scraping product cards."""

from pyquery import PyQuery

FIELDS = ["name", "price", "stock", "rating", "seller", "colour"]


def workload_scrape_cards(rng):
    seen = []
    for _ in range(12):
        cells = "".join(f'<li class="{field}"><b>{rng.randrange(999)}</b></li>' for field in FIELDS)
        card = PyQuery(f'<div class="card" data-kind="tool"><ul>{cells}</ul></div>')
        for field in rng.sample(FIELDS, 3):
            found = card(f'div.card[data-kind="tool"] > ul li.{field}:not(.hidden) > b:first-child')
            seen.append(found[0].text)
    return seen
