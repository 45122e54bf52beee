const { Parser } = require("./bundle.js");

const REFERENCE = /"[^"]*"|(\$?)\b([A-Z])(\$?)(\d+)\b(?::(\$?)([A-Z])(\$?)(\d+))?/g;
const failure = (code) => ({ code });
const isError = (value) => Boolean(value?.code);
const isNumber = (value) => typeof value === "number";
const isText = (value) => typeof value === "string";
const folded = (value) => (isText(value) && RULES.case !== "matters" ? value.toLowerCase() : value);
const place = (cell) => [cell.charCodeAt(0) - 65, Number(cell.slice(1))];
const cellAt = (column, row) => String.fromCharCode(65 + column) + row;

function refuse(condition, reason) {
  if (condition) throw Error(reason);
}

function rowsOf(range) {
  const [[left, top], [right, bottom] = [left, top]] = range.split(":").map(place);
  const count = (first, last) => Array.from({ length: last - first + 1 }, (_, n) => first + n);
  return count(top, bottom).map((row) => count(left, right).map((column) => cellAt(column, row)));
}

function typed(text) {
  if (text[0] === "'" && RULES.apostrophe === "dropped") return text.slice(1);
  if (/^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  if (/^\d{1,3}(,\d{3})+$/.test(text) && RULES.commas === "number") return Number(text.replaceAll(",", ""));
  if (/^\d+%$/.test(text) && RULES.percent === "share") return parseInt(text, 10) / 100;
  return /^\(\d+\)$/.test(text) && RULES.brackets === "negative" ? -Number(text.slice(1, -1)) : text;
}

function numeric(value) {
  if (value === null) return { zero: 0, error: failure("#VALUE!"), blank: null }[RULES.blank];
  if (typeof value === "boolean") return RULES.on_boolean === "number" ? Number(value) : failure("#VALUE!");
  if (!isText(value)) return value;
  if (RULES.on_text === "zero") return 0;
  return RULES.on_text === "digits" && /^\d+$/.test(value) ? Number(value) : failure("#VALUE!");
}

const strict = (operation) => (...values) => values.find(isError) ?? operation(...values);
const arithmetic = (operation) =>
  strict((...values) => strict((...numbers) => (numbers.includes(null) ? null : operation(...numbers)))(...values.map(numeric)));
const dividing = (operation) =>
  arithmetic((a, b) => (b ? operation(a, b) : { error: failure("#DIV/0!"), zero: 0, blank: null }[RULES.by_zero]));
const ordering = (test) =>
  strict((a, b) => {
    if (isText(a) === isText(b)) return test(folded(a), folded(b));
    return RULES.mixed === "error" ? failure("#VALUE!") : test(isText(a), isText(b));
  });

function rounded(value, places) {
  const scaled = Number((value * 10 ** places).toFixed(6));
  const ways = { up: Math.round(scaled), away: Math.sign(scaled) * Math.round(Math.abs(scaled)), even: 2 * Math.round(scaled / 2) };
  return (Math.abs(scaled % 1) === 0.5 ? ways[RULES.half] : Math.round(scaled)) / 10 ** places;
}

const total = (operation, needsOne) => (rows) => {
  const cells = rows.flat();
  if (cells.some(isError) && RULES.range_error === "spreads") return cells.find(isError);
  const numbers = cells.filter(isNumber);
  if (!numbers.length && needsOne) return RULES.no_numbers === "zero" ? 0 : failure("#N/A");
  return operation(numbers, cells);
};
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

const FUNCTIONS = {
  SUM: total(sum),
  AVERAGE: total((numbers, cells) => sum(numbers) / (RULES.divisor === "numbers" ? numbers : cells).length, true),
  MIN: total((numbers) => Math.min(...numbers), true),
  MAX: total((numbers) => Math.max(...numbers), true),
  COUNT: (rows) => rows.flat().filter((cell) => isNumber(cell) || (cell !== null && RULES.count === "filled")).length,
  ROUND: arithmetic(rounded),
  MOD: dividing((a, b) => (RULES.mod_sign === "first" ? a % b : ((a % b) + b) % b)),
  IFERROR: (value, otherwise) => (isError(value) ? otherwise : value),
  LEN: strict((text) => text.length),
  COUNTIF: (rows, value) => rows.flat().filter((cell) => folded(cell) === folded(value)).length,
  IF(test, yes, no) {
    if (isText(test)) return { true: yes, false: no, error: failure("#VALUE!") }[RULES.text_test];
    return isError(test) ? test : test ? yes : no;
  },
  LOOKUP(value, rows) {
    const equal = rows.filter(([key]) => folded(key) === folded(value));
    if (equal.length) return equal.at(RULES.which === "first" ? 0 : -1)[1];
    if (RULES.not_found === "blank") return null;
    const below = rows.filter(([key]) => isNumber(key) && isNumber(value) && key < value).sort((a, b) => b[0] - a[0]);
    return below.length && RULES.not_found === "below" ? below[0][1] : failure("#N/A");
  },
};

const parser = new Parser();
for (const sign of "+-*^") parser.binaryOps[sign] = arithmetic(parser.binaryOps[sign]);
for (const sign of ["<", "<=", ">", ">="]) parser.binaryOps[sign] = ordering(parser.binaryOps[sign]);
parser.binaryOps["/"] = dividing(parser.binaryOps["/"]);
parser.binaryOps["||"] = strict((a, b) => `${a ?? ""}${b ?? ""}`);
parser.binaryOps["=="] = strict((a, b) => folded(a) === folded(b));
parser.binaryOps["!="] = strict((a, b) => folded(a) !== folded(b));
parser.unaryOps["-"] = arithmetic(parser.unaryOps["-"]);

/** The package's expression for a formula, or nothing if its syntax is bad. */
function compiled(formula) {
  const signs = { "&": " || ", "=": " == ", "<>": " != ", "<=": "<=", ">=": ">=", TRUE: "true", FALSE: "false", "#REF!": 'lost("#REF!")' };
  let text = formula.slice(1).replace(/"[^"]*"|#REF!|<[>=]|>=|[&=]|[$A-Z][$A-Z\d:]*\(?/g, (token) => {
    if (token[0] === '"' || token in signs) return signs[token] ?? token;
    if (token.endsWith("(")) return token.slice(0, -1) in FUNCTIONS ? token : "unknown(";
    return `read("${token.replaceAll("$", "")}")`;
  });
  if (/^-\d+\^/.test(text) && RULES.minus === "tight") text = text.replace(/^-\d+/, "($&)");
  if (/\^\d+\^/.test(text) && RULES.tower === "left") text = text.replace(/(\d+\^\d+)\^/, "($1)^");
  try {
    return parser.parse(text);
  } catch {
    return undefined;
  }
}

