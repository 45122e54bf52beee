import ipaddress
import re

import dns.name
import dns.rdata
import dns.rdatatype
import dns.reversename
import dns.tokenizer
import dns.ttl
import dns.zone

TYPES = ("A", "NS", "CNAME", "MX", "TXT", "SOA")
NAMES_IN = {"NS": [0], "CNAME": [0], "MX": [1], "SOA": [0, 1]}


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def lines_of(text):
    """Each line of a file: whether it starts with a space, and its words."""
    tokenizer, words = dns.tokenizer.Tokenizer(text + "\n"), []
    while not (token := tokenizer.get(want_leading=not words)).is_eof():
        if token.is_eol():
            if words not in ([], [" "]):
                yield words
            words = []
        else:
            words.append(f'"{token.value}"' if token.is_quoted_string() else token.value)


def target(record):
    return record.exchange if record.rdtype == dns.rdatatype.MX else record.target


class Zone:
    def __init__(self, origin):
        self.origin = dns.name.from_text(origin)
        self.data = dns.zone.Zone(self.origin, relativize=False)

    def name(self, text):
        is_full = f".{text.lower()}.".endswith(f".{self.origin}") and RULES.dots == "full"
        return dns.name.from_text(text.lower() + "." * is_full, self.origin)

    def holds(self, name):
        return name.is_subdomain(self.origin)

    def set(self, name, kind):
        return self.data.get_rdataset(name, kind) if self.holds(name) else None

    def record(self, kind, words):
        refuse(kind not in TYPES, "an unknown type")
        words = [
            str(self.name(word)) if n in NAMES_IN.get(kind, ()) else word
            for n, word in enumerate(words)
        ]
        return dns.rdata.from_text("IN", kind, " ".join(words))

    def add(self, name, ttl, kind, words):
        if kind == "A" and words[0].startswith("127."):
            return refuse(RULES.loopback == "error", "a loopback address")
        if kind == "TXT" and len(words[0]) > 22 and len(words[0]) - 2 > RULES.longest:
            refuse(RULES.long_text == "error", "a long text")
            words = [words[0][: RULES.longest + 1] + '"']
        record = self.record(kind, words)
        if not self.holds(name):
            return refuse(RULES.outside == "error", "outside the zone")
        if not 60 <= ttl <= 7200:
            ttl = sorted([ttl, *map(int, RULES.bounds.split())])[1]
        old = self.set(name, kind)
        refuse(old and record in old and RULES.repeat == "error", "a repeated record")
        others = [each for each in self.data.get_node(name) or () if record not in each]
        if any(dns.rdatatype.CNAME in (each.rdtype, record.rdtype) for each in others):
            refuse(RULES.clash == "error", "a clash with an alias")
            if RULES.clash == "ignored":
                return None
            self.data.delete_node(name)
            old = None
        if old and old.ttl != ttl:
            ttl = {"lowest": min(old.ttl, ttl), "first": old.ttl, "latest": ttl}[RULES.set_ttl]
        records = self.data.find_rdataset(name, kind, create=True)
        records.add(record)
        records.ttl = ttl
        return None

    def delete(self, name, kind=None, *words):
        records = kind and self.set(name, kind)
        if not kind:
            names = [
                each
                for each in self.data
                if each == name or (each.is_subdomain(name) and RULES.subtree == "yes")
            ]
            for each in names:
                self.data.delete_node(each)
            return bool(names)
        if not records or (words and self.record(kind, words) not in records):
            return False
        if words and len(records) > 1:
            records.discard(self.record(kind, words))
        else:
            self.data.delete_rdataset(name, kind)
        return True

    def copy(self):
        other = Zone(str(self.origin))
        for name, records in self.data.iterate_rdatasets():
            other.data.replace_rdataset(name, records.copy())
        return other

    def contents(self):
        return {
            (str(name), each.rdtype.name, str(each))
            for name, _, each in self.data.iterate_rdatas()
            if each.rdtype.name != "SOA"
        }


def rows(name, records, order=list):
    return (
        [[str(name), records.ttl, records.rdtype.name, str(each)] for each in order(records)]
        if records
        else []
    )


RESULTS = {"+": "pass", "-": "fail", "~": "soft", "?": "neutral", "": "pass"}


def substituted(pattern, number):
    def value(found):
        if found[0] == "\\$":
            return "$"
        parts = re.fullmatch(r"\$(?:\{(-?\d+)(?:,(\d+)(?:,([dxo]))?)?\})?", found[0])
        refuse(not parts, "a bad modifier")
        return f"{number + int(parts[1] or 0):0{parts[2] or 1}{parts[3] or 'd'}}"

    return re.sub(r"\\\$|\$(\{[^}]*\}?)?", value, pattern)


