// What an attempt, such as sending a form, did to the page. A refusal is told by its effect:
// nothing changed, and something was said.
const COMPLAINT =
  /\b(required?|invalid|valid|must|please|cannot|can't|couldn't|error|missing|already|duplicate|exists?|enter|choose|select|pick|needs?|should|at (least|most)|too \w+|not (enough|allowed|available|recogni[sz]ed)|(do not|don't|does not|doesn't|isn't) \w+|unknown|incorrect|exceeds?|insufficient|unavailable|taken|only|no more|out of stock|sorry|limit|maximum|overlaps?|conflicts?)\b/i;

/** Whether the browser, a disabled control or a field's own limits turned the attempt down. */
let refused = false;
addEventListener("invalid", () => (refused = true), true);

/** How often the page has changed, by which the driver knows whether an input had any effect. */
let mutations = 0;
new MutationObserver((records) => (mutations += records.length)).observe(document, {
  subtree: true,
  childList: true,
  attributes: true,
  characterData: true,
});

/** The page's lines before the attempt's first input. */
let linesBefore = null;
let storedBefore = null;
/** The page's lines and storage just before its last input, the click or key that sends it. */
let beforeSending = null;
/** What was said in answer to earlier attempts. It may still be there when the next is refused. */
const earlierAnswers = new Set();
/** Everything that has been typed, which an entry repeats and a message need not. */
const typedTexts = new Set();

const stored = () => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]);
const pageLines = perRequest(() => lines().filter((line) => !line.element.matches(FIELD)));
const pageTexts = () => pageLines().map((line) => line.text);

function beginAttempt() {
  const answer = currentAnswer();
  if (!answer.changed) for (const line of answer.said) earlierAnswers.add(line.text);
  refused = false;
  linesBefore = pageTexts();
  storedBefore = stored();
  beforeSending = null;
}

function beginSending() {
  beforeSending = { texts: pageTexts(), stored: stored() };
}

function reddish(element) {
  const { red, green, blue } = channels(style(element).color);
  return red > 140 && red > 1.6 * green && red > 1.4 * blue;
}

/** Whether a line could be a message: words of the app's own, outside controls and list rows. */
function couldBeMessage({ element, text }) {
  if (element.closest("button, a, th")) return false;
  let own = text;
  for (const typed of typedTexts) own = own.replaceAll(typed, " ");
  const wordCount = own.match(/\p{L}{2,}/gu)?.length ?? 0;
  if (wordCount < 2 && !COMPLAINT.test(own)) return false;
  const alarming = reddish(element) || element.closest("[role=alert]") || floats(element);
  return !element.closest(ROW) || !!alarming || COMPLAINT.test(own);
}

/** The messages that answer the latest attempt, and whether anything else has changed. */
const currentAnswer = perRequest(() => {
  if (!linesBefore) return { said: [], fresh: [], changed: false };
  const added = beyond(pageLines(), linesBefore, (line) => line.text);
  const fresh = added.filter(couldBeMessage);
  const standing = pageLines().filter((line) => earlierAnswers.has(line.text));
  const before = beforeSending ?? { texts: linesBefore, stored: stored() };
  const isNews = (line) =>
    !fresh.includes(line) && !line.element.closest("button") && /[\p{L}\d]/u.test(line.text);
  const news = beyond(pageLines(), before.texts, (line) => line.text).filter(isNews);
  const saved = before.stored !== stored();
  const changed = saved || news.length > 0 || fresh.length > 6;
  const taken = saved && news.length > 0;
  return { said: [...new Set([...fresh, ...standing])], fresh, changed, taken };
});

/** Whether `element` is part of a message with which the app turned the latest attempt down. */
function answersAttempt(element) {
  const { said, changed } = currentAnswer();
  const complains = (line) => COMPLAINT.test(line.text) || reddish(line.element);
  return !changed && said.some((line) => inside(element, line.block) && complains(line));
}

/** Whether `element` is a field of a refused form that the app drew again, values and all. */
function holdsRefusedValue(element) {
  if (!element.matches(TEXT_FIELD)) return false;
  const twin = (field) => !field.isConnected && valueOf(field) === valueOf(element);
  const typed = form.filter((field) => field.matches(TEXT_FIELD));
  return typed.some(twin) && currentAnswer().said.length > 0 && !currentAnswer().changed;
}

/**
 * Whether the latest attempt was refused. Where that turns on what a message in the app's own
 * words means, the messages are returned for Python to judge.
 */
function refusal(alerts, scope) {
  const { said, fresh, changed, taken } = currentAnswer();
  // What the app has both stored and shown is accepted, whatever it says.
  if (taken) return { refused: false, changed };
  const within = (line) => inside(line.element, scope);
  const alarming = ({ element }) => reddish(element) || element.closest("[role=alert]");
  if (refused || alerts.some((text) => COMPLAINT.test(text))) return { refused: true };
  // Figures may follow the typing, or a draft be saved, while the entry itself is turned down.
  if (changed) {
    const plain = (line) =>
      COMPLAINT.test(line.text) && (alarming(line) || !line.element.closest(ROW));
    const unsure = fresh.filter(within).filter((line) => plain(line) || alarming(line));
    const sure = unsure.some((line) => plain(line) && alarming(line));
    return { refused: sure, messages: unsure.map((line) => line.text), changed };
  }
  const messages = said.filter(within);
  return {
    refused: messages.some((line) => COMPLAINT.test(line.text) || reddish(line.element)),
    messages: [...alerts, ...messages.map((line) => line.text)],
    changed,
  };
}
