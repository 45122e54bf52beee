"""Filling an app's forms and sending them."""

from dataclasses import replace

from teamgym.tasks.asuka import meaning, narration
from teamgym.tasks.asuka.browser import Answer
from teamgym.tasks.asuka.script import Step, pairs
from teamgym.tasks.asuka.session import Plan, Session
from teamgym.tasks.asuka.subjects import SubjectForm
from teamgym.tasks.asuka.values import NOW
from teamgym.tasks.asuka.vocabulary import Query

MAX_STEPPER_CLICKS = 40
BLANKS = "blanks"
"""The doubt whether a form also needs the fields that the script says nothing about."""


def _doubt(args: Query) -> str:
    return f"fill {args['want']['texts'][0]}"


class FormFiller:
    """The `fill` and `submit` actions of one visit."""

    def __init__(self, session: Session) -> None:
        self.session, self.words = session, session.words
        self._set: set[str] = set()
        """The fields that have taken a value, so that the app is known to have them."""
        self._ahead: list[Plan] = []
        """What the page has done already about the next fields of the current `fill`."""

    def answers(self, step: Step | None) -> list[Answer]:
        """The values of a `fill`, for an app that asks for them in prompts."""
        if step is None or step.verb != "fill":
            return []
        answers = []
        for name, value, _ in pairs(step):
            want = self.words.name(name)
            names = [phrase for phrase, _ in want["phrases"] if phrase.isascii() and phrase]
            text = self.words.value(value)["text"]
            answers.append(Answer(text=text, names=names, rivals=self.words.other_fields(name)))
        return answers

    def fill(self, step: Step, *, may_be_prevented: bool = False) -> None:
        """Set the fields of one form.

        Args:
            step: A `fill`.
            may_be_prevented: Whether the values are wrong on purpose, so that a form that doesn't
                offer them has refused them.

        Raises:
            StepFailed: A field that isn't optional is missing.
        """
        session, entries = self.session, list[str]()
        session.prevented = False
        sender = step.subject and step.via and self.words.name(step.via)
        if step.subject:
            found = SubjectForm(session, step, self.answers(step)).open()
            if found is None:
                self._without_form(step, may_be_prevented=may_be_prevented)
                return
            step = found
        requests: list[Query] = [each | {"sender": sender} for each in self._requests(step)]
        self._ahead = []
        try:
            for index, (name, text, optional) in enumerate(pairs(step)):
                value = requests[index]["value"]
                plan = self._enter(step, requests[index:], first=not entries, optional=optional)
                if session.prompted:
                    entries = [narration.quoted(each["text"]) for each in self.answers(step)]
                    return
                if plan.get("unproven") and not session.ask("narrowed"):
                    plan = {"missing": True}
                missing = "missing" in plan
                if missing and index and (own := self._in_panel_of_choice(step, index)):
                    entries = []
                    self.fill(own, may_be_prevented=may_be_prevented)
                    return
                withheld = plan.get("closed") or (missing and name in self._set)
                if withheld and may_be_prevented:
                    session.prevented = True
                    entries.append(f"not {narration.quoted(value['text'])}, which wasn't on offer")
                    return
                if missing and not optional:
                    target = f" to “{value['text']}”" if text else ""
                    place = narration.place(step, self.words)
                    message = (
                        f"I couldn't find where to set {self.words.said(name)}{target}{place}."
                    )
                    raise session.failure(message, step, f"fill {name}", "field")
                if not missing:
                    # A field is named the first time, and after that only when it is left blank.
                    named = plan.get("name") and not (name in self._set and value["text"].strip())
                    label = f" as {narration.quoted(plan['name'])}" if named else ""
                    self._set.add(name)
                    entries.append(narration.quoted(value["text"]) + label)
        finally:
            if entries:
                place = narration.place(step, self.words)
                session.deeds.append(f"entered {', '.join(entries)}{place}")

    def _requests(self, step: Step) -> list[Query]:
        """For each field of `step`, the arguments of the page's `fill`."""
        words, session = self.words, self.session
        wants = {pair.name: words.name(pair.name) for pair in pairs(step)}
        needed = [pair.name for pair in pairs(step) if not pair.optional]
        requests = []
        for name, text, _ in pairs(step):
            others = [{"phrases": wants[other]["phrases"]} for other in wants if other != name]
            requests.append(
                {
                    "want": wants[name] | {"companions": others, "alone": needed == [name]},
                    "value": words.value(text),
                    "where": session.where(step),
                    "subject": step.subject and words.sought(step.subject),
                    "hasOpener": bool(step.via),
                }
            )
        return requests

    def _set_field(self, args: Query, later: list[Query]) -> Plan:
        """Set one field. For speed the page goes on to the `later` ones, while all is plain."""
        session = self.session
        if self._ahead:
            plan = self._ahead.pop(0)
            session.note_doubt(_doubt(args), plan)
            return plan
        then = [each | {"choice": session.choices.get(_doubt(each), 0)} for each in later]
        plan = session.act("fill", doubt=_doubt(args), then=then, **args)
        self._ahead = plan.pop("following", [])
        return plan

    def _in_panel_of_choice(self, step: Step, index: int) -> Step | None:
        """The `fill` as it applies to an app with a form for each choice of field `index`."""
        session, all_pairs = self.session, pairs(step)
        choice = all_pairs[index].value
        region, want = self.words.sought(choice), self.words.name(all_pairs[0].name)
        if step.region or step.item or all_pairs[index].optional or not choice.strip():
            return None
        if "texts" not in region or not session.ask("formOfChoice", region=region, want=want):
            return None
        session.act("abandon")
        return replace(step, args=step.args[:index] + step.args[index + 1 :], region=choice)

    def _without_form(self, step: Step, *, may_be_prevented: bool) -> None:
        """An entry has no such form. That is a refusal if the script has used one before."""
        name, in_row = pairs(step)[0].name, replace(step, item=step.subject)
        place = narration.place(in_row, self.words)
        if not (may_be_prevented and name in self._set):
            message = f"I couldn't find where to set {self.words.said(name)}{place}."
            raise self.session.failure(message, in_row, f"fill {name}", "button")
        self.session.prevented = True
        self.session.deeds.append(f"found no way to enter that{place}")

    def _enter(self, step: Step, requests: list[Query], *, first: bool, optional: bool) -> Plan:
        """Set the field of the first of `requests`, whatever it takes."""
        session = self.session
        if session.prompted:
            return {}
        args: Query = requests[0] | {"first": first}
        want, value = args["want"], args["value"]

        def attempt(guess: bool) -> Plan:
            plan = self._set_field(args, requests[1:])
            if "missing" not in plan or not guess or plan["closed"]:
                return plan
            least = meaning.SAME_NAME if optional else meaning.WORTH_A_TRY
            guesses: Query = {"want": session.widened(want, plan["names"], least)}
            guesses |= {"guess": not optional, "hasOpener": False}
            if value["choices"]:
                guesses["value"] = session.widened(value, plan["choices"], meaning.SAME_NAME)
            return session.act("fill", doubt=_doubt(args), **args | guesses)

        if first and not optional:
            plan = session.search(step, attempt, self.answers(step))
        else:
            plan = attempt(session.guesses)
            if "missing" in plan and not plan["closed"] and not optional:
                # Part of the form may be folded away, or still on its way.
                session.act("unfold")
                session.browser.wait(1000)
                plan = attempt(session.guesses)
        if plan.get("choose"):
            plan = session.act("choose", value=value) | {"name": plan["name"]}
        if plan.get("keypad"):
            for digit in value["text"]:
                session.act("keypad", digit=digit)
        for _ in range(MAX_STEPPER_CLICKS):
            if not plan.get("again"):
                break
            count, plan = plan["count"], session.act("fill", **args)
            if plan.get("count") == count:
                return {"closed": True}
        return plan

    def complete(self) -> None:
        """Put something harmless into the fields that the app needs and the script leaves out."""
        everything = bool(self.session.choices.get(BLANKS))
        self.session.act("complete", doubt=BLANKS, all=everything, today=NOW.date().isoformat())

    def apply(self, token: str | None) -> None:
        """Make what was just entered take effect, in an app that may need no button for that."""
        want = self.words.name(token or "apply|set|update|save") | {"near": token is None}
        self.session.note_click(self.session.act("apply", want=want))

    def submit(self, token: str) -> None:
        """Send the form just filled: by its button, or else by Enter or a button beside it."""
        session = self.session
        # A search box has its own button or none, never the page's "Filter".
        want = self.words.name(token) | {"near": token == "search"}
        if not want["near"]:
            self.complete()
        for tried in range(2):
            plan = session.act("submit", doubt=f"submit {token}", want=want, tried=tried)
            session.note_click(plan)
            if plan.get("press") == "Enter" and plan["effect"]:
                session.deeds.append("pressed Enter")
            if "click" in plan:
                session.note_click(session.act("confirm", want=want))
            if plan.get("skip") or plan.get("sure") or plan["effect"]:
                return
