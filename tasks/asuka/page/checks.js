// The checks of a script.
const EMPTY =
  /\b(no \p{L}{3,}|nothing|nobody|none|empty|not found|0 (results?|match\w*)|(couldn't|didn't|haven't|don't) (find|match|have|add)\w*|your first|all (done|clear|caught up))/iu;

const mentions = (want, scope) => occurrences(want, scope).filter((each) => !each.notice);

/** How a mention is set. The entries of one list are set alike, and a summary is not. */
const tagPath = ({ element }) => [...ancestry(element)].map((each) => each.tagName).join();

/** Whether a search or a filter has taken `want` off the list, and only a summary still names it. */
function narrowedAway(want, spots) {
  const before = Math.max(0, ...unnarrowed.map(({ text }) => matchesIn(text, want).length));
  const entry = ({ element }) => controls(PRESSABLE, itemAround(element)).length > 0;
  return mentions(want).length < before && !spots.some(entry);
}

function isAbsent(want, scope) {
  const spots = mentions(want, scope);
  return !spots.length || narrowedAway(want, spots);
}

/** How many entries show `want`, in the list that has the most of them. */
function entryCount(want, scope) {
  const lists = Map.groupBy(mentions(want, scope), tagPath).values();
  const entries = (list) => new Set(list.map((each) => itemAround(each.element))).size;
  return Math.max(0, ...lists.map(entries));
}

/** Whether a file has `want`. A comma may part two cells, or stand within a number or a phrase. */
const fileHas = (text, want) =>
  [text, text.replaceAll(",", ", ")].some((each) => matchesIn(tidy(each), want).length);

function appearance(element) {
  const looks = [element, ...nodes(element)]
    .filter((each) => each.matches)
    .map((each) => {
      const { color, backgroundColor, backgroundImage, textDecorationLine, opacity, fill } =
        style(each);
      return [
        color,
        backgroundColor,
        backgroundImage,
        textDecorationLine,
        opacity,
        fill,
        each.checked,
      ].join();
    });
  return JSON.stringify([read(element).text, looks]);
}

const MARKS = { "✕": "X", "✖": "X", "×": "X", "❌": "X", "✗": "X", "○": "O", "◯": "O", "⭕": "O" };
function shows(tile, mark) {
  const text = read(tile).text.replace(/\p{M}/gu, "").trim();
  if (mark === "?") return true;
  if (mark === ".") return !text;
  const spoken = [tile, ...tile.querySelectorAll("*")]
    .map((each) => each.ariaLabel ?? "")
    .join(" ");
  return text
    ? (MARKS[text] ?? text).toUpperCase() === mark.toUpperCase()
    : pattern({ texts: [mark] }).test(spoken);
}

/** The fields that have been filled under each name, which a guess may have found. */
const filledFields = new Map();
const filledFor = (want) => filledFields.get(want.texts[0]) ?? [];

const MAIN_TEXT = phrases("name", "title", "description");
function hasField(want, where) {
  form = [];
  // A field that scripts type made-up words into can't be a fixed list.
  if (want.typed) {
    if (fields(want, null, where).some((each) => each.matches(TEXT_FIELD))) return true;
    const main = want.texts.some((text) => nameScore([[text, 0]], MAIN_TEXT) === 100);
    const value = { text: "word", kind: "text" };
    return main && !want.quoted && fieldsByElimination(want, value, where).some(nameless);
  }
  const grouped = (each) => nameScore(groupNames(each).slice(0, 3), want) >= 60;
  const choices = controls("[type=radio], [role=radio], [aria-pressed], [role=group] button");
  const all = [
    ...fields(want, null, where),
    ...fields(want, { on: true }, where),
    ...choices.filter(grouped),
  ];
  return all.some((each) => narrows(want) || !isFilter(each));
}

