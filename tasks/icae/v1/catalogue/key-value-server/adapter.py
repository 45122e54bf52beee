import copy
import fnmatch
import functools
import importlib.metadata
import re
import shlex
import time

importlib.metadata.version = lambda name: "5.0.0"  # The packages aren't installed.

import fakeredis  # noqa: E402

server = fakeredis.FakeServer()
client = fakeredis.FakeStrictRedis(server=server, decode_responses=True)
client.response_callbacks.clear()
clock = [0]
time.time = lambda: 1_700_000_000 + clock[0]

# For each type, its commands and their numbers of words. A `+` means that or more.
TABLE = {
    "": "DEL 1+ EXISTS 1+ TYPE 1 KEYS 1 RENAME 2 EXPIRE 2 PERSIST 1 TTL 1 SET 2+ MGET 1+",
    "string": "GET 1 APPEND 2 INCR 1 DECR 1 INCRBY 2",
    "list": "LPUSH 2+ RPUSH 2+ LPOP 1 RPOP 1 LLEN 1 LRANGE 3 LTRIM 3 LREM 2",
    "hash": "HSET 3+ HGET 2 HDEL 2+ HINCRBY 3 HGETALL 1",
    "set": "SADD 2+ SREM 2+ SISMEMBER 2 SMEMBERS 1 SINTER 1+ SUNION 1+ SDIFF 1+",
    "zset": "ZADD 3 ZINCRBY 3 ZSCORE 2 ZRANK 2 ZREM 2 ZRANGE 3 ZBETWEEN 3",
}
COMMANDS = {
    name: (kind, int(count), more)
    for kind, text in TABLE.items()
    for name, count, more in re.findall(r"(\w+) (\d)(\+?)", text)
}
ALL_KEYS = ("DEL", "EXISTS", "RENAME", "MGET", "SINTER", "SUNION", "SDIFF")
WRITES = (
    "APPEND",
    "INCR",
    "DECR",
    "INCRBY",
    "LPUSH",
    "RPUSH",
    "HSET",
    "HINCRBY",
    "SADD",
    "ZADD",
    "ZINCRBY",
)


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def ask(*words):
    return client.execute_command(*words)


def cased(key):
    return {"kept": key, "lower": key.lower(), "upper": key.upper()}[RULES.key_case]


def word(text):
    return text if text.isupper() or RULES.command_case == "upper" else text.upper()


def span(start, stop):
    """The package's bounds for a range."""
    start, stop = int(start), int(stop)
    if stop < 0 or RULES.stop == "included":
        return start, stop
    return (start, stop - 1) if stop else (1, 0)


def ordered(members):
    if len(members) < 2:
        return list(members)
    key = (lambda text: (len(text), text)) if RULES.set_order == "length" else None
    return sorted(members, key=key, reverse=RULES.set_order == "down")


def board(key):
    flat = ask("ZRANGE", key, 0, -1, "WITHSCORES")
    rows = sorted(
        zip(flat[::2], map(int, flat[1::2]), strict=True), reverse=RULES.board_ties == "down"
    )
    return sorted(rows, key=lambda row: row[1] if RULES.board == "lowest" else -row[1])