def shortened(address):
    groups = [f"{int(group, 16):x}" for group in ipaddress.IPv6Address(address).exploded.split(":")]
    zeros = "".join("0" if group == "0" else "x" for group in groups)
    runs = [run for run in re.finditer("0+", zeros) if len(run[0]) >= RULES.least_zeros]
    text = ":".join(groups)
    if runs:
        run = max(runs, key=lambda run: len(run[0])) if RULES.zero_run == "longest" else runs[0]
        text = ":".join(groups[: run.start()]) + "::" + ":".join(groups[run.end() :])
    return text.upper() if RULES.hex_case == "capitals" else text


class MailCheck:
    def __init__(self, data, address):
        self.data, self.address, self.lookups = data, address, 0

    def result(self, policy):
        for term in policy.split():
            sign, kind, name = re.fullmatch(r"([-+~?]?)([^:]*):?(.*)", term).groups()
            if self.matches(kind, name):
                return RESULTS[sign]
        return RULES.no_term

    def matches(self, kind, name):
        if kind == "ip4":
            network = name if "/" in name else f"{name}/{RULES.default_bits}"
            return ipaddress.ip_address(self.address) in ipaddress.ip_network(network, strict=False)
        if kind == "all":
            return True
        self.lookups += 1
        if kind not in ("a", "mx", "include") or self.lookups > RULES.lookups:
            raise LookupError(kind)
        if kind == "include":
            return self.result(self.data(name, "TXT")[0].strip('"')) == "pass"
        hosts = [name] if kind == "a" else [each.split()[1] for each in self.data(name, "MX")]
        return any(self.address in self.data(host, "A") for host in hosts)


class Cache:
    def __init__(self):
        self.now, self.entries = 0, {}

    def wait(self, seconds):
        self.now += seconds
        self.entries = {key: entry for key, entry in self.entries.items() if entry[0] > self.now}

    def remember(self, key, ttl, data):
        life = (
            min(ttl, RULES.cache_cap)
            if data or RULES.negative_life == "same"
            else int(RULES.negative_life)
        )
        self.entries.pop(key, None)
        if not life:
            return
        if len(self.entries) >= RULES.cache_size:
            soonest = min(self.entries, key=lambda each: self.entries[each][0])
            del self.entries[
                soonest if RULES.cache_victim == "soonest" else next(iter(self.entries))
            ]
        self.entries[key] = (self.now + life, data)

    def recall(self, key):
        if key not in self.entries:
            return None
        if RULES.cache_victim == "unused":
            self.entries[key] = self.entries.pop(key)
        return {"ttl": self.entries[key][0] - self.now, "data": self.entries[key][1]}


