"""Designs that models are fond of, each beside the near miss that must still fail."""

import pytest


def passes(result):
    return [finding.passed for finding in result.findings]


@pytest.mark.parametrize(("rows", "hidden"), [("li", True), ("p", False)])
def test_a_summary_may_name_an_entry_that_a_search_hides(judge, rows, hidden):
    page = f"""<h1>Plans</h1><section><p>Next due: Milk</p><p>No refunds</p></section>
    <input type=search oninput="for (const each of document.querySelectorAll('{rows}'))
      each.hidden = !each.innerText.includes(value)">
    <ul><li>Milk <button>Edit</button><li>Bread <button>Edit</button></ul>"""
    lines = "fill search=Bread\n> Narrowed. => no Milk\n> Said to be empty. => empty"
    assert passes(judge(page, lines)) == [hidden, False]


def test_a_status_line_is_not_an_entry(judge):
    page = """<input id=t aria-label=Title><p role=status id=s></p>
    <button onclick='s.innerText = `${t.value} is on its way`'>Add</button>"""
    assert judge(page, "fill title={a}; submit add\n> Not listed. => no {a}").passed


def test_a_forms_own_list_is_no_filter(judge):
    page = "<form><input aria-label=Title><select><option>Car<option>Food</select></form><p>Milk"
    assert not judge(page, "fill filter=Food\n> Kept. => see Milk").passed


def test_figures_are_read_from_a_list_laid_out_as_a_table(judge):
    page = """<style>.row { display: grid; grid-template-columns: repeat(4, 6em) }</style><div>
    <div class=row><b></b><b>Name</b><b>Wins</b><b>Losses</b></div>
    <div class=row><i>🥇</i><i>Milk</i><i>5</i><i>7</i></div>
    <div class=row><i>2</i><i>Bread</i><i>4</i><i>8</i></div></div>"""
    lines = """> Right. => number wins 5 in Milk; number place 1 in Milk; number place 2 in Bread
    > Another column. => number wins 7 in Milk"""
    assert passes(judge(page, lines)) == [True, False]


def test_a_small_whole_number_is_no_rounding_without_a_label(judge):
    lines = "> Coarse. => see ~9.4\n> Fine. => see ~4.889\n> A share. => see 25%"
    assert passes(judge("<p>9 marks, 4.9 litres, 25.0%", lines)) == [False, True, True]


def test_text_is_copied_the_old_way_with_commas_in_its_sums(judge):
    page = """<textarea id=t>Total:$1,234.50</textarea>
    <button onclick="t.select(); document.execCommand('copy')">Copy</button>"""
    assert judge(page, "click copy\n> Copied. => exported 1234.5").passed


def test_each_prompt_gets_the_value_that_it_asks_for(judge):
    page = """<ul><li><b id=b>Milk</b> <button onclick="b.innerText = [prompt('Name', 'Milk'),
    prompt('Count', 2), prompt('Price', 3)].join(' ')">Edit</button></ul>"""
    lines = """click edit in Milk; fill title=Oats amount=17; submit save
    > Edited. => see "Oats 2 17"
    fill count?=1\n> Still there. => see Oats"""
    assert judge(page, lines).passed


def test_each_choice_may_have_a_form_of_its_own(judge):
    page = """<script>for (const name of ["Food", "Car"]) document.write(`<section><h2>${name}</h2>
    <form onsubmit="nextSibling.innerText = elements[0].value; reset(); return false">
    <input aria-label=Title><button>Add</button></form><p></p></section>`)</script>"""
    lines = "fill title={a} category=Car; submit add\n> Filed. => see {a} under Car"
    assert judge(page, lines).passed


def test_a_row_with_two_fields_of_one_name_uses_the_one_beside_the_button(judge):
    page = """<ul><li>Milk <b id=b></b><script>for (const deed of ["Spend", "Refill"])
    document.write(`<form onsubmit="b.innerText = '${deed} ' + elements[0].value; return false">
    <input aria-label=Amount><button>${deed}</button></form>`)</script></ul>"""
    lines = 'fill amount=17 for Milk via refill; submit refill\n> Done. => see "Refill 17"'
    assert judge(page, lines).passed


@pytest.mark.parametrize(
    "form",
    [
        "<input aria-label=Tax onchange='p.innerText = value'><button>Send invoice</button>",
        "<input aria-label=Tax id=t><button type=button onclick='p.innerText = t.value'>Set",
    ],
)
def test_a_setting_takes_effect_with_or_without_a_button(judge, form):
    page = f"<p id=p></p><form onsubmit='p.remove(); return false'>{form}</button></form>"
    assert judge(page, "fill tax=17; apply\n> Set. => see 17").passed


def test_timers_do_not_run_while_the_user_is_away(judge):
    page = """<p id=p></p><script>setInterval(() => (localStorage.ticks = Date.now()), 5000);
    p.innerText = `${new Date().toDateString()} ${localStorage.ticks ?? "untouched"}`</script>"""
    assert judge(page, "wait 864000; reload\n> Later. => see {day(10)} untouched").passed


def test_a_scale_of_numbers_shows_none_of_them(judge):
    page = "<p id=p></p><p>Paid 950<script>p.innerText = [...Array(400).keys()].join(' ')</script>"
    assert passes(judge(page, "> Guessed. => see 213\n> Shown. => see 950")) == [False, True]


@pytest.mark.parametrize(("later", "moved"), [("3 or 7", False), ("7", True)])
def test_a_figure_must_change_when_it_should(judge, later, moved):
    first = "3" if moved else later
    page = f"<p id=p>Bags: {first}</p><button onclick='p.innerText = `Bags: {later}`'>More</button>"
    lines = "> First. => number bags 3\nclick more\n> Then. => number bags 7"
    assert passes(judge(page, lines)) == [True, moved]


def test_an_entry_that_is_stored_and_listed_is_not_refused_by_a_complaint(judge):
    page = """<input id=t aria-label=Title><button onclick='localStorage.a = t.value;
    l.innerHTML = `<li>${t.value} (matching) <button>Edit</button><button>Delete</button>`;
    p.innerText = "Please enter a valid title."'>Add</button><ul id=l></ul><p id=p role=alert>"""
    lines = "fill title={a}; submit add\n> Refused. => error\n> Not listed. => no {a}"
    assert passes(judge(page, lines)) == [False, False]


def test_a_question_is_answered_although_the_whole_page_was_drawn_again(judge):
    page = """<div id=app></div><script>let names = ["Milk", "Oats", "Rice"], asked;
    const draw = () => (app.innerHTML = names.map((name) => `<li>${name} <button>Edit</button>
      <button onclick="asked = '${name}'; draw()">Delete</button>`).join("") + (asked
      ? `<dialog open><button onclick="names = names.filter((x) => x != asked); asked = 0; draw()">
      Delete</button><button>Cancel</button></dialog>` : "")); draw()</script>"""
    assert judge(page, "click delete in Oats\n> Gone. => see Milk; no Oats").passed
