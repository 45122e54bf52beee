import math

from protego import Protego


def allowed(robots, agent, urls):
    rules = Protego.parse(robots)
    orders = {"given": lambda url: 0, "sorted": str, "longest": lambda url: -len(url)}
    return sorted((url for url in urls if rules.can_fetch(url, agent)), key=orders[RULES.url_order])


def delay(robots, agent):
    found = Protego.parse(robots).crawl_delay(agent)
    if found is None:
        return None if RULES.no_delay == "null" else int(RULES.no_delay)
    least, most = map(float, RULES.delay_limits.split())
    return min(max(found, least), most)


def rate(robots, agent):
    found = Protego.parse(robots).request_rate(agent)
    if found is None:
        return None
    requests, seconds, common = found.requests, found.seconds, math.gcd(*found[:2])
    forms = {
        "written": (requests, seconds),
        "reduced": (requests // common, seconds // common),
        "single": (1, math.ceil(seconds / requests)),
        "hourly": (requests * 3600 // seconds, 3600),
    }
    return dict(zip(("requests", "seconds"), forms[RULES.rate_form], strict=True))


def sitemaps(robots):
    found = [
        url
        for url in Protego.parse(robots).sitemaps
        if RULES.relative == "kept" or url.startswith("http")
    ]
    return {"file": found, "unique": list(dict.fromkeys(found)), "backwards": found[::-1]}[
        RULES.sitemap_order
    ]
