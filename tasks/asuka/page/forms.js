// Filling a form and sending it.

/** The field that the driver is typing into. */
let typing = null;

function setValue(field, text) {
  field.focus();
  field.value = text;
  entered.set(field, valueOf(field));
  for (const type of ["input", "change"])
    field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return { done: true };
}

/** With no field for a number, a person uses the row of stars or the plus and minus buttons. */
function planCounter(want, value, where, words) {
  const titles = where.item
    ? scopes(where)
    : anchors(want).flatMap((each) => [...ancestry(each).take(3)]);
  for (const scope of titles) {
    const buttons = controls(PRESSABLE, scope);
    const stars = buttons.filter(
      (each) => /[★☆⭐]/.test(textOf(each)) && !each.querySelector(PRESSABLE),
    );
    if (stars.length === 5 && stars[value.text - 1]) return planClick([stars[value.text - 1]]);
    const [more, less] = [words.more, words.less].map(
      (word) => ranked(buttons, (each) => nameScore(names(each), word, where.item))[0],
    );
    const count =
      more && less && read(commonAncestor(more, less)).text.match(/(?<![\d.$])\d+(?![\d.])/)?.[0];
    if (count)
      return Number(count) === Number(value.text)
        ? { skip: true }
        : { ...planClick([Number(count) < value.text ? more : less]), again: true, count };
  }
  return null;
}

/** The keys 0 to 9, if the page has a pad of them in place of a field. */
function keypad() {
  const all = controls(PRESSABLE);
  const keys = [..."0123456789"].map((digit) => all.findLast((each) => textOf(each).trim() === digit));
  return keys.every(Boolean) ? keys : null;
}

const BACKING_OUT = phrases("cancel", "close", "clear", "reset", "delete", "remove", "back", "undo", "×", "✕");
const follows = (one, other) => other.compareDocumentPosition(one) & Node.DOCUMENT_POSITION_FOLLOWING;
const sendsForm = (button) =>
  button.type === "submit" && !!button.form && controls(TEXT_FIELD, button.form).length > 0 &&
  button.form.querySelectorAll("button:not([type=button], [type=reset]), [type=submit]").length === 1;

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
    nearby: ranked(nearby, (each) => crowd(each) < 9 && 20 - distance(field, each) - crowd(each)).slice(0, 2),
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
      !form.includes(each) && !isFilter(each) && !each.readOnly && !disabled(each) && unanswered(each),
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

function startForm() {
  form = [];
  const fresh = newControls().filter((each) => each.matches(TEXT_FIELD) && valueOf(each));
  if (editing) editors = fresh;
  else editors = editors.filter((each) => each.isConnected && !entered.has(each));
  editing = false;
  const lone = controlsBefore.size && fresh.length === 1 && !entered.has(fresh[0]);
  offered = lone && fresh[0].matches(":focus") ? fresh[0] : null;
}

/** Plan the input that puts `value` into `field`. `closed` says that the field won't take it. */
function planEntry(field, value) {
  if (disabled(field)) return { ...planClick([field]), closed: true };
  if (value.on !== undefined) return isOn(field) === value.on ? { skip: true } : planClick([field]);
  if (field.matches("select")) {
    const option = optionFor(field, value);
    return option.disabled ? { skip: true, closed: true } : setValue(field, option.value);
  }
  if (field.type === "datetime-local" && value.text) {
    const [date, time] = (field.value || "2025-03-12T12:00").split("T");
    return setValue(field, value.kind === "date" ? `${value.text}T${time}` : `${date}T${value.text}`);
  }
  if (field.type === "range") {
    setValue(field, value.text);
    return { done: true, closed: Number(field.value) !== Number(value.text) };
  }
  if (field.matches("[type=date], [type=time], [type=month], [type=color], [type=datetime-local]"))
    return setValue(field, value.text);
  if (!field.matches(TEXT_FIELD)) return { ...planClick([field]), choose: field.matches(FIELD) };
  field.focus();
  if (field.select) field.select();
  else getSelection().selectAllChildren(field);
  typing = field;
  // Pasting all but the last character is quick, and key handlers still get their event.
  const [, pasted, last] = value.text.match(/^(.*?)([^\n]?)$/su);
  if (pasted) document.execCommand("insertText", false, pasted);
  return pasted && !last ? { done: true } : { type: last };
}

