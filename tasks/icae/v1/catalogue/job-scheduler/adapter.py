import graphlib
import itertools
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice

from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.cron.expressions import MONTHS, WEEKDAYS
from apscheduler.triggers.interval import IntervalTrigger
from pytz import utc

START, MINUTE = datetime(2024, 1, 1, tzinfo=utc), timedelta(minutes=1)
LIMITS = {"minute": (0, 59), "hour": (0, 23), "day": (1, 31), "month": (1, 12)}
SIZES = {"minute": 0, "hour": 1, "day": 2, "weekday": 2, "month": 3}
SMALLER = {"lowest": (0, 0, 1), "office": (0, 6, 1), "offset": (5, 2, 1)}


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def minutes(text):
    if text.isdigit():
        refuse(RULES.bare == "error", "no unit")
        text += RULES.bare
    found = re.fullmatch(r"(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?", text)
    refuse(not found, "a bad duration")
    days, hours, rest = (int(part or 0) for part in found.groups())
    refuse(not days + hours + rest, "a duration of nothing")
    return (days * 24 + hours) * 60 + rest


def moment(text):
    return datetime.fromisoformat(text).replace(tzinfo=utc)


def written(time):
    return time and time.isoformat()[:16]


def values(name, item):
    """The package's numbers for one item of a cron field."""
    names, shift = MONTHS if name == "month" else [], 0
    if name == "weekday":
        shift = RULES.weekdays == "sun0"
        names = [*WEEKDAYS[-1:], *WEEKDAYS[:-1]] if shift else WEEKDAYS
        low = int(RULES.weekdays == "mon1")
        high = low + 6
    else:
        low, high = LIMITS[name]
    span, _, step = item.partition("/")
    ends = [] if span == "*" else span.split("-")
    ends = [names.index(end) + low if end in names else int(end) for end in ends] or [low, high]
    refuse(len(ends) > 2 or not all(low <= end <= high for end in ends), "out of range")
    first, last = ends[0], ends[-1]
    found = list(range(min(ends), max(ends) + 1))
    if first > last:
        refuse(RULES.backward == "error", "a backward range")
        if RULES.backward == "wraps":
            found = [*range(first, high + 1), *range(low, last + 1)]
    if span == "*" and step and RULES.step == "multiples":
        found = [value for value in found if value % int(step) == 0]
    else:
        found = found[:: int(step or 1)]
    return [(value - low - shift) % 7 for value in found] if name == "weekday" else found


def expression(name, text):
    items = []
    for item in text.split(","):
        if name == "day" and re.fullmatch(r"last|(1st|2nd|3rd|4th|last)-[a-z]{3}", item):
            items.append(item.replace("-", " "))
        else:
            items += map(str, values(name, item))
    return ",".join(items)


def cron(words, fills=True):
    given = dict(word.split("=") for word in words)
    refuse(not given or given.keys() - SIZES.keys(), "a bad field")
    fields = dict.fromkeys(SIZES, "*") | {name: expression(name, given[name]) for name in given}
    smallest = min(SIZES[name] for name in given)
    for name in ["minute", "hour", "day"][: smallest if fills else 0]:
        fields[name] = SMALLER[RULES.smaller][SIZES[name]]
    variants = [fields]
    if {"day", "weekday"} <= given.keys():
        refuse(RULES.both_days == "error", "both kinds of day")
        if RULES.both_days == "either":
            variants = [fields | {"day": "*"}, fields | {"weekday": "*"}]
    if given.get("day") in ("30", "31") and RULES.short_month == "last":
        variants.append(fields | {"day": "last", "month": "2" if given["day"] == "30" else "*"})
    triggers = []
    for variant in variants:
        named = {name.replace("weekday", "day_of_week"): text for name, text in variant.items()}
        triggers.append(CronTrigger(second=0, timezone=utc, **named))
    return OrTrigger(triggers)


def every(words, now):
    interval = minutes(words[0]) * MINUTE
    ends = dict(zip(words[1::2], map(moment, words[2::2]), strict=True))
    refuse(ends.keys() - {"from", "until"}, "a bad word")
    if "from" not in ends:
        midnight = now.replace(hour=0, minute=0)
        starts = {"later": now + interval, "soon": now + MINUTE, "aligned": midnight}
        ends["from"] = starts[RULES.first_time]
    if "until" in ends and RULES.until == "excluded":
        ends["until"] -= MINUTE
    seconds = interval.total_seconds()
    return IntervalTrigger(
        seconds=seconds, start_date=ends["from"], end_date=ends.get("until"), timezone=utc
    )