class Commands:
    """The commands that a rule bears on. The others go straight to the package."""

    def __init__(self):
        self.counts = {"hits": 0, "misses": 0}

    def count(self, name, value):
        if name in RULES.counted.split():
            self.counts["misses" if value is None else "hits"] += 1
        return value

    def shown(self, value):
        return {"empty": "", "nil": "nil"}.get(RULES.missing) if value is None else value

    def GET(self, key):
        return self.shown(self.count("GET", ask("GET", key)))

    def MGET(self, *keys):
        return [self.shown(self.count("MGET", value)) for value in ask("MGET", *keys)]

    def HGET(self, key, field):
        return self.count("HGET", ask("HGET", key, field))

    def SET(self, key, value, *options):
        options = [each if each.isdigit() else word(each) for each in options]
        refuse(any(each.islower() for each in options), "an unknown option")
        if "EX" not in options and ask("TTL", key) >= 0 and RULES.set_ttl == "keeps":
            options.append("KEEPTTL")
        if not ask("SET", key, value, *options):
            return None
        if ":" in key and key.lower().startswith(RULES.prefix) and ask("TTL", key) == -1:
            ask("EXPIRE", key, RULES.lifetime)
        return RULES.success

    def APPEND(self, key, value):
        return ask("APPEND", key, (RULES.glue if ask("EXISTS", key) else "") + value)

    def INCR(self, key):
        return self.INCRBY(key, 1)

    def DECR(self, key):
        return self.INCRBY(key, -1)

    def INCRBY(self, key, step):
        if not re.fullmatch(r"-?\d+", ask("GET", key) or "0") and RULES.not_integer == "zero":
            ask("SET", key, 0, "KEEPTTL")
        result = ask("INCRBY", key, step)
        if result < 0 and RULES.floor != "kept":
            refuse(RULES.floor == "error", "below zero")
            return ask("INCRBY", key, -result)
        return result

    def TTL(self, key):
        left = ask("TTL", key)
        return (
            left
            if left >= 0
            else {"codes": (-2, -1), "null": (None, -1), "zero": (0, None)}[RULES.ttl][left]
        )

    def EXPIRE(self, key, seconds):
        if int(seconds) <= 0 and ask("EXISTS", key):
            refuse(RULES.zero_expiry == "error", "no time")
            return ask("PERSIST" if RULES.zero_expiry == "persists" else "DEL", key)
        return ask("EXPIRE", key, seconds)

    def RENAME(self, key, new):
        if ask("EXISTS", key, new) == 2 and RULES.rename != "replaces":
            return refuse(RULES.rename == "error", "the key exists")
        return ask("RENAME", key, new) and RULES.success

    def KEYS(self, pattern):
        keys = sorted(ask("KEYS", pattern))
        if RULES.star == "segment":
            keys = [key for key in keys if key.count(":") == pattern.count(":")]
        return sorted(keys, key=len) if RULES.key_order == "length" else keys

    def push(self, name, key, values):
        length = ask(name, key, *values)
        if length <= 5 or length <= RULES.list_limit:
            return length
        refuse(RULES.full_list == "error", "the list is full")
        ask(
            "LTRIM",
            key,
            *((0, RULES.list_limit - 1) if name == "LPUSH" else (-RULES.list_limit, -1)),
        )
        return RULES.list_limit

    def LPUSH(self, key, *values):
        return self.push(
            "LPUSH", key, values[::-1] if values[1:] and RULES.push == "kept" else values
        )

    def RPUSH(self, key, *values):
        return self.push("RPUSH", key, values)

    def LRANGE(self, key, start, stop):
        return ask("LRANGE", key, *span(start, stop))

    def LTRIM(self, key, start, stop):
        return ask("LTRIM", key, *span(start, stop)) and RULES.success

    def LREM(self, key, value):
        return ask("LREM", key, RULES.lrem, value)

    def HSET(self, key, *pairs):
        new = ask("HSET", key, *pairs)
        return (
            RULES.success
            if RULES.hset == "word"
            else new
            if RULES.hset == "new"
            else len(pairs) // 2
        )

    def HGETALL(self, key):
        flat = ask("HGETALL", key)
        pairs = list(zip(flat[::2], flat[1::2], strict=True))
        pairs = sorted(pairs) if RULES.field_order == "sorted" else pairs
        shapes = {
            "flat": [each for pair in pairs for each in pair],
            "text": list(map("=".join, pairs)),
        }
        return shapes.get(RULES.hgetall, pairs)

    def SMEMBERS(self, key):
        return ordered(ask("SMEMBERS", key))

    def SINTER(self, *keys):
        present = [key for key in keys if ask("EXISTS", key) or RULES.sinter == "empty"]
        return ordered(ask("SINTER", *present or keys))

    def SUNION(self, *keys):
        return ordered(ask("SUNION", *keys))

    def SDIFF(self, *keys):
        return ordered(ask("SDIFF", *keys))

    def ZADD(self, key, score, member):
        known = ask("ZSCORE", key, member) is not None
        flags = {"best": ["GT"], "first": ["NX"]}.get(RULES.rescore, []) if known else []
        return ask("ZADD", key, *flags, int(score), member)

    def ZINCRBY(self, key, step, member):
        return int(ask("ZINCRBY", key, int(step), member))

    def ZSCORE(self, key, member):
        score = ask("ZSCORE", key, member)
        return score and int(score)

    def ZRANK(self, key, member):
        scores = dict(board(key))
        if member not in scores:
            return None
        own, shared = list(scores).index(member), list(scores.values()).index(scores[member])
        return RULES.first_rank + (own if RULES.shared_rank == "own" else shared)

    def ZRANGE(self, key, start, stop):
        start, stop = span(start, stop)
        return [member for member, _ in board(key)][start : stop + 1 or None]

    def ZBETWEEN(self, key, low, high):
        low, high = int(low), int(high)
        if low > high and RULES.backward == "swapped":
            low, high = high, low
        found = ask("ZRANGEBYSCORE", key, low, high if RULES.high == "includes" else f"({high}")
        return [member for member, _ in board(key) if member in found]