Object.assign(actions, {
  fill({ want, value, where, first, guess, words, choice = 0 }) {
    if (first) startForm();
    const found = scoredFields(want, value, where);
    // Finding a click point scrolls, so the weaker candidates are left alone unless needed.
    const reachable = found.findIndex(([each]) => clickPoint(each));
    let options = reachable < 0 ? [] : contenders(found.slice(reachable));
    const counter = !options.length && value.numeric && planCounter(want, value, where, words);
    if (counter) return counter;
    if (!found.length && guess) options = fieldsByElimination(want, value, where).filter(clickPoint);
    const digits = value.numeric || !value.text;
    if (!found.length && !options.length && guess && digits && keypad()) {
      beginAttempt();
      form.push(keypad()[0]);
      return { skip: true, keypad: true };
    }
    const field = options[choice] ?? options[0];
    if (!field) {
      const free = controlsWithin(FIELD, where).filter(
        (each) => !form.includes(each) && isFilter(each) === narrows(want),
      );
      return {
        missing: true,
        covered: found.length > 0,
        absent: !scopes(where).length,
        closed: leavesOut(want, value, where),
        formOpen: !!fieldOfSameForm(want, where),
        names: namesOf(free),
        choices: free.flatMap((each) => [...(each.options ?? [])].map((option) => option.text)).slice(0, 40),
      };
    }
    if (first) beginAttempt();
    form.push(field);
    if (value.text.trim().length > 2) typedTexts.add(value.text.trim());
    const name = field.matches(FIELD) || value.on !== undefined ? printedName(field) : "";
    return { ...planEntry(field, value), name, options: options.length };
  },

  keypad: ({ digit }) => planClick([keypad()?.[digit]].filter(Boolean)),

  choose: ({ value }) => planClick(ranked(newControls(), (each) => nameScore(names(each), value))),

  /** Open a folded part of the form being filled. */
  unfold() {
    const last = form.findLast((each) => each.isConnected);
    const folded = last ? controls(FOLDED, formAround(last)) : [];
    return folded.length ? planClick(folded) : { skip: true };
  },

  /** Put a file's text into the box for it, which is named so or has just appeared. */
  paste({ want, value }) {
    const boxes = controls("textarea").filter((each) => !each.readOnly);
    const field = boxes.find((each) => nameScore(names(each), want) || newControls().includes(each));
    if (!field) return { missing: true };
    beginAttempt();
    form = [field];
    return planEntry(field, value);
  },

  /** After a file has been chosen, click the button that has appeared to take it in, if any. */
  proceed({ want, words }) {
    const score = (each) => Math.max(nameScore(names(each), want), nameScore(names(each), words.proceed));
    const fresh = newControls().filter((each) => !each.closest(ROW) && !disabled(each));
    const waiting = currentAnswer().changed ? [] : controls("dialog button, [role=dialog] button");
    const buttons = ranked([...fresh, ...waiting].filter((each) => floats(each) || nameScore(names(each), want)), score);
    return buttons.length ? planClick(buttons) : { skip: true };
  },

  complete(args) {
    const { filled, left } = completeForm(args);
    return { done: true, skip: !filled, options: left ? 2 : 1 };
  },

  /** The ways to send a form are its buttons and the Enter key. `tried` skips those without effect. */
  submit({ want, choice = 0, tried = 0 }) {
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
    const echoed = typed && beyond(pageTexts(), linesBefore ?? []).some((text) => text.includes(typed));
    return { press: line.matches("input") ? "Enter" : "Tab", options, sure: echoed || storedBefore !== stored() };
  },
});
