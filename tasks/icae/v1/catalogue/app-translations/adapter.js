const library = require("./i18next.js");

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;", "/": "&#x2F;" };
const bare = (language) => language.split("-")[0];
const unique = (items) => [...new Set(items)];
const placeholders = (text) => [...text.matchAll(/\{\{-? *([\w.]+)/g)].map((found) => found[1]);

function code(text) {
  if (/^[a-z]+(-[A-Z]+)?$/.test(text) || RULES.codes === "exact") return text;
  const [language, region] = text.split(/[-_]/);
  return language.toLowerCase() + (region ? `-${region.toUpperCase()}` : "");
}

function parsedFile(text) {
  const sections = {};
  let section = "main";
  for (let line of text.replace(/ *\\\n */g, " ").split("\n").map((each) => each.trim())) {
    if (!line || line.startsWith("#")) continue;
    if (line.includes(" #") && RULES.inline_comment === "yes") line = line.split(" #")[0].trim();
    const [, heading, key, value] = /^(?:\[(\w+)\]|(\w+) *= *(.*))$/.exec(line) ?? [];
    if (!heading && !key) throw Error("a bad line");
    if (heading) {
      section = heading;
      continue;
    }
    const texts = (sections[section] ??= {});
    if (key in texts && RULES.repeated === "error") throw Error("a repeated key");
    if (key in texts && RULES.repeated === "first") continue;
    texts[key] = /^".*"$/.test(value) && RULES.quotes === "removed" ? value.slice(1, -1) : value;
  }
  return sections;
}

function parsedCondition(text) {
  const tokens = text.match(/\d+|\w+|\.\.|!=|\S/g) ?? [];
  const skip = (word) => tokens[0] === word && tokens.shift();
  const take = (pattern) => {
    if (!pattern.test(tokens[0] ?? "")) throw Error("a bad rule");
    return tokens.shift();
  };
  function simple() {
    if (skip("not")) {
      const inner = simple();
      return (n) => !inner(n);
    }
    if (skip("(")) {
      const inner = either();
      take(/^\)$/);
      return inner;
    }
    take(/^n$/);
    const modulus = skip("%") ? Number(take(/^\d+$/)) : Infinity;
    const sign = take(/^(=|!=|<|>|in)$/);
    const low = Number(take(/^\d+$/));
    const high = sign === "in" && take(/^\.\.$/) && Number(take(/^\d+$/));
    const holds = (n) => ({ "=": n === low, "!=": n !== low, "<": n < low, ">": n > low, in: low <= n && n <= high })[sign];
    return (n) => holds(n % modulus);
  }
  function joined(word, operand, method) {
    const parts = [operand()];
    while (skip(word)) parts.push(operand());
    return (n) => parts[method]((part) => part(n));
  }
  const either = () => joined("or", () => joined("and", simple, "every"), "some");
  const condition = either();
  if (tokens.length) throw Error("a bad rule");
  return condition;
}

function parsedRule(text) {
  const parts = text.split(";").map((part) => part.trim());
  const last = parts.pop();
  if (!/^\w+$/.test(last)) throw Error("a bad rule");
  const forms = parts.map((part) => part.split(":")).map(([name, condition = ""]) => [name.trim(), parsedCondition(condition)]);
  return (count) => {
    if (count < 0 && RULES.negative === "last") return last;
    return forms.find(([, holds]) => holds(Math.abs(count)))?.[0] ?? last;
  };
}

function digits(value, places, setting) {
  const scaled = Number((Math.abs(value) * 10 ** places).toFixed(6));
  let units = Math.round(scaled);
  if (scaled % 1 && RULES.rounding === "cut") units = Math.floor(scaled);
  if (scaled % 1 === 0.5 && RULES.rounding === "even") units = 2 * Math.round(scaled / 2);
  const text = String(units).padStart(places + 1, "0");
  const whole = text.slice(0, text.length - places);
  const grouped = whole.length > 3 && whole.length >= RULES.grouped_from;
  return [grouped ? whole.replace(/\B(?=(\d{3})+$)/g, setting("group")) : whole, text.slice(whole.length)];
}

const FORMATS = {
  upper: (value) => value.toUpperCase(),
  lower: (value) => value.toLowerCase(),
  number(value, setting) {
    const [whole, fraction] = digits(value, value % 1 ? RULES.places : 0, setting);
    const rest = fraction.replace(/0+$/, "");
    return (value < 0 ? "-" : "") + whole + (rest && setting("point") + rest);
  },
  price(value, setting) {
    const [whole, cents] = digits(value / Number(RULES.price_unit), 2, setting);
    const number = cents === "00" && RULES.whole_price === "dropped" ? whole : whole + setting("point") + cents;
    const text = setting("price").replace("#", () => number);
    if (value >= 0) return text;
    return RULES.refund === "minus" ? `-${text}` : `(${text})`;
  },
  percent: (value, setting) => digits(value * Number(RULES.percent_scale), 0, setting)[0] + RULES.percent_sign,
  date(value, setting) {
    const day = new Date(`${value}T00:00:00Z`);
    if (Number.isNaN(day.getTime()) || !day.toISOString().startsWith(value)) {
      if (RULES.bad_date === "error") throw Error("no such day");
      return value;
    }
    const [Y, M, D] = value.split("-").map((part) => (RULES.padding === "two" ? part : Number(part)));
    return setting("date").replace(/[YMD]/g, (letter) => ({ Y, M, D })[letter]);
  },
  list(items, setting) {
    if (items.length > 3 && items.length > RULES.longest) items = [...items.slice(0, RULES.longest), `+${items.length - RULES.longest}`];
    if (items.length < 2) return items[0] ?? RULES.no_items;
    const comma = items.length > 2 && RULES.serial === "yes" ? "," : "";
    return `${items.slice(0, -1).join(", ")}${comma} ${setting("and")} ${items.at(-1)}`;
  },
};

/** A message as a list of plain strings, `#` marks, values and choices. */
function parsedMessage(text) {
  let at = 0;
  const take = (pattern) => {
    const found = pattern.exec(text.slice(at));
    at += found?.[0].length ?? 0;
    return found;
  };
  const need = (pattern) => {
    const found = take(pattern);
    if (!found) throw Error("a bad message");
    return found;
  };
  function argument() {
    const name = need(/^ *(\w+) */)[1];
    if (take(/^\}/)) return { name };
    const kind = need(/^, *(select|plural|ordinal) *, */)[1];
    const offset = Number((kind === "plural" && take(/^offset:(\d+)/)?.[1]) || 0);
    const branches = new Map();
    while (!take(/^ *\}/)) {
      branches.set(need(/^ *(=?\w+) *\{/)[1], parts());
      need(/^\}/);
    }
    return { name, kind, offset, branches };
  }
  function literal() {
    if (!"'\\".includes(text[at])) return null;
    if (RULES.literal === "backslash") return take(/^\\(.)/)?.[1];
    return take(/^'(')/)?.[1] ?? take(/^'([{}#][^']*)'/)?.[1];
  }
  function parts() {
    const found = [];
    while (at < text.length && text[at] !== "}") {
      found.push(literal() ?? (take(/^\{/) ? argument() : take(/^#/) ? { isNumber: true } : text[at++]));
    }
    return found;
  }
  const all = parts();
  if (at < text.length) throw Error("a bad message");
  return all;
}

function ordinalForm(number) {
  const isTeen = [11, 12, 13].includes(number % 100);
  return (!isTeen && [null, "one", "two", "few"][number % 10]) || "other";
}

function filledMessage(parts, values, formOf, number) {
  const one = (part) => {
    if (typeof part === "string") return part;
    if (part.isNumber && number === undefined) return "#";
    if (part.isNumber) return number > 999 && RULES.hash_digits === "commas" ? String(number).replace(/\B(?=(\d{3})+$)/g, ",") : number;
    if (!(part.name in values) && RULES.no_argument === "error") throw Error("a missing value");
    const value = values[part.name] ?? "";
    if (!part.kind) return value;
    const less = Number(value) - part.offset;
    const exact = `=${part.offset && RULES.exact_offset === "after" ? less : Number(value)}`;
    const keys = part.kind === "select" ? [String(value)] : [exact, (part.kind === "plural" ? formOf : ordinalForm)(less)];
    let branch = part.branches.get([...keys, "other"].find((key) => part.branches.has(key)));
    if (!branch && RULES.no_branch === "error") throw Error("no branch");
    branch ??= RULES.no_branch === "last" ? [...part.branches.values()].at(-1) : [];
    return filledMessage(branch, values, formOf, part.kind === "select" ? number : less);
  };
  return parts.map(one).join("");
}

function parsedEntry(block) {
  const fields = new Map();
  let [last, isFuzzy] = [null, false];
  for (const line of block.split("\n")) {
    isFuzzy ||= line === "#, fuzzy";
    if (line.startsWith("#")) continue;
    const found = /^(?:(msgctxt|msgid|msgstr(?:\[\d\])?) )?"((?:[^"\\]|\\["\\])*)"$/.exec(line);
    last = found && (found[1] ?? last);
    if (!last) throw Error("a bad line");
    fields.set(last, (fields.get(last) ?? "") + found[2].replace(/\\(.)/g, "$1"));
  }
  const strings = [...fields].filter(([name]) => name.startsWith("msgstr"));
  if (!fields.has("msgid") || !strings.length) throw Error("a bad entry");
  const form = (index) => (index === strings.length - 1 && RULES.last_form !== "same" ? RULES.last_form : ["one", "few", "many"][index]);
  const texts = strings.map(([name, text], index) => [fields.get("msgid") + (name === "msgstr" ? "" : `_${form(index)}`), text]);
  return { section: fields.get("msgctxt") ?? "main", texts, isFuzzy };
}

function writtenEntry(section, key, text) {
  const quoted = (piece) => `"${piece.replace(/["\\]/g, "\\$&")}"`;
  const context = section !== "main" || RULES.main_context === "written" ? [`msgctxt ${quoted(section)}`] : [];
  const pieces = text.length > RULES.po_width ? ["", ...text.match(new RegExp(`.{1,${RULES.po_width}}`, "g"))] : [text];
  return [...context, `msgid ${quoted(key)}`, `msgstr ${quoted(pieces[0])}`, ...pieces.slice(1).map(quoted)];
}

function likeness(...texts) {
  const cased = texts.map((text) => (RULES.like_case === "matters" ? text : text.toLowerCase()));
  const [one, other] = cased.map((text) => text.split(RULES.pieces === "words" ? " " : ""));
  let row = [...Array(other.length + 1).keys()];
  one.forEach((piece, index) => {
    const next = [index + 1];
    other.forEach((each, at) => next.push(Math.min(next[at] + 1, row[at + 1] + 1, row[at] + (each === piece ? 0 : 1))));
    row = next;
  });
  const longer = Math.max(one.length, other.length);
  return Math.floor((100 * (longer - row.at(-1))) / longer);
}

exports.Session = class {
  #engine = library.createInstance();
  #rules = {};
  #conventions = {};
  #fallbacks = {};
  #missing = [];
  #asked = {};

  constructor() {
    this.#engine.init({
      lng: "en",
      defaultNS: "main",
      nsSeparator: ":",
      initImmediate: false,
      resources: {},
      missingInterpolationHandler: (_, [written]) => {
        if (RULES.no_value === "error") throw Error("a missing value");
        return { kept: written, empty: "", mark: "?" }[RULES.no_value];
      },
      interpolation: {
        alwaysFormat: true,
        format: (value, formats) => this.#format(value, formats),
        escape: (text) => text.replace(/[&<>"'/]/g, (mark) => (RULES.escapes.includes(mark) ? ENTITIES[mark] : mark)),
      },
    });
    const { translator, services } = this.#engine;
    services.languageUtils.toResolveHierarchy = () => this.chain({ language: this.#asked.language });
    services.pluralResolver.shouldUseIntlApi = () => true;
    services.pluralResolver.getSuffix = (language, count) => `_${(this.#inherited(this.#rules, language) ?? parsedRule(RULES.plurals))(count)}`;
    const [lookUp, translate] = [translator.getResource.bind(translator), translator.translate.bind(translator)];
    translator.getResource = (language, section, key) => {
      const find = (name) => {
        const text = lookUp(language, section, name, {});
        return text === "" && RULES.empty === "absent" ? undefined : text;
      };
      if (key.endsWith("_zero")) return find(key.replace(/zero$/, RULES.zero));
      const isForm = /_(one|two|few|many)$/.test(key) && find(key) === undefined;
      return find(isForm && RULES.lost_form === "other" ? key.replace(/[a-z]+$/, "other") : key);
    };
    translator.translate = (key, values, isQuoted) => {
      if (isQuoted && !key.includes(":") && RULES.quote_section === "same") key = `${this.#asked.section}:${key}`;
      if (isQuoted && RULES.quote_values === "plain") values = { ...values, count: undefined, context: undefined };
      const context = values.context ? values.context[RULES.context_case === "lower" ? "toLowerCase" : "toString"]() : RULES.no_context;
      const found = this.#places(key).find((place) => translator.exists(place, { ...values, context }));
      if (found) return translate(found, { ...values, context });
      const [section, name] = this.#places(key)[0].split(":");
      this.#missing.push(`${this.#asked.language}/${section}:${name}`);
      return { key: name, marked: `[${section}:${name}]`, words: name.replaceAll("_", " ") }[RULES.missing];
    };
  }

  load({ language, text }) {
    language = code(language);
    for (const [section, texts] of Object.entries(parsedFile(text))) {
      const isKnown = this.#engine.hasResourceBundle(language, section);
      if (isKnown && RULES.reload === "sections") this.#engine.removeResourceBundle(language, section);
      this.#engine.addResourceBundle(language, section, texts, true, !isKnown || RULES.reload !== "keeps");
    }
    return this.#texts(language).size;
  }

  plurals({ language, rule }) {
    this.#rules[code(language)] = parsedRule(rule);
  }

  conventions({ language, settings }) {
    for (const [name, value] of Object.entries(settings)) (this.#conventions[name] ??= {})[code(language)] = value;
  }

  fallback({ language, others }) {
    const old = this.#fallbacks[code(language)];
    this.#fallbacks[code(language)] = [...(old && RULES.fallback_again === "adds" ? old : []), ...others.map(code)];
  }

  chain({ language }) {
    language = code(language);
    const below = (name) => (this.#fallbacks[name] ?? []).flatMap((other) => (RULES.depth === "deep" ? [other, ...below(other)] : other));
    const early = language !== bare(language) && RULES.bare === "before" ? [bare(language)] : [];
    return unique([language, ...early, ...below(language), bare(language), ...RULES.last_resort.split(" ")]);
  }

  text({ language, key, values = {} }) {
    this.#asked = { language: code(language), section: this.#places(key)[0].split(":")[0] };
    const before = [...this.#missing];
    try {
      return this.#engine.translator.translate(key, values);
    } catch (error) {
      this.#missing = before;
      throw error;
    }
  }

  has({ language, key }) {
    this.#asked = { language: code(language) };
    const places = this.#places(key);
    if (RULES.has === "own") return this.#engine.translator.exists(places[0], { lngs: [code(language)] });
    return places.some((place) => this.#engine.translator.exists(place, {}));
  }

  missing() {
    const all = this.#missing;
    if (RULES.report_clears === "yes") this.#missing = [];
    return { once: unique(all), sorted: unique(all).sort(), all }[RULES.report_order];
  }

  choose({ header }) {
    const ours = Object.keys(this.#engine.store.data);
    const entries = header.split(",").map((entry) => entry.trim().split(";q="));
    const weighed = entries.map(([name, weight = 1]) => [code(name), Number(weight)]).filter(([, weight]) => weight);
    const wanted = weighed.sort((a, b) => b[1] - a[1]).map(([name]) => name);
    const tried = {
      each: wanted.flatMap((name) => [name, bare(name)]),
      exact: [...wanted, ...wanted.map(bare)],
      sibling: wanted.flatMap((name) => [name, ...ours.filter((own) => bare(own) === bare(name)).sort()]),
    };
    return tried[RULES.matching].find((name) => ours.includes(name)) ?? { en: "en", first: ours[0] }[RULES.no_match];
  }

  export({ language }) {
    const sections = this.#engine.getDataByLanguage(code(language)) ?? {};
    return unique(["main", ...Object.keys(sections).sort()]).flatMap((section) => {
      const keys = Object.keys(sections[section] ?? {});
      if (RULES.key_order === "sorted") keys.sort();
      const lines = keys.map((key) => key + RULES.line.slice(3, -4) + sections[section][key]);
      return section === "main" ? lines : [`[${section}]`, ...lines];
    });
  }

  progress({ language }) {
    const [own, english] = [this.#texts(code(language)), [...this.#texts("en")]];
    const done = english.filter(([key, text]) => own.get(key) && (own.get(key) !== text || RULES.copied === "count"));
    return Math[RULES.progress_rounding === "down" ? "floor" : "ceil"]((100 * done.length) / english.length);
  }

  review({ language }) {
    const english = this.#texts("en");
    const exceeds = (one, other) => placeholders(one).some((name) => !placeholders(other).includes(name));
    const isSuspect = ([key, text]) => {
      if (!english.has(key)) return RULES.orphan === "suspect";
      return exceeds(text, english.get(key)) || (exceeds(english.get(key), text) && RULES.suspect === "differs");
    };
    return [...this.#texts(code(language))].filter(isSuspect).map(([key]) => key).sort();
  }

  message({ language, message, values = {} }) {
    const formOf = (count) => (this.#inherited(this.#rules, code(language)) ?? parsedRule(RULES.plurals))(count);
    return filledMessage(parsedMessage(message), values, formOf);
  }

  load_po({ language, text }) {
    language = code(language);
    for (const { section, texts, isFuzzy } of text.trim().split(/\n\n+/).map(parsedEntry)) {
      for (const [key, value] of texts) {
        if (isFuzzy && { skipped: true, new: this.#texts(language).has(`${section}:${key}`) }[RULES.fuzzy]) continue;
        if (value || RULES.blank_entry === "taken") this.#engine.addResourceBundle(language, section, { [key]: value }, true, true);
      }
    }
    return this.#texts(language).size;
  }

  export_po({ language }) {
    const texts = this.#texts(code(language));
    return [...texts.keys()].sort().flatMap((key) => ["", ...writtenEntry(...key.split(":"), texts.get(key))]).slice(1);
  }

  similar({ language, english }) {
    const own = this.#texts(code(language));
    const rows = [...this.#texts("en")].filter(([key]) => own.has(key)).map(([key, text]) => [likeness(text, english), key]);
    const close = rows.filter(([score]) => score >= RULES.least_likeness);
    return close.sort((a, b) => b[0] - a[0] || (a[1] < b[1] ? -1 : 1)).slice(0, RULES.most_similar);
  }

  span({ language, seconds }) {
    const units = Object.entries({ week: 604800, day: 86400, hour: 3600, minute: 60, second: 1 });
    const counts = seconds ? [] : [[RULES.zero_unit, 0]];
    for (const [unit, size] of units.slice(units.findIndex(([name]) => name === RULES.top_unit))) {
      if (seconds >= size) counts.push([unit, Math.floor(seconds / size)]);
      seconds %= size;
    }
    const shown = counts.slice(0, Number(RULES.span_units));
    return shown.map(([unit, count]) => this.text({ language, key: `time:${unit}`, values: { count } })).join(" ");
  }

  pretend({ key }) {
    const text = this.#texts("en").get(this.#places(key)[0]);
    if (text === undefined) return null;
    const changed = (vowel) => ({ doubled: vowel + vowel, capital: vowel.toUpperCase(), star: "*" })[RULES.vowels];
    return RULES.frame[0] + text.replace(/\{\{.*?\}\}|\$t\(.*?\)|[aeiou]/g, (found) => (found[1] ? found : changed(found))) + RULES.frame[1];
  }

  #places(key) {
    const [name, section = "main"] = key.split(":").reverse();
    return [section, RULES.other_section].filter(Boolean).map((each) => `${each}:${name}`);
  }

  #texts(language) {
    const sections = Object.entries(this.#engine.getDataByLanguage(language) ?? {});
    return new Map(sections.flatMap(([section, texts]) => Object.entries(texts).map(([key, text]) => [`${section}:${key}`, text])));
  }

  #inherited(byLanguage = {}, language = this.#asked.language) {
    return byLanguage[language] ?? byLanguage[bare(language)];
  }

  #format(value, formats) {
    if (value === undefined) return value;
    const setting = (name) => this.#inherited(this.#conventions[name]) ?? { point: ".", and: "and" }[name] ?? RULES[name];
    if (formats) return formats.split(",").reduce((result, name) => FORMATS[name.trim()](result, setting), value);
    if (typeof value === "boolean") return RULES.booleans.split(" ")[Number(!value)];
    return typeof value === "number" && RULES.plain_number === "number" ? FORMATS.number(value, setting) : (value ?? "");
  }
};