class Returned(Exception):
    pass


def number_of(value):
    if re.fullmatch(r"-?\d+", str(value)):
        return int(value)
    refuse(RULES.not_number == "fails", "no number")
    return 0 if RULES.not_number == "zero" else -1


def operated(sign, left, right):
    if sign in ("==", "!="):
        return int((left == right) == (sign == "=="))
    if sign == "..":
        return f"{left}{right}"
    refuse(not isinstance(left, int) or not isinstance(right, int), "no integer")
    return int(
        {
            "<": left < right,
            ">": left > right,
            "+": left + right,
            "-": left - right,
            "*": left * right,
        }[sign]
    )


class Script:
    """Parses a script into functions that take no arguments."""

    LEVELS = (["==", "!=", "<", ">"], [".."], ["+", "-"], ["*"])

    def __init__(self, text, values, command):
        self.tokens = [*re.findall(r"'[^']*'|\$?\w+|[=!]=|\.\.|\S", text), "the end"]
        self.values, self.command = values, command
        self.run = self.statements("the end")

    def skip(self, *words):
        return self.tokens[0] in words and self.tokens.pop(0)

    def need(self, word):
        refuse(not self.skip(word), "bad syntax")
        return True

    def statements(self, end):
        found = [self.statement()]
        while self.skip(";"):
            found.append(self.statement())
        self.need(end)
        return lambda: [each() for each in found]

    def block(self):
        return self.need("{") and self.statements("}")

    def statement(self):
        if self.skip("if"):
            test, then = self.expression(), self.block()
            otherwise = self.block() if self.skip("else") else list
            return lambda: then() if test() else otherwise()
        if self.skip("while"):
            return functools.partial(self.loop, self.expression(), self.block())
        if self.skip("return"):
            return functools.partial(self.give, self.expression())
        if self.tokens[1:2] == ["="]:
            name, value = self.tokens.pop(0), self.need("=") and self.expression()
            return lambda: self.values.update({name: value()})
        return self.expression()

    def loop(self, test, body):
        passes = 0
        while test():
            if passes >= 5 and passes >= RULES.passes:
                return refuse(RULES.runaway == "fails", "too many passes")
            body()
            passes += 1
        return None

    def give(self, value):
        raise Returned(value())

    def expression(self, depth=0):
        if depth == len(self.LEVELS):
            return self.simple()
        found = self.expression(depth + 1)
        while sign := self.skip(*self.LEVELS[depth]):
            found = self.joined(sign, found, self.expression(depth + 1))
        return found

    def joined(self, sign, left, right):
        return lambda: operated(sign, left(), right())

    def simple(self):
        name = self.skip("call", "number")
        if self.skip("("):
            given = [self.expression()]
            while name == "call" and self.skip(","):
                given.append(self.expression())
            self.need(")")
            function = {"call": self.command, "number": number_of}.get(name, lambda value: value)
            return lambda: function(*(each() for each in given))
        token = self.tokens.pop(0)
        refuse(name or not re.fullmatch(r"'.*'|\$?\w+", token), "bad syntax")
        if token.isdigit() or token[0] == "'":
            return lambda: int(token) if token.isdigit() else token[1:-1]
        return functools.partial(self.variable, token)

    def variable(self, name):
        refuse(name not in self.values and RULES.unset == "fails", "no value")
        return self.values.get(name, 0)


class Group:
    def __init__(self, count):
        self.place = (
            {"first": 0, "end": count, "last": max(count - 1, 0)}[RULES.group_start] if count else 0
        )
        self.pending = {}

    def take(self, log, worker, count):
        late = [
            event
            for event, (_, _, when) in self.pending.items()
            if clock[0] > when and clock[0] - when >= RULES.lease
        ]
        for event in late:
            if self.pending[event][1] >= RULES.tries:
                del self.pending[event]
        again = [event for event in late if event in self.pending][:count]
        new = log[self.place : self.place + count - len(again)]
        self.place += len(new)
        for event in again + new:
            self.pending[event] = (worker, self.pending.get(event, (None, 0))[1] + 1, clock[0])
        return again + new


