"""Apps as models write them: in their own words, with careless markup, across several views."""

import pytest

from teamgym.tasks.asuka.task import CATALOGUE
from teamgym.tasks.asuka.tester import play

LIST = """<ul id=list></ul><script>
const make = (textContent) => Object.assign(document.createElement("li"), { textContent });
function add(text) { list.append(make(text)) }
</script>"""
ENTRY = "fill title={a} via add; submit add\n> Listed. => see {a}"


def passes(result):
    return [finding.passed for finding in result.findings]


@pytest.fixture
def released(browser):
    """Play a criterion of a released task on a page."""

    def run(task_name, criterion_id, page):
        task = CATALOGUE.load(task_name)
        browser.load({"index.html": f"<!doctype html>{page}".encode()})
        [criterion] = [each for each in task.criteria if each.id == criterion_id]
        return passes(play(browser, task, criterion, "0"))

    return run


def test_a_refusal_is_seen_when_it_repeats_or_has_words_of_its_own(judge):
    page = """<input id=t aria-label=Title><button onclick="t.value.length > 5
    ? add(t.value) : (note.innerText ||= 'That one is a bit brief')">Add</button><p id=note></p>"""
    script = """fill title=ab; submit add\n> First. => error
    fill title=cd; submit add\n> Again. => error
    fill title={a}; submit add\n> Accepted, though the message stays. => error"""
    assert passes(judge(page + LIST, script)) == [True, True, False]


def test_good_news_is_no_refusal(judge):
    page = """<input aria-label=Title><button onclick="n.innerText = 'Saved to your list'">Add
    </button><p id=n>"""
    assert not judge(page, "fill title={a}; submit add\n> Refused. => error").passed


def test_a_list_that_leaves_a_wrong_time_out_has_refused_it(judge):
    page = "<label>Time <select><option>09:00<option>09:30</select></label><button>Add</button>"
    assert judge(page, "fill time=08:30; submit add\n> Refused. => error").passed
    assert not judge(page, "fill time=09:30; submit add\n> Refused. => error").passed


def test_decoration_is_not_glued_to_a_name(judge):
    page = """<div aria-label=Filter><button onclick="add('Chosen')"><span aria-hidden=true
    style="display:inline-block;margin-right:9px">R</span>Rosalind</button></div>"""
    assert judge(page + LIST, "fill filter=Rosalind\n> Picked. => see Chosen").passed


def test_a_field_that_shows_only_an_example_is_found(released):
    page = "<input placeholder='e.g. Stretch'><input type=number placeholder='Days per week'>"
    assert released("habits", "form", page) == [True, True]
    assert released("habits", "form", page.replace("e.g. Stretch", "Colour")) == [False, True]


def test_a_label_is_charged_only_where_it_was_asked_for(released):
    posts = {"Slugs ate my lettuce": 23, "When to prune roses": 16}
    posts |= {"Compost smells sour": 57, "Aphids on broad beans": 34}
    page = "".join(
        f"<article><button onclick='nextSibling.innerText++'>▲</button><b>{score}</b><h3>{title}"
        "</h3></article>"
        for title, score in posts.items()
    )
    assert released("forum", "up", page) == [True, True, True]
    assert not released("forum", "list", page)[2]


def test_a_fixed_list_is_no_place_to_type(released):
    page = "<label>Title <input></label><label>Assignee <select><option>Kim</select></label>"
    assert released("kanban", "form", page)[:2] == [True, False]


def test_a_due_date_alone_is_not_payment_terms(released):
    page = "<p>Issued 12 March 2025, and due 11 April 2025"
    assert released("invoice", "due", page) == [True, False, False]


def test_filter_buttons_are_not_a_form(released):
    buttons = "".join(f"<button>{name}</button>" for name in ("All", "Growing", "Pests", "Swaps"))
    assert not any(released("forum", "form", f"<div role=group aria-label=Topic>{buttons}</div>"))


@pytest.mark.parametrize(
    "form",
    [
        "<input id=t aria-label=Title><b onclick='add(t.value)'>Jot it</b>",
        "<input id=t aria-label='What did you buy?' onchange='add(value)'>",
        "<form onsubmit='add(t.value); return false'><input id=t aria-label=Title>"
        "<input required type=email aria-label=Contact><button>Off we go</button></form>",
        "<input id=t aria-label=Title><input id=s aria-label=Shop>"
        "<button onclick='s.value && add(t.value)'>Add</button>",
        "<input id=t aria-label=Title><button onclick='t.value = ``'>New</button>"
        "<button onclick='add(t.value)'>Post</button>",
    ],
    ids=["own words", "question", "required extra", "unmarked extra", "second candidate"],
)
def test_a_form_is_sent_whatever_it_is_called(judge, form):
    assert judge(form + LIST, ENTRY).passed


