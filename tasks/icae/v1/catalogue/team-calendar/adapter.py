import calendar
import datetime as dt
import re
from collections import Counter
from datetime import datetime, timedelta
from itertools import combinations, islice, takewhile

import dateutil.easter
import dateutil.relativedelta
from dateutil import rrule
from dateutil.relativedelta import relativedelta

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)
KEYS = {"FREQ", "INTERVAL", "COUNT", "UNTIL", "BYDAY", "BYMONTHDAY", "BYMONTH", "BYSETPOS"}
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
moment = datetime.fromisoformat


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def written(time):
    return time.isoformat()[:16]


def person_of(name):
    return name.lower() if name != name.lower() and RULES.person_case != "matters" else name


def clash(one, other):
    gap = int(RULES.gap) * MINUTE
    return one[0] < other[1] + gap and other[0] < one[1] + gap


def day_in_words(text):
    number, code = text[:-2], text[-2:]
    name = next(day for day in DAYS if day[:2].upper() == code)
    name = name[: int(RULES.day_words)]
    if not number:
        return name
    if number == "-1":
        return f"last {name}"
    return f"{RULES.ordinals.split()[int(number) - 1]} {name}"


class Rule:
    def __init__(self, text, start):
        refuse(text != text.upper() and RULES.rule_case == "error", "small letters")
        self.text = text.upper()
        self.start, self.parts = start, dict(part.split("=") for part in text.upper().split(";"))
        refuse(self.parts.keys() - KEYS, "an unknown key")
        refuse(self.parts.get("FREQ") not in ("DAILY", "WEEKLY", "MONTHLY", "YEARLY"), "a bad FREQ")
        self.count, self.until = int(self.parts.pop("COUNT", 0)), self.parts.pop("UNTIL", None)
        if self.count and self.until and RULES.both_ends != "first":
            self.until = refuse(RULES.both_ends == "error", "two ends")
        self.is_odd = next(self.pattern()) != start and RULES.odd_start != "skipped"
        refuse(self.is_odd and RULES.odd_start == "error", "an odd start")

    def in_words(self):
        parts = dict(part.split("=") for part in self.text.split(";"))
        unit = UNITS[parts["FREQ"]]
        words = f"every {unit}"
        if "INTERVAL" in parts:
            words = f"every {parts['INTERVAL']} {unit}s"
        if "BYDAY" in parts:
            words += " on " + ", ".join(map(day_in_words, parts["BYDAY"].split(",")))
        if "BYMONTHDAY" in parts:
            words += " on day " + parts["BYMONTHDAY"].replace(",", ", ")
        if "BYMONTH" in parts:
            words += " in " + parts["BYMONTH"].replace(",", ", ")
        if "COUNT" in parts:
            words += f", {parts['COUNT']} times"
        if "UNTIL" in parts:
            words += f", until {parts['UNTIL']}"
        return words

    def pattern(self):
        parts, start = dict(self.parts), self.start
        if parts["FREQ"] == "WEEKLY" and "INTERVAL" in parts:
            parts["WKST"] = str(rrule.weekdays[int(RULES.week_start)])
        text = ";".join(map("=".join, parts.items()))
        takes_day = re.match("MONTHLY|YEARLY", parts["FREQ"]) and not parts.keys() & {
            "BYDAY",
            "BYMONTHDAY",
        }
        if not (takes_day and start.day > 28) or RULES.month_end == "skipped":
            return iter(rrule.rrulestr(text, dtstart=start))
        days = (
            first + relativedelta(day=start.day)
            for first in rrule.rrulestr(text, dtstart=start.replace(day=1))
        )
        return (day + DAY * (day.day < start.day and RULES.month_end == "next") for day in days)

    def times(self, cancelled):
        def all_times():
            if self.is_odd:
                yield self.start
            yield from self.pattern()

        times = all_times()
        if self.until:
            end = moment(self.until) + DAY * (RULES.until == "included")
            times = takewhile(lambda time: time < end, times)
        if self.count and cancelled and RULES.made_up == "yes":
            times = (time for time in times if written(time)[:10] not in cancelled)
        return list(islice(times, self.count or (None if self.until else RULES.horizon)))


