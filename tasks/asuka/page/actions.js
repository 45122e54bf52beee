// How a person would operate the page. Each action plans the input that the driver then sends.

/** The filled field that the last click brought up, as an edit button does. */
let offered = null;
/** The filled fields that an edit button brought up. They go before their twins in the add form. */
let editors = [];
let editing = false;
/** What the page said and its fields held, before the last try at opening an editor. */
let unedited = null;
const contents = () => JSON.stringify([read(document.body).text, controls(FIELD).map(valueOf)]);
let clicked = null;
let before = new Map();
const everyControl = () => [...controls(PRESSABLE), ...controls(FIELD)];
const newControls = () => everyControl().filter((each) => before.get(each) !== textOf(each));

function planClick(candidates) {
  for (const control of candidates) {
    const point = clickPoint(control);
    if (!point) continue;
    if (disabled(control)) {
      refused = true;
      return { skip: true };
    }
    clicked = control;
    if (editing) unedited = contents();
    before = new Map(everyControl().map((each) => [each, textOf(each)]));
    return { click: point };
  }
  return { missing: true, covered: candidates.length > 0 };
}

function setValue(field, value) {
  const text = field.matches("select") ? optionFor(field, value).value : value.text;
  field.focus();
  field.value = text;
  entered.set(field, valueOf(field));
  for (const type of ["input", "change"])
    field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
  return { done: true };
}

const isOn = (control) =>
  control.checked ??
  (["ariaChecked", "ariaPressed", "ariaSelected"].some((key) => control[key] === "true") ||
    !!control.ariaCurrent);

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
        : { ...planClick([Number(count) < value.text ? more : less]), again: true };
  }
  return null;
}

/** The buttons near the form's last field, nearest first. */
function submitButtons(want, field) {
  const modal = field.closest("dialog, [role=dialog]");
  const owned = (each) => each.form === field.form || inside(each, field.form);
  const all = controls(PRESSABLE, modal ?? document.body).filter(
    (each) =>
      !each.matches(`${TOGGLE}, th, [role=tab], [type=radio]`) &&
      !form.includes(each) &&
      (!each.form || each.form === field.form) &&
      (!field.form || owned(each) || !field.form.querySelector("button")),
  );
  const named = ranked(all, (each) => {
    const points = nameScore(names(each), want);
    const row = each.closest("li, tr, article");
    if (!points || (row && !inside(field, row)) || (want.near && distance(field, each) > 2)) return 0;
    // "Clear filters" beside a search box is not its button.
    if (want.near && actsOn(each, want)) return 0;
    // A form's button follows its fields. One above them has more likely opened the form.
    const above = each.compareDocumentPosition(field) & Node.DOCUMENT_POSITION_FOLLOWING ? 25 : 0;
    const owner = field.form && each.type === "submit" ? 20 : 0;
    return points + 200 - 15 * distance(field, each) + owner - above;
  });
  return named.length || !field.form || want.near
    ? named
    : all.filter((each) => each.type === "submit" && owned(each)).slice(0, 1);
}

/** The `count` equal tiles of a game's board, in reading order. */
function board(count) {
  const groups = new Map();
  for (const element of nodes(document.body)) {
    if (!element.matches?.("button, td, div, li, span, a, rect, circle") || !shown(element))
      continue;
    const { width, height } = box(element);
    if (width < 14 || height < 14 || width > 3 * height) continue;
    const key = `${element.tagName} ${[...ancestry(element)].length} ${element.offsetWidth ?? 0 | width}`;
    for (const owner of ancestry(parentOf(element)).take(2)) {
      if (!groups.has(owner)) groups.set(owner, new Map());
      groups.get(owner).set(key, [...(groups.get(owner).get(key) ?? []), element]);
    }
  }
  const tiles = [...groups.values()]
    .flatMap((each) => [...each.values()])
    .find((each) => each.length === count);
  const middle = (tile) => box(tile).top + box(tile).height / 2;
  return tiles?.sort((one, other) =>
    Math.abs(middle(one) - middle(other)) > box(one).height / 2
      ? middle(one) - middle(other)
      : box(one).left - box(other).left,
  );
}

const ACTION_VERB = /^\W*(add(?= (.* )?to )|clear|empty|remove|delete|reset)\b/i;
/** "Add to cart" and "Empty cart" do something to the cart, and are no way to open it. */
const actsOn = (control, want) =>
  names(control).some(([name]) => {
    const verb = tidy(name).match(ACTION_VERB)?.[1];
    return verb && !want.texts?.some((text) => likeness(text, verb));
  });

