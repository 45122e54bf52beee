// The parts of a page that a step can be confined to: an item of a list, or a titled region.
const HEADING = "h1, h2, h3, h4, h5, h6, [role=heading], legend, caption";
// A form's `children` is its field of that name, if it has one.
const childrenOf = (parent) => [...parent.childNodes].filter((each) => each instanceof Element);
const shape = (element) =>
  `${element.tagName} ${element.classList[0]} ${element.firstElementChild?.tagName}`;
const partCount = (element) =>
  leaves(element).length + element.querySelectorAll("button, input").length;

/** The row or card around `anchor`: it grows until it has a twin, or would swallow the page. */
function itemAround(anchor) {
  const marked = anchor.closest(
    "li, tr, article, details, [role=row], [role=listitem], [role=article]",
  );
  for (const element of ancestry(anchor)) {
    const parent = parentOf(element);
    if (element === marked || !parent || parent.matches("body, main, html")) return element;
    if (partCount(element) < 2) continue;
    const others = childrenOf(parent).filter((each) => each !== element && leaves(each).length);
    const twin = (each) =>
      shape(each) === shape(element) &&
      partCount(each) >= 2 &&
      (element.classList.length || partCount(each) === partCount(element));
    if (others.some(twin) && (!marked || others.filter(twin).length > 1)) return element;
    if (marked) continue;
    const titled = (each) => each.matches("h1, h2, form") || each.querySelector("h1, h2, form");
    if (others.some(titled)) return element;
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
  const grown = (headings.length ? headings : titles.slice(0, 1)).map((title) => {
    const rivals = headings.length ? `${title.tagName}, h1` : "h1";
    return ancestry(title).find((element) => {
      const parent = parentOf(element);
      if (element.matches("section, aside, dialog, fieldset, table, [role=dialog], [role=region]"))
        return true;
      if (!parent || parent === document.body) return true;
      if (element === title) return false;
      const others = childrenOf(parent).filter((each) => each !== element && rendered(each));
      // Cards may have headings of the title's own rank, so only a part of the same shape is a rival.
      const rival = (each) =>
        shape(each) === shape(element) ||
        [...each.querySelectorAll(rivals)].some((heading) => heading.className === title.className);
      return others.some(rival);
    });
  });
  return [...grown, ...labelled];
}

/** Where a step applies: the items or regions that it names, else the whole page. */
function scopes({ item, region }) {
  const areas = region ? regions(region) : [document.body];
  return item ? [...new Set(areas.flatMap((area) => anchors(item, area).map(itemAround)))] : areas;
}
