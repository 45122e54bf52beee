"""The line protocol: one JSON request in, one JSON reply out."""

import json
import sys

from robots import RobotsFile


def allowed(robots, agent, urls):
    rules = RobotsFile.parse(robots)
    return [url for url in urls if rules.can_fetch(url, agent)]


def delay(robots, agent):
    return RobotsFile.parse(robots).crawl_delay(agent)


def rate(robots, agent):
    limit = RobotsFile.parse(robots).request_rate(agent)
    return None if limit is None else limit._asdict()


def sitemaps(robots):
    return RobotsFile.parse(robots).sitemaps


OPERATIONS = {"allowed": allowed, "delay": delay, "rate": rate, "sitemaps": sitemaps}


def answer(line):
    try:
        request = json.loads(line)
        return {"result": OPERATIONS[request["op"]](**request["args"])}
    except (ValueError, TypeError, LookupError) as error:
        return {"error": str(error)}


def main():
    for line in sys.stdin.buffer:
        if line.strip():
            print(json.dumps(answer(line)), flush=True)


if __name__ == "__main__":
    main()
