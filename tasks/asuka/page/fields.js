// Finding the control that takes a value: a field, a drop-down, or one of a group of buttons.

/** The fields of the form being filled, in the order in which they were set. */
let form = [];
/** The filled field that the last click brought up, as an edit button does. */
let offered = null;
/** The filled fields that an edit button brought up. They go before their twins in the add form. */
let editors = [];

const NARROWING = phrases("search", "filter", "sort", "find");
const EVERYTHING = /^\W*(all|any|everyone|everything)\b/i;
const narrows = (want) => want.phrases.some(([phrase]) => nameScore([[phrase, 0]], NARROWING));

/** Whether a control narrows a list down: it is named so, or one of its choices is "All". */
const isFilter = perRequest((control) => {
  if (nameScore(names(control), NARROWING)) return true;
  if (control.options) return /^all\b/i.test(control.options[0]?.text);
  if (control.matches(FIELD)) return false;
  const choice = control.closest("label, li") ?? control;
  const first = parentOf(choice).querySelector("button, a, label, [role]");
  return /^\W*all\b/i.test(first?.textContent ?? "");
});

/** What the page said before each use of a search or a filter, since a form was last filled. */
let unnarrowed = [];
/** The lines of `scope`, less those that were there before the list was narrowed. */
const linesSinceNarrowing = (scope) =>
  beyond(lines(scope), unnarrowed[0]?.lines ?? [], (line) => line.text);

/** How well the button after `field` answers to `sender`, where a row has a field for each deed. */
function senderScore(field, sender) {
  const button = controls(PRESSABLE, formAround(field)).find((each) => follows(each, field));
  return sender && button && nameScore(names(button), sender) ? 15 : 0;
}

/** A search box that mentions "title" is not the title field, nor a filter the form's category. */
function contextScore(control, want) {
  const last = form.findLast((each) => each.isConnected);
  if (narrows(want)) {
    if (isFilter(control)) return 20;
    return control.form?.querySelector(TEXT_FIELD) ? -20 : 0;
  }
  if (isFilter(control)) return last || control.matches(TEXT_FIELD) ? -100 : -25;
  if (!last) return control.closest("li, tr") ? -5 : 0;
  return last.form && last.form === control.form ? 10 : -2 * distance(last, control);
}

function optionFor(select, value) {
  const options = [...select.options];
  const named = ranked(options, (option) => nameScore([[option.text, 0]], value))[0];
  // The choice that narrows nothing has many wordings, and comes first.
  if (
    !named &&
    /^all$/i.test(value.text) &&
    (EVERYTHING.test(options[0]?.text) || !options[0]?.value)
  )
    return options[0];
  return named;
}

/** Whether a typed field could hold `value` at all: a date field takes no words. */
function accepts(field, value) {
  if (!value?.text?.trim()) return true;
  const needed = { date: ["date"], time: ["time"], "datetime-local": ["date", "time"] }[field.type];
  if (needed) return needed.includes(value.kind);
  return !field.matches("[type=number], [type=range]") || value.kind === "number";
}

/** How well a radio button, chip or tab answers: it is picked by the value on it. */
function choiceScore(control, want, value, where) {
  const grouped = nameScore(groupNames(control), want);
  const named = nameScore(names(control), want, where.item);
  const picked = nameScore(names(control), value, where.item);
  if (picked < 60) return 0;
  if (!grouped && !named && value.numeric) return 0;
  if (!grouped && !named && control.matches("th") && !narrows(want)) return 0;
  const inRow = !where.item && control.closest("li, tr, article");
  return picked * 0.45 + Math.max(grouped, named) * 0.4 - (inRow ? 10 : 0);
}

/** The controls that could take `value` for the field `want`, best first, with their scores. */
function scoredFields(want, value, where) {
  const named = (control) => nameScore(names(control), want, where.item);
  if (value?.on !== undefined)
    return scored(controlsWithin(`${TOGGLE}, [aria-pressed], input[type=radio]`, where), named);
  const typeable = controlsWithin(FIELD, where).filter((each) => !each.readOnly);
  // What an editor lacks is not to be set in the form for a new item.
  const editor = form.find((each) => editors.includes(each) && each.isConnected);
  const score = (control) => {
    if (editor && !inside(control, formAround(editor))) return 0;
    if (form.includes(control) && control.type !== "datetime-local") return 0;
    let points;
    if (!control.matches(FIELD)) points = choiceScore(control, want, value, where);
    else if (control.matches("select") && value) {
      if (!optionFor(control, value)) return 0;
      const grouped = nameScore(groupNames(control), want) * 0.6;
      points = named(control) || grouped || (value.numeric ? 0 : 45);
    } else {
      if (!accepts(control, value)) return 0;
      points = named(control);
      // "Stylist name" is not the client's name if the same step also sets a stylist.
      const better = (other) => nameScore(names(control), other) > points + 5;
      if (points && want.companions?.some(better)) return 0;
      if (!points && names(control).every(([, cost]) => cost))
        points = nameScore(groupNames(control).slice(0, 2), want) * 0.5;
      // The only field in a row, or one that an edit has just focused, needs no name.
      const obvious = where.item ? typeable.length === 1 : control === offered;
      if (obvious && control.matches(TEXT_FIELD)) {
        if (points) points += 30;
        else if (!form.length) points = 110;
      }
    }
    return points && points + contextScore(control, want) + (editors.includes(control) ? 40 : 0);
  };
  const choices = value ? controlsWithin(PRESSABLE, where) : [];
  return scored([...new Set([...typeable, ...choices])], score);
}
const fields = (want, value, where) => scoredFields(want, value, where).map(([each]) => each);

