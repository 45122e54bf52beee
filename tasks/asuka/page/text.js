// The visible text of the page, and where in it a word or a number appears.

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
    const element = parentOf(node);
    if (!node.data.trim() || element.closest("select, textarea, script, style")) return;
    if (entered.has(element) && entered.get(element) === element.innerText) return;
    if (!rendered(element)) return;
    const range = new Range();
    range.selectNode(node);
    const rect = range.getBoundingClientRect();
    if (onPage(element, rect) && legible(element) && !turnedAway(element))
      yield { element, rect, text: node.data };
  } else if (node.matches?.("input, textarea, select")) {
    if (node.matches("[type=checkbox], [type=radio], [type=password], [type=range], [type=file]"))
      return;
    const text = valueOf(node);
    const choice = node.matches("select");
    // A row that is edited in place shows what was typed as its own, once the app has stored it.
    const echo = entered.get(node) === text && !(node.closest(ROW) && stored().includes(text));
    if (text.trim() && (choice || !echo) && shown(node))
      yield { element: node, rect: box(node), text, choice };
  } else if (node.matches?.("button, td, div, span") && !node.firstChild) {
    const drawn = ["::before", "::after"]
      .map((part) => getComputedStyle(node, part).content)
      .join("");
    const text = drawn.match(/"(.+?)"/)?.[1];
    if (text && shown(node)) yield { element: node, rect: box(node), text };
  }
}

const allNodes = perRequest(() => nodes(document.body));

/** Every visible piece of text within an element, in document order. */
const leavesIn = perRequest((scope) => {
  if (scope !== document.body) return leaves().filter((leaf) => inside(leaf.element, scope));
  const all = allNodes().flatMap((node) => [...pieces(node)]);
  return curtained() ? all.filter((leaf) => floats(leaf.element)) : all;
});
const leaves = (scope = document.body) => leavesIn(scope);

/** The text of `scope` as it reads, with the leaf that each stretch came from. */
const read = (scope = document.body) => readOnce(scope);
const readOnce = perRequest((scope) => {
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
});

const NUMBER = /(?<![\d.,]|\d[:-])(-\s?[$€£]?)?(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)?(?!\d|:\d)/g;

/** Whether a NUMBER match shows `want`: to the cent, or as any rounding of it if it is `rough`. */
function equals([, minus, whole, fraction = ""], want) {
  const size = Number(whole.replaceAll(",", "") + fraction);
  const slack = want.rough ? 10 ** -Math.max(fraction.length - 1, 0) - 1e-9 : 0.0101;
  // A dash before an amount is as often punctuation as a sign.
  return (
    (want.number >= 0 || minus) && Math.abs(size - Math.abs(want.number)) <= Math.max(slack, 0.0101)
  );
}

const pattern = (want) => {
  const compiled = patternOf(JSON.stringify(want.texts));
  compiled.lastIndex = 0;
  return compiled;
};
const patternOf = memoized((texts) => {
  const forms = JSON.parse(texts).map((text) => {
    const open = /^\p{L}/u.test(text) ? "(?<!\\p{L})" : /^\d/.test(text) ? "(?<![\\d:])" : "";
    const close = /\p{L}$/u.test(text) ? "(?:e?s)?(?!\\p{L})" : /\d$/.test(text) ? "(?!\\d)" : "";
    return open + escaped(tidy(text)).replaceAll(" ", "\\s+") + close;
  });
  return new RegExp(forms.join("|"), "giu");
}, new Map());

/** With no label to go by, a small whole number is too common to pass for a rounded figure. */
function tooCoarse(match, want) {
  const percent = /^\s?%/.test(match.input.slice(match.index + match[0].length));
  const rounded = want.rough && !match[3] && Math.abs(want.number % 1) > 0.01;
  return rounded && !percent && Math.abs(want.number) < 32;
}

const sizeOf = ([, , whole, fraction = ""]) => Number(whole.replaceAll(",", "") + fraction);

/** Whether `match` is one mark on a scale: `all` has the numbers on both sides of it too. */
function onScale(match, all) {
  const step = 10 ** -Math.max((match[3]?.length ?? 0) - 1, 0);
  const near = all.map(sizeOf).filter((size) => Math.abs(size - sizeOf(match)) <= 6.5 * step);
  return new Set(near).size > 6;
}

