import pytest

from teamgym.envs.icae.state import AskedQuestion
from teamgym.envs.icae.user import NOT_A_QUESTION
from teamgym.envs.icae.v1 import matching, user
from teamgym.envs.icae.v1.proposals import is_wanted
from teamgym.envs.icae.v1.questions import questions
from teamgym.sandbox import backend
from teamgym.tasks.icae.v1.task import CATALOGUE
from teamgym.tasks.icae.v1.wishes import Wishes

TASK = CATALOGUE.load("money-amounts")
OWN = TASK.manifest.package_draw()
WISHES = Wishes(TASK, OWN, backend())
ANSWERS = {id_: TASK.manifest.fill(c.answer, OWN) for id_, c in TASK.manifest.constraints.items()}
LEFTOVER = "Who gets the leftover cents when a bill is split?"


def dialogue(*messages, wishes=WISHES, earlier=(), budget=16):
    exchanges = list(earlier)
    for message in messages:
        reply = user.reply(wishes, "embedding", message, exchanges, budget)
        exchanges.append(
            AskedQuestion("dev_0", message, reply.text, list(reply.revealed), reply.cost)
        )
    return exchanges


@pytest.mark.parametrize(
    ("message", "count"),
    [
        ("How are halves rounded, and who gets the leftover cents?", 2),
        ("How does a switch behave, when present and when absent?", 1),
        ("In the pipe style, how is the rule drawn?", 1),
        ('Is "what? and why" a valid name?', 1),
        ("I will round up. OK? What about zero?", 2),
        ("1. Is it sorted\n2. Is it stable", 2),
    ],
)
def test_a_message_is_taken_apart_into_its_questions(message, count):
    assert len(questions(message)) == count


def test_each_part_of_a_question_is_answered():
    (asked,) = dialogue("How does Indian grouping work, and who gets the leftover cents of a bill?")
    assert {"indian-grouping", "split-remainder"} <= set(asked.revealed)


def test_a_follow_up_is_read_with_the_question_before():
    follow_up = "And for negative ones?"
    assert "split-remainder" not in dialogue(follow_up)[0].revealed
    assert "your message 1" in dialogue(LEFTOVER, follow_up)[1].reply


def test_a_record_is_not_recited_again_unless_it_has_changed():
    first, second = dialogue(LEFTOVER, LEFTOVER)
    assert ANSWERS["split-remainder"] in first.reply and second.revealed == []
    assert "your message 1" in second.reply and "own judgement" in second.reply
    changed = dialogue(LEFTOVER, wishes=WISHES.redrawn({"leftover": 1}), earlier=[first])
    assert changed[1].revealed == ["split-remainder"]


def test_it_says_when_it_has_no_view():
    (asked,) = dialogue(f"When is this due? {LEFTOVER}")
    assert asked.revealed == ["split-remainder"] and WISHES.fallback in asked.reply


def test_a_broad_question_gets_the_rules_that_the_budget_can_pay_for():
    broad = "What are the default symbol and separator, the default pattern and negative_pattern?"
    (rich,), (poor,) = dialogue(broad), dialogue(broad, budget=1)
    assert len(rich.revealed) == rich.cost > 1
    assert poor.revealed == rich.revealed[:1] and "I have more" in poor.reply


def test_a_corner_that_no_rule_settles_draws_out_none():
    (asked,) = dialogue("What happens when the precision option is a negative number?")
    assert asked.revealed == [] and asked.reply == WISHES.fallback


def test_each_rule_costs_a_question_and_so_does_each_part_that_finds_nothing_new():
    three = f"When is this due? {LEFTOVER} How does Indian grouping work?"
    first, again = dialogue(three, three)
    assert (len(first.revealed), first.cost, again.revealed, again.cost) == (2, 3, [], 3)
    assert dialogue(f"{LEFTOVER} {LEFTOVER}")[0].cost == 1
    (short,) = dialogue(three, budget=2)
    assert (short.revealed, short.cost) == (["split-remainder"], 2)
    assert "only took in 2" in short.reply


def test_a_list_of_topics_is_sent_back_but_a_question_may_have_examples():
    assert dialogue("rounding, symbols, cents, grouping, negatives")[0].reply == NOT_A_QUESTION
    (asked,) = dialogue(
        "How are negatives written in text (minus, brackets, debit, credit, other)?"
    )
    assert "parentheses" in asked.revealed


@pytest.mark.parametrize(("half", "verdict"), [(1, "Yes."), (2, "No.")])
def test_a_proposal_is_confirmed_or_corrected(half, verdict):
    proposal = "I'll assume that an exact half is rounded away from zero. OK?"
    (asked,) = dialogue(proposal, wishes=WISHES.redrawn({"half": half}))
    assert asked.reply.startswith(verdict) and asked.revealed[0] == "rounding"


@pytest.mark.parametrize(
    "proposal",
    ["I assume halves never go to the even digit.", "I assume even, or away.", "I'll use floats."],
)
def test_an_unclear_proposal_gets_no_verdict(proposal):
    assert is_wanted(TASK.manifest, OWN, "rounding", proposal) is None


def test_every_record_can_be_reached():
    assert matching.check_triggers(TASK).ok
