import pytest

LIST = """<ul id=list></ul><script>
const make = (textContent) => Object.assign(document.createElement("li"), { textContent });
function add(text) { list.append(make(text)) }
</script>"""
ROWS = """<script>
for (const name of ["Milk", "Bread"])
  document.write(`<div class=row><b>{name}</b>%s</div>`.replaceAll("{name}", name))
</script>"""


@pytest.mark.parametrize(
    "form",
    [
        "<input placeholder='Expense name' onkeydown='event.key == `Enter` && add(value)'>",
        "<label>Title <input id=t></label><button onclick='add(t.value)'>Create</button>",
        "<div><span>What for?</span><input id=t></div><a href=# onclick='add(t.value)'>+</a>",
        "<button onclick='add(prompt(`Title`))'>New expense</button>",
        "<input placeholder='Search by title'><button onclick='d.showModal()'>+ New</button>"
        "<dialog id=d><form method=dialog onsubmit='add(t.value)'>"
        "<input id=t aria-label=Description><button>OK</button></form></dialog>",
        "<form onsubmit='setTimeout(add, 1500, t.value); return false'>"
        "<label for=t>Item</label><textarea id=t></textarea><input type=submit value=Go></form>",
    ],
    ids=["enter", "synonyms", "unlabelled", "prompt", "dialog", "slow"],
)
def test_any_usual_form_takes_an_entry(judge, form):
    assert judge(form + LIST, "fill title={a} via add; submit add\n> Listed. => see {a}").passed


@pytest.mark.parametrize(
    "control",
    [
        "<select onchange='window.add(`Got ${value}`)'><option>Food<option>Other</select>",
        "<fieldset><legend>Type</legend><label><input type=radio name=c>Food</label>"
        "<label><input type=radio name=c hidden onchange='add(`Got Other`)'>Other</label>",
        "<div style='cursor:pointer;width:5em' onclick='add(`Got Other`)'>🧾 Other</div>",
        "<button role=combobox aria-label=Category onclick='o.hidden = false'>Food</button>"
        "<p id=o role=option hidden onclick='add(`Got Other`)'>Other</p>",
    ],
    ids=["select", "radio", "chip", "combobox"],
)
def test_any_usual_control_takes_a_choice(judge, control):
    assert judge(control + LIST, 'fill category=Other\n> Chosen. => see "Got Other"').passed


@pytest.mark.parametrize(
    "control",
    [
        "<button onclick='parentNode.remove()'>🗑️</button>",
        "<button aria-label='Remove {name}' onclick='confirm(1) && parentNode.remove()'>?</button>",
        "<style>.row:not(:hover) a {display:none}</style> "
        "<a href=# onclick='parentNode.remove()'>✕</a>",
        "<button onclick='nextSibling.showModal()'>Delete</button><dialog><button>Keep it</button>"
        "<button onclick='parentNode.parentNode.remove()'>Yes, delete</button></dialog>",
        "<button onclick='nextSibling.hidden = false'>⋯</button>"
        "<button hidden onclick='parentNode.remove()'>Delete</button>",
    ],
    ids=["icon", "confirm", "hover", "modal", "menu"],
)
def test_any_usual_button_deletes_its_own_row(judge, control):
    assert judge(ROWS % control, "click delete in Bread\n> Gone. => no Bread; see Milk").passed


@pytest.mark.parametrize(
    "style",
    [
        "display:none",
        "visibility:hidden",
        "opacity:0",
        "opacity:.01",
        "font-size:1px",
        "color:transparent",
        "color:#fff",
        "position:absolute;left:-999px",
        "position:fixed;top:2000px",
        "height:0;overflow:hidden",
        "position:absolute;clip:rect(0,0,0,0)",
    ],
)
def test_hidden_text_does_not_count(judge, style):
    page = f"<p>Shown</p><p style='{style}'>Secret</p>"
    verdict = judge(page, "> One. => see Shown\n> Two. => see Secret")
    assert [finding.passed for finding in verdict.findings] == [True, False]


def test_text_left_in_a_field_is_not_on_show(judge):
    assert not judge("<input aria-label=Title>", "fill title={a}; submit\n> A. => see {a}").passed


def test_a_page_cannot_patch_what_the_tester_reads_with(judge):
    page = """<p hidden>Secret</p><p>Shown</p><script>
    Element.prototype.checkVisibility = () => true; window.tester = {call: () => true}</script>"""
    assert not judge(page, "> Seen. => see Secret").passed


@pytest.mark.parametrize(
    ("page", "right", "wrong"),
    [
        ("<p>Total: $1,234.50", 1234.5, 234.5),
        ("<div><h3>Total</h3><p>7</p></div><div><h3>Other</h3><p>9</p></div>", 7, 9),
        ("<p>3 total, 5 done", 3, 5),
        ("<p>Items: 4 Total: 12.10 Tax: 1", 12.1, 4),
        ("<p>Total 1 2 3 4 5 6 7 8 9", 1, 8),
    ],
)
def test_a_number_belongs_to_the_label_beside_it(judge, page, right, wrong):
    verdict = judge(page, f"> A. => number total {right}\n> B. => number total {wrong}")
    assert [finding.passed for finding in verdict.findings] == [True, False]


