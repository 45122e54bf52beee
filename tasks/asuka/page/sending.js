// Sending a form: its other fields, its button, and the Enter key.
const BACKING_OUT = phrases(
  "cancel",
  "close",
  "clear",
  "reset",
  "delete",
  "remove",
  "back",
  "undo",
  "×",
  "✕",
);
const follows = (one, other) =>
  other.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING;
const sendsForm = (button) =>
  button.type === "submit" &&
  !!button.form &&
  controls(TEXT_FIELD, button.form).length > 0 &&
  button.form.querySelectorAll("button:not([type=button], [type=reset]), [type=submit]").length ===
    1;

/** The buttons that could send the form of `field`: those named for `want`, and then the others. */
function submitButtons(want, field) {
  const modal = field.closest("dialog, [role=dialog]");
  const owned = (each) => each.form === field.form || inside(each, field.form);
  const all = controls(PRESSABLE, modal ?? document.body).filter((each) => {
    const row = each.closest("li, tr, article");
    return (
      !each.matches(`${TOGGLE}, th, summary, [role=tab], [type=radio]`) &&
      !form.includes(each) &&
      (!row || inside(field, row)) &&
      (!each.form || each.form === field.form) &&
      (!field.form || owned(each) || !field.form.querySelector("button"))
    );
  });
  const named = scored(all, (each) => {
    const points = nameScore(names(each), want);
    if (!points) return 0;
    // "Clear filters" beside a search box is not its button.
    if (want.near && (distance(field, each) > 2 || actsOn(each, want))) return 0;
    // A form's button follows its fields. One above them has more likely opened the form.
    const above = follows(each, field) ? 0 : 25;
    const own = field.form && each.type === "submit" ? 40 : 0;
    return points + 200 - 15 * distance(field, each) + own - above;
  });
  if (want.near) return { named: named.map(([each]) => each), own: [], nearby: [] };
  const others = all.filter((each) => !nameScore(names(each), BACKING_OUT));
  const own = others.filter((each) => field.form && each.type === "submit" && owned(each));
  const nearby = others.filter(
    (each) =>
      follows(each, field) && distance(field, each) <= 3 && !claimed(each, want) && !isFilter(each),
  );
  // A keypad or a row of chips is many buttons side by side. A form's own button stands apart.
  const crowd = (each) => controls(PRESSABLE, parentOf(each)).length;
  return {
    named: named.map(([each]) => each).slice(0, 2),
    own: own.slice(-1),
    nearby: ranked(
      nearby,
      (each) => crowd(each) < 9 && 20 - distance(field, each) - crowd(each),
    ).slice(0, 2),
  };
}

/** The buttons that send any form in view, whatever they are called. */
function sendButtons(want) {
  const typeable = controls(TEXT_FIELD).filter((each) => !isFilter(each));
  const last = form.findLast((each) => each.isConnected && shown(each));
  const buttons = (last ? [last] : typeable).flatMap((field) => {
    const { own, nearby } = submitButtons(want, field);
    return own.length ? own : nearby.slice(0, 1);
  });
  return [...new Set(buttons)];
}

/** Something harmless for a field that the script says nothing about. */
function plausibleValue(field, today) {
  if (field.options) return [...field.options].find((each) => each.value && !each.disabled)?.value;
  if (field.matches("[type=number], [inputmode=numeric], [inputmode=decimal]"))
    return String(Math.max(Number(field.min), 1));
  const byType = {
    email: "sam@example.com",
    tel: "5550100100",
    url: "https://example.com",
    date: today,
    month: today.slice(0, 7),
    time: "12:00",
    "datetime-local": `${today}T12:00`,
    password: "Sample-pass-1",
  };
  return byType[field.type] ?? "Sample";
}