def once(time):
    return IntervalTrigger(minutes=1, start_date=time, end_date=time, timezone=utc)


class Schedule:
    def __init__(self, text, now):
        self.text, self.leader, self.gaps, triggers = text, None, None, []
        wanted, _, unwanted = text.partition(" except ")
        for part in wanted.split(" or "):
            match part.split():
                case ["after", name] if part == text:
                    self.leader = name
                case ["at", time]:
                    triggers.append(once(moment(time)))
                case ["in", duration]:
                    triggers.append(once(now + minutes(duration) * MINUTE))
                case ["every", *words] if words:
                    triggers.append(every(words, now))
                case ["cron", *words]:
                    triggers.append(cron(words))
                case _:
                    refuse(True, "a bad schedule")
        if unwanted:
            refuse(not unwanted.startswith("cron "), "a bad exception")
            self.gaps = cron(unwanted.split()[1:], fills=False)
        self.trigger = OrTrigger(triggers)

    def times(self, time):
        while time := self.trigger.get_next_fire_time(None, time + MINUTE):
            if not self.gaps or self.gaps.get_next_fire_time(None, time) != time:
                yield time

    def following(self, time):
        return next(self.times(time), None)


@dataclass(eq=False)
class Job:
    name: str
    options: dict = None
    schedule: Schedule = None
    next: datetime = None
    paused: bool = False
    given_up: int = 0
    script: list = field(default_factory=list)
    ended: list = field(default_factory=list)

    def takes(self):
        return self.options.get("takes") or RULES.takes

    def lock(self):
        lock = self.options.get("lock")
        return lock.lower() if lock and RULES.lock_case != "matters" else lock


@dataclass(eq=False)
class Run:
    job: Job
    time: datetime
    attempt: int = 0
    forced: bool = False
    wait: int = 0
    result: str = ""
    started: datetime = None
    length: int = 0

    def rank(self):
        priority = self.job.options.get("priority", RULES.priority)
        return (
            not (self.forced and RULES.forced == "first"),
            -priority if RULES.urgent == "highest" else priority,
            self.job.takes() if RULES.equals == "short" else 0,
        )


class Batch:
    def __init__(self, text):
        self.lengths, self.needs = {}, {}
        for line in text.split("\n"):
            found = re.fullmatch(r"(\w+) (\w+)(?: needs (\w+(?:, ?\w+)*))?", line)
            refuse(not found or found[1] in self.lengths, "a bad line")
            self.lengths[found[1]] = minutes(found[2])
            self.needs[found[1]] = re.findall(r"\w+", found[3] or "")
        order = list(graphlib.TopologicalSorter(self.needs).static_order())
        refuse(len(order) > len(self.lengths), "an unknown step")
        self.earliest, self.tails = {}, {}
        for name in order:
            ends = (self.earliest[other] + self.lengths[other] for other in self.needs[name])
            self.earliest[name] = max(ends, default=0)
        for name in reversed(order):
            later = (self.tails[other] for other in order if name in self.needs[other])
            self.tails[name] = self.lengths[name] + max(later, default=0)

    def rank(self, name):
        first = {
            "tail": -self.tails[name],
            "short": self.lengths[name],
            "long": -self.lengths[name],
        }
        return first[RULES.ready], name if RULES.ready_tie == "name" else ""

    def plan(self, workers):
        free, ends, rows, now = [0] * workers, {}, [], 0
        while len(rows) < len(self.lengths):
            ready = [
                name
                for name, needs in self.needs.items()
                if name not in ends and all(ends.get(other, now + 1) <= now for other in needs)
            ]
            idle = [worker for worker, time in enumerate(free) if time <= now]
            for name, worker in zip(sorted(ready, key=self.rank), idle, strict=False):
                ends[name] = now + self.lengths[name]
                free[worker] = ends[name] + int(RULES.rest)
                rows.append([name, worker + 1, now, ends[name]])
            now = min(time for time in [*free, *ends.values()] if time > now)
        return rows


def office_spells(start, holidays):
    """Each stretch of office time from the day of `start` on."""
    opens, closes = map(int, RULES.office.split())
    stops, resumes = map(int, RULES.lunch.split())
    for number in itertools.count():
        day = start.replace(hour=0, minute=0) + timedelta(days=number)
        if day.weekday() <= int(RULES.last_workday) and written(day)[:10] not in holidays:
            yield day + opens * MINUTE, day + stops * MINUTE
            yield day + resumes * MINUTE, day + closes * MINUTE


