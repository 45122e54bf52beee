import bisect
import fnmatch
import functools
import math
import operator
import re
from itertools import pairwise

import prometheus_client
from prometheus_client.parser import text_string_to_metric_families

TYPES = {
    "counter": prometheus_client.Counter,
    "gauge": prometheus_client.Gauge,
    "histogram": prometheus_client.Histogram,
}
TOTALS = {"sum": sum, "avg": lambda values: sum(values) / len(values), "max": max, "count": len}
LEVELS = [(">", "<"), ("+", "-"), ("*", "/")]
SUMS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
prometheus_client.disable_created_metrics()


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def key_of(labels):
    return tuple(sorted(labels.items()))


def spelled(number):
    if RULES.numbers == "fixed":
        return f"{number:.2f}"
    return str(float(number)) if RULES.numbers == "point" else str(float(number)).removesuffix(".0")


class Metric:
    def __init__(self, name, kind, labels, bounds=None):
        self.name, self.kind, self.labels, self.keys, options = name, kind, labels, {}, {}
        refuse(kind not in TYPES, "an unknown type")
        if kind == "histogram":
            self.bounds = bounds or list(map(int, RULES.bounds.split()))
            if self.bounds != sorted(self.bounds) and RULES.unsorted == "sorted":
                self.bounds = sorted(self.bounds)
            options = {"buckets": self.bounds}
        self.registry = prometheus_client.CollectorRegistry()
        self.inner = TYPES[kind](name, "", ["series"], registry=self.registry, **options)

    def series(self, labels):
        labels = labels or {}
        refuse(labels.keys() - self.labels and RULES.extra == "error", "an unknown label")
        refuse(self.labels - labels.keys() and RULES.missing == "error", "a missing label")
        tidy = {"kept": str, "lower": str.lower, "cut": lambda text: text[:6]}
        key = key_of(
            {
                n: tidy[RULES.label_value](labels[n]) if n in labels else RULES.missing
                for n in self.labels
            }
        )
        if key not in self.keys and len(self.keys) > 2 and len(self.keys) >= RULES.most:
            refuse(RULES.overflow == "error", "too many series")
            key = key_of(dict.fromkeys(self.labels, "other"))
        return self.inner.labels(self.keys.setdefault(key, str(len(self.keys))))

    def samples(self, key):
        """The values of one series, by the package's suffix, and for buckets in rising order."""
        found = {}
        for sample in next(self.registry.collect()).samples:
            if sample.labels["series"] == self.keys[key]:
                found.setdefault(sample.name.removeprefix(self.name), []).append(sample.value)
        return found

    def rows(self, key):
        found = self.samples(key)
        if self.kind != "histogram":
            return [("", key, *found.popitem()[1])]
        counts = found["_bucket"]
        counts = (
            counts if RULES.buckets == "cumulative" else [b - a for a, b in pairwise([0, *counts])]
        )
        bounds = [*map(spelled, self.bounds), "+Inf"]
        buckets = [
            ("_bucket", key_of(dict(key, le=le)), count)
            for le, count in zip(bounds, counts, strict=True)
        ]
        return [*buckets, ("_count", key, *found["_count"]), ("_sum", key, *found["_sum"])]

    def lines(self):
        name = {
            "suffix": self.name + "_total" * (self.kind == "counter"),
            "prefix": f"vend_{self.name}",
        }
        name = name.get(RULES.published, self.name)
        yield f"# TYPE {name} {self.kind}"
        for key in self.keys if RULES.series_order == "written" else sorted(self.keys):
            for suffix, labels, value in self.rows(key):
                pairs = ",".join(
                    '{}="{}"'.format(n, v.replace('"', RULES.quote) if '"' in v else v)
                    for n, v in labels
                )
                if value or suffix or RULES.zeros == "published":
                    yield f"{name}{suffix}{pairs and '{' + pairs + '}'} {spelled(value)}"

    def quantile(self, share, key):
        counts = self.samples(key)["_bucket"]
        index = bisect.bisect_left(counts, share * counts[-1])
        if index == len(self.bounds):
            return self.bounds[-1]
        low, high, before = [0, *self.bounds][index], self.bounds[index], [0, *counts][index]
        part = {
            "linear": (share * counts[-1] - before) / (counts[index] - before),
            "upper": 1,
            "middle": 0.5,
        }
        return low + (high - low) * part[RULES.quantile]