/** The fields of the form being filled that the script has left alone, and that are empty. */
function blankFields() {
  const last = form.findLast((each) => each.isConnected && clickTarget(each));
  if (!last) return [];
  const unanswered = (field) => {
    if (field.type !== "radio") return !(field.value ?? field.innerText);
    const group = [...document.getElementsByName(field.name)];
    return group[0] === field && !group.some((each) => each.checked);
  };
  return controls(`${TEXT_FIELD}, select, [type=radio]`, formAround(last)).filter(
    (each) =>
      !form.includes(each) &&
      !isFilter(each) &&
      !each.readOnly &&
      !disabled(each) &&
      unanswered(each),
  );
}

/** Fill in what the form insists on and the script didn't mention, or with `all`, every blank. */
function completeForm({ all, today }) {
  const blanks = blankFields();
  const wanted = blanks.filter((each) => all || each.required || each.ariaRequired === "true");
  for (const field of wanted) {
    if (field.type === "radio") field.click();
    else setValue(field, plausibleValue(field, today) ?? "");
  }
  return { filled: wanted.length, left: blanks.length - wanted.length };
}

/** A chip or a list may draw the whole form anew. Its fields are then known by what they hold. */
function findRedrawnForm() {
  if (!form.length || form.some((each) => each.isConnected)) return;
  const typed = form.filter((each) => each.matches(TEXT_FIELD)).map(valueOf);
  form = controls(TEXT_FIELD).filter((each) => valueOf(each) && typed.includes(valueOf(each)));
  for (const field of form) entered.set(field, valueOf(field));
}

Object.assign(actions, {
  /** After a file has been chosen, click the button that has appeared to take it in, if any. */
  proceed({ want, words }) {
    const score = (each) =>
      Math.max(nameScore(names(each), want), nameScore(names(each), words.proceed));
    const fresh = newControls().filter((each) => !each.closest(ROW) && !disabled(each));
    const waiting = currentAnswer().changed ? [] : controls("dialog button, [role=dialog] button");
    const buttons = ranked(
      [...fresh, ...waiting].filter((each) => floats(each) || nameScore(names(each), want)),
      score,
    );
    return buttons.length ? planClick(buttons) : { skip: true };
  },

  complete(args) {
    const { filled, left } = completeForm(args);
    return { done: true, skip: !filled, options: left ? 2 : 1 };
  },

  /** Make a field take effect: by a button so named if there is one, and otherwise by leaving it. */
  apply({ want }) {
    const field = form.findLast((each) => each.isConnected && clickTarget(each));
    const { named } = field ? submitButtons(want, field) : { named: [] };
    // "Set budget" is the budget's button, and "Save invoice" is not the tax rate's.
    const subject = field && phrases("settings", "changes", "names", ...tokens(printedName(field)));
    const least = (each) => (want.near && !nameScore(names(each), subject) ? 90 : 70);
    const meant = named.filter(
      (each) => nameScore(names(each), want) >= least(each) && clickPoint(each),
    );
    beginSending();
    return meant.length ? planClick(meant) : { press: "Tab" };
  },

  /** The ways to send a form are its buttons and the Enter key. `tried` skips those without effect. */
  submit({ want, choice = 0, tried = 0 }) {
    findRedrawnForm();
    const field = form.findLast((each) => each.isConnected && clickTarget(each));
    if (!field) return { skip: true };
    const { named, own, nearby } = submitButtons(want, field);
    const line = form.findLast((each) => each.isConnected && each.matches(TEXT_FIELD));
    const likely = [...new Set([...named, ...own])].filter(clickPoint);
    const ways = [...new Set([...likely, line, ...nearby.filter(clickPoint)])].filter(Boolean);
    const way = ways[choice + tried];
    if (!way) return { skip: true };
    beginSending();
    const sure = likely.includes(way) && (way === own[0] || distance(field, way) <= 2);
    const options = sure && !choice ? likely.length : ways.length;
    if (way !== line) return { ...planClick([way]), options, sure };
    line.focus();
    // A field that has taken effect while it was typed into needs no button.
    const typed = valueOf(line).trim();
    const echoed =
      typed && beyond(pageTexts(), linesBefore ?? []).some((text) => text.includes(typed));
    return {
      press: line.matches("input") ? "Enter" : "Tab",
      options,
      sure: echoed || storedBefore !== stored(),
    };
  },
});
