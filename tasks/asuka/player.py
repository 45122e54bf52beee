"""The actions of a script, done as a patient person would do them."""

from teamgym.tasks.asuka import meaning, narration
from teamgym.tasks.asuka.browser import Answer
from teamgym.tasks.asuka.forms import FormFiller
from teamgym.tasks.asuka.script import Step
from teamgym.tasks.asuka.session import PATIENCE, Plan, Session, StepFailed
from teamgym.tasks.asuka.vocabulary import COMMON, Query

_MOST_NUDGES = 6
_ABSENCE_SECONDS = 600
"""A user who waits this long and then reloads has been away, with the app closed."""


class ScriptPlayer:
    """Takes the actions of one visit."""

    def __init__(self, session: Session) -> None:
        self.session, self.words = session, session.words
        self.forms = FormFiller(session)
        self._filling = False
        """Whether the last action filled a form, so that a click or a key now sends it."""
        self._places: dict[tuple[str, str], int] = {}
        """Where among an item's controls each name was last found."""
        self._file: dict[str, str] | None = None
        """The last file that the app gave, kept over a reload."""

    def do(self, step: Step, following: Step | None = None, *, wrong: bool = False) -> None:
        """Take one action.

        Args:
            step: The action.
            following: The next step, whose values answer any prompts.
            wrong: Whether the script expects the app to refuse what is entered.

        Raises:
            StepFailed: The app has no control for it.
        """
        session, browser = self.session, self.session.browser
        args = [self.words.text(arg) for arg in step.args]
        match step.verb:
            case "fill":
                self.forms.fill(step, may_be_prevented=wrong)
            case "click":
                self.click(step, following)
            case "visit":
                session.visit(step.args[0], session.where(step))
            case "submit":
                self.forms.submit(step.args[0] if step.args else "submit")
            case "apply":
                self.forms.apply(step.args[0] if step.args else None)
            case "press":
                if self._filling and session.guesses and args[0] == "Enter":
                    self.forms.complete()
                for key in args:
                    if "missing" in session.act("key", press=key, sending=self._filling):
                        raise StepFailed(f"I couldn't find a key called “{key}”.")
                session.deeds.append(f"pressed {', '.join(args)}")
            case "type":
                session.act("key", type=args[0], sending=self._filling)
                session.deeds.append(f"typed {narration.quoted(args[0])}")
            case "tap":
                for tile in args[1:]:
                    if "missing" in session.act("tap", count=int(args[0]), index=int(tile) - 1):
                        message = f"I couldn't find a board of {args[0]} tiles."
                        raise StepFailed(message, "tap", "I saw no board of equal squares.")
                session.deeds.append(f"clicked square {', '.join(args[1:])}")
            case "move" | "raise":
                self.move(step)
            case "upload":
                self.upload(step)
            case "wait":
                self.wait(float(args[0]), following)
            case "reload":
                self._keep_file()
                browser.reload()
                session.deeds.append("reloaded the page")
            case "forget":
                self._keep_file()
                browser.forget()
                session.deeds.append("opened the app on another computer")
            case "resize":
                browser.resize(int(args[0]))
                session.deeds.append(f"made the window {args[0]} pixels wide")
        self._filling = step.verb in ("fill", "type")

    def wait(self, seconds: float, following: Step | None) -> None:
        """Let time pass. The app's timers run, unless the user is away."""
        browser = self.session.browser
        if following and following.verb == "reload" and seconds >= _ABSENCE_SECONDS:
            browser.skip(round(seconds * 1000))
        else:
            browser.wait(round(seconds * 1000))
        self.session.deeds.append(f"waited {narration.duration(seconds)}")

    def click(self, step: Step, following: Step | None) -> None:
        """Click a control, and agree if the app asks whether to go on."""
        session, token = self.session, step.args[0]
        want, where = self.words.name(token), session.where(step)
        answers = self.forms.answers(following)
        memory = (token, self.words.text(step.item or ""))
        edits = bool(step.item) and "edit" in want["texts"]
        if self._filling and session.guesses and not step.item:
            self.forms.complete()

        def attempt(guess: bool) -> Plan:
            args: Query = {"want": want, "where": where, "sending": self._filling}
            plan = session.act("click", answers, doubt=f"click {token}", **args)
            if "missing" not in plan or not guess:
                return plan
            wider = want
            if self.words.is_name(token) and memory not in self._places:
                wider = session.widened(want, plan["names"], meaning.WORTH_A_TRY)
            args |= {"want": wider, "guess": True, "previous": self._places.get(memory)}
            return session.act("click", answers, doubt=f"click {token}", **args)

        plan = session.search(step, attempt)
        if "missing" in plan and step.item and not plan.get("absent"):
            plan = self._through_item(step, answers, edits=edits)
        if "missing" in plan:
            place = narration.place(step, self.words)
            message = f"I couldn't find anything like {self.words.said(token)} to click{place}."
            raise session.failure(message, step, f"click {token}", "button")
        session.note_click(plan, step)
        if step.item and "place" in plan:
            self._places[memory] = plan["place"]
        if "click" in plan:
            session.note_click(session.act("confirm", want=want))
            # Otherwise what follows would be typed into the form for a new item.
            if step.item and edits and answers and not self._editor_opens(step):
                message = f"I couldn't find a way to edit {self.words.said(step.item)}."
                raise session.failure(message, step, f"click {token}", "button")

    def _through_item(self, step: Step, answers: list[Answer], *, edits: bool) -> Plan:
        """Look for the control in an item's menu, its details or its editor."""
        session = self.session
        want, where = self.words.name(step.args[0]), session.where(step)
        if session.guesses:
            for opener in ("menu", "item") if edits else ("menu", "item", "edit"):
                if opener == "item":
                    plan = session.act("clickItem", answers, where=where, edits=edits)
                else:
                    plan = session.act("click", want=COMMON[opener], where=where, strict=True)
                if not plan.get("effect"):
                    continue
                if edits and (
                    session.prompted or session.ask("editable", where=where, strict=True)
                ):
                    return plan
                inner = session.act("click", answers, want=want, where={}, fresh=True)
                if "missing" in inner and session.ask("editable", where=where, strict=True):
                    # An editor that is always on the page has buttons for the entry that is open.
                    inner = session.act("click", answers, want=want, where={}, ofEditor=True)
                if "missing" not in inner:
                    return {key: value for key, value in inner.items() if key != "place"}
        if edits:
            return session.act("clickItem", answers, where=where, clicks=2, edits=True)
        return {"missing": True}

    def _editor_opens(self, step: Step) -> bool:
        session = self.session
        if session.prompted or session.ask("editable", where=session.where(step)):
            return True
        session.browser.wait(sum(PATIENCE))
        return bool(session.ask("editable", where=session.where(step)))

    def move(self, step: Step) -> None:
        """Move an item into a region or above another item, by whatever means the app has."""
        session, (item, target) = self.session, step.args
        held = Step(step.verb, (), item=item, region=step.region)
        where, goal = session.where(held), self.words.sought(target)
        aim: Query = {"onto": goal} if step.verb == "move" else {"above": goal}
        relation = "to" if step.verb == "move" else "above"
        story = f"{self.words.said(item)} {relation} {self.words.said(target)}"

        def arrived() -> bool:
            if step.verb == "move":
                check = {"name": "see", "wants": [where["item"]], "where": {"region": goal}}
            else:
                check = {"name": "order", "wants": [where["item"], goal], "where": {}}
            return bool(session.ask("check", negated=False, **check)["holds"])

        def choose(within: object) -> bool:
            value = self.words.value("|".join(self.words.choices(target)))
            plan = session.act("fill", want=COMMON["move"], value=value, where=within, first=True)
            return "missing" not in plan

        def nudge() -> bool:
            for count in range(_MOST_NUDGES):
                plan = session.act("nudge", where=where, **aim)
                if "missing" in plan:
                    return count > 0
                if arrived() or not plan.get("effect"):
                    break
            return True

        def through_editor() -> bool:
            if "missing" in session.act("click", want=COMMON["edit"], where=where):
                session.act("clickItem", where=where, edits=True)
            if not session.ask("editable", where=where, strict=True) or not choose({}):
                return False
            session.act("submit", want=self.words.name("save"))
            return True

        if step.verb == "move" and choose(where):
            session.deeds.append(f"moved {story} with its own control")
        elif "missing" not in session.act("drag", where=where, markedOnly=True, **aim):
            session.deeds.append(f"dragged {story}")
        elif nudge():
            session.deeds.append(f"moved {story} with its arrows")
        elif step.verb == "move" and through_editor():
            session.deeds.append(f"moved {story} by editing it")
        elif session.act("drag", where=where, **aim).get("effect") and arrived():
            session.deeds.append(f"dragged {story}")
        else:
            raise session.failure(f"I couldn't move {story}.", held, step.verb, "button")

    def _keep_file(self) -> None:
        self._file = self.session.ask("exportedFile") or self._file

    def upload(self, step: Step) -> None:
        """Give the app a file: by a file chooser, or else by pasting its text."""
        session, token = self.session, step.args[0]
        self._keep_file()
        file = self._file
        if len(step.args) > 1:
            text = self.words.text(step.args[1])
            file = {"name": "import.json" if text.startswith("[") else "import.csv", "text": text}
        if file is None:
            raise StepFailed("I had no file to give it.", "export", "The app had given me no file.")
        want = self.words.name(token)

        def offer() -> bool:
            if "missing" not in session.act("upload", want=want, file=file):
                return True
            if not session.visit(token, {}):
                return False
            return "missing" not in session.act("upload", want=want, file=file, again=True)

        def paste() -> bool:
            value = {"text": file["text"], "kind": "text", "phrases": []}
            return "missing" not in session.act("paste", want=want, value=value)

        if offer() or (not paste() and session.in_other_views(offer)):
            session.deeds.append(f"gave it a file that read {narration.quoted(file['text'])}")
            session.note_click(session.act("proceed", want=want))
        elif paste():
            session.deeds.append(f"pasted {narration.quoted(file['text'])}")
            self.forms.submit(token)
        else:
            message = "I couldn't find where to give it a file."
            raise session.failure(message, step, f"upload {token}", "button")
