import graphlib
import math
import re
from collections import Counter

import simpy

BREAKDOWN, RUSH, USUAL = range(3)


class Failure(Exception):
    pass


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


class Script:
    def __init__(self, text, shop):
        text = text.lower() if text != text.lower() and RULES.script_case == "lower" else text
        self.tokens, self.shop = [*re.findall(r"\w+|\S", text), "}", ""], shop
        self.statements = self.block()
        refuse(self.tokens != [""], "bad syntax")

    def take(self, pattern):
        refuse(not re.fullmatch(pattern, self.tokens[0]), "bad syntax")
        return self.tokens.pop(0)

    def named(self, known):
        refuse(self.tokens[0] not in known, "an unknown name")
        return known[self.tokens.pop(0)]

    def number(self):
        text = self.take(r"\d+h?")
        return int(text[:-1]) * RULES.hour if text.endswith("h") else int(text)

    def block(self):
        statements = [self.statement()]
        while self.take("[;}]") == ";":
            statements.append(self.statement())
        return statements

    def statement(self):
        word = self.take("use|wait|take|put|repeat|if|call|signal|await")
        if word in ("signal", "await"):
            return word, self.take(r"\w+")
        if word == "call":
            return "repeat", None, self.named(self.shop.scripts).statements
        if word in ("wait", "repeat"):
            return (
                (word, self.number(), self.take("{") and self.block())
                if word == "repeat"
                else (word, self.number())
            )
        place = self.named(self.shop.machines if word == "use" else self.shop.stores)
        if word == "if":
            return word, place, self.take("<") and self.number(), self.take("{") and self.block()
        return word, place, self.number()


class Machine(simpy.PreemptiveResource):
    def __init__(self, env, setup):
        super().__init__(env)
        self.jobs_taken = 0
        self.setup, self.last, self.turns, self.spans = setup, None, 0, []

    def ask(self, kind, rank, interrupts):
        self.turns += 1
        request = self.request((kind, *rank, self.turns), preempt=interrupts)
        request.kind = kind
        return request

    def setting_up(self, script):
        needed = {"always": True, "script": script != self.last, "once": self.last is None}[
            RULES.setup
        ]
        self.last = script
        self.jobs_taken += 1
        minutes = needed * (RULES.setup_time if self.setup is None else self.setup)
        if self.jobs_taken > 2 and self.jobs_taken % int(RULES.wear) == 0:
            minutes += RULES.service
        return minutes

    def mark(self, minute):
        for job, start, end in self.spans:
            if start <= minute < end:
                if job is None:
                    return "!"
                return "#" if RULES.work_mark == "#" else job[0]
        return RULES.idle_mark

    def breakdown(self, at, minutes):
        env = self._env
        yield env.timeout(at - env.now)
        extra = math.ceil(minutes / 10) if RULES.warm_up == "tenth" else int(RULES.warm_up)
        with self.ask(BREAKDOWN, (), bool(self.users) and RULES.breakdown == "now") as turn:
            turn.job = None
            yield turn
            self.spans.append([None, env.now, env.now + minutes + extra])
            yield env.timeout(minutes + extra)


