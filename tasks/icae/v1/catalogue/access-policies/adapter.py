import copy
import functools
import operator
import re
from dataclasses import dataclass

import casbin
from casbin.rbac import default_role_manager
from casbin.util import key_match2

MODEL = """
[request_definition]
r = sub, act, obj, site
[policy_definition]
p = sub, number, eft
[policy_effect]
e = priority(p.eft) || deny
[matchers]
m = applies(p.number)
"""
POLICY = re.compile(
    r"(allow|deny) (\w+) ([\w*,]+) on (/\S*)(?: at (\w+))?(?: priority (\d+))?(?: if (.+))?"
)
TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}


def refuse(condition, reason):
    if condition:
        raise ValueError(reason)


def named(person):
    if person.isalpha() and person.islower():
        return person
    return {"lower": person.lower(), "local": person.partition("@")[0]}.get(RULES.person, person)


def folded(value):
    return value.lower() if isinstance(value, str) and RULES.case != "matters" else value


def compare(sign, left, right):
    return TESTS[sign](folded(left), folded(right)) if type(left) is type(right) else sign == "!="


class Condition:
    def __init__(self, text):
        self.tokens, self.facts = [*re.findall(r'"[^"]*"|\w+|[=!]=|\S', text), ""], set()
        self.holds = self.joined("or", any)
        refuse(self.tokens != [""], "bad syntax")

    def skip(self, token):
        return self.tokens[0] == token and self.tokens.pop(0)

    def joined(self, word, combine):
        parts = []
        while not parts or self.skip(word):
            parts.append(self.joined("and", all) if word == "or" else self.simple())
        return lambda facts: combine(part(facts) for part in parts)

    def simple(self):
        if self.skip("not"):
            inner = self.simple()
            return lambda facts: not inner(facts)
        if self.skip("("):
            inner = self.joined("or", any)
            refuse(not self.skip(")"), "bad syntax")
            return inner
        left, choices = self.value(), []
        if self.skip("in"):
            while self.skip("," if choices else "["):
                choices.append(self.value())
            refuse(not self.skip("]"), "bad syntax")
            return lambda facts: any(compare("==", left(facts), each(facts)) for each in choices)
        refuse(self.tokens[0] not in TESTS, "bad syntax")
        sign, right = self.tokens.pop(0), self.value()
        return lambda facts: compare(sign, left(facts), right(facts))

    def value(self):
        refuse(not re.match(r'[\w"]', self.tokens[0]), "bad syntax")
        token = self.tokens.pop(0)
        if token[0] == '"' or token.isdigit():
            return lambda facts: int(token) if token.isdigit() else token[1:-1]
        self.facts.add(token)
        return lambda facts: (
            int(facts[token])
            if str(facts[token]).isdigit() and RULES.digits == "number"
            else facts[token]
        )


class Policy:
    def __init__(self, text, number):
        found = POLICY.fullmatch(text)
        refuse(not found, "bad syntax")
        self.effect, self.subject, actions, self.path, self.site, self.priority, condition = (
            found.groups()
        )
        self.text, self.number, self.actions = text, number, actions.split(",")
        self.condition = condition and Condition(condition)

    def has_action(self, action):
        if action in self.actions or RULES.every in self.actions:
            return True
        return (
            (self.effect, action) == ("allow", "read")
            and "write" in self.actions
            and RULES.implied == "yes"
        )

    def has_path(self, path, person):
        stem = self.path.replace(":me", person).removesuffix("/*").replace("*", ":any")
        if not self.path.endswith("*"):
            return key_match2(path, stem) or (
                key_match2(path, f"{stem}/*") and RULES.below == "yes"
            )
        if key_match2(path, stem):
            return RULES.star == "any"
        return key_match2(path, f"{stem}/:any") or (
            key_match2(path, f"{stem}/*") and RULES.star != "one"
        )

    def has_facts(self, facts):
        if self.condition and self.condition.facts - facts.keys():
            refuse(RULES.no_fact == "error", "a missing fact")
            return RULES.no_fact == "safe" and self.effect == "deny"
        return not self.condition or self.condition.holds(facts)

    def rank(self, person):
        is_personal = self.subject == person and (self.effect == "deny" or RULES.personal == "any")
        priority = int(self.priority or RULES.priority) * (1 if RULES.best == "lowest" else -1)
        plain = sum(segment not in ("*", ":me") for segment in self.path.split("/"))
        within = {"deny": self.effect != "deny", "last": -self.number, "specific": -plain}[
            RULES.combine
        ]
        return not is_personal, priority, within, self.number