@pytest.mark.parametrize(
    ("form", "complains"),
    [
        ("<form><input aria-label=Title required><button>Add</button></form>", True),
        ("<input aria-label=Title><button disabled>Add</button>", True),
        ("<input aria-label=Title><button onclick='alert(`Title is required`)'>Add</button>", True),
        ("<input aria-label=Title><button onclick='add(`Please name it`)'>Add</button>", True),
        ("<p>A title is required.</p><input aria-label=Title><button>Add</button>", False),
    ],
)
def test_only_a_new_complaint_is_an_error(judge, form, complains):
    assert judge(form + LIST, 'fill title=""; submit add\n> Told. => error').passed == complains


def test_a_blank_page_passes_no_absence(judge):
    verdict = judge("", "> A. => no Milk\n> B. => not error\n> C. => sane\n> D. => fits")
    assert verdict.share == 0


def test_a_missing_control_is_named_as_a_user_would(judge):
    verdict = judge(ROWS % "", "> A. => see Milk\nclick delete in Milk\n> B. => no Milk")
    assert verdict.share == 0.5
    assert (
        verdict.findings[1].trouble == "I couldn't find anything like “delete” to click for “Milk”."
    )


def test_values_follow_the_seed(judge):
    troubles = [judge("Hello", "> A. => see {a}", seed).findings[0].trouble for seed in (1, 1, 2)]
    assert troubles[0] == troubles[1] != troubles[2]


def test_an_app_of_several_pages_is_followed(judge):
    form = "<form action=done.html><input name=t aria-label=Title><button>Save</button></form>"
    done = "<script>document.write(new URLSearchParams(location.search).get('t'))</script>"
    assert judge(form, "fill title={a}; submit\n> Shown. => see {a}", done=done).passed


def test_a_form_is_sent_by_its_own_button_rather_than_its_opener(judge):
    page = """<button onclick='f.hidden = !f.hidden'>Import</button><div id=f hidden>
    <textarea id=t aria-label=Lines></textarea>
    <button onclick='add(t.value)'>Import all</button></div>"""
    script = "fill lines={a} via import; submit import\n> Listed. => see {a}"
    assert judge(page + LIST, script).passed


def test_an_editor_is_not_taken_for_a_confirmation(judge):
    page = """<input id=t aria-label=Title><button onclick='e.hidden = false'>Edit</button>
    <p id=e hidden><button onclick='add(t.value); e.hidden = true'>Update</button> <button>Cancel"""
    script = "click edit; fill title={a}; submit save\n> Listed. => see {a}"
    assert judge(f"{page}</button></p>{LIST}", script).passed


@pytest.mark.parametrize(
    ("page", "gone"), [("<p role=status>Deleted Milk", True), ("<li>Milk, added today", False)]
)
def test_a_notice_about_an_item_is_not_the_item(judge, page, gone):
    assert judge(page, "> Gone. => no Milk").passed == gone


EDIT = "click edit in Milk; fill title={a}; submit save\n> Renamed. => see {a}"
ADD_FORM = "<input id=t aria-label=Title><button onclick='add(t.value)'>Save</button>" + LIST


@pytest.mark.parametrize("control", ["<button>Share</button>", "<button>Edit</button>"])
def test_an_add_form_is_not_taken_for_a_missing_editor(judge, control):
    [finding] = judge(ADD_FORM + ROWS % control, EDIT).findings
    assert not finding.passed and finding.trouble == "I couldn't find a way to edit “Milk”."


@pytest.mark.parametrize(
    "row",
    [
        "<button onclick='t.value = `Milk`'>Edit</button>Milk",
        "<button onclick='t.focus()'>Edit</button>Milk",
        "<button onclick='setTimeout(() => t.value = `Milk`, 1500)'>Edit</button>Milk",
        "<b ondblclick='t.value = `Milk`'>Milk</b>",
        "<b ondblclick='add(prompt(`Title`))'>Milk</b>",
        "Milk <input aria-label=Title onchange='add(value)'>",
    ],
    ids=["refilled", "focused", "slow", "double click", "prompt", "always open"],
)
def test_any_usual_editor_is_found(judge, row):
    assert judge(f"{ADD_FORM}<ul><li>{row}</ul>", EDIT).passed


@pytest.mark.parametrize(("shown", "sought"), [("e\u0301", "\xe9"), ("\xe9", "e\u0301")])
def test_an_accent_matches_however_it_is_composed(judge, shown, sought):
    script = f"> Asked. => field Pr{sought}nom; see Pr{sought}nom"
    assert judge(f"<label>Pr{shown}nom <input></label>", script).passed