class Job:
    def __init__(self, shop, name, script, at, options):
        self.shop, self.env, self.name, self.at, self.options = shop, shop.env, name, at, options
        self.state, self.end, self.spent, self.taken = "coming", None, Counter(), Counter()
        self.script, self.version = script, shop.scripts[script]

    def live(self):
        yield self.env.timeout(self.at - self.env.now)
        active = sum(job.state == "active" for job in self.shop.jobs.values())
        self.state, latest = "active", self.shop.scripts[self.script]
        version = (
            latest if latest is not self.version and RULES.revise == "arriving" else self.version
        )
        try:
            if active > 2 and active >= RULES.floor:
                raise Failure
            yield from self.do(version.statements)
            self.state = "done"
        except Failure:
            self.state = "failed"
            for store, amount in (
                self.taken.items() if self.taken and RULES.refund == "returned" else ()
            ):
                if amount := min(amount, store.capacity - store.level):
                    store.put(amount)
        self.end = self.env.now
        self.shop.ended[self.name] = self.end

    def do(self, statements):
        for word, *arguments in statements:
            yield from getattr(self, f"do_{word}")(*arguments)

    def do_wait(self, minutes):
        yield self.env.timeout(minutes)
        self.spent["wait"] += minutes

    def signal(self, name):
        if name not in self.shop.signals:
            self.shop.signals[name] = self.env.event()
        return self.shop.signals[name]

    def do_signal(self, name):
        signal = self.signal(name)
        if not signal.triggered:
            signal.succeed()
        if RULES.signal == "passes":
            del self.shop.signals[name]
        yield from ()

    def do_await(self, name):
        yield self.signal(name)

    def note(self, store, change):
        movements = self.shop.moved.setdefault(store, [])
        movements.append([self.env.now, self.name, change])

    def do_repeat(self, count, statements):
        for _ in range(1 if count is None else count + int(RULES.repeat)):
            yield from self.do(statements)

    def do_if(self, store, limit, statements):
        if store.level < limit or (store.level == limit and RULES.test != "below"):
            yield from self.do(statements)

    def waits_for(self, request, kind):
        """Whether the request was granted before the job's patience ran out."""
        began = self.env.now
        if not request.triggered:
            yield request | self.env.timeout(self.options.get("patience") or int(RULES.patience))
        self.spent[kind] += self.env.now - began
        if not request.triggered and RULES.impatient == "fails":
            raise Failure
        return request.triggered

    def do_take(self, store, amount):
        if amount > store.level and RULES.shortage != "waits":
            if RULES.shortage == "fails":
                raise Failure
            amount = store.level
        if amount:
            with store.get(amount) as request:
                if (yield from self.waits_for(request, "store")):
                    self.taken[store] += amount
                    self.note(store, -amount)

    def do_put(self, store, amount):
        if amount > store.capacity - store.level and RULES.overflow == "lost":
            amount = store.capacity - store.level
        if amount:
            with store.put(amount) as request:
                if (yield from self.waits_for(request, "store")):
                    self.note(store, amount)

    def do_use(self, machine, minutes):
        left, kind = minutes, RUSH if self.options.get("rush") else USUAL
        while left:
            priority = self.options.get("priority", RULES.priority) * (
                1 if RULES.urgent == "lowest" else -1
            )
            rank = priority, {"fifo": 0, "short": minutes, "lifo": -machine.turns}[RULES.equals]
            interrupts = (
                kind == RUSH
                and any(user.kind == USUAL for user in machine.users)
                and RULES.rush == "interrupts"
            )
            with machine.ask(kind, rank, interrupts) as turn:
                turn.job = self.name
                if not (yield from self.waits_for(turn, "machine")):
                    return
                span = [
                    self.name,
                    self.env.now,
                    self.env.now + machine.setting_up(self.script) + left,
                ]
                machine.spans.append(span)
                try:
                    yield self.env.timeout(span[2] - self.env.now)
                    left = 0
                except simpy.Interrupt:
                    left = (
                        min(left, span[2] - self.env.now)
                        if RULES.interrupted == "resumes"
                        else minutes
                    )
                    span[2] = self.env.now
                self.spent["work"] += span[2] - span[1]
                if left and RULES.interrupted == "fails":
                    raise Failure


def parts_list(text):
    """For each part that is made, its own parts with their counts, and its scrap."""
    made = {}
    for line in text.split("\n"):
        found = re.fullmatch(r"(\w+) = ((?:\d+ )?\w+(?: \+ (?:\d+ )?\w+)*)(?:; scrap (\d+))?", line)
        refuse(not found or found[1] in made, "a bad line")
        terms = [["1", *term.split()][-2:] for term in found[2].split(" + ")]
        made[found[1]] = {name: int(count) for count, name in terms}, int(found[3] or 0)
    return made