class Session:
    def __init__(self):
        self.zone, self.versions, self.turns = None, {}, {}
        self.cache = Cache()

    def load(self, origin, text):
        zone, default, name = Zone(origin), None, None
        for first, *words in lines_of(text):
            if first == "$TTL":
                default = dns.ttl.from_text(words[0])
                continue
            name = name if first == " " else zone.name(first)
            ttl = (
                dns.ttl.from_text(words.pop(0))
                if words[0][0].isdigit()
                else default or RULES.default_ttl
            )
            kind, *data = words[words[0] == "IN" :]
            zone.add(name, ttl, kind, data)
        zone.data.check_origin()
        self.zone, self.turns = zone, {}
        self.versions = {self._soa()[0].serial: zone.contents()}
        return len(zone.contents()) + 1

    def ask(self, name, type):
        name, records = self.zone.name(name), []
        if not self.zone.holds(name):
            return {"status": "refused", "records": []}
        while True:
            if cut := self._cut(name):
                servers = self.zone.set(cut, "NS")
                return {
                    "status": "referral",
                    "records": records + rows(cut, servers) + self._addresses(servers, RULES.glue),
                }
            owner = self._owner(name, type)
            alias = owner and type != "CNAME" and self.zone.set(owner, "CNAME")
            if not alias:
                return self._last(name, owner, type, records)
            if records and len(records) >= RULES.chain:
                return {"status": RULES.too_long, "records": records}
            records, name = records + rows(name, alias), alias[0].target
            if not self.zone.holds(name):
                return {"status": "ok", "records": records}

    def change(self, lines):
        zone = self.zone.copy()
        for line in lines:
            try:
                self._apply(zone, *next(lines_of(line)))
            except Exception:
                refuse(RULES.batch == "error", "a bad change")
        is_same, self.zone = zone.contents() == self.zone.contents(), zone
        soa = self._soa()
        if not is_same or RULES.idle == "always":
            soa.add(
                soa[0].replace(
                    serial=soa[0].serial + {"one": 1, "lines": len(lines), "ten": 10}[RULES.bump]
                )
            )
            self.versions[soa[0].serial] = zone.contents()
        return soa[0].serial

    def since(self, serial):
        if serial not in list(self.versions)[-1 - int(RULES.journal) :]:
            return None
        old, new = self.versions[serial], self.zone.contents()
        return {"added": sorted(new - old), "removed": sorted(old - new)}

    def export(self):
        origin, lines = self.zone.origin, []
        key = None if RULES.export_order == "labels" else lambda name: (name != origin, str(name))
        for name in sorted(self.zone.data, key=key):
            for records in sorted(
                self.zone.data[name], key=lambda each: (each.rdtype.name != "SOA", each.rdtype.name)
            ):
                owner = name if RULES.export_names == "full" else name.relativize(origin)
                within = origin if RULES.export_names == "relative" else None
                lines += [
                    f"{owner} {records.ttl} {records.rdtype.name} {each.to_text(origin=within)}"
                    for each in records
                ]
        return lines

    def warnings(self):
        found = set()
        for name, ttl, record in self.zone.data.iterate_rdatas():
            kind = record.rdtype.name
            if ttl < 900 and ttl < RULES.short:
                found.add((str(name), "short"))
            if kind in ("CNAME", "MX") and self.zone.holds(target(record)):
                if target(record) not in self.zone.data and kind in RULES.dangling.split():
                    found.add((str(name), "dangling"))
                if kind == "MX" and self.zone.set(target(record), "CNAME"):
                    found.add((str(name), "alias"))
        return sorted(found)

    def generate(self, run):
        first, last, step, pattern = re.fullmatch(r"(\d+)-(\d+)(?:/(\d+))? (.+)", run).groups()
        refuse(int(last) < int(first), "a backward run")
        numbers = range(int(first), int(last) + (RULES.run_end == "includes"), int(step or 1))
        refuse(len(numbers) > RULES.longest_run and RULES.long_run == "error", "too long")
        return [substituted(pattern, number) for number in numbers[: RULES.longest_run]]

    def reverse(self, address):
        return dns.reversename.from_address(address).to_text()

    def shorten(self, address):
        return shortened(address)

    def sender(self, policy, address):
        def data(name, kind):
            return [row[3] for row in self._own(name, kind)]

        self.export()
        try:
            return MailCheck(data, address).result(policy)
        except LookupError:
            return "error"

    def remember(self, name, type, ttl, data):
        self.cache.remember((name, type), ttl, data)

    def recall(self, name, type):
        return self.cache.recall((name, type))

    def wait(self, seconds):
        self.cache.wait(seconds)

    def _own(self, name, kind):
        return [row for row in self.ask(name, kind)["records"] if row[2] == kind]

    def _soa(self):
        return self.zone.set(self.zone.origin, "SOA")

    def _apply(self, zone, verb, name, *words):
        refuse(verb not in ("add", "delete") or name in RULES.protected.split(), "not allowed")
        if verb == "add":
            zone.add(zone.name(name), dns.ttl.from_text(words[0]), words[1], words[2:])
        elif not zone.delete(zone.name(name), *words):
            refuse(RULES.no_record == "error", "nothing to delete")

    def _ancestors(self, name):
        while name != self.zone.origin:
            name = name.parent()
            yield name

    def _cut(self, name):
        names = [name, *self._ancestors(name)][:-1]
        return next((each for each in reversed(names) if self.zone.set(each, "NS")), None)

    def _owner(self, name, kind):
        """The name whose records answer for `name`, or None if it doesn't exist."""
        data = self.zone.data
        if self.zone.set(name, kind) or self.zone.set(name, "CNAME"):
            return name
        stars = [dns.name.from_text("*", each) for each in self._ancestors(name)]
        star = next(
            (
                each
                for n, each in enumerate(stars)
                if each in data and (not n or RULES.wildcard == "nearest")
            ),
            None,
        )
        if name in data:
            return star if star and self.zone.set(star, kind) and RULES.gap == "yes" else name
        return (
            name
            if any(each.is_subdomain(name) for each in data) and RULES.empty == "exists"
            else star
        )

    def _addresses(self, records, rule):
        return [
            row
            for each in records
            if rule == "glue"
            for row in rows(target(each), self.zone.set(target(each), "A"))
        ]

    def _last(self, name, owner, kind, records):
        found = owner and self.zone.set(owner, kind)
        if not found:
            soa = rows(self.zone.origin, self._soa()) if RULES.negative != "none" else []
            if RULES.negative == "minimum":
                soa[0][1] = self._soa()[0].minimum
            return {"status": "nodata" if owner else "nxdomain", "records": records + soa}
        ordered = list(found)
        if kind == "A" and ordered[1:]:
            turn = self.turns[owner] = self.turns.get(owner, -1) + 1
            turn %= len(ordered)
            ordered = {
                "fixed": ordered,
                "rotated": ordered[turn:] + ordered[:turn],
                "reversed": ordered[::-1],
            }[RULES.rotate]
        if kind == "MX" and RULES.mx_order == "sorted":
            ordered.sort(key=lambda each: each.preference)
        extra = self._addresses(ordered, RULES.mx_extra) if kind == "MX" else []
        return {"status": "ok", "records": records + rows(name, found, lambda _: ordered) + extra}