/** The form that `field` belongs to: its <form>, or the nearest part that also has a button. */
const formAround = (field) =>
  field.form ??
  ancestry(field).find(
    (each) => each === document.body || controls(PRESSABLE, each).some(couldSend),
  );
const couldSend = (control) =>
  control.matches("button, [type=submit]") ||
  (!control.matches(`input, ${TOGGLE}`) && controls(PRESSABLE, parentOf(control)).length < 3);

/** Whether the form of `field` also has something named for another field of the same step. */
function hasCompanion(field, { companions = [] }) {
  const others = controls(`${FIELD}, [type=radio]`, formAround(field)).filter(
    (each) => each !== field,
  );
  const called = (control) => [...names(control), ...groupNames(control)];
  return companions.some((want) => others.some((each) => nameScore(called(each), want)));
}

/** A field of the form that the step is about, if any of its other fields is in view. */
const fieldOfSameForm = (want, where) =>
  form.findLast((each) => each.isConnected) ??
  want.companions
    ?.map((other) => fields(other, null, where).find((each) => each.matches(TEXT_FIELD)))
    .find(Boolean);

/** Whether the form that the step is about is in reach: it has been begun, or most of it is there. */
function formIsOpen(want, where) {
  const begun = form.findLast((each) => each.isConnected);
  if (begun) return !!clickPoint(begun);
  const others = want.companions ?? [];
  const present = others.filter((other) => fields(other, null, where).some(clickPoint));
  return present.length > others.length / 2;
}

const EXAMPLE = /^\W*(e\.?g\b|ex\b|for example|such as|like\b|try\b)/i;
/** Whether a field shows no name, or only an example of what to type. */
const nameless = (field) =>
  names(field).every(([name, cost]) => cost >= 12 || (cost > 0 && EXAMPLE.test(name)));

/** The fields that could be meant though no name says so, since nothing else would take the value. */
function fieldsByElimination(want, value, where) {
  if (narrows(want) || value.on !== undefined) return [];
  const known = fieldOfSameForm(want, where);
  const within = known
    ? controls(TEXT_FIELD, formAround(known))
    : controlsWithin(TEXT_FIELD, where);
  const all = within.filter((each) => !each.readOnly && !isFilter(each));
  const free = all.filter(
    (each) =>
      !form.includes(each) &&
      accepts(each, value) &&
      !claimed(each, want) &&
      !want.companions?.some((other) => nameScore(names(each), other)),
  );
  const typed = free.filter((each) => each.type === value.kind || each.inputMode === "decimal");
  if (value.kind !== "text" && typed.length === 1 && known) return typed;
  const lists = known && value.numeric ? controls("select", formAround(known)) : [];
  const offering = lists.filter(
    (each) => !form.includes(each) && !isFilter(each) && optionFor(each, value),
  );
  if (offering.length) return offering;
  const leads = (each) => each === all[0] && !form.length && (known || all.length === 1);
  return free.filter((each) => leads(each) || (nameless(each) && (known || free.length === 1)));
}

/** Whether the choice `region` has a panel with a form of its own, in place of a field for it. */
function formOfChoice({ region, want }) {
  const own = (field) => nameScore(names(field), want) > 0 || (nameless(field) && !isFilter(field));
  return regions(region).some((panel) => {
    const outside = controls(TEXT_FIELD).filter((field) => !inside(field, panel));
    return controls(TEXT_FIELD, panel).some(own) && outside.some(own);
  });
}

/** Whether the page has a list of choices for `want`, from which it leaves `value` out. */
function leavesOut(want, value, where) {
  if (value.kind === "text") return false;
  if (fields(want, null, where).some((each) => each.matches("select"))) return true;
  const times = controls(PRESSABLE).filter((each) => /^\s*\d\d?:\d\d/.test(textOf(each)));
  return value.kind === "time" && times.length >= 3;
}
