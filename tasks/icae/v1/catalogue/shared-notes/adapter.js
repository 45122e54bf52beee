const Client = require("./lib/client.js");
const TextOperation = require("./lib/text-operation.js");
const UndoManager = require("./lib/undo-manager.js");

const SHORTCUTS = { cb: "call back", na: "no answer" };
const named = (person) => ({ kept: person, lower: person.toLowerCase(), upper: person.toUpperCase() })[RULES.name_case];

function refuse(condition, reason) {
  if (condition) throw Error(reason);
}

function typed(text) {
  text = text.replace(/\d{8,}/g, (run) => {
    refuse(run.length >= RULES.digits && RULES.card === "error", "a card number");
    return run.length >= RULES.digits ? "*".repeat(run.length) : run;
  });
  if (text in SHORTCUTS && text === RULES.shortcut) return SHORTCUTS[text];
  return text.replace(/\t/g, () => ({ tab: "\t", space: " ", spaces: "  " })[RULES.tab]);
}

function parsed(steps, length) {
  const step = /([=-])(\d+)|\+"([^"]*)"/g;
  refuse(steps.replace(step, "").trim(), "bad syntax");
  const edit = new TextOperation();
  for (const [, sign, count, text] of steps.matchAll(step)) {
    if (sign) edit[sign === "=" ? "retain" : "delete"](Number(count));
    else edit.insert(typed(text));
  }
  refuse(edit.baseLength > length || (edit.baseLength < length && RULES.short === "error"), "a wrong length");
  return edit.retain(length - edit.baseLength);
}

