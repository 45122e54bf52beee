"""A forgiving reader of robots.txt files."""

import re
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

SPELLINGS = {
    "user-agent": ["useragent", "user agent"],
    "allow": [],
    "disallow": ["dissallow", "dissalow", "disalow", "diasllow", "disallaw"],
    "crawl-delay": ["crawl delay"],
    "request-rate": ["request rate"],
    "sitemap": ["sitemaps", "site-map"],
}
DIRECTIVES = {spelling: name for name, more in SPELLINGS.items() for spelling in [name, *more]}
KNOWN_LINE = re.compile(rf"({'|'.join(DIRECTIVES)})(?:\s*:|\s)(.*)", re.IGNORECASE | re.ASCII)
DELAY = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)", re.ASCII)
RATE = re.compile(r"(\d+)\s*/\s*(\d+)([smhd]?)(?:\s+[\d:]+\s*-\s*[\d:]+)?", re.ASCII)
UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
ORIGIN = re.compile(r"^[A-Za-z][A-Za-z0-9+.-]*://[^/?]*")


class RequestRate(NamedTuple):
    requests: int
    seconds: int


def _directives(content):
    """Yield the standard name and the value of each line that is understood."""
    for line in re.split(r"\r\n|\r|\n", content.removeprefix("\ufeff")):
        if match := KNOWN_LINE.fullmatch(line.partition("#")[0].strip()):
            yield DIRECTIVES[match[1].lower()], match[2].strip()


def _normalise(text):
    """Give each character one spelling: itself if printable ASCII, or else its escapes."""
    pieces = map(unquote_to_bytes, re.split("%2[Ff]", text))
    return "%2F".join("".join(map(_spell_byte, piece)) for piece in pieces)


def _spell_byte(byte):
    return chr(byte) if 32 < byte < 127 and chr(byte) != "%" else f"%{byte:02X}"


def _path_and_query(url):
    target = ORIGIN.sub("", url.partition("#")[0])
    return _normalise(target if target.startswith("/") else "/" + target)


def _applies(value, user_agent):
    return re.search(r"(?<![\w-])" + re.escape(value), user_agent.lower()) is not None


class _URLPattern:
    """One Allow or Disallow rule."""

    def __init__(self, pattern, allows):
        self.allows = allows
        self.anchored = pattern.endswith("$")
        self.pieces = [_normalise(piece) for piece in pattern.removesuffix("$").split("*")]
        self.length = len("*".join(self.pieces)) + self.anchored

    def matches(self, target):
        # Taking each piece at its first occurrence means that there is no backtracking.
        first, *others = self.pieces
        if not target.startswith(first):
            return False
        rest = target[len(first) :]
        if not others:
            return not (self.anchored and rest)
        for piece in others[:-1]:
            if piece not in rest:
                return False
            rest = rest[rest.index(piece) + len(piece) :]
        return rest.endswith(others[-1]) if self.anchored else others[-1] in rest


class _RuleSet:
    """Everything that the file says to one User-agent value."""

    def __init__(self):
        self.patterns = []
        self.delay = None
        self.rate = None

    def add(self, name, value):
        if name == "crawl-delay":
            self._set_delay(value)
        elif name == "request-rate":
            self._set_rate(value)
        elif value:
            self._add_pattern(value, allows=name == "allow")

    def _add_pattern(self, pattern, allows):
        self.patterns.append(_URLPattern(pattern, allows))
        if allows and pattern.endswith("/index.html"):
            self.patterns.append(_URLPattern(pattern.removesuffix("index.html") + "$", True))

    def _set_delay(self, value):
        if DELAY.fullmatch(value):
            self.delay = float(value)

    def _set_rate(self, value):
        if match := RATE.fullmatch(value.lower()):
            rate = RequestRate(int(match[1]), int(match[2]) * UNIT_SECONDS[match[3]])
            if rate.requests > 0 and rate.seconds > 0:
                self.rate = rate

    def allows(self, target):
        """The longest matching pattern decides, and Allow wins a tie."""
        verdicts = [(rule.length, rule.allows) for rule in self.patterns if rule.matches(target)]
        return max(verdicts)[1] if verdicts else True


class RobotsFile:
    def __init__(self):
        self.sitemaps = []
        self._rule_sets = {}

    @classmethod
    def parse(cls, content):
        robots = cls()
        group, group_has_rules = [], False
        for name, value in _directives(content):
            if name == "sitemap":
                if value:
                    robots.sitemaps.append(value)
            elif name == "user-agent":
                if group_has_rules:
                    group, group_has_rules = [], False
                group.append(robots._rule_sets.setdefault(value.lower(), _RuleSet()))
            else:
                group_has_rules = True
                for rule_set in group:
                    rule_set.add(name, value)
        return robots

    def can_fetch(self, url, user_agent):
        target = _path_and_query(url)
        is_robots_file = target.partition("?")[0] == "/robots.txt"
        return is_robots_file or self._rules_for(user_agent).allows(target)

    def crawl_delay(self, user_agent):
        return self._rules_for(user_agent).delay

    def request_rate(self, user_agent):
        return self._rules_for(user_agent).rate

    def _rules_for(self, user_agent):
        named = (value for value in self._rule_sets if value not in ("", "*"))
        best = max((value for value in named if _applies(value, user_agent)), key=len, default="*")
        return self._rule_sets.get(best, _RuleSet())
