// Finding controls by what they are called, never by id, class or position.
const TOGGLE = "input[type=checkbox], [role=checkbox], [role=switch]";
const FIELD = `${TEXT_FIELD}, select, [role=combobox], [aria-haspopup=listbox]`;
const PRESSABLE =
  `${TOGGLE}, button, a[href], summary, th, [onclick], [tabindex='0'], input[type=radio], ` +
  "input[type=button], input[type=submit], input[type=reset], [role=button], [role=link], [role=tab], " +
  "[role=radio], [role=option], [role^=menuitem]";
const FILLER = new Set([
  "a",
  "an",
  "the",
  "your",
  "my",
  "this",
  "as",
  "enter",
  "optional",
  "required",
]);

const stem = (word) =>
  word.length > 3
    ? word
        .replace(/ies$/, "y")
        .replace(/(ed|(?<!s)s)$/, "")
        .replace(/e$/, "")
    : word;
const tokens = memoized((text) => {
  const all =
    tidy(text)
      .toLowerCase()
      .match(/\p{L}+|\d+(?:\.\d+)?|[+<>%#=-](?!\p{L})|[^\x00-\x7f\p{M}]/gu) ?? [];
  const meant = all.filter((word) => !FILLER.has(word));
  return (meant.length ? meant : all).map(stem);
}, new Map());

/** How well `name` answers to `phrase`, from 0 for not at all to 100 for word for word. */
function likeness(name, phrase) {
  const sought = tokens(phrase);
  const worded = sought.some((word) => /[\p{L}\d]/u.test(word));
  const found = tokens(name).filter(
    (word) => !worded || sought.includes(word) || /[\p{L}\d]/u.test(word),
  );
  if (!sought.length || !found.length) return 0;
  if (found.join("") === sought.join("")) return 100;
  // An icon names a control only when it stands alone: "+ Add" is not the "+" of a stepper.
  if (!worded) return 0;
  const at = found.findIndex((_, start) =>
    sought.every((word, index) => found[start + index] === word),
  );
  const extra = Math.min(found.length - sought.length, 6);
  if (at >= 0) return (at === 0 ? 85 : 75) - 3 * extra;
  return sought.length > 1 && sought.every((word) => found.includes(word)) ? 70 - 3 * extra : 0;
}

/** Text for naming: an icon button's label may be meant for screen readers only. */
function textOf(element) {
  const said = [...nodes(element)].map((node) => {
    if (node.nodeType === Node.TEXT_NODE)
      return parentOf(node).closest("select, textarea, style") ? "" : node.data;
    return node.matches?.("img, svg")
      ? ` ${node.getAttribute("alt") ?? node.ariaLabel ?? ""} `
      : " ";
  });
  return said.join("");
}

const referred = (element) =>
  (element.getAttribute("aria-labelledby") ?? "")
    .split(/\s+/)
    .map((id) => document.getElementById(id))
    .filter(Boolean);

/** The words printed beside a field that has no label tied to it. */
function caption(field) {
  for (const element of ancestry(field).take(3)) {
    if (element.querySelectorAll(FIELD).length > 1) break;
    const beside = field.matches("[type=checkbox], [type=radio]") ? element.nextSibling : null;
    let before = element.previousSibling;
    while (before && !before.textContent?.trim() && !before.matches?.(FIELD))
      before = before.previousSibling;
    const near = beside?.textContent.trim() ? beside : before;
    if (near && !near.matches?.(`${FIELD}, button`) && !near.querySelector?.(FIELD))
      return near.textContent.slice(0, 60);
  }
  return "";
}

/** What a control is called, each name with how much less than a label it counts for. */
function names(control) {
  const labels = [...(control.labels ?? []), ...referred(control)].map(textOf);
  const own = control.matches("input")
    ? control.matches("[type=button], [type=submit], [type=reset]")
      ? control.value
      : ""
    : control.matches(`select, ${TEXT_FIELD}`)
      ? ""
      : textOf(control);
  const all = [...labels, own, control.ariaLabel, control.title].map((name) => [name, 0]);
  all.push([control.getAttribute("placeholder"), 8]);
  if (control.matches("select")) all.push([control.options[0]?.text, 20]);
  if (control.matches(`${FIELD}, input`) && !labels.length) all.push([caption(control), 12]);
  if (control.matches("input"))
    all.push([{ tel: "phone", text: "", number: "" }[control.type] ?? control.type, 30]);
  else if (control.matches(TOGGLE)) all.push(["checkbox", 30]);
  return all.filter(([name]) => name?.trim());
}

/** The title of the group that a radio button, chip or field belongs to. */
function groupNames(control) {
  return [...ancestry(parentOf(control)).take(4)]
    .flatMap((group) => [
      group.ariaLabel,
      ...referred(group).map(textOf),
      group.querySelector(":scope > legend")?.textContent,
      group.matches("label") ? "" : caption(group),
      group.firstElementChild?.matches("span, p, label, h2, h3, h4, strong") &&
      !inside(control, group.firstElementChild)
        ? group.firstElementChild.textContent.slice(0, 60)
        : "",
    ])
    .filter(Boolean)
    .map((name) => [name, 0]);
}

/** The best likeness between any of `called` and any of the phrases in `want`, less their costs. */
function nameScore(called, want, item) {
  let best = 0;
  for (const [name, cost] of called) {
    // "Delete Milk" is that row's "Delete".
    const bare = item?.texts ? name.replace(pattern(item), " ") : name;
    for (const [phrase, distance] of want.phrases) {
      const score = likeness(bare, phrase);
      if (score) best = Math.max(best, score - cost - distance, 1);
    }
  }
  return best;
}

/** The element to aim at: a styled checkbox is worked through its label. */
function clickTarget(control) {
  if (shown(control)) return control;
  const label = [...(control.labels ?? [])].find(shown);
  if (label && control.matches("[type=checkbox], [type=radio]")) return label;
  // A transparent control, as in a row that shows its buttons on hover, still takes a click.
  return rendered(control, false) && rendered(parentOf(parentOf(control))) && onPage(control, box(control))
    ? control
    : null;
}

function controls(selector, scope = document.body) {
  const pointer = (element) =>
    selector === PRESSABLE &&
    style(element).cursor === "pointer" &&
    style(parentOf(element)).cursor !== "pointer" &&
    !element.matches(`label, ${FIELD}`);
  return [scope, ...nodes(scope)].filter(
    (node) => node.matches && (node.matches(selector) || pointer(node)) && clickTarget(node),
  );
}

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

const ranked = (candidates, score) =>
  candidates
    .map((each) => [each, score(each)])
    .filter(([, points]) => points > 0)
    .sort((one, other) => other[1] - one[1])
    .map(([each]) => each);

function pressables(want, where) {
  const all = scopes(where).flatMap((scope) => controls(PRESSABLE, scope));
  // A clickable card answers to every word on it, so the button inside it comes first.
  const outer = (control) =>
    control.querySelector(PRESSABLE) ? 0.5 : control.matches("th") ? 0.7 : 1;
  return ranked(all, (control) => nameScore(names(control), want, where.item) * outer(control));
}

/** The fields of the form being filled, in the order in which they were set. */
let form = [];
const NARROWING = { phrases: ["search", "filter", "sort", "find"].map((word) => [word, 0]) };
const distance = (one, other) => [...ancestry(one)].indexOf(commonAncestor(one, other));

/** A search box that mentions "title" is not the title field, nor a filter the form's category. */
function contextScore(control, want) {
  const last = form.findLast((each) => each.isConnected);
  const narrows = want.phrases.some(([phrase]) => nameScore([[phrase, 0]], NARROWING));
  const narrowing =
    nameScore(names(control), NARROWING) || (control.options && /^all\b/i.test(control.options[0]?.text));
  if (narrowing && !narrows) return last || control.matches(TEXT_FIELD) ? -100 : -25;
  if (narrows) return narrowing ? 20 : control.form?.querySelector(TEXT_FIELD) ? -20 : 0;
  if (!last) return control.closest("li, tr") ? -5 : 0;
  return last.form && last.form === control.form ? 10 : -2 * distance(last, control);
}

const optionFor = (select, value) =>
  ranked([...select.options], (option) => nameScore([[option.text, 0]], value))[0];

/** The controls that could take `value` for the field `want`, best first. */
function fields(want, value, where) {
  const areas = scopes(where);
  const all = (selector) => areas.flatMap((scope) => controls(selector, scope));
  const named = (control) => nameScore(names(control), want, where.item);
  if (value?.on !== undefined)
    return ranked(all(`${TOGGLE}, [aria-pressed], input[type=radio]`), named);
  const typeable = all(FIELD).filter((each) => !each.readOnly);
  const score = (control) => {
    if (form.includes(control)) return 0;
    let points;
    if (!control.matches(FIELD)) {
      // A radio button, chip or tab is picked by the value on it.
      const grouped = nameScore(groupNames(control), want);
      const picked = nameScore(names(control), value, where.item);
      if (picked < 60 || (!grouped && (value.numeric || control.matches("th")) && !named(control)))
        return 0;
      points =
        picked * 0.45 +
        Math.max(grouped, named(control)) * 0.4 -
        (!where.item && control.closest("li, tr, article") ? 10 : 0);
    } else if (control.matches("select") && value) {
      if (!optionFor(control, value)) return 0;
      points = named(control) || nameScore(groupNames(control), want) * 0.6 || (value.numeric ? 0 : 45);
    } else {
      points =
        named(control) ||
        (names(control).every(([, cost]) => cost) &&
          nameScore(groupNames(control).slice(0, 2), want) * 0.5);
      // The only field in a row, or one that an edit has just focused, needs no name.
      const obvious = where.item ? typeable.length === 1 : control === offered;
      if (obvious && control.matches(TEXT_FIELD))
        points = points ? points + 30 : form.length ? 0 : 110;
    }
    return points && points + contextScore(control, want) + (editors.includes(control) ? 40 : 0);
  };
  return ranked([...new Set([...typeable, ...(value ? all(PRESSABLE) : [])])], score);
}