def holds(labels, name, sign, text):
    if name not in labels and RULES.no_label == "never":
        return False
    value = labels.get(name, "")
    if sign != "~":
        return (value == text) == (sign == "=")
    return {
        "glob": fnmatch.fnmatchcase(value, text),
        "part": text in value,
        "either": value in text.split("|"),
    }[RULES.pattern]


def apply(sign, left, right):
    if sign in "<>":
        passes = RULES.equal == "pass" if left == right else (left > right) == (sign == ">")
        return (left if RULES.compared == "value" else 1) if passes else None
    if sign == "/" and not right:
        refuse(RULES.by_zero == "error", "division by zero")
        return 0 if RULES.by_zero == "zero" else None
    return SUMS[sign](left, right)


def combined(sign, left, right):
    if not isinstance(left, dict) and not isinstance(right, dict):
        return apply(sign, left, right)
    left = left if isinstance(left, dict) else dict.fromkeys(right, left)
    right = right if isinstance(right, dict) else dict.fromkeys(left, right)
    values = {
        key: apply(sign, left[key], right.get(key, 0))
        for key in left
        if key in right or RULES.unmatched == "left"
    }
    return {key: value for key, value in values.items() if value is not None}


def rise(old, new):
    return new - old if new >= old else {"reset": new, "zero": 0, "negative": new - old}[RULES.fall]


class Query:
    """Reads a query, and works it out as it goes."""

    def __init__(self, text, session):
        self.tokens, self.session = [*re.findall(r'"[^"]*"|[\w.]+|!=|\S', text), ""], session
        self.result = self.level(0)
        self.take("")

    def take(self, wanted=None):
        refuse(not self.tokens or wanted not in (None, self.tokens[0]), "bad syntax")
        return self.tokens.pop(0)

    def until(self, end):
        words = list(iter(self.take, end))
        return [word for word in words if word != ","]

    def level(self, depth):
        if depth == len(LEVELS):
            return self.simple()
        result = self.level(depth + 1)
        while self.tokens[0] in LEVELS[depth]:
            result = combined(self.take(), result, self.level(depth + 1))
        return result

    def simple(self):
        word = self.take()
        if word == "(":
            return (self.level(0), self.take(")"))[0]
        refuse(not word[:1].isalnum(), "bad syntax")
        if word[0].isdigit():
            return float(word)
        if word in TOTALS:
            return self.total(word)
        if word not in ("rate", "quantile"):
            return self.selector(word)(self.session._present())
        self.take("(")
        if word == "rate":
            return self.rate()
        share, name = self.until(")")
        metric = self.session._metric(name)
        return {key: metric.quantile(float(share), key) for key in metric.keys}

    def selector(self, name):
        refuse(
            re.sub("_(bucket|count|sum)$", "", name) not in self.session.metrics
            and RULES.unknown == "error",
            "an unknown metric",
        )
        words = self.take() and self.until("}") if self.tokens[0] == "{" else []
        tests = list(
            zip(words[::3], words[1::3], [text[1:-1] for text in words[2::3]], strict=True)
        )
        return lambda values: {
            key: value
            for (own, key), value in values.items()
            if own == name and all(holds(dict(key), *t) for t in tests)
        }

    def total(self, word):
        labels = (
            self.take() and self.take("(") and self.until(")") if self.tokens[0] == "by" else []
        )
        refuse(self.tokens[0] != "(", "bad syntax")
        groups = {}
        for key, value in self.simple().items():
            groups.setdefault(tuple(pair for pair in key if pair[0] in labels), []).append(value)
        if not groups and not labels and word in ("sum", "count") and RULES.no_total == "zero":
            return {(): 0}
        return {key: TOTALS[word](values) for key, values in groups.items()}

    def rate(self):
        select, series = self.selector(self.take()), {}
        _, window, _, _ = self.take("["), int(self.take()), self.take("]"), self.take(")")
        for time, values in self.session.history:
            for key, value in select(values).items() if time >= self.session.now - window else ():
                series.setdefault(key, []).append((time, value))
        return {
            key: int(RULES.rate_unit)
            * sum(rise(a[1], b[1]) for a, b in pairwise(points))
            / (window if RULES.rate_time == "window" else points[-1][0] - points[0][0])
            for key, points in series.items()
            if points[1:]
        }