class Session:
    def __init__(self):
        clock[0] = 0
        ask("FLUSHALL")
        self.commands, self.queue, self.room, self.ages = Commands(), None, None, []
        self.patterns, self.inboxes, self.log, self.groups = {}, {}, [], {}

    def command(self, line):
        name, *words = shlex.split(line)
        name = word(name)
        if name == "MULTI":
            refuse(self.queue is not None, "already in a transaction")
            self.queue = []
            return RULES.success
        if name in ("EXEC", "DISCARD"):
            refuse(self.queue is None, "not in a transaction")
            queue, self.queue = self.queue, None
            return self._transaction(queue) if name == "EXEC" else RULES.success
        if self.queue is None:
            return self._atomically(name, words)
        self.queue.append((name, words))
        return RULES.queued

    def wait(self, seconds):
        clock[0] += seconds
        for key in ask("KEYS", "*"):
            if ask("TTL", key) == 0 and RULES.last_second == "gone":
                ask("DEL", key)

    def capacity(self, keys):
        self.room = keys

    def stats(self):
        return {"keys": ask("DBSIZE"), **self.commands.counts}

    def script(self, text, arguments=()):
        values = {f"${number}": each for number, each in enumerate(arguments, 1)}
        parsed = Script(
            text, values, lambda name, *words: self._atomically(word(name), list(map(str, words)))
        )
        before = self._snapshot()
        try:
            parsed.run()
        except Returned as returned:
            return returned.args[0]
        except Exception:
            if RULES.script_failure == "stays":
                return "ERR"
            self._restore(before)
            refuse(RULES.script_failure == "error", "the script failed")
        return None

    def listen(self, listener, pattern):
        self.patterns.setdefault(listener, set()).add(pattern)
        return len(self.patterns[listener])

    def publish(self, channel, text):
        fold, delivered = str if RULES.channel_case == "matters" else str.lower, 0
        for listener, patterns in self.patterns.items():
            fits = sum(fnmatch.fnmatchcase(fold(channel), fold(pattern)) for pattern in patterns)
            inbox = self.inboxes.setdefault(listener, [])
            for _ in range(1 if fits > 1 and RULES.copies == "once" else fits):
                if len(inbox) >= RULES.inbox_size:
                    if RULES.full_inbox == "refused":
                        continue
                    inbox.pop(0)
                inbox.append([channel, text])
                delivered += 1
        return delivered

    def inbox(self, listener):
        return self.inboxes.pop(listener, [])

    def append(self, text):
        number, same = len(self.log) + 1, sum(id_.startswith(f"{clock[0]}-") for id_, _ in self.log)
        id_ = {"count": str(number), "time": f"{clock[0]}-{same}", "padded": f"e{number:04}"}[
            RULES.event_id
        ]
        self.log.append((id_, text))
        return id_

    def take(self, group, worker, count):
        if group not in self.groups:
            self.groups[group] = Group(len(self.log))
        return self.groups[group].take(self.log, worker, count)

    def acknowledge(self, group, text):
        pending = self.groups[group].pending
        return any(pending.pop(event) for event in list(pending) if event[1] == text)

    def pending(self, group):
        return [
            [text, worker, times]
            for (_, text), (worker, times, _) in self.groups[group].pending.items()
        ]

    def _snapshot(self):
        return copy.deepcopy(server.dbs[0]._dict), list(self.ages), dict(self.commands.counts)

    def _restore(self, snapshot):
        server.dbs[0]._dict, self.ages, self.commands.counts = snapshot

    def _transaction(self, queue):
        before, replies = self._snapshot(), []
        for name, words in queue:
            try:
                replies.append(self._atomically(name, words))
            except Exception:
                if RULES.failure == "rollback":
                    return self._restore(before)
                replies.append("ERR")
                if RULES.failure == "stops":
                    break
        return replies

    def _atomically(self, name, words):
        before = self._snapshot() if name in WRITES or self.room else None
        try:
            return self._carry_out(name, words)
        except Exception:
            if before:
                self._restore(before)
            raise

    def _carry_out(self, name, words):
        refuse(name not in COMMANDS, "an unknown command")
        kind, count, more = COMMANDS[name]
        refuse(len(words) < count or (len(words) > count and not more), "a wrong number of words")
        keys = len(words) if name in ALL_KEYS else 1
        words = [*map(cased, words[:keys]), *words[keys:]]
        if kind and ask("TYPE", words[0]) not in (kind, "none"):
            refuse(RULES.wrong_type == "error", "a wrong type")
            if name in WRITES:
                ask("DEL", words[0])
            else:
                words[0] = "no such key"
        special = getattr(self.commands, name, None)
        reply = special(*words) if special else ask(name, *words)
        if self.room:
            self._make_room(words[0])
        return reply

    def _make_room(self, key):
        if key not in self.ages or RULES.eviction == "used":
            self.ages = [*(other for other in self.ages if other != key), key]
        self.ages = [other for other in self.ages if ask("EXISTS", other)]
        if len(self.ages) > self.room:
            refuse(RULES.eviction == "error", "it is full")
            ask("DEL", self.ages.pop(0))