def with_scrap(need, scrap):
    if not scrap:
        return need
    times, over = (100 + scrap, 100) if RULES.scrap == "more" else (100, 100 - scrap)
    return -(-need * times // over)


def bar_for(piece, bars, length):
    def room(bar):
        return length - sum(bar) - RULES.kerf * len(bar)

    fitting = [
        bar for bar in (bars[-1:] if RULES.bar_choice == "last" else bars) if piece <= room(bar)
    ]
    if not fitting:
        bars.append([])
        return bars[-1]
    return min(fitting, key=room) if RULES.bar_choice == "best" else fitting[0]


def sequence_rank(job):
    name, first, second = job
    johnson = (0, first) if first < second else (1, -second)
    return (
        johnson if RULES.sequencing == "johnson" else first + second,
        name if RULES.sequence_tie == "name" else "",
    )


class Session:
    def __init__(self):
        self.env, self.now = simpy.Environment(), 0
        self.signals = {}
        self.moved = {}
        self.machines, self.stores, self.scripts, self.jobs, self.ended = {}, {}, {}, {}, {}

    def machine(self, name, setup=None):
        self.machines[name] = Machine(self.env, setup)

    def store(self, name, level, capacity=None):
        self.stores[name] = simpy.Container(self.env, capacity or int(RULES.capacity), level)

    def script(self, name, text):
        refuse(name in self.scripts and RULES.revise == "error", "the name is in use")
        self.scripts[name] = Script(text, self)

    def job(self, name, script, at, options=None):
        refuse(script not in self.scripts, "an unknown script")
        self.jobs[name] = Job(self, name, script, at, options or {})
        self.env.process(self.jobs[name].live())

    def breakdown(self, machine, at, minutes):
        self.env.process(self.machines[machine].breakdown(at, minutes))

    def run(self, until):
        self.now, self.ended = until, {}
        self.env.run(until)
        while self.env.peek() == until and RULES.until == "includes":
            self.env.step()
        return self.ended

    def state(self, job):
        refuse(job not in self.jobs, "an unknown job")
        return self.jobs[job].state

    def report(self, job):
        refuse(self.state(job) not in ("done", "failed"), "it hasn't ended")
        job = self.jobs[job]
        late = job.end - job.options.get("due", job.at + RULES.allowance)
        cost = job.spent["work"] * RULES.minute_price + sum(job.taken.values()) * RULES.part_price
        if job.options.get("rush"):
            cost += cost if RULES.surcharge == "double" else int(RULES.surcharge)
        waited = sum(job.spent[kind] for kind in RULES.waited.split())
        return {
            "waited": waited,
            "late": max(late, 0) if RULES.early == "zero" else late,
            "cost": cost,
        }

    def queue(self, machine):
        machine = self.machines[machine]
        return [
            turn.job
            for turn in [*machine.users * (RULES.listing == "all"), *machine.queue]
            if turn.job
        ]

    def series(self, name, script, first, every, count):
        joint, lowest = RULES.series_name[4:-1], int(RULES.series_name[-1])
        names = []
        for number in range(count):
            names.append(f"{name}{joint}{lowest + number}")
            self.job(names[-1], script, first + number * every)
        return names

    def summary(self):
        states = Counter(job.state for job in self.jobs.values())
        jobs = [job for job in self.jobs.values() if job.state in RULES.averaged.split()]
        total = sum(job.end - job.at for job in jobs)
        mean = total // len(jobs) if jobs else 0
        return {"done": states["done"], "failed": states["failed"], "mean": mean}

    def timeline(self, machine):
        spans = self.machines[machine].spans
        return [[job, start, min(end, self.now)] for job, start, end in spans]

    def chart(self, machine, every):
        minutes = range(0, self.now, every)
        return "".join(map(self.machines[machine].mark, minutes))

    def movements(self, store):
        return self.moved.get(self.stores[store], [])

    def gaps(self, machine):
        gaps, free = [], 0
        for _, start, end in self.timeline(machine):
            if start > free:
                gaps.append([free, start])
            free = max(free, end)
        if free < self.now:
            gaps.append([free, self.now])
        return gaps

    def route(self, job):
        refuse(job not in self.jobs, "an unknown job")
        visits = []
        for machine in self.machines:
            for name, start, end in self.timeline(machine):
                if name == job and start < end:
                    visits.append([start, end, machine])
        return sorted(visits)

    def bottleneck(self):
        worked = Counter()
        for machine in sorted(self.machines):
            for job, start, end in self.timeline(machine):
                if job is not None:
                    worked[machine] += end - start
        worked = +worked
        return max(worked, key=worked.get, default=None)

    def ledger(self, store):
        totals = {}
        for _, job, change in self.movements(store):
            total = totals.setdefault(job, {"taken": 0, "put": 0})
            total["put" if change > 0 else "taken"] += abs(change)
        return totals

    def level(self, store):
        return self.stores[store].level

    def busy(self, machine):
        spans = [span for span in self.machines[machine].spans if span[0] or RULES.busy == "both"]
        share = 100 * sum(min(end, self.now) - start for _, start, end in spans) / self.now
        return math.floor(share) if RULES.rounding == "down" else math.ceil(share)

    def needs(self, parts, product, count, stock):
        made, wanted, bought = parts_list(parts), {product: count}, {}
        order = graphlib.TopologicalSorter(
            {name: own for name, (own, _) in made.items()}
        ).static_order()
        for name in reversed(list(order)):
            is_kept = name == product and name in stock and RULES.own_stock == "kept"
            need = max(wanted.get(name, 0) - (0 if is_kept else stock.get(name, 0)), 0)
            own, scrap = made.get(name, ({}, 0))
            for part, each in own.items():
                wanted[part] = wanted.get(part, 0) + each * with_scrap(need, scrap)
            if need and not own:
                bought[name] = need
        return bought

    def cut(self, length, pieces):
        refuse(max(pieces) > length, "a piece is too long")
        bars = []
        for piece in sorted(pieces, reverse=True) if RULES.piece_order == "long" else pieces:
            bar_for(piece, bars, length).append(piece)
        return [{"pieces": bar, "waste": length - sum(bar)} for bar in bars]

    def buy(self, stock, demands, lead):
        orders = []
        for week, demand in enumerate(demands):
            if stock < demand:
                lacking = sum(demands[week : week + int(RULES.cover)]) - stock
                orders.append([max(week + 1 - lead, 1), lacking + -lacking % RULES.pack])
                stock += orders[-1][1]
            stock -= demand
        return orders

    def sequence(self, jobs):
        order, left_first, end = sorted(jobs, key=sequence_rank), 0, 0
        for _, first, second in order:
            left_first += first
            end = max(end, left_first) + second
        return {"order": [job[0] for job in order], "end": end}