class Event:
    def __init__(self, name, start, options):
        self.name, self.start, self.room = name, moment(start), options.get("room")
        if self.room and RULES.room_case != "matters":
            self.room = self.room.lower()
        self.rule = Rule(options["rule"], self.start) if "rule" in options else None
        self.minutes = options.get("minutes")
        self.answers = dict.fromkeys(map(person_of, options.get("people", [])), "none")
        self.answers |= dict.fromkeys(list(self.answers)[:1], "yes")
        self.cancelled, self.dropped, self.moved, self.offset = set(), set(), {}, timedelta()

    def length(self):
        if not self.minutes:
            return RULES.length * MINUTE
        return (self.minutes + (self.minutes % 30 and -self.minutes % int(RULES.rounding))) * MINUTE

    def planned(self):
        times = self.rule.times(self.cancelled) if self.rule else [self.start]
        gone = self.cancelled | self.dropped
        return {
            written(time)[:10]: time + self.offset
            for time in times
            if written(time)[:10] not in gone
        }

    def actual(self, holidays):
        """The start of each occurrence that happens, by the date that it is known by."""
        found = {}
        for date, time in self.planned().items():
            if (
                date in holidays
                and date not in self.moved
                and (self.rule or RULES.one_off == "same")
            ):
                if RULES.holiday == "dropped":
                    continue
                while written(time)[:10] in holidays:
                    time += DAY if RULES.holiday == "later" else -DAY
            found[date] = self.moved.get(date, time)
        return found

    def spans(self, holidays):
        return sorted((time, time + self.length()) for time in self.actual(holidays).values())

    def has(self, person):
        answer = self.answers.get(person, "no")
        return answer == "yes" or (answer != "no" and answer in RULES.attends.split())


def within(spans, first, last):
    begin, end = moment(first), moment(last) + DAY * (RULES.window == "ends")
    for start, finish in spans:
        is_in, is_cut = start < end and finish > begin, start < begin or finish > end
        if is_in and (not is_cut or {"starts": start >= begin, "overlaps": True}.get(RULES.inside)):
            yield start, finish


WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
ONE_DAY = dt.timedelta(days=1)


def plain_date(words, today):
    week = (
        today - (today.weekday() - int(RULES.week_start)) % 7 * ONE_DAY
        if words[0] in ("this", "next")
        else None
    )
    match words:
        case ["today" | "tomorrow" as word]:
            return today + ONE_DAY * (word == "tomorrow")
        case ["in", count, "months"] if RULES.month_step == "clamped":
            return today + dateutil.relativedelta.relativedelta(months=int(count))
        case ["in", count, unit]:
            return today + int(count) * {"days": 1, "weeks": 7, "months": 30}[unit] * ONE_DAY
        case ["next", day] if RULES.next_day == "after":
            return today + ((WEEKDAYS.index(day) - today.weekday() - 1) % 7 + 1) * ONE_DAY
        case ["this" | "next" as which, day]:
            return (
                week
                + ((WEEKDAYS.index(day) - week.weekday()) % 7 + 7 * (which == "next")) * ONE_DAY
            )
        case ["end", "of", "month"]:
            return today + dateutil.relativedelta.relativedelta(day=31)
    ((text),) = words
    day, month = list(map(int, text.split("/")))[:: 1 if RULES.slash == "day" else -1]
    found = today.replace(month=month, day=day)
    return (
        found.replace(year=today.year + 1)
        if found < today and RULES.slash_year == "coming"
        else found
    )


def holiday_date(year, rule):
    if rule.startswith("easter"):
        return dateutil.easter.easter(year) + int(rule[6:] or 0) * ONE_DAY
    if " " in rule:
        place, day, month = rule.split()
        weeks = calendar.monthcalendar(year, int(month))
        days = [week[WEEKDAYS.index(day)] for week in weeks if week[WEEKDAYS.index(day)]]
        return dt.date(year, int(month), days[-1 if place == "last" else int(place[0]) - 1])
    found = dt.date.fromisoformat(f"{year}-{rule}")
    if found.weekday() < 5:
        return found
    return (
        found
        + {"stays": (0, 0), "monday": (2, 1), "nearest": (-1, 1)}[RULES.observed][
            found.weekday() - 5
        ]
        * ONE_DAY
    )