ICON = "<svg width=16 height=16 {}></svg>"


@pytest.mark.parametrize(
    "controls",
    [
        f"<button>{ICON.format('')}</button><button onclick='parentNode.remove()'>"
        f"{ICON.format('')}</button>",
        "<span class=x>✕</span><script>document.querySelector('.x').addEventListener('click', "
        "(event) => event.target.parentNode.remove())</script>",
        f"<button onclick='parentNode.remove()'>{ICON.format('class=trash')}</button>",
        "<button onclick='parentNode.remove()'>Erase</button>",
    ],
    ids=["unnamed icons", "plain span", "named icon", "like meaning"],
)
def test_careless_buttons_are_found(judge, controls):
    page = f"<ul><li>Milk<li>Bread {controls}</ul>"
    assert judge(page, "click delete in Bread\n> Gone. => no Bread; see Milk").passed


def test_an_items_details_are_opened_to_find_its_button(judge):
    page = """<ul><li>Milk<li id=row onclick='d.showModal()'>Bread</ul>
    <dialog id=d><button onclick='row.remove(); d.close()'>Delete</button></dialog>"""
    assert judge(page, "click delete in Bread\n> Gone. => no Bread; see Milk").passed


def test_other_tabs_are_searched_but_modes_and_filters_are_not(judge):
    tabs = """<nav><button onclick='one.hidden = false; two.hidden = true'>Today</button>
    <button onclick='one.hidden = true; two.hidden = false'>Figures</button></nav>
    <h2 id=one>Welcome</h2><div id=two hidden><h2>Summary</h2>Total: 12</div>"""
    assert judge(tabs, "> There. => number total 12").passed
    modes = """<nav><button>Focus</button><button onclick='t.innerText = `05:00`'>Break</button>
    </nav><p id=t>25:00"""
    assert not judge(modes, "> There. => see 05:00").passed


BOARD = """<style>section {{ float: left; width: 200px; height: 200px }}</style>
<section id=a><h2>To Do</h2><div id=card {card}><b>Milk</b> {inner}</div></section>
<section id=b {column}><h2>Done</h2></section>"""


@pytest.mark.parametrize(
    ("card", "inner", "column", "works"),
    [
        ("draggable=true", "", "ondragover='return false' ondrop='b.append(card)'", True),
        ("", "", "onpointerup='b.append(card)'", True),
        ("", "<button onclick='b.append(card)'>→</button>", "", True),
        ("draggable=true", "", "", False),
    ],
    ids=["native", "pointer", "arrow", "no drop"],
)
def test_an_item_is_moved_by_any_means(judge, card, inner, column, works):
    page = BOARD.format(card=card, inner=inner, column=column)
    assert judge(page, "move Milk Done\n> Moved. => see Milk under Done").passed == works


def test_an_exported_file_can_be_imported_elsewhere(judge):
    page = """<button id=save>Download</button><button id=load>Restore</button><p id=p><script>
    const make = (tag, more) => Object.assign(document.createElement(tag), more);
    save.onclick = () =>
      make("a", { download: "a.csv", href: URL.createObjectURL(new Blob(["Milk,12"])) }).click();
    load.onclick = () => make("input", { type: "file",
      async onchange() { p.innerText = await this.files[0].text() } }).click();</script>"""
    script = """click export\n> Saved. => exported Milk 12\n> Not all. => exported Bread
    forget; upload import\n> Back. => see Milk"""
    assert passes(judge(page, script)) == [True, False, True]


@pytest.mark.parametrize(
    ("line", "said"),
    [("You have gone past your budget", True), ("You are still under your budget", False)],
)
def test_a_message_is_matched_by_meaning_and_not_by_its_opposite(judge, line, said):
    script = '> Warned. => says "over budget|budget exceeded|!within budget|!under budget"'
    assert judge(f"<p>{line}", script).passed == said


def test_an_unmistakable_sum_needs_no_particular_label(judge):
    page = "<p>Damage so far: $41.37</p><p>Entries: 2</p>"
    script = "> A. => number total 41.37\n> B. => number total 2"
    assert passes(judge(page, script)) == [True, False]


def test_a_result_says_what_was_done_and_seen(judge):
    page = "<input id=t aria-label=Title><button onclick='add(`Oops`)'>Add</button>" + LIST
    [finding] = judge(page, "fill title=Milk; submit add\n> Listed. => see Milk").findings
    assert finding.did == "I entered “Milk” as “Title”; clicked “Add”."
    assert finding.saw == "What was new on the page read “Oops”."