/** Each is true or false of one scope, or null when what it asks about isn't there at all. */
const checks = {
  see: ({ wants, alerts = [] }, scope) =>
    wants.every(
      (want) =>
        occurrences(want, scope).some((each) => !each.gone) ||
        alerts.some((text) => matchesIn(text, want).length),
    ),
  no: ({ wants }, scope) => wants.every((want) => isAbsent(want, scope)),
  count: ({ wants: [want], count }, scope) => entryCount(want, scope) === count,

  order({ wants }, scope) {
    const spots = wants.map((want) => mentions(want, scope));
    if (spots.some((each) => !each.length)) return null;
    const precedes = ({ rect: one }, { rect: other }) =>
      Math.abs(one.top - other.top) < 40 && Math.abs(one.left - other.left) > 60
        ? one.left < other.left
        : one.top < other.top;
    // A name may also stand in a summary, so compare the mentions that are set the same way.
    const lists = [...new Set(spots[0].map(tagPath))]
      .map((key) => spots.map((each) => each.find((spot) => tagPath(spot) === key)))
      .filter((list) => list.every(Boolean));
    return (lists.length ? lists : [spots.map((each) => each[0])]).some((list) =>
      list.slice(1).every((spot, index) => precedes(list[index], spot)),
    );
  },

  number({ wants: [label, figure] }, scope) {
    const all = labelledFigures(label, scope);
    return all.some((match) => equals(match, figure) && !onScale(match, all));
  },

  field: ({ wants, where }) => wants.every((want) => hasField(want, where)),
  button: ({ wants, where }) =>
    wants.every(
      (want) =>
        pressables(want, where).length ||
        (where.item && unmarkedControls(want, where).length) ||
        (want.submits && !want.quoted && sendButtons(want).length),
    ),
  offers: ({ wants: [want], values, where }) =>
    values.every((value) => {
      form = [];
      const lists = (each) =>
        !each.matches(TEXT_FIELD) || (each.list && optionFor(each.list, value));
      // The buttons that filter a list are not the choices of a form.
      return fields(want, value, where).some(
        (each) => lists(each) && (narrows(want) || !isFilter(each)),
      );
    }),

  holds({ wants: [want], values: [value], where }) {
    form = [];
    const [field] = [
      ...fields(want, value.text ? value : null, where),
      ...filledFor(want).filter((each) => each.isConnected && shown(each)),
    ];
    if (value.on !== undefined) return field ? isOn(field) === value.on : null;
    // A form that has closed holds nothing; a stepper holds the number that it shows.
    if (!field)
      return (
        !value.text ||
        (value.numeric &&
          !!where.item &&
          checks.see({ wants: [{ number: Number(value.text) }] }, scopes(where)[0]))
      );
    if (!field.matches(FIELD)) return value.text ? isOn(field) : true;
    const held = valueOf(field).trim();
    if (field.matches("select")) return nameScore([[held, 0]], value) > 0;
    return value.numeric ? held !== "" && Number(held) === Number(value.text) : held === value.text;
  },

  disabled({ wants: [want], where }) {
    const [control] = pressables(want, where);
    return !control || disabled(control);
  },

  error: ({ alerts }, scope) => refusal(alerts, scope).refused,
  exported: ({ wants }) =>
    exported === null ? null : wants.every((want) => fileHas(exported.text, want)),
  focused({ wants: [want] }) {
    const focus = document.activeElement;
    if (!focus || focus === document.body) return false;
    return nameScore(names(focus), want) > 0 || filledFor(want).includes(focus);
  },

  empty: (_, scope) =>
    linesSinceNarrowing(scope).some(
      (line) => !line.element.closest(`label, ${FIELD}`) && EMPTY.test(line.text),
    ),
  sane: (_, scope) =>
    leaves(scope).length
      ? !/\b(NaN|undefined|null|Infinity|Invalid Date)\b|\[object /.test(read(scope).text)
      : null,
  fits: () => (leaves().length ? document.documentElement.scrollWidth <= innerWidth + 1 : null),
  heading: () =>
    leaves().some(
      (leaf) => leaf.element.closest(HEADING) || parseFloat(style(leaf.element).fontSize) >= 20,
    ),
  styled: ({ wants: [want], look }, scope) =>
    anchors(want, scope).some((element) => {
      const { fontWeight, fontStyle, fontSize, fontFamily } = style(element);
      const struck = ancestry(element).some((each) =>
        style(each).textDecorationLine.includes("line-through"),
      );
      return (
        !element.matches(FIELD) &&
        {
          bold: fontWeight >= 600,
          italic: fontStyle !== "normal",
          struck,
          heading: !!element.closest(HEADING) || parseFloat(fontSize) >= 20,
          code: /mono/i.test(fontFamily),
          link: !!element.closest("a[href]"),
          listed: !!element.closest("li"),
        }[look]
      );
    }),
  board({ count, marks }) {
    const tiles = board(count);
    return tiles ? marks.every((mark, index) => shows(tiles[index], mark)) : null;
  },
};