class Alert:
    def __init__(self, name, query, seconds):
        self.name, self.query, self.seconds = name, query, seconds
        self.since, self.fired, self.misses = {}, {}, {}

    def check(self, holding, now):
        self.since = {key: self.since.get(key, now) for key in holding}
        for key in sorted({*holding, *self.fired}):
            self.misses[key] = 0 if key in holding else self.misses[key] + 1
            if key in self.fired:
                self.fired[key] += 1
                if self.misses[key] and self.misses[key] >= int(RULES.clear):
                    del self.fired[key]
                    yield [self.name, dict(key), "resolved"]
                elif (
                    key in holding
                    and int(RULES.repeat)
                    and self.fired[key] % int(RULES.repeat) == 0
                ):
                    yield [self.name, dict(key), "firing"]
            elif now - self.since[key] >= (RULES.delay if self.seconds is None else self.seconds):
                self.fired[key] = 0
                yield [self.name, dict(key), "firing"]


def summary_of(packet):
    figures, timings, members = {}, {}, {}
    for line in packet.split("\n"):
        found = re.fullmatch(r"(\w+):(?:([-+]?\d+)\|(c|g|ms)|(\w+)\|s)(?:\|@([\d.]+))?", line)
        if not found:
            continue
        name, value, kind, member, rate = found.groups()
        if member:
            members.setdefault(name, set()).add(member)
        elif kind == "ms":
            timings.setdefault(name, []).append(int(value))
        elif kind == "c":
            figures[name] = figures.get(name, 0) + int(value) / float(rate or 1)
        else:
            adds = value[0] in "+-" and RULES.signed_gauge == "changes"
            figures[name] = int(value) + (figures.get(name, 0) if adds else 0)
    for name, values in timings.items():
        place = max(1, (9 * len(values) + (9 if RULES.p90 == "up" else 0)) // 10)
        figures |= {
            f"{name}.count": len(values),
            f"{name}.max": max(values),
            f"{name}.p90": sorted(values)[place - 1],
        }
    return figures | {name: len(each) for name, each in members.items()}


class Route:
    def __init__(self, lines):
        head = lines.pop(0)
        self.team, *self.words = head.split()
        self.inner = []
        while lines and len(lines[0]) - len(lines[0].lstrip()) > len(head) - len(head.lstrip()):
            self.inner.append(Route(lines))

    def fits(self, labels):
        fold = str if RULES.route_case == "matters" else str.lower
        conditions = [re.split("(!?=)", word) for word in self.words if word != "continue"]
        return all(
            (fold(labels.get(name, "")) == fold(value)) == (sign == "=")
            for name, sign, value in conditions
        )

    def teams(self, labels):
        found = []
        for route in self.inner:
            if route.fits(labels):
                found += route.teams(labels)
                if "continue" not in route.words:
                    break
        return found or [self.team]


def filtered(value, name):
    if name == "size":
        suffixes = ["", "k", "M"]
        while value >= RULES.size_step and suffixes[1:]:
            value, suffixes = value // RULES.size_step, suffixes[1:]
        return f"{value}{suffixes[0]}"
    if name == "duration":
        parts = {"h": value // 3600, "m": value // 60 % 60, "s": value % 60}
        if RULES.duration_form == "clock":
            return "{h}:{m:02}:{s:02}".format(**parts)
        return "".join(f"{count}{unit}" for unit, count in parts.items() if count)
    if name.startswith("default:"):
        return name[8:] if value is None else value
    refuse(name != "upper", "an unknown filter")
    return value and value.upper()


def worded(placeholder, values):
    name, *filters = placeholder.split("|")
    value = functools.reduce(filtered, filters, values.get(name))
    if value is None:
        refuse(RULES.no_word == "error", "a missing label")
        return "?" if RULES.no_word == "mark" else ""
    return str(value)


class Session:
    def __init__(self):
        self.metrics, self.history, self.alerts, self.now = {}, [], [], 0

    def define(self, name, type, labels=(), bounds=None):
        new, old = Metric(name, type, set(labels), bounds), self.metrics.get(name)
        if old and RULES.redefine != "resets":
            refuse(
                RULES.redefine == "error" or (old.kind, old.labels) != (type, new.labels),
                "the name is in use",
            )
        else:
            self.metrics[name] = new

    def add(self, name, amount=1, labels=None):
        metric = self._metric(name, "counter", "gauge")
        if amount < 0 and metric.kind == "counter":
            refuse(RULES.negative == "error", "a counter can't fall")
            amount = 0 if RULES.negative == "zero" else -amount
        series = metric.series(labels)
        series.inc(amount)
        return series._value.get()

    def set(self, name, value, labels=None):
        metric = self._metric(name, "counter", "gauge")
        refuse(metric.kind == "counter" and RULES.set_counter == "error", "a counter can't be set")
        metric.series(labels)._value.set(value)

    def observe(self, name, value, labels=None):
        metric = self._metric(name, "histogram")
        series = metric.series(labels)
        nudged = (
            math.nextafter(value, math.inf)
            if value in metric.bounds and RULES.edge == "beyond"
            else value
        )
        total = series._sum.get() + value
        series.observe(nudged)
        series._sum.set(total)

    def publish(self):
        names = self.metrics if RULES.metric_order == "defined" else sorted(self.metrics)
        lines = [
            line for name in names if self.metrics[name].keys for line in self.metrics[name].lines()
        ]
        return [*lines, RULES.footer] if RULES.footer else lines

    def ingest(self, text):
        samples = []
        for line in text.split("\n"):
            try:
                samples += [
                    sample
                    for family in text_string_to_metric_families(line)
                    for sample in family.samples
                ]
            except (ValueError, IndexError):
                refuse(RULES.bad_line == "error", "a malformed line")
                if RULES.bad_line == "stops":
                    break
        for name, labels, value, *_ in samples:
            metric = self.metrics.setdefault(name, Metric(name, "gauge", set(labels)))
            held = metric.series(labels)._value
            ways = {"adds": held.get() + value, "larger": max(held.get(), value)}
            held.set(ways.get(RULES.ingest, value) if metric.kind == "counter" else value)
        return len(samples)

    def scrape(self, seconds):
        self.now += seconds
        self.history.append((self.now, self._present()))
        self.history = self.history[-RULES.kept :] if len(self.history) > 3 else self.history
        return [
            event
            for each in self.alerts
            for event in each.check(Query(each.query, self).result, self.now)
        ]

    def query(self, text):
        return [[dict(key), value] for key, value in sorted(Query(text, self).result.items())]

    def alert(self, name, query, seconds=None):
        self.query(query)
        self.alerts.append(Alert(name, query, seconds))

    def summarise(self, packet):
        return summary_of(packet)

    def route(self, tree, labels):
        teams = Route(tree.split("\n")).teams(labels)
        return teams if RULES.team_twice == "twice" else list(dict.fromkeys(teams))

    def word(self, template, labels, value):
        return re.sub(
            r"\{(.*?)\}", lambda found: worded(found[1], labels | {"value": value}), template
        )

    def thin(self, readings, step):
        first, rows = readings[0][0], []
        for start in range(
            first - first % step if RULES.bucket_start == "multiple" else first,
            readings[-1][0] + 1,
            step,
        ):
            if own := [value for second, value in readings if start <= second < start + step]:
                rows.append(
                    [
                        start,
                        {"mean": sum(own) // len(own), "max": max(own), "last": own[-1]}[
                            RULES.bucket_value
                        ],
                    ]
                )
            elif RULES.empty_bucket != "none":
                rows.append([start, rows[-1][1] if RULES.empty_bucket == "held" else None])
        return rows

    def draw(self, values):
        low, levels = min(values) if RULES.scale_from == "lowest" else 0, RULES.levels
        return "".join(
            levels[(value - low) * (len(levels) - 1) // (max(values) - low or 1)]
            for value in values
        )

    def _metric(self, name, *kinds):
        refuse(
            name not in self.metrics or (kinds and self.metrics[name].kind not in kinds),
            "no such metric",
        )
        return self.metrics[name]

    def _present(self):
        return {
            (metric.name + suffix, labels): value
            for metric in self.metrics.values()
            for key in metric.keys
            for suffix, labels, value in metric.rows(key)
        }