/** A formula, with each reference or range changed by `change`, which gets its corners. */
function rewritten(text, change) {
  return text.replace(REFERENCE, (whole, ...parts) => {
    if (whole[0] === '"') return whole;
    const corners = [parts.slice(0, 4), parts.slice(4, 8)].filter(([, column]) => column);
    const result = change(corners.map(([fixedColumn, column, fixedRow, row]) => ({ fixedColumn, column, fixedRow, row: Number(row) })));
    return isText(result) ? result : result.map((each) => each.fixedColumn + each.column + each.fixedRow + each.row).join(":");
  });
}

function copied(text, across, down) {
  if (text[0] !== "=") {
    const counts = /\D \d+$/.test(text) || (/^\d+$/.test(text) && RULES.series === "both");
    return counts ? text.replace(/\d+$/, (number) => Number(number) + down) : text;
  }
  return rewritten(text, (corners) => {
    for (const each of corners) {
      if (!each.fixedColumn) each.column = String.fromCharCode(each.column.charCodeAt(0) + across);
      if (!each.fixedRow) each.row += down;
      if (each.row > 0) continue;
      refuse(RULES.off_sheet === "refused", "off the sheet");
      if (RULES.off_sheet === "error") return "#REF!";
      each.row = 1;
    }
    return corners;
  });
}

function rank(value, descending) {
  if (value === null) return RULES.sort_blanks === "last" && !descending ? [2, 0] : [-1, 0];
  return isText(value) ? [1, RULES.sort_case === "folded" ? value.toLowerCase() : value] : [0, value];
}