/** Each answers with the input for the driver to send, or with what is missing. */
const actions = {
  click({ want, where, strict }) {
    noteLines();
    editing = !!want.texts?.includes("edit");
    const found = pressables(want, where).filter((each) => !strict || !actsOn(each, want));
    const texts =
      found.length || strict ? [] : scopes(where).flatMap((scope) => anchors(want, scope));
    // Words that the page prints, as on a card, may be clickable without saying so.
    const plain = texts.filter(
      (each) => nameScore([[textOf(each), 0]], want) >= 80 && !each.closest("h1"),
    );
    return planClick([...found, ...plain]);
  },

  fill({ want, value, where, first, words }) {
    if (first) {
      form = [];
      const fresh = newControls().filter((each) => each.matches(TEXT_FIELD) && valueOf(each));
      editors = editing ? fresh : [];
      editing = false;
      offered =
        before.size && fresh.length === 1 && !entered.has(fresh[0]) && fresh[0].matches(":focus")
          ? fresh[0]
          : null;
    }
    const found = fields(want, value, where);
    const field = found.find((each) => clickPoint(each));
    if (!field)
      return (
        (value.numeric && planCounter(want, value, where, words)) || {
          missing: true,
          covered: found.length > 0,
        }
      );
    if (first) noteLines();
    form.push(field);
    if (disabled(field)) return planClick([field]);
    if (value.on !== undefined)
      return isOn(field) === value.on ? { skip: true } : planClick([field]);
    if (field.matches("select, [type=date], [type=time], [type=month], [type=range], [type=color]"))
      return setValue(field, value);
    if (!field.matches(TEXT_FIELD)) return { ...planClick([field]), choose: field.matches(FIELD) };
    field.focus();
    if (field.select) field.select();
    else getSelection().selectAllChildren(field);
    typing = field;
    // Pasting all but the last character is quick, and key handlers still get their event.
    const [, pasted, last] = value.text.match(/^(.*?)([^\n]?)$/su);
    if (pasted) document.execCommand("insertText", false, pasted);
    return pasted && !last ? { done: true } : { type: last };
  },

  choose: ({ value }) => planClick(ranked(newControls(), (each) => nameScore(names(each), value))),

  submit({ want }) {
    const field = form.findLast((each) => each.isConnected && clickTarget(each));
    if (!field) return { skip: true };
    const buttons = submitButtons(want, field).filter((each) => clickPoint(each));
    if (buttons.length) return planClick(buttons);
    const line = form.findLast((each) => each.isConnected && each.matches(TEXT_FIELD));
    if (!line) return { skip: true };
    line.focus();
    return { press: line.matches("input") ? "Enter" : "Tab" };
  },

  /** Agree if the last click only brought up a question: a way to go on, and a way to back out. */
  confirm({ want, words }) {
    const fresh = newControls();
    // An editor's "Update" and "Cancel" are no question.
    if (editing || fresh.length > 4 || fresh.some((each) => each.matches(FIELD)))
      return { skip: true };
    // Rows that were only drawn again ask nothing, even if each has a "Cancel".
    const tally = (said, one) => said.filter((each) => each === textOf(one)).length;
    const [earlier, present] = [[...before.values()], everyControl().map(textOf)];
    if (fresh.every((each) => tally(present, each) <= tally(earlier, each))) return { skip: true };
    // Some buttons ask by changing their own label.
    if (fresh.includes(clicked) && /\bsure\b|confirm|really|click again/i.test(textOf(clicked)))
      return planClick([clicked]);
    const [back] = ranked(fresh, (each) => nameScore(names(each), words.decline));
    const beside = fresh.filter((each) => back && each !== back && distance(back, each) <= 2);
    const agreeing = ranked(beside, (each) =>
      Math.max(nameScore(names(each), words.yes), nameScore(names(each), want)),
    );
    return agreeing.length ? planClick(agreeing) : { skip: true };
  },

  /** Put away whatever covers the page. */
  dismiss({ words }) {
    const floats = (each) =>
      ancestry(each).some((part) => style(part).position === "fixed" || part.matches("dialog"));
    const closers = pressables(words.close, {}).filter(
      (each) => floats(each) && !each.closest("li, tr") && clickPoint(each),
    );
    return closers.length ? planClick(closers) : { press: "Escape" };
  },

  hover({ where }) {
    const point = scopes(where).map(clickPoint).find(Boolean);
    return point ? { hover: point } : { missing: true };
  },

  doubleClick({ where }) {
    const plan = planClick(anchors(where.item));
    return plan.click ? { ...plan, clicks: 2 } : plan;
  },

  tap({ count, index }) {
    noteLines();
    const tile = board(count)?.[index];
    if (!tile) return { missing: true };
    // A click on a covered or spent tile is still a click, and the game should ignore it.
    tile.scrollIntoView({ block: "nearest", behavior: "instant" });
    const { left, top, width, height } = box(tile);
    return { click: { x: left + width / 2, y: top + height / 2 } };
  },

  /** Leave fields, so that a key goes to the page and nothing looks focused. */
  rest() {
    document.activeElement?.blur();
    return { hover: { x: 0, y: 0 } };
  },
};
