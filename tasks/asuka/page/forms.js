// Putting values into a form.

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

/** Put `text` in as one edit, which is far quicker than typing. Key handlers hear its last key. */
function insert(field, text) {
  const [, start, key] = text.match(/^(.*?)([^\n]?)$/su);
  const heard = (type, code) => {
    const init = {
      key,
      keyCode: code,
      which: code,
      bubbles: true,
      cancelable: true,
      composed: true,
    };
    return !key || field.dispatchEvent(new KeyboardEvent(type, init));
  };
  const code = /\w/.test(key) ? key.toUpperCase().charCodeAt(0) : 0;
  const taken = heard("keydown", code) && heard("keypress", key.charCodeAt(0)) ? text : start;
  if (taken) document.execCommand("insertText", false, taken);
  heard("keyup", code);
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
  const keys = [..."0123456789"].map((digit) =>
    all.findLast((each) => textOf(each).trim() === digit),
  );
  return keys.every(Boolean) ? keys : null;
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
    return setValue(
      field,
      value.kind === "date" ? `${value.text}T${time}` : `${date}T${value.text}`,
    );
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
  if (!value.text) return { type: "" };
  insert(field, value.text);
  return { done: true };
}

Object.assign(actions, {
  fill({ want, value, where, first, guess, hasOpener, subject, sender, words, choice = 0 }) {
    if (first) startForm();
    let found = scoredFields(want, value, where);
    if (subject) {
      const points = new Map(found.filter(([each]) => !isAnothers(each, subject)));
      found = scored([...points.keys()], (each) => points.get(each) + senderScore(each, sender));
    }
    if (first && !where.item && !want.alone) {
      // Of an app's several forms, each may have a "Name". The one meant has the step's other fields.
      const fitting = found.filter(([each]) => editors.includes(each) || hasCompanion(each, want));
      if (fitting.length || hasOpener) found = fitting;
      // A list that merely has the value may be another form's, so the opener is tried first.
      const byValue = (each) =>
        each.options && !nameScore([...names(each), ...groupNames(each)], want);
      if (hasOpener) found = found.filter(([each]) => !byValue(each));
    }
    // Finding a click point scrolls, so the weaker candidates are left alone unless needed.
    const reachable = found.findIndex(([each]) => clickPoint(each));
    let options = reachable < 0 ? [] : contenders(found.slice(reachable));
    const counter = !options.length && value.numeric && planCounter(want, value, where, words);
    if (counter) return counter;
    if (!found.length && guess)
      options = fieldsByElimination(want, value, where).filter(clickPoint);
    // A number may also be one of a few chips that have no title, as "301" and "501" are.
    const isChip = (each) => textOf(each).trim() === value.text && !each.closest(ROW);
    if (!found.length && !options.length && guess && value.numeric && !keypad())
      options = controlsWithin(PRESSABLE, where).filter(isChip).filter(clickPoint);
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
        formOpen: formIsOpen(want, where),
        names: namesOf(free),
        choices: free
          .flatMap((each) => [...(each.options ?? [])].map((option) => option.text))
          .slice(0, 40),
      };
    }
    if (first) beginAttempt();
    if (narrows(want)) unnarrowed.push({ text: read().text, lines: pageTexts() });
    else unnarrowed = [];
    // A form's own list of choices has the value too, and narrows nothing.
    const chooses = field.matches("select, [type=radio]") && !want.texts.includes("sort");
    const unproven = narrows(want) && chooses && !isFilter(field);
    form.push(field);
    if (value.text.trim().length > 2) typedTexts.add(value.text.trim());
    const called = field.matches(FIELD) || value.on !== undefined ? printedName(field) : "";
    const name = called === field.options?.[0]?.text ? "" : called;
    return { ...planEntry(field, value), name, unproven, options: options.length };
  },

  /** Take back what has been typed into a form that has turned out to be the wrong one. */
  abandon() {
    for (const field of form.filter((each) => each.matches(TEXT_FIELD))) setValue(field, "");
    return { done: true };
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
    const field = boxes.find(
      (each) => nameScore(names(each), want) || newControls().includes(each),
    );
    if (!field) return { missing: true };
    beginAttempt();
    form = [field];
    return planEntry(field, value);
  },
});