function patterned(number, pattern) {
  const sections = pattern.match(/(?:"[^"]*"|[^;])+/g);
  const index = number < 0 && sections[1] ? 1 : number === 0 && sections[2] ? 2 : 0;
  const pieces = sections[index].match(/"[^"]*"|[#0,.]+|./g);
  const digits = pieces.find((piece) => /^[#0,.]+$/.test(piece)) ?? "";
  const scale = (pieces.includes("%") ? 100 : 1) / (digits.endsWith(",") && RULES.end_comma === "scales" ? 1000 : 1);
  const [wholes, places = ""] = digits.replace(/,$/, "").split(".");
  const size = Math.abs(rounded(Number((number * scale).toFixed(9)), places.length));
  if (number && digits && !size && RULES.tiny === "zero") return patterned(0, pattern);
  let [whole, fraction = ""] = size.toFixed(places.length).split(".");
  while (fraction.endsWith("0") && places[fraction.length - 1] === "#") fraction = fraction.slice(0, -1);
  whole = whole.replace(/^0$/, "").padStart(wholes.replace(/[^0]/g, "").length, "0");
  if (wholes.includes(",")) whole = whole.replace(/\B(?=(\d{3})+$)/g, ",");
  const text = pieces.map((piece) => (piece === digits ? whole + (fraction && `.${fraction}`) : piece.replaceAll('"', "")));
  return (number < 0 && !index ? "-" : "") + text.join("");
}

function loanMonths(balance, rate, payment) {
  const interestOn = (cents) => Math[{ down: "floor", up: "ceil", nearest: "round" }[RULES.interest]]((cents * rate) / 120000);
  refuse(payment <= interestOn(balance), "the loan never ends");
  const months = [];
  while (balance) {
    const interest = !months.length && RULES.grace === "first" ? 0 : interestOn(balance);
    const isLast = months.length + 1 === RULES.longest_loan || balance + interest - payment < RULES.small_rest;
    const paid = isLast ? balance + interest : payment;
    balance += interest - paid;
    months.push([paid, interest, balance]);
  }
  return months;
}

function sharesOf(cents, weights) {
  const [all, unit] = [weights.reduce((total, weight) => total + weight, 0), Number(RULES.unit)];
  refuse(!all, "no weight");
  const shares = weights.map((weight) => Math.floor((cents * weight) / (all * unit)) * unit);
  let left = shares.reduce((rest, share) => rest - share, cents);
  const takers = [...weights.keys()].filter((at) => weights[at]);
  const lost = (at) => cents * weights[at] - shares[at] * all;
  if (RULES.leftover === "last") takers.reverse();
  if (RULES.leftover === "largest") takers.sort((a, b) => lost(b) - lost(a));
  for (const at of takers) {
    const given = RULES.leftover === "largest" ? Math.min(unit, left) : left;
    shares[at] += given;
    left -= given;
  }
  return shares;
}

function exported(value) {
  if (typeof value === "boolean") return String(value).toUpperCase();
  const text = String(value ?? "");
  return text.includes(RULES.separator) || text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text;
}

exports.Session = class {
  #cells = {};
  #names = {};
  #past = [];
  #future = [];

  set({ cell, text }) {
    this.#edit(() => {
      this.#put(cell, text);
      if (text[0] !== "=") return;
      refuse(!compiled(text) && RULES.syntax === "refused", "bad syntax");
      refuse(this.#reaches(cell, cell) && RULES.circle === "refused", "a circle");
    });
    return this.values({ range: cell })[0];
  }

  values({ range }) {
    return rowsOf(range).flat().map((cell) => this.#value(cell)).map((value) => value?.code ?? value);
  }

  text({ cell }) {
    return this.#cells[cell] ?? "";
  }

  copy({ source, target }) {
    const [text, [left, top]] = [this.#cells[source], place(source)];
    this.#edit(() => {
      for (const cell of text || RULES.copy_blank === "clears" ? rowsOf(target).flat() : []) {
        this.#put(cell, text && copied(text, place(cell)[0] - left, place(cell)[1] - top));
      }
    });
  }

  insert_row({ row }) {
    this.#renumber(
      (old) => old + (old >= row),
      (corners) =>
        corners.map((each, isLast) => {
          const moves = each.row >= row || (isLast && each.row === row - 1 && RULES.grow === "yes");
          return { ...each, row: each.row + Boolean(moves) };
        }),
    );
  }

  delete_row({ row }) {
    this.#renumber(
      (old) => old !== row && old - (old > row),
      (corners) => {
        if (corners.length === 1 && corners[0].row === row) return { error: "#REF!", zero: "0", stays: corners }[RULES.deleted];
        return corners.map((each, isLast) => ({ ...each, row: each.row - (each.row + isLast > row) }));
      },
    );
  }

  sort({ range, column, descending }) {
    const rows = rowsOf(range).map((cells) => ({ cells, texts: cells.map((cell) => this.#cells[cell]), key: this.#value(column + cells[0].slice(1)) }));
    if (isText(rows[0].key) && (isNumber(rows[1].key) || RULES.heading === "text")) rows.shift();
    const sorted = [...rows].sort((one, other) => {
      const [a, b] = [one, other].map(({ key }) => rank(key, descending));
      return (a[0] - b[0] || (a[1] > b[1]) - (a[1] < b[1])) * (descending ? -1 : 1);
    });
    this.#edit(() => rows.forEach(({ cells }, row) => cells.forEach((cell, n) => this.#put(cell, sorted[row].texts[n]))));
  }

  name({ name, range }) {
    this.#edit(() => {
      refuse(name in this.#names && RULES.rename === "error", "the name is in use");
      if (!(name in this.#names) || RULES.rename === "moves") this.#names[name] = range;
    });
  }

  undo() {
    if (!this.#past.length) return false;
    this.#future = [...this.#future, [this.#cells, this.#names]].slice(-Number(RULES.redo));
    [this.#cells, this.#names] = this.#past.pop();
    return true;
  }

  redo() {
    if (!this.#future.length) return false;
    this.#past.push([this.#cells, this.#names]);
    [this.#cells, this.#names] = this.#future.pop();
    return true;
  }

  users({ cell }) {
    const uses = (user) => (RULES.users === "direct" ? this.#inputs(user).includes(cell) : this.#reaches(user, cell));
    return Object.keys(this.#cells).filter(uses).sort((a, b) => place(a)[1] - place(b)[1] || place(a)[0] - place(b)[0]);
  }

  show({ cell, format }) {
    const value = this.#value(cell);
    if (format === "plain") return String(rounded(value, RULES.plain_places));
    if (format === "percent") return `${rounded(value * 100, Number(RULES.percent_places)).toFixed(Number(RULES.percent_places))}%`;
    if (value === 0) return RULES.zero;
    const [, before, group, point, after] = /^(.?)1(\D?)234(.)50(.*)$/.exec(RULES.money);
    const [whole, cents] = Math.abs(rounded(value, 2)).toFixed(2).split(".");
    const text = before + whole.replace(/\B(?=(\d{3})+$)/g, group) + point + cents + after;
    return value > 0 ? text : RULES.debt === "minus" ? `-${text}` : `(${text})`;
  }

  pattern({ number, pattern }) {
    return patterned(number, pattern);
  }

  loan({ cents, rate, payment }) {
    return loanMonths(cents, rate, payment);
  }

  spread({ cents, weights }) {
    return sharesOf(cents, weights);
  }

  export({ range }) {
    const [values, width] = [this.values({ range }), rowsOf(range)[0].length];
    const rows = rowsOf(range).map((_, at) => values.slice(at * width, (at + 1) * width));
    for (const row of rows) while (row.at(-1) === null && RULES.empty_rows === "cells") row.pop();
    const kept = rows.filter((row) => row.some((value) => value !== null) || RULES.empty_rows !== "rows");
    return kept.map((row) => row.map(exported).join(RULES.separator));
  }

  #put(cell, text) {
    if (text) this.#cells[cell] = text;
    else delete this.#cells[cell];
  }

  #edit(change) {
    const before = [this.#cells, this.#names];
    [this.#cells, this.#names] = before.map((each) => ({ ...each }));
    try {
      change();
    } catch (error) {
      [this.#cells, this.#names] = before;
      throw error;
    }
    this.#past = [...this.#past, before];
    this.#past = this.#past.length > 2 ? this.#past.slice(-Number(RULES.depth)) : this.#past;
    this.#future = [];
  }

  #renumber(newRow, change) {
    this.#edit(() => {
      const cells = Object.entries(this.#cells).filter(([cell]) => newRow(place(cell)[1]));
      this.#cells = Object.fromEntries(cells.map(([cell, text]) => [cell[0] + newRow(place(cell)[1]), text[0] === "=" ? rewritten(text, change) : text]));
      for (const name of Object.keys(this.#names)) this.#names[name] = rewritten(this.#names[name], change);
    });
  }

  #inputs(cell) {
    const text = this.#cells[cell];
    const words = text?.[0] === "=" ? (text.replace(/"[^"]*"|\$/g, "").match(/[A-Z][A-Z\d:]*/g) ?? []) : [];
    return words.map((word) => this.#names[word] ?? word).filter((word) => /^[A-Z]\d/.test(word)).flatMap((range) => rowsOf(range).flat());
  }

  #reaches(cell, wanted, seen = new Set()) {
    return this.#inputs(cell).some((input) => input === wanted || (!seen.has(input) && this.#reaches(input, wanted, seen.add(input))));
  }

  #value(cell) {
    const text = this.#cells[cell];
    if (text?.[0] !== "=") return text ? typed(text) : null;
    const expression = compiled(text);
    if (!expression) return RULES.syntax === "text" ? text : failure("#VALUE!");
    if (this.#reaches(cell, cell)) return RULES.circle === "zero" ? 0 : failure("#CYCLE!");
    const read = (word) => {
      const range = this.#names[word] ?? word;
      if (!/^[A-Z]\d/.test(range)) return failure("#NAME?");
      return range.includes(":") ? rowsOf(range).map((row) => row.map((each) => this.#value(each))) : this.#value(range);
    };
    const value = expression.evaluate({ ...FUNCTIONS, read, lost: failure, unknown: () => failure("#NAME?") });
    return value === null && /^=[A-Z]\d+$/.test(text) && RULES.bare_blank === "zero" ? 0 : value;
  }
};