/** Where `text` has the number `want`. A calendar's days are the only scale that may count. */
function figuresIn(text, want) {
  const all = [...text.matchAll(NUMBER)];
  const day = (match) => !match[3] && sizeOf(match) <= 31;
  return all.filter(
    (match) =>
      equals(match, want) && !tooCoarse(match, want) && (day(match) || !onScale(match, all)),
  );
}

const matchesIn = (text, want) =>
  "number" in want ? figuresIn(text, want) : [...text.matchAll(pattern(want))];

const blockOf = (element) =>
  ancestry(element).find((each) => style(each).display !== "inline") ?? element;
const ROW = "li, tr, article, [role=row], [role=listitem], [role=article]";
const NEWS =
  /\b(deleted|removed|added|saved|updated|moved|already|undo|undone|cancell?ed|cleared|archived|restored)\b/i;
const RESULTS =
  /\b(nothing|results? for|search(ing)? for|no \w+( \w+)? (match\w*|found|for)|no (results?|match\w*)|not found|matching)\b/i;

/** Whether the `words` around a name only talk about it, as in "Deleted Milk". */
function isNotice(element, words) {
  const row = element.closest(ROW);
  if (row && !floats(row) && controls(PRESSABLE, row).length > 1) return false;
  if (RESULTS.test(words)) return true;
  const sentence = /\p{L}{2}/u.test(words);
  if (sentence && (answersAttempt(element) || element.closest("[role=alert]"))) return true;
  // A row that says when it was added is still a row. Toasts may be list items too, but float.
  return NEWS.test(words) && (!element.closest(ROW) || floats(element));
}

const STATUS = "[role=status], [aria-live], [class*=toast i], [id*=toast i], [class*=snack i]";
/** Whether `element` is in a toast or a status line, which reports on entries and lists none. */
function reports(element) {
  const status = element.closest(STATUS);
  if (!status || (element.closest(ROW) && !floats(element))) return false;
  return floats(status) || (lines(status).length <= 2 && controls(PRESSABLE, status).length < 2);
}

/** Each place in `scope` that shows `want`. A `notice` only talks about it: "Deleted Milk". */
function occurrences(want, scope = document.body) {
  const { text, spans } = read(scope);
  return matchesIn(text, want).flatMap((match) => {
    const end = match.index + match[0].length;
    const hit = spans.filter((span) => span.end > match.index && span.start < end);
    if (!hit.length) return [];
    const element = commonAncestor(hit[0].leaf.element, hit.at(-1).leaf.element);
    const rest = read(element).text.replace(match[0], " ").trim();
    const around =
      read(blockOf(element))
        .text.split("\n")
        .find((line) => line.includes(match[0])) ?? "";
    const announced = element.closest(`${STATUS}, [role=alert]`) || floats(element);
    const words = announced ? `${rest} ${around.replace(match[0], " ")}` : rest;
    const reported = want.madeUp && worded(words) && reports(element);
    const notice = reported || isNotice(element, words) || holdsRefusedValue(element);
    const gone =
      notice && /\b(deleted|removed)\b/i.test(words) && !/\b(undone|undid|restored)\b/i.test(words);
    return [{ element, rect: hit[0].leaf.rect, notice, gone, extra: rest.length }];
  });
}

/** The elements that show `want`, the plainest mention first. */
function anchors(want, scope) {
  const all = occurrences(want, scope).sort((one, other) => one.extra - other.extra);
  const plain = all.filter((each) => !each.notice);
  return (plain.length ? plain : all).map((each) => each.element);
}

/** The visible text of `scope`, with a line for each block. */
function lines(scope = document.body) {
  const blocks = [];
  let previous;
  for (const leaf of leaves(scope).filter((each) => !each.choice || scope !== document.body)) {
    const block = blockOf(leaf.element);
    const gap = leaf.element === previous?.element ? "" : " ";
    if (blocks.at(-1)?.block === block) blocks.at(-1).text += gap + leaf.text;
    else blocks.push({ block, element: leaf.element, text: leaf.text });
    previous = leaf;
  }
  return blocks.map((each) => ({ ...each, text: tidy(each.text).trim() }));
}

/** The members of `texts` that are left once each of `earlier` has cancelled one equal to it. */
function beyond(texts, earlier, key = (each) => each) {
  const counts = new Map();
  for (const each of earlier) counts.set(each, (counts.get(each) ?? 0) + 1);
  return texts.filter((each) => {
    const left = counts.get(key(each)) ?? 0;
    counts.set(key(each), left - 1);
    return left <= 0;
  });
}
