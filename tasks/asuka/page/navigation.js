// Moving about an app: its views, dragging, and files that go in and out.
const VIEW =
  "[role=tab], nav a, nav button, nav li, nav div, a[href^='#'], a[href$='.html'], " +
  "[data-view], [data-tab], [data-page], [class*=tab], [class*=tab] > *, [class*=nav] > *";
const FOLDED =
  "details:not([open]) > summary, [aria-expanded=false]:not([aria-haspopup], [role=combobox])";

const viewControls = () =>
  controls(PRESSABLE).filter(
    (each) =>
      each.matches(`${VIEW}, ${FOLDED}`) &&
      !each.matches(`${TOGGLE}, th`) &&
      !each.querySelector(PRESSABLE) &&
      (each.closest("nav") || !each.closest(ROW)) &&
      worded(printedName(each)) &&
      !ACTION_VERB.test(printedName(each)) &&
      !isFilter(each) &&
      !disabled(each),
  );
/** A tab's name without its badge, which changes as entries are added. */
const viewName = (control) =>
  printedName(control)
    .replace(/[\d()]/g, "")
    .trim();

/** The tabs and folded sections that may hold more of the app, and a sketch of the one in view. */
function views() {
  const all = viewControls();
  const tabs = all.filter((each) => !each.matches(FOLDED));
  const current = tabs.find(isOn);
  const headings = [...document.querySelectorAll(HEADING)]
    .filter(shown)
    .map((each) => each.textContent);
  return {
    others: [...new Set(all.filter((each) => each !== current).map(viewName))].slice(0, 7),
    folded: all.filter((each) => each.matches(FOLDED)).map(viewName),
    home: tabs.length ? viewName(current ?? tabs[0]) : null,
    sketch: [...headings, ...namesOf(everyControl())].map((text) => text.replace(/\d/g, "")),
  };
}

/** The last file that the app gave the user, by a download or through the clipboard. */
let exported = null;
addEventListener("teamgym:exported", ({ detail }) => {
  exported = JSON.parse(detail);
  mutations++;
});
/** Whether the app has opened a file chooser, and been given the file on offer. */
let fileTaken = false;
addEventListener("teamgym:taken", () => (fileTaken = true));

function middleOf(element) {
  const { left, top, width, height } = box(element);
  const bottom = Math.min(top + height, innerHeight);
  return { x: left + width / 2, y: (Math.max(top, 0) + bottom) / 2 };
}

/** Where to take hold of an item: its handle, or else its name. */
function grip(item, where) {
  const grabs = (each) =>
    each.matches?.("[draggable=true]") || (each.matches && /grab|move/.test(style(each).cursor));
  const whole = ancestry(item).take(3).some(grabs);
  const handle = whole ? null : nodes(item).find(grabs);
  return { element: handle ?? anchors(where.item, item)[0] ?? item, marked: whole || !!handle };
}

const ARROWS = {
  right: phrases("→", "›", "»", "▶", "►", ">", "➡", "right", "next", "forward", "advance"),
  left: phrases("←", "‹", "«", "◀", "◄", "<", "⬅", "left", "previous", "prev", "back"),
  up: phrases("↑", "▲", "⬆", "△", "up", "earlier", "raise"),
};

Object.assign(actions, {
  view: ({ name }) => planClick(viewControls().filter((each) => viewName(each) === name)),

  /** Drag an item into the region `onto`, or to just above the item `above`. */
  drag({ where, onto, above, markedOnly }) {
    const [item] = scopes(where);
    const [target] = scopes(onto ? { region: onto } : { item: above });
    if (!item || !target) return { missing: true, absent: !item };
    const { element, marked } = grip(item, where);
    if (markedOnly && !marked) return { missing: true };
    target.scrollIntoView({ block: "nearest", behavior: "instant" });
    const from = clickPoint(element);
    if (!from) return { missing: true, covered: true };
    beginAttempt();
    beginSending();
    if (above)
      return {
        drag: [from, { x: from.x, y: box(target).top + Math.min(box(target).height / 5, 8) }],
      };
    // A column's list of cards, which takes the drop, is the tallest of its parts.
    const tallest = ranked(childrenOf(target), (each) => box(each).height)[0];
    const list =
      tallest && !tallest.matches(HEADING) && !tallest.querySelector(HEADING) ? tallest : target;
    return { drag: [from, middleOf(list)] };
  },

  /** Click an item's arrow that points at the region `onto`, or else upwards. */
  nudge({ where, onto }) {
    const [item] = scopes(where);
    const [target] = onto ? regions(onto) : [];
    if (!item || (onto && !target)) return { missing: true };
    let direction = "up";
    if (onto) direction = middleOf(target).x > middleOf(item).x ? "right" : "left";
    const arrows = pressables(ARROWS[direction], where);
    if (!arrows.length) return { missing: true };
    beginAttempt();
    beginSending();
    return planClick(arrows);
  },

  /** Have `file` ready for any file chooser, and put it into a file field if the page has one. */
  upload({ want, file, again }) {
    if (again && fileTaken) return { skip: true, taken: true };
    fileTaken = false;
    dispatchEvent(new CustomEvent("teamgym:offer", { detail: JSON.stringify(file) }));
    const extension = file.name.split(".").at(-1);
    const [input] = ranked(
      [...document.querySelectorAll("input[type=file]")].filter((each) => rendered(parentOf(each))),
      (each) =>
        !each.accept || each.accept.includes(extension) ? 100 + nameScore(names(each), want) : 1,
    );
    if (!input) return { missing: true };
    beginAttempt();
    beginSending();
    controlsBefore = new Map(
      everyControl()
        .filter((each) => !disabled(each))
        .map((each) => [each, textOf(each)]),
    );
    form = [input];
    input.click();
    return { done: true };
  },
});