def spoken_duration(text):
    left, parts = minutes(text), []
    for word, short, size in [("day", "d", 1440), ("hour", "h", 60), ("minute", "min", 1)][
        RULES.spoken == "hours" :
    ]:
        count, left = divmod(left, size)
        if count:
            plural = word if count == 1 else f"{word}s"
            parts.append(f"{count} {short if RULES.unit_words == 'short' else plural}")
    return (" and " if RULES.unit_words == "and" else " ").join(parts)


def spoken_item(item):
    span, _, step = item.partition("/")
    joint = " " if re.match(r"last|\d[a-z]", span) else " to "
    return span.replace("*", "any").replace("-", joint) + (step and f" in steps of {step}")


def spoken(part):
    kind, first, *rest = part.split()
    if kind == "cron":
        given = dict(word.split("=") for word in [first, *rest])
        fields = [
            f"{name} {', '.join(map(spoken_item, given[name].split(',')))}"
            for name in SIZES
            if name in given
        ]
        return "; ".join(fields)
    if kind == "every":
        ends = "".join(f", {word} {time}" for word, time in zip(rest[::2], rest[1::2], strict=True))
        return f"every {spoken_duration(first)}{ends}"
    if kind == "in":
        return f"once in {spoken_duration(first)}"
    return f"once {part}" if kind == "at" else part


