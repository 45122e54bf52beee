// What a control is called, and how well that answers to the name in a script.
const TOGGLE = "input[type=checkbox], [role=checkbox], [role=switch]";
const FIELD = `${TEXT_FIELD}, select, [role=combobox], [aria-haspopup=listbox]`;
const PRESSABLE =
  `${TOGGLE}, button, a[href], summary, th, [onclick], [tabindex='0'], [data-action], input[type=radio], ` +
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

const worded = (text) => /\p{L}{2}/u.test(text);

/** The text inside `node`, with what is meant for screen readers only. `skip` leaves parts out. */
function textOf(node, skip = "select, textarea, style") {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (!node.matches) return "";
  const assigned = node.assignedNodes?.() ?? [];
  const children = assigned.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
  const inner = children.map((each) => (each.matches?.(skip) ? " " : textOf(each, skip))).join("");
  const picture = node.matches("img, svg") ? (node.getAttribute("alt") ?? node.ariaLabel) : "";
  return ` ${picture ?? ""} ${inner} `;
}

/** What an icon shows. The tester can't look at it, so it goes by the names in its markup. */
function iconWords(control) {
  const markup = [control, ...control.querySelectorAll("svg, use, i, img, span")].flatMap((each) =>
    [...each.attributes]
      .filter(({ name }) => /^(class|id|name|onclick|(xlink:)?href|src|data-.*)$/.test(name))
      .map(({ name, value }) => `${name.startsWith("data-") ? name : ""} ${value.slice(0, 80)}`),
  );
  const words = markup.join(" ").replace(/([a-z])([A-Z])/g, "$1 $2");
  const drawn = getComputedStyle(control, "::before").content.match(/"(.+?)"/)?.[1];
  return [...new Set(words.match(/[a-z]{2,}/gi)), drawn].filter(Boolean);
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

/** In a table of fields, the heading of the field's column. */
function columnHeading(field) {
  const cell = field.closest("td");
  const heading = cell?.closest("table").rows[0].cells[cell.cellIndex];
  return heading?.matches("th") ? heading.textContent : "";
}

const TYPE_NAMES = { tel: "phone", text: "", number: "", "datetime-local": "date time" };
/** A name that costs this much or more comes from the markup, and is not printed on the page. */
const UNPRINTED = 30;

/** What a control is called, each name with how much less than a label it counts for. */
const names = perRequest((control) => {
  const labels = [...(control.labels ?? []), ...referred(control)].map((each) => textOf(each));
  const all = [...labels, control.ariaLabel, control.title].map((name) => [name, 0]);
  if (control.matches("input:is([type=button], [type=submit], [type=reset])"))
    all.push([control.value, 0]);
  else if (!control.matches(`input, select, ${TEXT_FIELD}`)) {
    const undecorated = textOf(control, "select, textarea, style, [aria-hidden=true]");
    all.push([undecorated, 0], [textOf(control), 0]);
  }
  all.push([control.getAttribute("placeholder") ?? control.dataset?.placeholder, 8]);
  if (control.matches("select")) all.push([control.options[0]?.text, 20]);
  if (control.matches(`${FIELD}, input`) && !labels.some(worded))
    all.push([caption(control), 12], [columnHeading(control), 12]);
  if (!all.some(([name]) => worded(name ?? "")))
    all.push(...iconWords(control).map((word) => [word, UNPRINTED]));
  if (control.matches("input")) all.push([TYPE_NAMES[control.type] ?? control.type, UNPRINTED]);
  else if (control.matches(TOGGLE)) all.push(["checkbox", UNPRINTED]);
  return all.filter(([name]) => name?.trim());
});

/** The name by which a person would refer to a control, or "" if it shows none. */
function printedName(control) {
  const name = names(control).find(([, cost]) => cost < UNPRINTED)?.[0] ?? "";
  return tidy(name).trim().slice(0, 60);
}

/** The title of the group that a radio button, chip or field belongs to. */
const groupNames = perRequest((control) =>
  [...ancestry(parentOf(control)).take(4)]
    .flatMap((group) => [
      group.ariaLabel,
      ...referred(group).map((each) => textOf(each)),
      group.querySelector(":scope > legend")?.textContent,
      group.matches("label") ? "" : caption(group),
      group.firstElementChild?.matches("span, p, label, h2, h3, h4, strong") &&
      !inside(control, group.firstElementChild)
        ? group.firstElementChild.textContent.slice(0, 60)
        : "",
    ])
    .filter(Boolean)
    .map((name) => [name, 0]),
);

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

/** A query for these exact words. */
const phrases = (...words) => ({ phrases: words.map((word) => [word, 0]) });
