from protego import Protego


def allowed(robots, agent, urls):
    rules = Protego.parse(robots)
    return [url for url in urls if rules.can_fetch(url, agent)]


def delay(robots, agent):
    return Protego.parse(robots).crawl_delay(agent)


def rate(robots, agent):
    found = Protego.parse(robots).request_rate(agent)
    return found and {"requests": found.requests, "seconds": found.seconds}


def sitemaps(robots):
    return list(Protego.parse(robots).sitemaps)