function written({ ops }) {
  const text = ops.map((op) => (typeof op === "string" ? `+"${op}"` : op > 0 ? `=${op}` : String(op))).join(" ");
  const ordered = text.replace(/(\+"[^"]*") (-\d+)/g, (both, insertion, deletion) => (RULES.order === "insertion" ? both : `${deletion} ${insertion}`));
  return ordered.replace(/ ?=\d+$/, (keep) => (RULES.last_keep === "written" ? keep : ""));
}

/** Where a position is after an edit. `pushed` says whether an insertion exactly there moves it. */
function moved(position, edit, pushed) {
  let [at, result] = [0, position];
  for (const op of edit.ops) {
    if (typeof op === "string") result += at < position || (at === position && pushed()) ? op.length : 0;
    else {
      if (op < 0) result -= Math.max(0, Math.min(-op, position - at));
      at += Math.abs(op);
    }
  }
  return result;
}

function follow(piece, edit) {
  if (piece.start === piece.end) return;
  piece.start = moved(piece.start, edit, () => RULES.at_start === "no");
  piece.end = Math.max(piece.start, moved(piece.end, edit, () => RULES.at_end === "yes"));
}

function withoutLocked(edit, { start, end }) {
  const result = new TextOperation();
  let at = 0;
  for (const op of edit.ops) {
    if (typeof op === "string") result.insert(start < at && at < end ? "" : op);
    else for (let count = Math.abs(op); count; count -= 1, at += 1) result[op < 0 && !(start <= at && at < end) ? "delete" : "retain"](1);
  }
  return result;
}

/** An edit with its author, which is what decides a tie. */
class Authored {
  constructor(person, edit) {
    this.person = person;
    this.edit = edit;
  }

  compose(next) {
    return new Authored(this.person, this.edit.compose(next.edit));
  }

  /** Each of two edits fitted past the other. The server had `old` first. */
  static transform(fresh, old) {
    const isFirst = { new: true, old: false, name: fresh.person < old.person }[RULES.tie];
    const [one, other] = isFirst
      ? TextOperation.transform(fresh.edit, old.edit)
      : TextOperation.transform(old.edit, fresh.edit).reverse();
    return [new Authored(fresh.person, one), new Authored(old.person, other)];
  }
}

class Terminal extends Client {
  constructor(revision, text) {
    super(revision);
    this.text = text;
    this.sent = null;
  }

  sendOperation(revision, { edit }) {
    this.sent = { revision, edit };
  }

  applyOperation({ edit }) {
    this.text = edit.apply(this.text);
  }
}

function difference(old, fresh) {
  const shortest = Math.min(old.length, fresh.length);
  const common = (limit, at) => {
    let count = 0;
    while (count < limit && old.at(at(count)) === fresh.at(at(count))) {
      count += 1;
    }
    return count;
  };
  const fromStart = (limit) => common(limit, (count) => count);
  const fromEnd = (limit) => common(limit, (count) => -1 - count);
  const startsFirst = RULES.difference === "start";
  const first = startsFirst ? fromStart(shortest) : fromEnd(shortest);
  const start = startsFirst ? first : fromStart(shortest - first);
  const end = startsFirst ? fromEnd(shortest - first) : first;
  return new TextOperation()
    .retain(start)
    .delete(old.length - start - end)
    .insert(fresh.slice(start, fresh.length - end))
    .retain(end);
}

function wrapped(text) {
  if (RULES.wrap === "hard") return text.match(new RegExp(`.{1,${RULES.width}}`, "g")) ?? [];
  const lines = [];
  for (const word of text.split(" ").filter(Boolean)) {
    if (lines.length && lines.at(-1).length + 1 + word.length <= RULES.width) {
      lines.push(`${lines.pop()} ${word}`);
    } else {
      lines.push(word);
    }
  }
  return lines;
}

/** The words of two texts as runs, each with the sign `=`, `-` or `+`. */
function wordRuns(old, fresh) {
  const common = [...Array(old.length + 1)].map(() => Array(fresh.length + 1).fill(0));
  for (let a = old.length - 1; a >= 0; a -= 1) {
    for (let b = fresh.length - 1; b >= 0; b -= 1) {
      common[a][b] = old[a] === fresh[b] ? 1 + common[a + 1][b + 1] : Math.max(common[a + 1][b], common[a][b + 1]);
    }
  }
  const groups = [{ "=": [], "-": [], "+": [] }];
  for (let [a, b] = [0, 0]; a < old.length || b < fresh.length; ) {
    const removes = b === fresh.length || (a < old.length && common[a + 1][b] >= common[a][b + 1]);
    const sign = old[a] === fresh[b] ? "=" : removes ? "-" : "+";
    if (sign === "=" && groups.at(-1)["-"].length + groups.at(-1)["+"].length) groups.push({ "=": [], "-": [], "+": [] });
    groups.at(-1)[sign].push(sign === "-" ? old[a] : fresh[b]);
    [a, b] = [a + (sign === "+" ? 0 : 1), b + (sign === "-" ? 0 : 1)];
  }
  return groups.flatMap(Object.entries).filter(([, words]) => words.length);
}

function markedRun([sign, words]) {
  if (sign === "=") return (words.length > RULES.kept_words ? [words[0], "...", words.at(-1)] : words).join(" ");
  const [opens, closes] = RULES.change_marks.split(" ").slice(sign === "-" ? 0 : 2);
  return opens + words.join(" ") + closes;
}

function cannedReply(reply, values) {
  const [tokens, defaults, stops] = [reply.match(/\\\$|\$\d|\$\{\d:|./g), {}, new Map()];
  function parts(isInside) {
    const found = [];
    for (let token = tokens.shift(); token !== (isInside ? "}" : undefined); token = tokens.shift()) {
      refuse(!token, "an unclosed gap");
      const digit = /^\$\{?(\d)/.exec(token)?.[1];
      if (token.endsWith(":") && digit) {
        const inner = parts(true);
        defaults[digit] ??= inner;
      }
      found.push(digit ? { digit } : token.at(-1));
    }
    return found;
  }
  let text = "";
  function write(part) {
    const value = part.digit ? values[part.digit] : part;
    if (value || (value === "" && RULES.empty_value === "counts")) return (text += value);
    const stop = [text.length];
    if (!stops.has(part.digit)) stops.set(part.digit, stop);
    defaults[part.digit]?.forEach(write);
    return stop.push(text.length);
  }
  parts(false).forEach(write);
  const rank = (digit) => ({ number: Number(digit), zero: Number(digit) || 10, place: 0 })[RULES.stop_order];
  return { text, stops: [...stops].sort(([a], [b]) => rank(a) - rank(b)).map(([, stop]) => stop) };
}

function styledText(text, styles) {
  let [html, open] = ["", []];
  for (let at = 0; at <= text.length; at += 1) {
    const tags = [...new Set(styles.filter(([start, end]) => start <= at && at < end).map((style) => style[2]))].sort();
    if (tags[1] && RULES.tag_order !== "alphabetical") tags.reverse();
    if (String(tags) !== String(open)) {
      const shared = RULES.at_cut === "all" ? 0 : [...tags, null].findIndex((tag, index) => tag !== open[index]);
      html += [...open.slice(shared).reverse().map((tag) => `</${tag}>`), ...tags.slice(shared).map((tag) => `<${tag}>`)].join("");
      open = tags;
    }
    html += { "<": "&lt;", "&": "&amp;" }[text[at]] ?? text[at] ?? "";
  }
  return html;
}

function matchesOf(text, pattern) {
  const whole = new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", "[^ ]*")}$`, RULES.find_case === "matters" ? "" : "i");
  const found = [];
  for (let start = 0; start < text.length; start += 1) {
    const ends = [...text].map((_, at) => at + 1).filter((end) => end > start && whole.test(text.slice(start, end)));
    if (!ends.length) continue;
    found.push([start, ends.at(ends[1] && RULES.star === "longest" ? -1 : 0)]);
    if (RULES.search_on === "end") start = found.at(-1)[1] - 1;
  }
  return found;
}

exports.Session = class {
  #texts = [""];
  #edits = [];
  #authors = [];
  #cursors = {};
  #comments = {};
  #locks = [];
  #histories = {};
  #clients = {};

  edit({ person, revision, steps }) {
    return this.#receive(person, revision, parsed(steps, this.text({ revision }).length));
  }

  overwrite({ person, text }) {
    return this.#receive(person, this.#edits.length, difference(this.text({}), text));
  }

  join({ person }) {
    this.#clients[named(person)] = new Terminal(this.#edits.length, this.text({}));
    return this.text({});
  }

  type({ person, steps }) {
    const client = this.#client(person);
    const edit = new Authored(named(person), parsed(steps, client.text.length));
    client.applyOperation(edit);
    client.applyClient(edit);
    return client.text;
  }

  upload({ person }) {
    const client = this.#client(person);
    if (client.sent) {
      this.#receive(person, client.sent.revision, client.sent.edit);
      client.sent = null;
    }
    return this.#edits.length;
  }

  download({ person }) {
    const client = this.#client(person);
    const next = this.#edits[client.revision];
    if (next?.person === named(person)) {
      client.serverAck();
    } else if (next) {
      client.applyServer(new Authored(next.person, next.edit));
    }
    return client.text;
  }

  words() {
    const word = RULES.word === "spaces" ? /[^ ]+/g : /[A-Za-z]+/g;
    return (this.text({}).match(word) ?? []).length;
  }

  lines() {
    return wrapped(this.text({}));
  }

  compare({ old, new: fresh }) {
    return wordRuns(old.split(" "), fresh.split(" ")).map(markedRun).join(" ");
  }

  canned({ reply, values }) {
    return cannedReply(reply, values);
  }

  styled({ text, styles }) {
    return styledText(text, styles);
  }

  find({ text, pattern }) {
    return matchesOf(text, pattern);
  }

  #client(person) {
    refuse(!this.#clients[named(person)], "no such client");
    return this.#clients[named(person)];
  }

  #receive(given, revision, edit) {
    const person = named(given);
    const later = this.#edits.slice(revision);
    refuse(later.length > 2 && later.length > RULES.behind, "too far behind");
    for (const other of later) {
      edit = Authored.transform({ person, edit }, other)[0].edit;
    }
    edit = this.#take(given, edit);
    if (!edit.isNoop() && RULES.own_cursor === "jumps") this.#cursors[person] = edit.targetLength - Math.max(0, Number.isInteger(edit.ops.at(-1)) && edit.ops.at(-1));
    return { revision: this.#edits.length, steps: written(edit) };
  }

  text({ revision = this.#edits.length }) {
    refuse(revision > this.#edits.length, "no such revision");
    return this.#texts[revision];
  }

  since({ revision }) {
    this.text({ revision });
    const runs = [];
    for (const { person, edit } of this.#edits.slice(revision)) {
      const joins = runs.length && (RULES.since === "one" || (RULES.since === "runs" && runs.at(-1).person === person));
      runs.push({ person, edit: joins ? runs.pop().edit.compose(edit) : edit });
    }
    return runs.map(({ edit }) => written(edit));
  }

  replace({ person, old, new: fresh }) {
    const pattern = RULES.replace_words === "whole" ? `(?<![A-Za-z])${old}(?![A-Za-z])` : old;
    const all = [...this.text({}).matchAll(new RegExp(pattern, RULES.replace_case === "any" ? "gi" : "g"))];
    refuse(!all.length && RULES.no_match === "error", "no match");
    const [found, edit] = [RULES.replace_count === "all" ? all : all.slice(0, 1), new TextOperation()];
    for (const { index } of found) edit.retain(index - edit.baseLength).delete(old.length).insert(fresh);
    if (found.length) this.#take(person, edit.retain(this.text({}).length - edit.baseLength));
    return found.length;
  }

  undo({ person }) {
    return this.#step(named(person), "Undo");
  }

  redo({ person }) {
    return this.#step(named(person), "Redo");
  }

  cursor({ person, position }) {
    this.#cursors[named(person)] = this.#within(position);
  }

  cursors() {
    return this.#cursors;
  }

  comment({ name, start, end }) {
    const piece = this.#piece(start, end);
    refuse(name in this.#comments && RULES.same_comment === "error", "the name is in use");
    if (!(name in this.#comments) || RULES.same_comment === "moves") this.#comments[name] = piece;
  }

  comments() {
    const texts = Object.entries(this.#comments).map(([name, { start, end }]) => [name, this.text({}).slice(start, end)]);
    return Object.fromEntries(texts.filter(([, text]) => text || RULES.orphan !== "gone").map(([name, text]) => [name, text || (RULES.orphan === "null" ? null : "")]));
  }

  lock({ person, start, end }) {
    this.#locks.push({ ...this.#piece(start, end), person: named(person) });
  }

  authors() {
    const runs = [];
    this.#authors.forEach((person, n) => runs.push([person, (runs.at(-1)?.[0] === person ? runs.pop()[1] : "") + this.text({})[n]]));
    return runs;
  }

  #within(position) {
    refuse(position > this.text({}).length && RULES.beyond === "error", "beyond the end");
    return Math.min(position, this.text({}).length);
  }

  #piece(start, end) {
    refuse(start > end && RULES.reversed === "error", "a reversed piece");
    return { start: this.#within(Math.min(start, end)), end: this.#within(Math.max(start, end)) };
  }

  #history(person) {
    return (this.#histories[person] ??= new UndoManager());
  }

  #take(given, edit) {
    const person = named(given);
    for (const lock of this.#locks.filter((each) => each.person !== person && !given.startsWith(RULES.boss))) {
      const allowed = withoutLocked(edit, lock);
      refuse(!allowed.equals(edit) && RULES.locked === "error", "it is locked");
      edit = allowed;
    }
    refuse(edit.targetLength > 40 && edit.targetLength > RULES.longest, "too long");
    if (edit.isNoop() && RULES.idle === "none") return edit;
    const [history, last] = [this.#history(person), this.#edits.at(-1)];
    history.add(edit.invert(this.text({})), last?.person === person && RULES.grouping === "run");
    if (history.undoStack.length > 1) history.undoStack = history.undoStack.slice(-Number(RULES.depth));
    for (const other of Object.values(this.#histories)) if (other.canRedo() && RULES.redo === "ends") other.redoStack = [];
    this.#apply(person, edit, person);
    return edit;
  }

  #step(person, kind) {
    const history = this.#history(person);
    refuse(!history[`can${kind}`]() && RULES.no_undo === "error", "nothing to do");
    if (history[`can${kind}`]()) {
      history[`perform${kind}`]((edit) => {
        history.add(edit.invert(this.text({})));
        this.#apply(person, edit, kind === "Undo" && RULES.restored === "system" ? "system" : person);
      });
    }
    return this.text({});
  }

  #apply(person, edit, author) {
    this.#texts.push(edit.apply(this.text({})));
    this.#edits.push({ person, edit });
    const old = this.#authors;
    this.#authors = edit.ops.flatMap((op) => (typeof op === "string" ? Array(op.length).fill(author) : old.splice(0, Math.abs(op)).filter(() => op > 0)));
    for (const [name, position] of Object.entries(this.#cursors)) this.#cursors[name] = moved(position, edit, () => RULES.cursor_side === "after");
    for (const piece of [...Object.values(this.#comments), ...this.#locks]) follow(piece, edit);
    for (const [name, history] of Object.entries(this.#histories)) if (name !== person) history.transform(edit);
  }
};
