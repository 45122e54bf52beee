// Finding the controls that a person could use, and where to click them.

/** The element to aim at: a styled checkbox is worked through its label. */
function clickTarget(control) {
  if (shown(control)) return control;
  const label = [...(control.labels ?? [])].find(shown);
  if (label && control.matches("[type=checkbox], [type=radio]")) return label;
  // A transparent control, as in a row that shows its buttons on hover, still takes a click.
  return rendered(control, false) &&
    rendered(parentOf(parentOf(control))) &&
    onPage(control, box(control))
    ? control
    : null;
}

const visibleControls = perRequest((selector) => {
  const pointer = (element) =>
    selector === PRESSABLE &&
    style(element).cursor === "pointer" &&
    style(parentOf(element)).cursor !== "pointer" &&
    !element.matches(`label, ${FIELD}`);
  return allNodes().filter(
    (node) => node.matches && (node.matches(selector) || pointer(node)) && clickTarget(node),
  );
});
const controls = (selector, scope = document.body) =>
  visibleControls(selector).filter((each) => scope === document.body || inside(each, scope));

const disabled = (control) => control.matches(":disabled, [aria-disabled=true]");

/** Where to click `element`, or null if something else covers it. */
function clickPoint(element) {
  const target = clickTarget(element) ?? element;
  for (const scroll of [false, true]) {
    if (scroll) target.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const rect = target.getClientRects()[0] ?? box(target);
    const [x, y] = [rect.left + rect.width / 2, rect.top + rect.height / 2];
    const hit = target.getRootNode().elementFromPoint(x, y);
    if (hit && (inside(hit, target) || hit.closest("label")?.control === element)) return { x, y };
    if (hit && disabled(element) && inside(target, hit)) return { x, y };
  }
  return null;
}

/** The candidates that score above zero, best first, each with its score. */
const scored = (candidates, score) =>
  candidates
    .map((each) => [each, score(each)])
    .filter(([, points]) => points > 0)
    .sort((one, other) => other[1] - one[1]);
const ranked = (candidates, score) => scored(candidates, score).map(([each]) => each);

/** How many steps up from `one` it takes to reach an ancestor of `other`. */
const distance = (one, other) => [...ancestry(one)].indexOf(commonAncestor(one, other));

const controlsWithin = (selector, where) => [
  ...new Set(scopes(where).flatMap((scope) => controls(selector, scope))),
];

/** Whether a click on `element` would leave the app, as one on a saved web address does. */
function leadsAway(element) {
  const link = element.closest("a[href]");
  return !!link && /^https?:/.test(link.href) && link.origin !== location.origin;
}

function scoredButtons(want, where) {
  // A clickable card answers to every word on it, so the button inside it comes first.
  const weight = (control) => {
    if (leadsAway(control)) return 0;
    if (control.querySelector(PRESSABLE)) return 0.5;
    return control.matches("th") ? 0.7 : 1;
  };
  return scored(controlsWithin(PRESSABLE, where), (control) => {
    const points = nameScore(names(control), want, where.item);
    // "Restore backup" has the word "backup", and is the very name of something else.
    const anothers = points && points < 90 && rivalScore(control, want) === 100;
    return points * weight(control) * (anothers ? 0.5 : 1);
  });
}
const pressables = (want, where) => scoredButtons(want, where).map(([each]) => each);

/** The best candidate, and the differently named ones that could as well be meant. */
function contenders(scoredCandidates) {
  const best = scoredCandidates[0]?.[1];
  const close = scoredCandidates.filter(([, points]) => points >= best - (best < 95 ? 25 : 5));
  const seen = new Set();
  return close
    .map(([each]) => each)
    .filter((each) => !seen.has(printedName(each)) && seen.add(printedName(each)));
}

const rivalScore = (control, want) => nameScore(names(control), { phrases: want.rivals ?? [] });
/** Whether a control is named for some other word of the task, and so is not worth a guess. */
const claimed = (control, want) => rivalScore(control, want) >= 70;

const isOn = (control) =>
  control.checked ??
  (["ariaChecked", "ariaPressed", "ariaSelected"].some((key) => control[key] === "true") ||
    (!!control.ariaCurrent && control.ariaCurrent !== "false") ||
    /(^|[\s_-])(active|selected|current|on)($|\s)/.test(control.getAttribute("class") ?? ""));

/** The distinct printed names of some controls. Python compares their meanings with a word's. */
const namesOf = (all) => [...new Set(all.map(printedName).filter(Boolean))].slice(0, 40);
