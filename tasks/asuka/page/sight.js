// What a person sees on the page. All files here but clock.js run in an isolated world, where
// the app can neither read what is being looked for nor patch the DOM methods that look.
const up = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
/** `compute` with its answers kept, for what doesn't change while the page lives. */
function kept(compute, answers) {
  return (key) => answers.get(key) ?? answers.set(key, compute(key)).get(key);
}
const style = kept((element) => getComputedStyle(element), new WeakMap());
const box = (element) => element.getBoundingClientRect();
const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
const tidy = (text) =>
  text.normalize().replace(/[‘’]/g, "'").replace(/[−–]/g, "-").replace(/\s+/g, " ");

function* lineage(element) {
  for (; element; element = up(element)) yield element;
}
const inside = (element, scope) => lineage(element).some((each) => each === scope);
const shared = (one, other) => lineage(one).find((each) => inside(other, each));

function* nodes(root) {
  const assigned = root.assignedNodes?.() ?? [];
  for (const child of assigned.length ? assigned : (root.shadowRoot ?? root).childNodes) {
    yield child;
    if (child.nodeType === Node.ELEMENT_NODE) yield* nodes(child);
  }
}

/** Whether some of `rect` lies where scrolling can bring it into view. */
function onPage(element, rect) {
  if (rect.width < 2 || rect.height < 2) return false;
  let { left, right, top, bottom } = rect;
  let floating = false;
  for (const each of lineage(element)) {
    if (each === document.body) break;
    const look = style(each);
    if (/^rect\(\d?px, [01]px, [01]px/.test(look.clip) || /^inset\((50|100)%/.test(look.clipPath))
      return false;
    floating &&= look.position === "static";
    if (!floating && look.overflow !== "visible" && !/^(inline|contents)$/.test(look.display)) {
      const frame = box(each);
      if (frame.width < 2 || frame.height < 2) return false;
      if (/auto|scroll/.test(look.overflow)) ({ left, right, top, bottom } = frame);
      else if (Math.min(right, frame.right) - Math.max(left, frame.left) < 2) return false;
      else if (Math.min(bottom, frame.bottom) - Math.max(top, frame.top) < 2) return false;
    }
    if (look.position === "fixed")
      return right > 0 && bottom > 0 && left < innerWidth && top < innerHeight;
    floating ||= look.position === "absolute";
  }
  return right + scrollX > 0 && bottom + scrollY > 0;
}

/** Whether `element` is on the side of a flipped card that faces away. */
function turnedAway(element) {
  const side = lineage(element).find((each) => style(each).backfaceVisibility === "hidden");
  if (!side) return false;
  let turn = new DOMMatrix();
  for (const each of lineage(side)) {
    if (each !== side && style(each).transformStyle !== "preserve-3d") break;
    turn = new DOMMatrix(style(each).transform).multiply(turn);
  }
  return turn.m33 < 0;
}

function rendered(element, opacityProperty = true) {
  const boxed = lineage(element).find((each) => style(each).display !== "contents");
  return boxed.checkVisibility({ opacityProperty, visibilityProperty: true });
}
const shown = (element) => rendered(element) && onPage(element, box(element));

function channels(color) {
  const [red, green, blue, alpha = 1] = color.match(/[\d.]+/g).map(Number);
  return { red, green, blue, alpha };
}

function legible(element) {
  const look = style(element);
  if (parseFloat(look.fontSize) < 6) return false;
  if (element instanceof SVGElement) return look.fill !== "none";
  const ink = channels(look.webkitTextFillColor);
  let paper = { red: 255, green: 255, blue: 255 };
  let opacity = 1;
  for (const each of lineage(element)) opacity *= style(each).opacity;
  if (opacity < 0.1) return false;
  for (const each of lineage(element)) {
    const { backgroundColor, backgroundImage, colorScheme, position } = style(each);
    if (backgroundImage !== "none") return true;
    if (channels(backgroundColor).alpha > 0.5) {
      if (!backgroundColor.startsWith("rgb")) return ink.alpha >= 0.1;
      paper = channels(backgroundColor);
      break;
    }
    // What lies under a positioned element need not be its ancestor.
    if (position === "absolute" || colorScheme === "dark") return ink.alpha >= 0.1;
  }
  const contrast = ["red", "green", "blue"].reduce(
    (sum, key) => sum + Math.abs(ink[key] - paper[key]),
    0,
  );
  return ink.alpha >= 0.1 && contrast > 12;
}

/** What the tester put into each field. An echo of it there proves nothing about the app. */
const entered = new WeakMap();
const TEXT_FIELD =
  "textarea, [contenteditable=''], [contenteditable=true], input:not([type=checkbox], [type=radio], " +
  "[type=button], [type=submit], [type=reset], [type=image], [type=file], [type=hidden])";
const valueOf = (field) =>
  field.matches("select")
    ? (field.selectedOptions[0]?.text ?? "")
    : String(field.value ?? field.innerText);

function* pieces(node) {
  if (node.nodeType === Node.TEXT_NODE) {
    const element = up(node);
    if (!node.data.trim() || element.closest("select, textarea, script, style")) return;
    if (entered.get(element) === element.innerText || !rendered(element)) return;
    const range = new Range();
    range.selectNode(node);
    const rect = range.getBoundingClientRect();
    if (onPage(element, rect) && legible(element) && !turnedAway(element))
      yield { element, rect, text: node.data };
  } else if (node.matches?.("input, textarea, select")) {
    if (node.matches("[type=checkbox], [type=radio], [type=password], [type=range]")) return;
    const text = valueOf(node);
    const choice = node.matches("select");
    if (text.trim() && (choice || entered.get(node) !== text) && shown(node))
      yield { element: node, rect: box(node), text, choice };
  } else if (node.matches?.("button, td, div, span") && !node.firstChild) {
    const drawn = ["::before", "::after"]
      .map((part) => getComputedStyle(node, part).content)
      .join("");
    const text = drawn.match(/"(.+?)"/)?.[1];
    if (text && shown(node)) yield { element: node, rect: box(node), text };
  }
}

let glance = null;
/** Every visible piece of text in document order, read once for each question. */
const leaves = (scope = document.body) =>
  (glance ??= [...nodes(document.body)].flatMap((node) => [...pieces(node)])).filter(
    (leaf) => scope === document.body || inside(leaf.element, scope),
  );

/** The text of `scope` as it reads, with the leaf that each stretch came from. */
function read(scope = document.body) {
  let text = "";
  const spans = [];
  // A drop-down's choice describes the item that holds it, but says nothing of the page.
  for (const leaf of leaves(scope).filter((each) => !each.choice || scope !== document.body)) {
    const last = spans.at(-1)?.leaf;
    if (last) {
      const level = leaf.rect.top < last.rect.bottom - 3 && leaf.rect.bottom > last.rect.top + 3;
      const touching = Math.abs(leaf.rect.left - last.rect.right) < 1.5;
      const flowing = inside(leaf.element, last.element) || inside(last.element, leaf.element);
      if (!level) text += "\n";
      else if (!(touching && flowing) && !text.endsWith(" ")) text += " ";
    }
    const start = text.length;
    text += text.endsWith(" ") ? tidy(leaf.text).trimStart() : tidy(leaf.text);
    spans.push({ leaf, start, end: text.length });
  }
  return { text, spans };
}

const NUMBER = /(?<![\d.,:]|\d-)(-\s?[$€£]?)?(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(?!\d|:\d)/g;

/** Whether a NUMBER match shows `want`: to the cent, or as any rounding of it if it is `rough`. */
function equals([, minus, whole, fraction = ""], want) {
  const size = Number(whole.replaceAll(",", "") + fraction);
  const slack = want.rough ? 10 ** -Math.max(fraction.length - 1, 0) - 1e-9 : 0.0101;
  // A dash before an amount is as often punctuation as a sign.
  return (
    (want.number >= 0 || minus) && Math.abs(size - Math.abs(want.number)) <= Math.max(slack, 0.0101)
  );
}

function pattern(want) {
  const forms = want.texts.map((text) => {
    const open = /^\p{L}/u.test(text) ? "(?<!\\p{L})" : /^\d/.test(text) ? "(?<![\\d:])" : "";
    const close = /\p{L}$/u.test(text) ? "(?:e?s)?(?!\\p{L})" : /\d$/.test(text) ? "(?!\\d)" : "";
    return open + escaped(tidy(text)).replaceAll(" ", "\\s+") + close;
  });
  return new RegExp(forms.join("|"), "giu");
}

const matchesIn = (text, want) =>
  "number" in want
    ? [...text.matchAll(NUMBER)].filter((match) => equals(match, want))
    : [...text.matchAll(pattern(want))];

const blockOf = (element) =>
  lineage(element).find((each) => style(each).display !== "inline") ?? element;
const NEWS = /\b(deleted|removed|added|saved|updated|moved|already|undo)\b/i;
const RESULTS =
  /\b(nothing|results? for|search(ing)? for|no \w+( \w+)? (match\w*|found|for)|no (results?|match\w*)|not found|matching)\b/i;

function isNotice(element, words) {
  if (RESULTS.test(words)) return true;
  // A row that says when it was added is still a row. Toasts may be list items too, but float.
  const floats = () => lineage(element).some((each) => style(each).position === "fixed");
  return NEWS.test(words) && (!element.closest("li, tr, article") || floats());
}

/** Each place in `scope` that shows `want`. A `notice` only talks about it: "Deleted Milk". */
function sightings(want, scope = document.body) {
  const { text, spans } = read(scope);
  return matchesIn(text, want).flatMap((match) => {
    const end = match.index + match[0].length;
    const hit = spans.filter((span) => span.end > match.index && span.start < end);
    if (!hit.length) return [];
    const element = shared(hit[0].leaf.element, hit.at(-1).leaf.element);
    const rest = read(element).text.replace(match[0], " ").trim();
    const around =
      read(blockOf(element))
        .text.split("\n")
        .find((line) => line.includes(match[0])) ?? "";
    const announced = element.closest("[role=status], [role=alert], [aria-live]");
    const notice = isNotice(element, announced ? `${rest} ${around.replace(match[0], " ")}` : rest);
    return [{ element, rect: hit[0].leaf.rect, notice, extra: rest.length }];
  });
}

/** The elements that show `want`, the plainest mention first. */
function anchors(want, scope) {
  const all = sightings(want, scope).sort((one, other) => one.extra - other.extra);
  const plain = all.filter((each) => !each.notice);
  return (plain.length ? plain : all).map((each) => each.element);
}
