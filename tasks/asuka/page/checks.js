// The expectations of a script, and the entry point that the driver calls.
const COMPLAINT =
  /\b(required?|invalid|valid|must|please|cannot|can't|couldn't|error|missing|already|duplicate|exists?|enter|choose|select|pick|needs?|should|at (least|most)|too \w+|not (enough|allowed|available|recogni[sz]ed)|(do not|don't|does not|doesn't|isn't) \w+|unknown|incorrect|exceeds?|insufficient|unavailable|taken|only|no more|out of stock|sorry|limit|maximum|overlaps?|conflicts?)\b/i;
const EMPTY =
  /\b(no \p{L}{3,}|nothing|none|empty|not found|(couldn't|didn't|haven't|don't) (find|match|have|add)\w*|your first|all (done|clear|caught up))/iu;

/** Whether the browser, or a disabled control, turned the last attempt down. */
let refused = false;
addEventListener("invalid", () => (refused = true), true);

const earlier = [];
const messages = () => leaves().filter((leaf) => !leaf.element.closest(`button, a, th, ${FIELD}`));
/** Remember the page as it is before an attempt, so that a standing hint isn't taken for an answer. */
function noteLines() {
  refused = false;
  earlier.push(new Set(messages().map((leaf) => leaf.text)));
}

function reddish(element) {
  const { red, green, blue } = channels(style(element).color);
  return red > 140 && red > 1.6 * green && red > 1.4 * blue;
}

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
    const clause =
      text.split(/,\s|[·•|;\n]/).find((part) => pattern(want).test(part) && rest(part).length) ??
      text;
    const own = rest(clause);
    const labels = clause.match(/\p{L}[\p{L} ]*:/gu) ?? [];
    if (own.length <= 3 && labels.length < 2) return [...own, ...rate];
    const at = clause.search(pattern(want));
    const after = rest(clause.slice(at));
    const leading = /^\W*\d/.test(clause) || !after.length;
    return leading ? rest(clause.slice(0, at)).slice(-1) : after.slice(0, 1);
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

const mentions = (want, scope) => occurrences(want, scope).filter((each) => !each.notice);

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

/** Each is true or false of one scope, or null when what it asks about isn't there at all. */
const checks = {
  see: ({ wants, alerts = [] }, scope) =>
    wants.every(
      (want) =>
        occurrences(want, scope).length || alerts.some((text) => matchesIn(text, want).length),
    ),
  no: ({ wants }, scope) => wants.every((want) => !mentions(want, scope).length),
  count: ({ wants: [want], count }, scope) =>
    new Set(mentions(want, scope).map((each) => itemAround(each.element))).size === count,

  order({ wants }, scope) {
    const spots = wants.map((want) => mentions(want, scope));
    if (spots.some((each) => !each.length)) return null;
    const precedes = ({ rect: one }, { rect: other }) =>
      Math.abs(one.top - other.top) < 40 && Math.abs(one.left - other.left) > 60
        ? one.left < other.left
        : one.top < other.top;
    // A name may also stand in a summary, so compare the mentions that are set the same way.
    const tagPath = ({ element }) => [...ancestry(element)].map((each) => each.tagName).join();
    const lists = [...new Set(spots[0].map(tagPath))]
      .map((key) => spots.map((each) => each.find((spot) => tagPath(spot) === key)))
      .filter((list) => list.every(Boolean));
    return (lists.length ? lists : [spots.map((each) => each[0])]).some((list) =>
      list.slice(1).every((spot, index) => precedes(list[index], spot)),
    );
  },

  number({ wants: [label, figure] }, scope) {
    const figures = [
      ...figuresInColumn(scope, label),
      ...anchors(label, scope).flatMap((each) => figuresBy(each, label)),
    ];
    return figures.some((match) => equals(match, figure));
  },

  field: ({ wants, where }) =>
    wants.every((want) => {
      form = [];
      const grouped = (each) =>
        nameScore(groupNames(each).slice(0, 3), want) >= 60 &&
        parentOf(each).querySelectorAll(PRESSABLE).length;
      return (
        fields(want, null, where).length ||
        fields(want, { on: true }, where).length ||
        controls("[type=radio], [role=radio], [aria-pressed], [role=group] button").some(grouped)
      );
    }),
  button: ({ wants, where }) => wants.every((want) => pressables(want, where).length),
  offers: ({ wants: [want], values, where }) =>
    values.every((value) => {
      form = [];
      return fields(want, value, where).some((each) => !each.matches(TEXT_FIELD));
    }),

  holds({ wants: [want], values: [value], where }) {
    form = [];
    const [field] = value.text ? fields(want, value, where) : fields(want, null, where);
    if (value.on !== undefined) return field ? isOn(field) === value.on : null;
    // A form that has closed holds nothing; a stepper holds the number that it shows.
    if (!field)
      return (
        !value.text ||
        (value.numeric &&
          !!where.item &&
          checks.see({ wants: [{ number: Number(value.text) }] }, scopes(where)[0]))
      );
    if (!field.matches(FIELD)) return isOn(field);
    const held = valueOf(field).trim();
    if (field.matches("select")) return nameScore([[held, 0]], value) > 0;
    return value.numeric ? held !== "" && Number(held) === Number(value.text) : held === value.text;
  },

  disabled({ wants: [want], where }) {
    const [control] = pressables(want, where);
    return !control || disabled(control);
  },

  error({ alerts }, scope) {
    const fresh = messages().filter(
      (leaf) => inside(leaf.element, scope) && earlier.some((lines) => !lines.has(leaf.text)),
    );
    const alarming = ({ element, text }) =>
      (reddish(element) || element.closest("[role=alert]")) &&
      /\p{L}+\s+\p{L}+\s+\p{L}/u.test(text) &&
      !earlier.at(-1).has(text);
    return (
      refused ||
      alerts.some((text) => COMPLAINT.test(text)) ||
      fresh.some((leaf) => COMPLAINT.test(leaf.text) || alarming(leaf))
    );
  },

  empty: (_, scope) => EMPTY.test(read(scope).text),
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

const questions = {
  check({ name, negated, ...args }) {
    const areas = scopes(args.where);
    const answers = areas.map((scope) => checks[name](args, scope));
    const absence = name === "no" || negated;
    if (absence && !leaves().length) return false;
    if (!areas.length) return false;
    const good = (answer) => answer !== null && Boolean(answer) !== negated;
    return absence ? answers.every(good) : answers.some(good);
  },
  /** Whether a click to edit had any effect, or the item can be edited where it stands. */
  editable: ({ where }) =>
    contents() !== unedited ||
    newControls().length > 0 ||
    !!document.activeElement?.matches(FIELD) ||
    scopes(where).some((scope) => controls(FIELD, scope).length),
  /** How an item, a tile or the page looks, to compare with how it looks later. */
  appearance({ where, tile }) {
    if (!where.item && !tile)
      return [
        document.documentElement,
        document.body,
        document.elementFromPoint(2, innerHeight / 2),
      ]
        .map(
          (each) =>
            `${style(each).backgroundColor} ${style(each).backgroundImage} ${style(each).color}`,
        )
        .join();
    const element = tile ? board(tile.count)?.[tile.index] : scopes(where)[0];
    return element ? appearance(element) : null;
  },
  text: () => read().text,
};

let typing = null;
const channel = new MessageChannel();
const nextTask = () =>
  new Promise((resolve) => {
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(0);
  });

globalThis.tester = {
  call(name, args) {
    leafCache = null;
    return (actions[name] ?? questions[name])(args);
  },

  /** Take the app off the page, listeners and all, so that nothing writes after the clearing. */
  wipe() {
    document.open();
    document.close();
    history.replaceState(null, "", "/.blank");
    localStorage.clear();
    sessionStorage.clear();
    window.name = "";
  },

  /** Run the page's timers up to `until`, and its animations to their end. */
  async settle(until) {
    if (typing) entered.set(typing, valueOf(typing));
    typing = null;
    await new Promise((resolve) => {
      addEventListener("teamgym:advanced", resolve, { once: true });
      dispatchEvent(new CustomEvent("teamgym:advance", { detail: until }));
    });
    for (let pass = 0; pass < 4; pass++) {
      await nextTask();
      const moving = document
        .getAnimations()
        .filter(
          (each) =>
            each.playState === "running" &&
            Number.isFinite(each.effect.getComputedTiming().endTime),
        );
      if (!moving.length) break;
      for (const animation of moving) {
        // One that ends unseen, as a toast does, is caught midway, when a person would read it.
        const { endTime } = animation.effect.getComputedTiming();
        if (endTime < 1500) animation.finish();
        else {
          animation.pause();
          animation.currentTime = endTime / 2;
        }
      }
      // Their end events go out with the next frame.
      await new Promise(requestAnimationFrame);
    }
  },
};