class Session:
    def __init__(self):
        self.now, self.known, self.holidays, self.capacity = START, {}, set(), None
        self.queue, self.running, self.retries, self.events = [], [], [], []

    def add(self, name, schedule, options=None):
        name, options = self._named(name), dict(options or {})
        options |= {key: minutes(options[key]) for key in ("takes", "timeout") if key in options}
        parsed = self._parsed(schedule)
        if name in self.known and RULES.same_name != "replaces":
            refuse(RULES.same_name == "error", "the name is in use")
            return self._next(self.known[name])
        job = self.known.setdefault(name, Job(name))
        job.options = options
        return self._give(job, parsed)

    def reschedule(self, name, schedule):
        return self._give(self._job(name), self._parsed(schedule))

    def remove(self, name):
        job = self._job(name)
        refuse(self._runs(self.running, job) and RULES.remove_running == "error", "it is running")
        refuse(self._followers(job) and RULES.remove_followed == "error", "it is followed")
        self._forget(job)

    def pause(self, name):
        job = self._job(name)
        refuse(job.paused and RULES.again == "error", "it is paused")
        self._pause(job)

    def resume(self, name):
        job = self._job(name)
        refuse(not job.paused and RULES.again == "error", "it isn't paused")
        if job.paused:
            job.paused = False
            if RULES.resume == "anew":
                return self._give(job, Schedule(job.schedule.text, self.now))
            if job.next and job.next <= self.now and RULES.resume == "catch_up":
                job.next = self.now + MINUTE
            else:
                job.next = job.schedule.following(self.now)
        return self._next(job)

    def force(self, name):
        job = self._job(name)
        if job.paused and RULES.force_paused != "allowed":
            refuse(RULES.force_paused == "error", "it is paused")
            return False
        return self._join(job, forced=True)

    def script(self, name, results):
        self._job(name).script = results

    def workers(self, count):
        self.capacity = count

    def holiday(self, date):
        self.holidays.add(date)

    def advance(self, duration):
        end, self.events = self.now + minutes(duration) * MINUTE, []
        while self.now < end:
            times = [run.time for run in self.running + self.retries]
            times += [job.next for job in self.known.values() if job.next and not job.paused]
            self.now = self.now + MINUTE if self.queue else min([end, *times])
            self._minute()
        return self.events

    def outage(self, duration):
        length, self.events = minutes(duration) * MINUTE, []
        self.now += length
        if self.queue and RULES.queue_in_outage == "lost":
            self.queue = []
        for run in self.running:
            if RULES.interrupted == "frozen":
                run.time += length - MINUTE
            if RULES.interrupted == "fails":
                run.time, run.result = self.now, "fail"
        self._minute()
        return self.events

    def preview(self, schedule, count):
        return list(map(written, islice(Schedule(schedule, self.now).times(self.now), count)))

    def load(self, text):
        before, bad = set(self.known), []
        for number, line in enumerate(text.split("\n"), 1):
            if not line.strip() or line.startswith("#"):
                continue
            try:
                self._load_line(line)
            except ValueError:
                bad.append(number)
                if RULES.bad_line == "stops":
                    break
        if bad and RULES.bad_line == "none":
            self.known = {name: job for name, job in self.known.items() if name in before}
        return bad

    def agenda(self, duration):
        end, rows = self.now + minutes(duration) * MINUTE, []
        for job in self.known.values():
            time, count = None if job.paused else job.next, 0
            while time and time <= end and count < int(RULES.agenda):
                rows.append([written(time), job.name])
                time, count = job.schedule.following(time), count + 1
        return sorted(rows)

    def usage(self):
        totals = {}
        for job in self.known.values():
            if job.ended:
                totals[job.name] = sum(run.length for run in job.ended)
        return totals

    def jobs(self):
        rows = [
            [job.name, self._next(job)]
            for job in self.known.values()
            if self._next(job) or {"all": True, "unpaused": not job.paused}.get(RULES.listed)
        ]
        if RULES.listing == "time":
            return sorted(rows, key=lambda row: (row[1] or "never", row[0]))
        return sorted(rows) if RULES.listing == "name" else rows

    def status(self):
        lists = {"running": self.running, "queued": self.queue}
        return {key: [run.job.name for run in runs] for key, runs in lists.items()}

    def history(self, name):
        results = [run.result for run in self._job(name).ended][-int(RULES.remembered) :]
        return results if RULES.history_order == "oldest" else results[::-1]

    def figures(self, name):
        runs = self._job(name).ended
        sign = 1 if RULES.mean == "down" else -1
        return {
            "runs": len(runs),
            "failures": sum(run.result in RULES.failures.split() for run in runs),
            "mean_wait": sign * (sign * sum(run.wait for run in runs) // (len(runs) or 1)),
        }

    def plan(self, batch, workers):
        return Batch(batch).plan(workers)

    def slack(self, batch):
        steps = Batch(batch)
        length = max(steps.tails.values())
        return {name: length - tail - steps.earliest[name] for name, tail in steps.tails.items()}

    def wall(self, batch, workers, minutes):
        rows, lines = self.plan(batch, workers), []
        for worker in sorted({row[1] for row in rows}):
            line = f"{worker}: " if RULES.wall_label == "number" else ""
            for time in range(0, max(row[3] for row in rows), minutes):
                names = [
                    name for name, own, start, end in rows if own == worker and start <= time < end
                ]
                marks = names and {
                    "letter": names[0][0],
                    "capital": names[0][0].upper(),
                    "hash": "#",
                }
                line += marks[RULES.wall_mark] if names else RULES.wall_idle
            lines.append(line)
        return lines

    def deadline(self, start, duration):
        days = re.match(r"(\d+)d", duration)
        left = (
            minutes(duration) - (int(days[1]) * 60 * (24 - RULES.office_day) if days else 0)
        ) * MINUTE
        for opens, closes in office_spells(moment(start), self.holidays):
            opens = max(opens, moment(start))
            if opens >= closes:
                continue
            if opens + left < closes or (opens + left == closes and RULES.closing == "then"):
                return written(opens + left)
            left -= closes - opens
        return None

    def describe(self, schedule):
        wanted, _, unwanted = schedule.partition(" except ")
        return ", or ".join(map(spoken, wanted.split(" or "))) + (
            unwanted and f", but not {spoken(unwanted)}"
        )

    def _load_line(self, line):
        name, colon, rest = line.partition(": ")
        refuse(not colon, "a bad line")
        schedule, *settings = (part.strip() for part in rest.split(";"))
        options = {}
        for setting in settings:
            key, value = setting.split("=")
            options[key] = int(value) if key in ("priority", "retries") else value
        self.add(name, schedule, options)

    def _named(self, name):
        return name.lower() if name != name.lower() and RULES.name_case == "folded" else name

    def _job(self, name):
        refuse(self._named(name) not in self.known, "an unknown job")
        return self.known[self._named(name)]

    def _next(self, job):
        return None if job.paused else written(job.next)

    def _parsed(self, text):
        schedule = Schedule(text, self.now)
        if schedule.leader:
            self._job(schedule.leader)
        elif not schedule.following(self.now):
            refuse(RULES.past == "error", "no time is left")
            if RULES.past == "soon":
                schedule.trigger = once(self.now + MINUTE)
        return schedule

    def _give(self, job, schedule):
        job.schedule, job.next = schedule, schedule.following(self.now)
        return self._next(job)

    def _runs(self, runs, job):
        return [run for run in runs if run.job is job]

    def _drop(self, job, *lists):
        for runs in lists:
            runs[:] = [run for run in runs if run.job is not job]

    def _followers(self, job):
        return [other for other in self.known.values() if other.schedule.leader == job.name]

    def _forget(self, job):
        del self.known[job.name]
        self._drop(job, self.queue, self.running, self.retries)
        for follower in self._followers(job):
            if RULES.remove_followed == "cascade":
                self._forget(follower)

    def _pause(self, job):
        waiting = self._runs(self.queue + self.retries, job)
        if not job.paused and waiting and RULES.paused_work == "dropped":
            self._drop(job, self.queue, self.retries)
        job.paused = True

    def _in_turn(self, jobs):
        jobs = [job for job in jobs if not job.paused]
        if len(jobs) < 2 or RULES.together == "added":
            return jobs
        return jobs[::-1] if RULES.together == "newest" else sorted(jobs, key=lambda job: job.name)

    def _note(self, job, what):
        self.events.append([written(self.now), job.name, what])

    def _is_locked(self, job):
        return job.lock() and any(run.job.lock() == job.lock() for run in self.running)

    def _join(self, job, forced=False):
        queued, running = self._runs(self.queue, job), self._runs(self.running, job)
        if (queued or running) and {"skip": True, "one": queued}.get(RULES.overrun):
            return False
        if self._is_locked(job) and RULES.locked == "skip":
            return False
        if len(self.queue) > 2 and len(self.queue) >= RULES.queue_limit:
            return False
        self.queue.append(Run(job, self.now, forced=forced))
        return True

    def _minute(self):
        for run in [run for run in self.running if run.time <= self.now]:
            self._end(run)
        for run in [run for run in self.retries if run.time <= self.now]:
            self.retries.remove(run)
            self.queue.append(Run(run.job, self.now, run.attempt))
        for job in self._in_turn(j for j in self.known.values() if j.next and j.next <= self.now):
            self._fire(job)
        for run in sorted(self.queue, key=Run.rank) if len(self.queue) > 1 else self.queue[:]:
            if self.running and len(self.running) >= (self.capacity or RULES.workers):
                break
            alone = not self._runs(self.running, run.job)
            if (alone or (not run.attempt and RULES.overrun == "parallel")) and not self._is_locked(
                run.job
            ):
                self._start(run)

    def _fire(self, job):
        times = []
        while job.next and job.next <= self.now:
            times.append(job.next)
            job.next = job.schedule.following(job.next)
        late = (self.now - times[int(RULES.caught_up) if times[1:] else 0]) // MINUTE
        runs = not late or late <= RULES.grace
        for _ in times[runs:]:
            self._note(job, "miss")
        if runs and (self._has_holiday(job) or not self._join(job)):
            self._note(job, "skip")

    def _has_holiday(self, job):
        if written(self.now)[:10] not in self.holidays:
            return False
        kinds = {
            "cron": job.schedule.text.startswith("cron"),
            "minor": "priority" not in job.options,
        }
        return kinds.get(RULES.holiday, True)

    def _start(self, run):
        job = run.job
        run.result = job.script.pop(0) if job.script else "ok"
        takes = job.takes()
        if run.result == "hang" or takes >= job.options.get("timeout", 30):
            limit = job.options.get("timeout") or RULES.timeout
            if run.result == "hang" or takes > limit - (RULES.on_the_dot == "timeout"):
                run.result, takes = "timeout", limit
        run.wait, run.time = (self.now - run.time) // MINUTE, self.now + takes * MINUTE
        run.started = self.now
        self.queue.remove(run)
        self.running.append(run)
        self._note(job, "start")

    def _end(self, run):
        job, good = run.job, run.result == "ok"
        self.running.remove(run)
        run.length = (self.now - run.started) // MINUTE
        job.ended.append(run)
        self._note(job, run.result)
        again = not good and run.result in RULES.retried.split()
        again = again and run.attempt < job.options.get("retries", RULES.retries)
        if again:
            wait = RULES.delay * int(RULES.backoff) ** run.attempt
            self.retries.append(Run(job, self.now + wait * MINUTE, run.attempt + 1))
        elif good:
            job.given_up = 0
        else:
            job.given_up += 1
            if 0 < int(RULES.give_up) <= job.given_up:
                self._pause(job)
        for follower in self._in_turn(self._followers(job)):
            follows = good or {"any": True, "final": not again}.get(RULES.follow)
            if follows and not self._join(follower):
                self._note(follower, "skip")
