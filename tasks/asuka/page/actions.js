// Clicking. An action returns a plan: the input for the driver to send, or `missing` or `skip`.
// Where several controls could be meant, `choice` picks one and the plan counts the `options`.

/** Whether the last click was meant to open an editor. */
let editing = false;
/** What the page said and its fields held, before the last try at opening an editor. */
let unedited = null;
let clicked = null;
/** Each control's text before the last click. */
let controlsBefore = new Map();
const contents = () => JSON.stringify([read(document.body).text, controls(FIELD).map(valueOf)]);
const everyControl = () => [...controls(PRESSABLE), ...controls(FIELD)];
const newControls = () =>
  everyControl().filter((each) => controlsBefore.get(each) !== textOf(each));

/** Plan a click on the first of `candidates` that nothing covers. */
function planClick(candidates) {
  for (const control of candidates) {
    const point = clickPoint(control);
    if (!point) continue;
    const name = printedName(control);
    if (disabled(control)) {
      refused = true;
      return { skip: true, disabled: true, name };
    }
    clicked = control;
    if (editing) unedited = contents();
    controlsBefore = new Map(everyControl().map((each) => [each, textOf(each)]));
    return { click: point, name };
  }
  return { missing: true, covered: candidates.length > 0 };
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

/** Text and icons that may take a click without saying so, as a careless page's do. */
function unmarkedControls(want, where) {
  const texts = scopes(where).flatMap((scope) => leaves(scope).map((leaf) => leaf.element));
  const icons = where.item ? controlsWithin("svg, i, img", where) : [];
  const wanted = where.item ? want : phrases(...want.texts);
  const named = (each) => {
    const score = nameScore(where.item ? names(each) : [[textOf(each), 0]], wanted);
    return score >= (where.item ? 40 : 80) && (!where.item || textOf(each).trim().length < 20);
  };
  const phrase = scopes(where).flatMap((scope) => anchors(want, scope));
  return [...new Set([...phrase, ...texts, ...icons])].filter(
    (each) => !each.closest(`h1, ${FIELD}`) && named(each),
  );
}

/** The controls that are worth a try when none is named for `want`. */
function guesses(want, where, previous, words) {
  if (!where.item) return want.submits ? sendButtons(want) : [];
  const all = controlsWithin(PRESSABLE, where).filter((each) => !each.querySelector(PRESSABLE));
  // A switch often changes its label, and stays where it was.
  if (all[previous]) return [all[previous]];
  const known = (each) => [words.delete, words.edit].some((word) => nameScore(names(each), word));
  const icon = (each) =>
    !printedName(each) || (!/[\p{L}\d]/u.test(printedName(each)) && !known(each));
  return all.filter(
    (each) => !each.matches(TOGGLE) && icon(each) && !claimed(each, want) && !leadsAway(each),
  );
}

/** Whether a control belongs to one entry of a list. */
const isRepeated = (control) =>
  !!control.closest(ROW) ||
  controls(PRESSABLE).some(
    (each) => each !== control && printedName(each) === printedName(control),
  );

/** Whether a control belongs to an entry that the tester has made. */
const isInEntry = (control) =>
  isRepeated(control) &&
  otherItems.some((item) => item.entered && scopes({ item }).some((row) => inside(control, row)));

/** The controls that the last click brought up, apart from those that were only drawn again. */
function askingControls() {
  const tally = (texts, one) => texts.filter((text) => text === textOf(one)).length;
  const earlier = [...controlsBefore.values()];
  const present = everyControl().map((each) => textOf(each));
  const drawn = newControls();
  const added = drawn.filter((each) => tally(present, each) > tally(earlier, each));
  if (!added.length) return [];
  if (added.some(floats)) return drawn.filter(floats);
  return drawn.length > 4 ? added : drawn;
}

const actions = {
  /** `strict` is for an opener or a tab: it must be named so, and must not send a form.
   * With `shared` or `ofEditor`, it must not belong to an entry. */
  click({
    want,
    where,
    strict,
    shared,
    guess,
    previous,
    fresh,
    ofEditor,
    sending,
    words,
    choice = 0,
  }) {
    let found = scoredButtons(want, where);
    if (shared) found = found.filter(([each]) => floats(each) || !isRepeated(each));
    if (strict) found = found.filter(([each]) => !actsOn(each, want) && !sendsForm(each));
    // A row's "Mark done" is not the tab "Done".
    if (strict && !where.item) found = found.filter(([each]) => !isInEntry(each));
    if (ofEditor) found = found.filter(([each]) => !isRepeated(each));
    if (fresh) found = found.filter(([each]) => newControls().includes(each));
    let options = contenders(found.filter(([each]) => clickPoint(each)));
    if (!found.length && !strict && !fresh && !ofEditor)
      options = unmarkedControls(want, where).slice(0, 1);
    if (!found.length && !options.length && guess) options = guesses(want, where, previous, words);
    const control = options[choice] ?? options[0];
    if (!control) {
      // An entry's buttons are no guess for something that concerns the whole page.
      const all = controlsWithin(PRESSABLE, where);
      const names = namesOf(all.filter((each) => where.item || !isRepeated(each)));
      return { missing: true, covered: found.length > 0, names, absent: !scopes(where).length };
    }
    if (!sending) beginAttempt();
    beginSending();
    editing = !!want.texts?.includes("edit");
    const place = controlsWithin(PRESSABLE, where)
      .filter((each) => !each.querySelector(PRESSABLE))
      .indexOf(control);
    return { ...planClick([control]), options: options.length, place };
  },

  /** Click an item's own name, once or twice, which may open its details or an editor. */
  clickItem({ where, clicks, edits }) {
    editing = edits;
    const titles = scopes(where).flatMap((scope) => anchors(where.item, scope));
    const plan = planClick(titles.filter((each) => !leadsAway(each)));
    return plan.click ? { ...plan, clicks } : plan;
  },

  /** Agree if the last click only brought up a question: a way to go on, and a way to back out. */
  confirm({ want, words }) {
    const fresh = askingControls();
    // An editor's "Update" and "Cancel" are no question.
    if (editing || fresh.length > 4 || fresh.some((each) => each.matches(FIELD)))
      return { skip: true };
    // Some buttons ask by changing their own label.
    if (fresh.includes(clicked) && /\bsure\b|confirm|really|click again/i.test(textOf(clicked)))
      return planClick([clicked]);
    const [back] = ranked(fresh, (each) => nameScore(names(each), words.decline));
    const beside = fresh.filter((each) => back && each !== back && distance(back, each) <= 2);
    const agreeing = ranked(beside, (each) =>
      Math.max(nameScore(names(each), words.yes), nameScore(names(each), want)),
    );
    if (agreeing.length) return planClick(agreeing);
    // Of two new buttons in a dialog, the one that doesn't back out goes on, whatever its words.
    const onward = beside.filter((each) => worded(textOf(each)));
    const asks = back && onward.length === 1 && floats(back) && fresh.length <= 3;
    return asks ? planClick(onward) : { skip: true };
  },

  /** Put away whatever covers the page. */
  dismiss({ words }) {
    const closers = pressables(words.close, {}).filter(
      (each) => floats(each) && !each.closest("li, tr") && clickPoint(each),
    );
    return closers.length ? planClick(closers) : { press: "Escape" };
  },

  hover({ where }) {
    const point = scopes(where).map(clickPoint).find(Boolean);
    return point ? { hover: point } : { missing: true };
  },

  tap({ count, index }) {
    beginAttempt();
    const tile = board(count)?.[index];
    if (!tile) return { missing: true };
    // A click on a covered or spent tile is still a click, and the game should ignore it.
    tile.scrollIntoView({ block: "nearest", behavior: "instant" });
    const { left, top, width, height } = box(tile);
    return { click: { x: left + width / 2, y: top + height / 2 } };
  },

  /** Press a key, or type some text, wherever the focus is. */
  key({ press, type, sending }) {
    if (!sending) beginAttempt();
    beginSending();
    return { press, type };
  },

  /** Leave fields, so that a key goes to the page and nothing looks focused. */
  rest() {
    document.activeElement?.blur();
    return { hover: { x: 0, y: 0 } };
  },
};