def file_events(text):
    fields = None
    for line in text.replace("\n ", "").split("\n"):
        name, _, value = line.partition(":")
        name = name.upper() if not name.isupper() and RULES.file_case == "is ignored" else name
        if (name, value) == ("BEGIN", "VEVENT"):
            fields = {}
        elif (name, value) == ("END", "VEVENT"):
            yield fields
            fields = None
        elif fields is not None:
            fields[name] = re.sub(r"\\(.)", r"\1", value)
    refuse(fields is not None, "an event with no end")


class Session:
    def __init__(self):
        self.events, self.holidays = {}, set()

    def add(self, name, start, options=None):
        refuse(name in self.events, "the name is in use")
        event = Event(name, start, options or {})
        lost = event.room and {
            date
            for date, time in event.actual(self.holidays).items()
            if self._is_taken(event, time)
        }
        if lost:
            refuse(RULES.room_clash == "error", "the room is taken")
            if RULES.room_clash == "cancels":
                event.dropped = lost
            else:
                event.room = None
        self.events[name] = event

    def dates(self, name, first, last):
        return [
            written(start)
            for start, _ in within(self._event(name).spans(self.holidays), first, last)
        ]

    def cancel(self, name, date):
        if self._occurs(name, date):
            self.events[name].cancelled.add(date)

    def move(self, name, date, to):
        if self._occurs(name, date):
            refuse(self._is_taken(self.events[name], moment(to)), "the room is taken")
            self.events[name].moved[date] = moment(to)

    def shift(self, name, minutes):
        event = self._event(name)
        event.offset += minutes * MINUTE
        if event.moved and RULES.shifted != "stays":
            follows = RULES.shifted == "follows"
            event.moved = {
                date: time + minutes * MINUTE for date, time in event.moved.items() if follows
            }

    def stop(self, name, date):
        event = self._event(name)
        for known, time in event.actual(self.holidays).items():
            day = known if RULES.stop_by == "rule" else written(time)[:10]
            if day > date or (day == date and RULES.stop_day == "from"):
                event.dropped.add(known)

    def holiday(self, date):
        self.holidays.add(date)

    def reply(self, name, person, answer):
        event, person = self._event(name), person_of(person)
        if person not in event.answers and RULES.stranger != "joins":
            refuse(RULES.stranger == "error", "not invited")
        elif answer == "no" and person == next(iter(event.answers)) and RULES.host_no != "leaves":
            refuse(RULES.host_no == "error", "the host must come")
            del self.events[name]
        else:
            event.answers[person] = answer

    def agenda(self, person, first, last):
        return [
            [written(start), written(end), name]
            for start, end, name in self._agenda(person, first, last)
        ]

    def clashes(self, person, first, last):
        return [
            [a[2], b[2]]
            for a, b in combinations(self._agenda(person, first, last), 2)
            if clash(a, b)
        ]

    def free(self, people, date, minutes):
        day = moment(date)
        if date in self.holidays or (day.weekday() > 4 and str(day.weekday()) in RULES.closed):
            return []
        theirs = [
            event
            for event in self.events.values()
            if any(event.has(person_of(each)) for each in people)
        ]
        busy = [span for event in theirs for span in event.spans(self.holidays)]
        (opens, closes), (eats, eaten) = (
            map(int, text.split()) for text in (RULES.hours, RULES.lunch)
        )
        slots = [
            (day + start * MINUTE, day + (start + minutes) * MINUTE)
            for start in range(opens, closes - minutes + 1, RULES.step)
            if start >= eaten or start + minutes <= eats
        ]
        return [
            written(slot[0])[11:] for slot in slots if not any(clash(slot, span) for span in busy)
        ][: int(RULES.offered)]

    def soonest(self, people, date, minutes):
        for days in range(14):
            day = written(moment(date) + days * DAY)[:10]
            slots = self.free(people, day, minutes)
            if slots:
                return f"{day}T{slots[0]}"
        return None

    def describe(self, name):
        rule = self._event(name).rule
        if rule is None:
            return "once"
        return rule.in_words()

    def room_use(self, room, first, last):
        room = room if RULES.room_case == "matters" else room.lower()
        used = Counter()
        for event in self.events.values():
            if event.room == room:
                for start, end in within(event.spans(self.holidays), first, last):
                    used[written(start)[:10]] += (end - start) // MINUTE
        return used

    def worked(self, person, first, last):
        rows = self._agenda(person, first, last)
        minutes = Counter(
            start + n * MINUTE for start, end, _ in rows for n in range((end - start) // MINUTE)
        )
        days = Counter()
        for minute, count in minutes.items():
            days[minute.weekday()] += count if count == 1 or RULES.overlap == "each" else 1
        return sum(
            count * (RULES.rate if day > 4 and str(day) in RULES.weekend else 1)
            for day, count in days.items()
        )

    def when(self, words, today):
        first, *steps = re.split(" (?=[-+] )", words)
        found = plain_date(first.split(), dt.date.fromisoformat(today))
        for sign, count, unit in map(str.split, steps):
            refuse(unit not in ("days", "workdays"), "an unknown unit")
            left = int(count)
            while left:
                found += ONE_DAY if sign == "+" else -ONE_DAY
                left -= unit == "days" or (found.weekday() < 5 and not self._is_closed(found))
        return found.isoformat()

    def holidays_of(self, year, rules):
        return sorted({holiday_date(year, rule).isoformat() for rule in rules})

    def page(self, year, month):
        weeks = calendar.Calendar(int(RULES.week_start)).monthdatescalendar(year, month)
        lines = [" ".join(WEEKDAYS[day.weekday()][:2].title() for day in weeks[0])]
        for week in weeks:
            cells = (
                f"{day.day:2}{RULES.holiday_mark if self._is_closed(day) else ' '}"
                if day.month == month
                else "   "
                for day in week
            )
            lines.append("".join(cells).rstrip())
        title = {
            "number": f"{year}-{month:02}",
            "name": f"{calendar.month_name[month]} {year}",
        }.get(RULES.page_title)
        return [title, *lines] if title else lines

    def read(self, text):
        events = []
        for fields in file_events(text):
            if not {"SUMMARY", "DTSTART"} <= fields.keys():
                refuse(RULES.incomplete == "error", "an incomplete event")
                continue
            parts = re.findall(r"(\d+)([HM])", fields.get("DURATION", ""))
            minutes = sum(int(count) * (60 if unit == "H" else 1) for count, unit in parts) or None
            start = dt.datetime.strptime(fields["DTSTART"], "%Y%m%dT%H%M").isoformat()[:16]
            events.append(
                {
                    "name": fields["SUMMARY"],
                    "start": start,
                    "minutes": minutes,
                    "room": fields.get("LOCATION"),
                }
            )
        return events

    def write(self, event):
        parts = zip(divmod(event["minutes"] or 0, 60), "HM", strict=True)
        duration = event["minutes"] and "PT" + "".join(
            f"{count}{unit}" for count, unit in parts if count
        )
        fields = {
            "BEGIN": "VEVENT",
            "SUMMARY": event["name"],
            "DTSTART": re.sub("[-:]", "", event["start"]),
            "DURATION": duration,
            "LOCATION": event["room"],
            "END": "VEVENT",
        }
        lines = [
            f"{name}:" + re.sub(r"[,;\\]", r"\\\g<0>", value)
            for name, value in fields.items()
            if value
        ]
        return [
            " " * bool(at) + line[at : at + RULES.fold]
            for line in lines
            for at in range(0, len(line), RULES.fold)
        ]

    def _is_closed(self, day):
        return any(str(each)[:10] == day.isoformat() for each in self.holidays)

    def _event(self, name):
        refuse(name not in self.events, "an unknown event")
        return self.events[name]

    def _occurs(self, name, date):
        return date in self._event(name).planned() or refuse(
            RULES.no_date == "error", "no occurrence"
        )

    def _is_taken(self, event, time):
        others = [
            each
            for each in self.events.values()
            if event.room and each.room == event.room and each is not event
        ]
        return any(
            clash((time, time + event.length()), span)
            for each in others
            for span in each.spans(self.holidays)
        )

    def _agenda(self, person, first, last):
        rows = [
            (*span, event.name)
            for event in self.events.values()
            if event.has(person_of(person))
            for span in within(event.spans(self.holidays), first, last)
        ]
        ties = {
            "name": lambda row: row[2],
            "longest": lambda row: (row[0] - row[1], row[2]),
            "added": lambda row: 0,
        }
        return sorted(rows, key=lambda row: (row[0], ties[RULES.ties](row)))
