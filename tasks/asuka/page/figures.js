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

/** The numbers in some text, with a record such as "3-1" read as two. */
const numbersIn = (text) => [
  ...text.replace(/(?<![\d-])(\d+)-(?=\d+(?![\d-]))/g, "$1 ").matchAll(NUMBER),
];

/** Whether two boxes stand in one column. */
const aligned = (one, other) => Math.min(one.right, other.right) > Math.max(one.left, other.left);

/** A row's figure stands under its column's heading, in a table or in a list laid out like one. */
function figuresInColumn(row, want) {
  if (row === document.body) return [];
  const list = parentOf(row);
  const head = row.cells
    ? row.closest("table").rows[0]
    : [childrenOf(list)[0], list.previousElementSibling].find(
        (each) => each && childrenOf(each).length > 2 && !/\d/.test(read(each).text),
      );
  if (!head || head === row) return [];
  const headings = childrenOf(head).filter((cell) => pattern(want).test(textOf(cell)));
  return childrenOf(row)
    .filter((cell) => headings.some((heading) => aligned(box(cell), box(heading))))
    .flatMap((cell) => numbersIn(read(cell).text));
}

/** A label that heads a table's row, or a bar of a chart, has the figures in line with it. */
function figuresInLine(anchor) {
  const [row, chart] = [anchor.closest("tr"), anchor.closest("svg")];
  if (row && inside(anchor, row.cells[0]) && !controls(PRESSABLE, row).length)
    return numbersIn(read(row).text);
  const above = chart ? leaves(chart).filter((leaf) => aligned(leaf.rect, box(anchor))) : [];
  return above.length === 2 ? above.flatMap((leaf) => numbersIn(leaf.text)) : [];
}

/** A name that was typed into a scoreboard's own field labels the figure beside that field. */
function figuresByField(label, scope) {
  const named = label.madeUp ? controls(TEXT_FIELD, scope) : [];
  return named
    .filter((field) => pattern(label).test(valueOf(field)))
    .flatMap((field) => [...ancestry(parentOf(field)).take(3)])
    .filter((panel) => controls(TEXT_FIELD, panel).length === 1)
    .flatMap((panel) => numbersIn(read(panel).text));
}

const PLACE = /^(place|rank|position)$/;
const MEDALS = { "🥇": 1, "🥈": 2, "🥉": 3 };
/** An entry's place needs no label: it is a medal, the number before its name, or its list's. */
function placeOf(row, label) {
  if (row === document.body || !label.texts.some((text) => PLACE.test(text))) return [];
  const { text } = read(row);
  const medal = text.match(/[🥇🥈🥉]/u)?.[0];
  const leading = text.match(/^[^\p{L}\d]*(?:T|joint )?(\d+)/iu)?.[1];
  const listed = row.matches("ol > li") && style(row).listStyleType === "decimal";
  const position = listed && (row.value || childrenOf(parentOf(row)).indexOf(row) + 1);
  return numbersIn(String(leading ?? MEDALS[medal] ?? (position || "")));
}

const labelledFigures = (label, scope) => [
  ...figuresInColumn(scope, label),
  ...placeOf(scope, label),
  ...figuresByField(label, scope),
  ...anchors(label, scope).flatMap((each) => [...figuresBy(each, label), ...figuresInLine(each)]),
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