@dataclass
class Grant:
    member: str
    role: str
    site: str
    end: int


DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAY, WEEK = 1440, 10080


def minute_of(text):
    refuse(not re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d", text), "a bad time")
    return int(text[:2]) * 60 + int(text[3:])


def days_of(item):
    if item in ("weekdays", "weekends"):
        return [day for day in range(7) if (str(day) in RULES.weekend) == (item == "weekends")]
    ends = list(map(DAYS.index, item.split("-")))
    refuse(ends[0] > ends[-1] and RULES.day_range == "error", "a backward range")
    return [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]


def period(text):
    days, _, times = text.partition(" ")
    spans = [(0, DAY)]
    if times:
        start, end = map(minute_of, times.split("-"))
        stop = end + (RULES.period_end == "at")
        spans = [(start, stop)]
        if end < start:
            refuse(RULES.overnight == "error", "it ends before it starts")
            spans = (
                [(start, stop + DAY)] if RULES.overnight == "next" else [(0, stop), (start, DAY)]
            )
    midnights = [day * DAY for item in days.split(",") for day in days_of(item)]
    bits = [
        ((1 << (stop - start)) - 1) << (midnight + start)
        for midnight in midnights
        for start, stop in spans
    ]
    return functools.reduce(operator.or_, bits)


def rota_minutes(rota):
    """A `1` or a `0` for each minute of the week."""
    wanted, _, unwanted = rota.partition(" except ")
    sets = [
        functools.reduce(operator.or_, map(period, part.split(" and "))) if part else 0
        for part in (wanted, unwanted)
    ]
    held, left_out = ((bits | bits >> WEEK) % (1 << WEEK) for bits in sets)
    return f"{held & ~left_out:0{WEEK}b}"[::-1]


class Stage:
    """A part of an approval rule, and who has approved in it."""

    def __init__(self, text):
        self.tokens, self.roles, self.people = [*re.findall(r"\w+|\S", text), ""], set(), {}
        self.test = self.joined("or", any, lambda: self.joined("and", all, self.simple))
        refuse(self.tokens != [""], "a bad rule")

    def skip(self, word):
        return self.tokens[0] == word and self.tokens.pop(0)

    def joined(self, word, combine, operand):
        parts = [operand()]
        while self.skip(word):
            parts.append(operand())
        return lambda: combine(part() for part in parts)

    def simple(self):
        if self.skip("("):
            inner = self.joined("or", any, lambda: self.joined("and", all, self.simple))
            refuse(not self.skip(")"), "a bad rule")
            return inner
        count = 1
        if self.tokens[0].isdigit():
            count = int(self.tokens.pop(0))
            refuse(not self.skip("of"), "a bad rule")
        role = self.tokens.pop(0)
        refuse(not role.isalpha(), "a bad rule")
        self.roles.add(role)
        return lambda: sum(role in roles for roles in self.people.values()) >= count


class Request:
    def __init__(self, person, rule, approvers, day):
        self.person, self.approvers, self.since = person, approvers, day
        self.stages = list(map(Stage, rule.split(" then ")))
        self.rejecters, self.is_rejected = set(), False

    def met(self):
        return sum(stage.test() for stage in self.stages)

    def state(self, day):
        if self.is_rejected or self.met() == len(self.stages):
            return "rejected" if self.is_rejected else "approved"
        return "lapsed" if day > self.since and day - self.since >= RULES.lapse_days else "open"

    def answer(self, person, day, approves):
        refuse(self.state(day) != "open" or person not in self.approvers, "no answer is wanted")
        if approves:
            self.approve(person, day)
        elif RULES.rejection == "restart":
            for stage in self.stages:
                stage.people.clear()
        else:
            self.rejecters.add(person)
            self.is_rejected = RULES.rejection == "veto" or len(self.rejecters) > 1
        return self.state(day)

    def approve(self, person, day):
        if person == self.person and RULES.own_approval != "counts":
            refuse(RULES.own_approval == "error", "their own request")
            return
        again = any(person in stage.people for stage in self.stages)
        refuse(again and RULES.second_approval == "error", "they have approved")
        stage = self.stages[self.met()]
        refuse(not stage.roles & set(self.approvers[person]), "not their stage")
        stage.people[person] = self.approvers[person]
        self.since = day if day > self.since and RULES.lapse_from == "approval" else self.since


def blanked(value, method, count=0):
    if method == "hide":
        return {
            "same": "#" * len(value),
            "letters": re.sub("[A-Za-z0-9]", "#", value),
            "fixed": "[hidden]",
        }[RULES.hidden_text]
    if method == "initials":
        return "".join(word[0].upper() + RULES.initials for word in value.split())
    if method == "band":
        low = value - value % (RULES.band + 1)
        return f"{low}-{low + RULES.band}"
    return (
        value[:4] + RULES.year_form
        if method == "year"
        else value[-int(count) :].rjust(len(value), RULES.blank_mark)
    )


def blank_at(holder, path, method):
    keys = (
        list(holder)
        if isinstance(holder, dict)
        else range(len(holder))
        if isinstance(holder, list)
        else []
    )
    for key in (key for key in keys if path[0] in ("*", key)):
        if path[1:]:
            blank_at(holder[key], path[1:], method)
        elif method == ["drop"]:
            del holder[key]
        else:
            holder[key] = blanked(holder[key], *method)


class Session:
    def __init__(self):
        self.requests = {}
        self.policies, self.grants, self.stand_ins, self.lines, self.day, self.count = (
            [],
            [],
            [],
            [],
            0,
            0,
        )

    def add(self, policy):
        new = Policy(policy, self.count + 1)
        old = [each for each in self.policies if each.text == policy]
        if old and RULES.same_policy != "adds":
            refuse(RULES.same_policy == "error", "it is there already")
            return old[0].number
        self.policies.append(new)
        self.count += 1
        return new.number

    def drop(self, number):
        refuse(number not in [each.number for each in self.policies], "an unknown policy")
        self.policies = [each for each in self.policies if each.number != number]
        if RULES.reuse == "shifts":
            self.count -= 1
            for each in self.policies:
                each.number -= each.number > number

    def grant(self, member, role, options=None):
        options = options or {}
        new = Grant(
            member,
            role,
            options.get("site"),
            self.day + (options.get("days") or int(RULES.default_days)),
        )
        if self._graph(new.site, 10).has_link(role, member) and RULES.circle != "allowed":
            return refuse(RULES.circle == "error", "a circle")
        for old in [
            each
            for each in self.grants
            if (each.member, each.role, each.site) == (member, role, new.site)
        ]:
            refuse(RULES.regrant == "error", "it is granted already")
            new.end = max(new.end, old.end) if RULES.regrant == "longer" else new.end
            self.grants.remove(old)
        return self.grants.append(new)

    def revoke(self, member, role):
        kept = [each for each in self.grants if (each.member, each.role) != (member, role)]
        refuse(kept == self.grants and RULES.no_grant == "error", "no such grant")
        self.grants = kept

    def stand_in(self, person, other, days):
        self.stand_ins.append(Grant(person, other, None, self.day + days))

    def wait(self, days):
        self.day += days
        for held in (self.grants, self.stand_ins):
            held[:] = [
                each
                for each in held
                if each.end > self.day or (each.end == self.day and RULES.last_day == "holds")
            ]

    def may(self, person, action, path, options=None):
        person = named(person)
        allowed, _ = self._decide(person, action, path, options or {})
        self.lines.append(
            (self.day, person, action, path, allowed, (options or {}).get("emergency"))
        )
        return allowed

    def why(self, person, action, path, options=None):
        return self._decide(named(person), action, path, options or {})[1]

    def roles(self, person, site=None):
        site = site or RULES.no_site
        return sorted(
            self._roles(person, site)
            if RULES.listed == "all"
            else self._graph(site, 1).get_roles(person)
        )

    def who(self, action, path, options=None):
        people = {each.member for each in self.grants} - {each.role for each in self.grants}
        if self.stand_ins and RULES.considered == "stand_ins":
            people |= {each.member for each in self.stand_ins}
        return sorted(
            person for person in people if self._decide(person, action, path, options or {})[0]
        )

    def log(self):
        lines = []
        for day, person, action, path, allowed, emergency in self.lines:
            words = {
                "DAY": str(day),
                "PERSON": person,
                "ACTION": action,
                "PATH": path,
                "ANSWER": RULES.answers.split()[not allowed],
            }
            if emergency or RULES.logged in ("all", "yes" if allowed else "no"):
                lines.append(re.sub("[A-Z]+", lambda word, words=words: words[word[0]], RULES.line))
        return lines

    def is_open(self, rota, moment):
        day, time = moment.split()
        return rota_minutes(rota)[DAYS.index(day) * DAY + minute_of(time)] == "1"

    def hours(self, rota):
        runs = [
            (*divmod(run.start(), DAY), len(run[0]))
            for run in re.finditer("1+", rota_minutes(rota))
        ]
        return [
            [f"{DAYS[day]} {time // 60:02}:{time % 60:02}", length] for day, time, length in runs
        ]

    def request(self, name, person, rule, approvers):
        refuse(name in self.requests, "the name is in use")
        self.requests[name] = Request(person, rule, approvers, self.day)

    def approve(self, name, person):
        return self.requests[name].answer(person, self.day, approves=True)

    def reject(self, name, person):
        return self.requests[name].answer(person, self.day, approves=False)

    def progress(self, name):
        return {"state": self.requests[name].state(self.day), "stage": self.requests[name].met()}

    def blank(self, record, rules):
        record = copy.deepcopy(record)
        for path, *method in map(str.split, rules):
            refuse(
                method[0] not in ("drop", "hide", "initials", "last", "year", "band"),
                "an unknown method",
            )
            blank_at(record, path.split("."), method)
        return record

    def _graph(self, site, depth):
        graph = default_role_manager.RoleManager(depth + 1)
        for each in self.grants:
            if each.site in (None, site):
                graph.add_link(each.member, each.role)
        return graph

    def _roles(self, person, site):
        graph, found = self._graph(site, 10), set()
        for steps in range(10):
            if steps > 1 and steps >= RULES.depth:
                break
            more = {role for member in [person, *found] for role in graph.get_roles(member)}
            if more == found:
                break
            found = more
        return found

    def _own_answer(self, person, action, path, site, facts):
        subjects = {person, *self._roles(person, site)}
        fitting = [
            each
            for each in self.policies
            if each.subject in subjects
            and each.site in (None, site)
            and each.has_action(action)
            and each.has_path(path, person)
        ]
        applying = {str(each.number): each for each in fitting if each.has_facts(facts)}
        if not applying:
            return path.startswith(("/public/", "/menus/")) and bool(
                RULES.silent
            ) and path.startswith(RULES.silent), None
        enforcer = casbin.Enforcer(casbin.Enforcer.new_model(text=MODEL))
        enforcer.add_function("applies", applying.__contains__)
        ranked = (
            sorted(applying.values(), key=lambda each: each.rank(person))
            if len(applying) > 1
            else applying.values()
        )
        enforcer.add_policies([[each.subject, str(each.number), each.effect] for each in ranked])
        allowed, policy = enforcer.enforce_ex(person, action, path, site)
        return allowed, int(policy[1])

    def _is_locked_out(self, person):
        today = "".join(
            "y" if line[4] else "n" for line in self.lines if line[:2] == (self.day, person)
        )
        return "nnn" in today and "n" * RULES.strikes in today

    def _decide(self, person, action, path, options):
        if self._is_locked_out(person):
            return False, None
        path = (
            path.lower() if path != path.lower() and RULES.path_case == "lower" else path
        ).rstrip("/")
        question = action, path, options.get("site") or RULES.no_site, options.get("facts", {})
        is_away = any(each.role == person for each in self.stand_ins) and RULES.absent == "loses"
        answer = (False, None) if is_away else self._own_answer(person, *question)
        for each in self.stand_ins:
            if not answer[0] and each.member == person and RULES.stand_in in ("any", action):
                theirs = self._own_answer(each.role, *question)
                answer = theirs if theirs[0] else answer
        if answer[0] or not options.get("emergency"):
            return answer
        roles = self._roles(person, question[2])
        is_staff = RULES.responder in roles if RULES.responder else roles
        return (
            (True, None)
            if is_staff
            and {"all": True, "read": action == "read", "silent": not answer[1]}[RULES.override]
            else answer
        )
