"""Apps with several forms and figures, in which the tester must tell whose each one is."""

import pytest

from teamgym.tasks.asuka import script
from teamgym.tasks.asuka.task import Criterion
from teamgym.tasks.asuka.tester import play, play_to_failure

ROWS = """<ul><script>
for (const name of ["Milk", "Bread"])
  document.write(`<li><b onclick="opened('{name}')">{name}</b> <i id={name}></i>%s`
    .replaceAll("{name}", name))
</script></ul><script>
let chosen, opened = () => {};
const pay = (name, amount) => (document.getElementById(name).innerText = `Paid ${amount}`);
</script>"""
DIALOG = """<dialog id=d><label>Amount <input id=n></label>
<button onclick='pay(chosen, n.value); d.close()'>Confirm</button></dialog>"""
PAYMENT = """fill amount=17 for Bread via pay; submit pay
> Noted. => see 17 in Bread; no 17 in Milk"""


def passes(result):
    return [finding.passed for finding in result.findings]


@pytest.mark.parametrize(
    "page",
    [
        ROWS % "<input placeholder=0.00><button "
        "onclick=\"pay('{name}', previousSibling.value)\">Pay</button>",
        ROWS % "<button onclick=\"chosen = '{name}'; d.showModal()\">Pay</button>" + DIALOG,
        ROWS % "<button onclick=\"pay('{name}', prompt())\">Pay</button>",
        ROWS % "" + "<select id=s><option>Milk<option>Bread</select><input id=n aria-label=Amount>"
        "<button onclick='pay(s.value, n.value)'>Pay</button>",
        ROWS % "" + DIALOG + "<script>opened = (name) => { chosen = name; d.showModal() }</script>",
    ],
    ids=["in the row", "dialog", "prompt", "shared form", "details"],
)
def test_the_form_for_one_entry_is_found_in_any_design(judge, page):
    assert judge(page, PAYMENT).passed


def test_another_entrys_form_is_not_used(judge):
    page = """<ul><li>Bread<li>Milk <input id=n aria-label=Amount>
    <button onclick='p.innerText = n.value'>Pay</button></ul><p id=p>"""
    assert not judge(page, "fill amount=17 for Bread via pay; submit\n> Noted. => see 17").passed


def test_a_button_of_like_name_does_not_lead_to_another_entrys_form(judge):
    page = """<input id=t aria-label=Title><button onclick='add(t.value)'>Add</button><p id=p>
    <ul id=l></ul><script>function add(name) { l.innerHTML += `<li>${name} ` + (l.innerHTML
      ? `<input id=n aria-label=Amount><button onclick='p.innerText = n.value'>Pay</button>`
      : `<button onclick='this.title = 1'>Pay history</button>`) }</script>"""
    lines = """fill title={a}; submit add; fill title={b}; submit add
    fill amount=17 for {b} via pay; submit pay\n> Its own. => see 17
    fill amount=23 for {a} via pay; submit pay\n> It has none. => see 23"""
    assert passes(judge(page, lines)) == [True, False]


def test_a_buttons_verb_is_not_a_state(judge):
    page = "<ul><li>Milk <button>Approve</button><li>Bread <i>Accepted and approved</i></ul>"
    lines = "> A. => says approved in Milk\n> B. => says approved in Bread"
    assert passes(judge(page, lines)) == [False, True]


def test_of_two_forms_the_one_with_the_steps_fields_is_filled(judge):
    page = """<form><label>Name <input></label><button>Rename</button></form>
    <form onsubmit='p.innerText = t.value; return false'><label>Item name <input id=t></label>
    <label>Cost <input></label><button>Add</button></form><p id=p>"""
    assert judge(page, "fill name={a} cost=3; submit add\n> Listed. => see {a}").passed


def test_a_label_may_stand_in_the_second_clause_of_a_line(judge):
    page = "<p>Day total: 2 bookings · takings $83 · 7 free"
    script = "> A. => number takings|total 83\n> B. => number takings|total 7"
    assert passes(judge(page, script)) == [True, False]


def test_a_column_is_not_merged_with_its_longer_neighbour(judge):
    page = """<div><h2>Today</h2><div><section><h3>Maria</h3><p>390 free<p>One<p>Two</section>
    <section><h3>Felix</h3><p>270 free</section></div></div>"""
    script = "> Own. => see 270 in Felix\n> The other's. => see 390 in Felix"
    assert passes(judge(page, script)) == [True, False]


def test_a_number_is_picked_from_chips_without_a_title(judge):
    page = """<span style=cursor:pointer>301</span>
    <span style=cursor:pointer onclick='p.innerText = `Long game`'>401</span><p id=p>"""
    assert judge(page, 'fill game=401\n> Chosen. => see "Long game"').passed


def test_a_form_that_a_chip_draws_anew_is_still_sent(judge):
    page = """<div id=f></div><p id=p></p><script>let kept = "";
    const draw = () => (f.innerHTML = `<input title=Title value="${kept}" oninput="kept = value">
    <button onclick="draw()">Large</button><button onclick="p.innerText = kept">Add</button>`);
    draw()</script>"""
    assert judge(page, "fill title={a} size=Large; submit add\n> Listed. => see {a}").passed


def test_a_notice_of_its_removal_does_not_show_an_entry(judge):
    assert not judge("<p role=status>Deleted Milk", "> Back. => see Milk").passed


def test_feedback_gives_the_figure_that_the_user_worked_out(judge):
    [finding] = judge("<p>Total: 12", "> Summed. => number total 14.5").findings
    assert finding.saw == "The page showed “Total: 12”. I had expected to read 14.5."


def test_stopping_at_a_failure_gives_the_same_verdicts_up_to_it(browser, expenses):
    lines = "> A. => see Milk\n> B. => see Eggs\n> C. => see Tea\n> D. => see Milk"
    criterion = Criterion("c", "functionality", 1, (), "It works.", script.parse(lines, {}))
    browser.load({"index.html": b"<p>Milk"})
    whole = passes(play(browser, expenses, criterion, "0"))
    assert whole == [True, False, False, True]
    assert passes(play_to_failure(browser, expenses, criterion, "0")) == whole[:2]
    assert passes(play_to_failure(browser, expenses, criterion, "0", first=3)) == whole[:3]
