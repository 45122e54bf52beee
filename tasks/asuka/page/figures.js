// Which numbers on the page belong to which label.
const withoutTimes = (text) => text.replace(/\d+:\d\d(:\d\d)?/g, " ");

/** The numbers that a person would read as belonging to the label at `anchor`. */
function figuresBy(anchor, want) {
  for (const element of ancestry(anchor).take(4)) {
    const text = withoutTimes(read(element).text);
    const label = pattern(want).exec(text);
    if (!label) continue;
    const rest = (part) => [...part.replace(pattern(want), " ").matchAll(NUMBER)];
    if (!rest(text).length) continue;
    // "Tax (8%)" goes on to its amount.
    const rate =
      /^[^\d]*\d[\d.]*\s?%[^\d]*$/.test(text) && parentOf(element)
        ? rest(read(parentOf(element)).text).slice(0, 2)
        : [];
    const clauses = text
      .split(/,\s|[·•|;\n]/)
      .filter((part) => pattern(want).test(part) && rest(part).length);
    return (clauses.length ? clauses : [text]).flatMap((clause) => {
      const own = rest(clause);
      const labels = clause.match(/\p{L}[\p{L} ]*:/gu) ?? [];
      if (own.length <= 3 && labels.length < 2) return [...own, ...rate];
      const at = clause.search(pattern(want));
      const after = rest(clause.slice(at));
      const leading = /^\W*\d/.test(clause) || !after.length;
      return leading ? rest(clause.slice(0, at)).slice(-1) : after.slice(0, 1);
    });
  }
  return [];
}

/** In a table, a row's figure stands under its column's heading. */
function figuresInColumn(row, want) {
  const head = row.closest("table")?.rows[0];
  if (!row.cells || !head || head === row) return [];
  const column = [...head.cells].findIndex((cell) => pattern(want).test(cell.textContent));
  return row.cells[column] ? [...read(row.cells[column]).text.matchAll(NUMBER)] : [];
}

const labelledFigures = (label, scope) => [
  ...figuresInColumn(scope, label),
  ...anchors(label, scope).flatMap((each) => figuresBy(each, label)),
];

/** The few words that stand with a figure, or "" if it stands alone. */
function captionOf(element, scope) {
  const heading = columnHeading(element);
  if (heading) return heading;
  for (const each of ancestry(element).take(3)) {
    if (each !== element && each === scope) break;
    const own = leaves(each).filter(
      (leaf) => !leaf.element.closest("button") || each.closest("button"),
    );
    const words = tidy(
      own
        .map((leaf) => leaf.text)
        .join(" ")
        .replace(/[\d.,$€£%:]+/g, " "),
    ).trim();
    if (worded(words)) return each === element || words.length <= 40 ? words.slice(0, 60) : "";
  }
  return "";
}

/** Where `figure` stands under some other label or none, for Python to judge by meaning. */
function otherFigures(figure, scope) {
  const whole = scope === document.body;
  const inEntry = (element) =>
    otherItems.some((want) => matchesIn(read(itemAround(element)).text, want).length);
  const bare = leaves(scope).filter(
    (leaf) => /^\W*\d[\d.,]*\W*$/u.test(leaf.text) && !captionOf(leaf.element, scope),
  );
  return occurrences(figure, scope)
    .filter(({ element, notice }) => !notice && !element.matches(FIELD))
    .filter(({ element }) => !whole || !inEntry(element))
    .map(({ element }) => ({
      caption: captionOf(element, scope),
      lone: [...withoutTimes(read(element).text).matchAll(NUMBER)].length === 1,
      alone: !whole && bare.length === 1 && bare[0].element === element,
    }));
}
