// The parts of a page that a step can be confined to: an item of a list, or a titled region.
const HEADING = "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption";
// A form's `children` is its field of that name, if it has one.
const childrenOf = (parent) => [...parent.childNodes].filter((each) => each instanceof Element);
const shape = (element) =>
  `${element.tagName} ${element.classList[0]} ${element.firstElementChild?.tagName}`;
const partCount = (element) =>
  leaves(element).length + element.querySelectorAll("button, input").length;

/** Whether `element` is drawn as a box of its own: with a border, a shadow or a background. */
function boxed(element) {
  const look = style(element);
  const bordered = parseFloat(look.borderBottomWidth) > 0 || parseFloat(look.borderLeftWidth) > 0;
  return bordered || look.boxShadow !== "none" || channels(look.backgroundColor).alpha > 0;
}

/** The names of the other entries that the script knows of. An item never grows to hold one. */
let otherItems = [];

/** The row or card around `anchor`. Two like parts of one card are not two items. */
function itemAround(anchor) {
  const part = repeatedAround(anchor);
  if (part.matches(ROW)) return part;
  const own = otherItems.filter((want) => matchesIn(read(part).text, want).length);
  const card = ancestry(part).take(4).find(boxed);
  if (!card || card === part || card.matches("body, main, html")) return part;
  // A name that the app came with, such as a stylist's, may well be part of an entry.
  const rival = (want) => want.entered || !own.some((each) => each.entered);
  const foreign = (want) =>
    !own.includes(want) && rival(want) && matchesIn(read(card).text, want).length;
  const titles = [...card.querySelectorAll("h1, h2, form")].filter((each) => !inside(each, part));
  const likeParts = childrenOf(parentOf(part)).filter((each) => shape(each) === shape(part));
  const list = likeParts.length > 1 && (part.classList.length > 0 || likeParts.length > 2);
  const alike = likeParts.every((each) => partCount(each) === partCount(part));
  const namesake = (each) =>
    each !== part && own.some((want) => want.entered && matchesIn(read(each).text, want).length);
  if (list && likeParts.some(namesake)) return part;
  return titles.length || (list && alike) || otherItems.some(foreign) ? part : card;
}

/** The first ancestor of `anchor` that is marked as a row, has a twin, or stands beside a title. */
function repeatedAround(anchor) {
  const marked = anchor.closest(`${ROW}, details, [draggable=true]`);
  for (const element of ancestry(anchor)) {
    const parent = parentOf(element);
    if (element === marked || !parent || parent.matches("body, main, html")) return element;
    if (partCount(element) < 2) continue;
    const others = childrenOf(parent).filter((each) => each !== element && leaves(each).length);
    const twin = (each) =>
      shape(each) === shape(element) &&
      partCount(each) >= 2 &&
      (element.classList.length ||
        element.firstElementChild?.matches(HEADING) ||
        partCount(each) === partCount(element));
    if (others.some(twin) && (!marked || others.filter(twin).length > 1)) return element;
    if (marked) continue;
    const titled = (each) => each.matches("h1, h2, form") || each.querySelector("h1, h2, form");
    if (others.some(titled)) return element;
    // The only card of a list has no twin, but it is a box inside a plain container.
    if (boxed(element) && !others.length && !element.matches("button, a, label")) return element;
  }
  return anchor;
}

/** The column, panel or dialog that `want` is the title of. */
function regions(want) {
  const labelled = [
    ...document.querySelectorAll("[aria-label]:not(button, a, input, select)"),
  ].filter(
    (each) => pattern(want).test(each.ariaLabel) && shown(each) && !each.matches("span, nav"),
  );
  const titles = anchors(want).filter(
    (each) => !each.closest("button, a, select, label, [role=tab]"),
  );
  const headings = titles.map((each) => each.closest(HEADING)).filter(Boolean);
  // With no heading to go by, the title is the mention in the largest and boldest type.
  const prominence = (each) => parseFloat(style(each).fontSize) + style(each).fontWeight / 200;
  const grown = (headings.length ? headings : ranked(titles, prominence).slice(0, 1)).map(
    (title) => {
      const rivals = headings.length ? `${title.tagName}, h1` : "h1";
      return ancestry(title).find((element) => {
        const parent = parentOf(element);
        if (
          element.matches("section, aside, dialog, fieldset, table, [role=dialog], [role=region]")
        )
          return true;
        if (!parent || parent === document.body) return true;
        if (element === title) return false;
        const others = childrenOf(parent).filter((each) => each !== element && rendered(each));
        // Cards may have headings of the title's own rank, so only a part of the same shape is a rival.
        const rival = (each) =>
          shape(each) === shape(element) ||
          [...each.querySelectorAll(rivals)].some(
            (heading) => heading.className === title.className,
          );
        return others.some(rival);
      });
    },
  );
  return [...grown, ...labelled];
}

const isChoice = (element) =>
  element.matches("select") ||
  (!!element.closest("form label, form button") && !element.closest(ROW));

/** Where a step applies: the items or regions that it names, else the whole page. */
function scopes({ item, region }) {
  const areas = region ? regions(region) : [document.body];
  if (!item) return areas;
  // A name among a form's or a filter's choices is not an entry, if the page has a real one.
  const all = areas.flatMap((area) => anchors(item, area));
  const entries = all.filter((each) => !isChoice(each));
  return [...new Set((entries.length ? entries : all).map(itemAround))];
}
