const MiniSearch = require("./index.js");

const FIELDS = ["title", "body"];
const byText = (a, b) => (a > b) - (a < b);

function refuse(condition, reason) {
  if (condition) throw Error(reason);
}

function stemmed(word) {
  if (word.length < 4 || !/([^s]s|ing)$/.test(word)) return word;
  if (RULES.stem === "ies" && word.endsWith("ies")) return `${word.slice(0, -3)}y`;
  return word.replace(RULES.stem === "ing" ? /(ing|s)$/ : /s$/, "");
}

function termsOf(text) {
  text = text.toLowerCase();
  if (/\w-\w/.test(text) && RULES.hyphen === "joins") text = text.replace(/(?<=\w)-(?=\w)/g, "");
  if (/\w'\w/.test(text) && RULES.apostrophe === "joins") text = text.replace(/(?<=\w)'(?=\w)/g, "");
  const isKept = (word) => (/^\d+$/.test(word) ? word.length >= Number(RULES.digits) : !RULES.stop.split(" ").includes(word));
  return (text.match(/[a-z\d]+/g) ?? []).filter(isKept).map(stemmed);
}

function parsed(query) {
  if (query.split('"').length % 2 === 0) {
    refuse(RULES.open_quote === "error", "an open quote");
    query = RULES.open_quote === "phrase" ? `${query}"` : query.replace(/"(?=[^"]*$)/, "");
  }
  const clauses = [...query.matchAll(/([+-]?)(?:(title|body):)?(?:"([^"]*)"|([^\s*~]+)([*~]?))/g)];
  return clauses
    .map(([, sign, field, phrase, word, mark]) => {
      const isPrefix = mark === "*" && word.length >= RULES.shortest;
      const terms = isPrefix ? [word.toLowerCase()] : termsOf(phrase ?? word);
      return { sign, fields: field ? [field] : FIELDS, terms, isPrefix, isFuzzy: mark === "~", isWord: !phrase && !isPrefix && terms.length === 1 };
    })
    .filter(({ terms }) => terms.length);
}

function stripped(html) {
  const removed = /<(nav|footer)/.test(html) ? `script|style|${RULES.furniture}` : "script|style";
  const text = html
    .replace(/<!--.*?-->/gs, "")
    .replace(new RegExp(`<(${removed})\\b.*?</\\1>`, "gs"), "")
    .replace(/<(\/?)(\w+)((?:"[^"]*"|[^>"])*)>/g, (_, closes, name, attributes) => {
      if (name === "img") return RULES.picture === "alt" ? (/ alt="([^"]*)"/.exec(attributes)?.[1] ?? "") : "";
      if (name === "li" && !closes) return `\n${RULES.item_mark}`;
      return ["p", "div", "li", "br", "h1", "h2"].includes(name) ? "\n" : "";
    })
    .replace(/&(amp|lt|gt|#\d+);/g, (_, name) => ({ amp: "&", lt: "<", gt: ">" })[name] ?? String.fromCharCode(name.slice(1)));
  return text.split("\n").map((line) => line.replace(/ +/g, " ").trim()).filter(Boolean);
}

const allTerms = (article) => [...termsOf(article.title), ...termsOf(article.body)];

function overlap(one, other) {
  const shared = [...new Set(one)].filter((item) => other.includes(item));
  return Math.floor((100 * shared.length) / new Set([...one, ...other]).size);
}

function shingles(article) {
  const terms = allTerms(article);
  return terms.slice(RULES.shingle - 1).map((_, at) => terms.slice(at, at + RULES.shingle).join(" "));
}

function edits(one, other) {
  let row = [...Array(other.length + 1).keys()];
  [...one].forEach((character, index) => {
    const next = [index + 1];
    [...other].forEach((each, at) => next.push(Math.min(next[at] + 1, row[at + 1] + 1, row[at] + (each === character ? 0 : 1))));
    row = next;
  });
  return row.at(-1);
}

function parsedFilter(text) {
  const tokens = text.match(/\w+|\S/g) ?? [];
  const skip = (word) => tokens[0] === word && tokens.shift();
  const take = (pattern) => {
    refuse(!pattern.test(tokens[0] ?? ""), "a bad filter");
    return tokens.shift();
  };
  function categories() {
    const isList = take(/^(=|in)$/) === "in" && take(/^\($/);
    const names = [take(/^\w+$/)];
    while (isList && skip(",")) names.push(take(/^\w+$/));
    if (isList) take(/^\)$/);
    const form = (name) => (RULES.category_case === "matters" ? name : name.toLowerCase());
    return (article) => names.map(form).includes(form(article.category));
  }
  function simple() {
    const word = take(/^(not|\(|id|words|category|has)$/);
    if (word === "category") return categories();
    if (word === "not" || word === "(") {
      const inner = word === "not" ? simple() : either();
      return word === "not" ? (article) => !inner(article) : take(/^\)$/) && inner;
    }
    if (word === "has") {
      const [term] = termsOf(take(/^\w+$/));
      return (article) => (RULES.has_in === "all" ? allTerms(article) : termsOf(article[RULES.has_in])).includes(term);
    }
    const [sign, bound] = [take(/^[=<>]$/), Number(take(/^\d+$/))];
    return (article) => "<=>"[Math.sign((word === "id" ? article.id : termsOf(article.body).length) - bound) + 1] === sign;
  }
  function joined(word, operand, method) {
    const parts = [operand()];
    while (skip(word)) parts.push(operand());
    return (article) => parts[method]((part) => part(article));
  }
  const either = () => joined("or", () => joined("and", simple, "every"), "some");
  const passes = either();
  refuse(tokens.length, "a bad filter");
  return passes;
}

exports.Session = class {
  #index = new MiniSearch({ fields: FIELDS, tokenize: termsOf, processTerm: (term) => term });
  #articles = new Map();
  #synonyms = [];
  #pins = [];

  add({ article }) {
    if (this.#articles.has(article.id)) {
      refuse(RULES.same_id === "error", "the id is in use");
      if (RULES.same_id === "ignored") return this.#articles.size;
      this.#index.remove(this.#articles.get(article.id));
    }
    this.#index.add(article);
    return this.#articles.set(article.id, article).size;
  }

  remove({ id }) {
    if (this.#articles.has(id)) {
      refuse(this.#pins.some((pin) => pin.id === id) && RULES.remove_pinned === "error", "it is pinned");
      this.#pins = this.#pins.filter((pin) => pin.id !== id);
      this.#index.remove(this.#articles.get(id));
    }
    refuse(!this.#articles.delete(id) && RULES.remove_unknown === "error", "an unknown id");
    return this.#articles.size;
  }

  synonym({ word, other }) {
    this.#synonyms.push([word, other].map((each) => termsOf(each)[0]));
  }

  pin({ word, id }) {
    refuse(!this.#articles.has(id), "an unknown id");
    const [term] = termsOf(word);
    this.#pins = [...this.#pins.filter((pin) => pin.term !== term || RULES.second_pin === "after"), { term, id }];
  }

  terms({ text }) {
    return termsOf(text);
  }

  search({ query, page = 1 }) {
    const results = this.#results(query);
    if (results.length < 3 && page === 1) return results;
    const last = Math.ceil(results.length / RULES.page_size) || 1;
    const shown = page > last && RULES.past_end === "last" ? last : page;
    return results.slice((shown - 1) * RULES.page_size, shown * RULES.page_size);
  }

  categories({ query }) {
    const counts = new Map([...this.#articles.values()].map(({ category }) => [category, 0]));
    for (const [id] of this.#results(query)) counts.set(this.#articles.get(id).category, counts.get(this.#articles.get(id).category) + 1);
    const rows = [...counts].filter(([, count]) => count || RULES.zero_facets === "yes");
    return rows.sort((a, b) => (RULES.facet_order === "count" && b[1] - a[1]) || byText(a[0], b[0]));
  }

  snippet({ id, word }) {
    refuse(!this.#articles.has(id), "an unknown id");
    const pieces = this.#articles.get(id).body.split(" ");
    const fits = (piece) => termsOf(piece).includes(termsOf(word)[0]);
    const first = pieces.findIndex(fits);
    const [from, to] = [Math.max(first - RULES.radius, 0), Math.max(first, 0) + RULES.radius + 1];
    const marked = pieces.map((piece, n) => (n === first || (fits(piece) && RULES.marked === "all") ? RULES.mark.replace("PIECE", piece) : piece));
    return [from > 0 && RULES.ellipsis, ...marked.slice(from, to), to < pieces.length && RULES.ellipsis].filter(Boolean).join(" ");
  }

  suggest({ start }) {
    const counts = new Map();
    for (const term of this.#look(start.toLowerCase(), { prefix: true }).flatMap((hit) => hit.terms)) counts.set(term, (counts.get(term) ?? 0) + 1);
    const rank = (term) => ({ name: 0, count: -counts.get(term), length: term.length })[RULES.suggest_order];
    return [...counts.keys()].sort((a, b) => rank(a) - rank(b) || byText(a, b)).slice(0, RULES.suggestions);
  }

  strip({ html }) {
    return stripped(html);
  }

  related({ id }) {
    const own = this.#articles.get(id);
    refuse(!own, "an unknown id");
    const others = [...this.#articles.values()].filter((each) => each !== own && (each.category === own.category || RULES.related_from === "any"));
    const rows = others.map((each) => [each.id, overlap(allTerms(own), allTerms(each))]).filter(([, score]) => score >= RULES.least_overlap);
    return rows.sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, RULES.most_related);
  }

  copies() {
    let groups = [];
    for (const article of this.#articles.values()) {
      const near = groups.filter((group) => group.some((each) => overlap(shingles(each), shingles(article)) >= RULES.copy_overlap));
      groups = [...groups.filter((group) => !near.includes(group)), [...near.flat(), article]];
    }
    const ids = groups.filter((group) => group.length > 1).map((group) => group.map((each) => each.id).sort((a, b) => a - b));
    return ids.sort((a, b) => a[0] - b[0]);
  }

  correct({ query }) {
    const known = [...new Set([...this.#articles.values()].flatMap(allTerms))].sort();
    if (RULES.correction_tie === "the last") known.reverse();
    const nearest = (term) => {
      const near = known.filter((each) => edits(term, each) <= Number(RULES.correction_edits));
      return (term.length >= RULES.correctable && near.sort((a, b) => edits(term, a) - edits(term, b))[0]) || term;
    };
    return termsOf(query).map(nearest).join(" ");
  }

  filter({ filter }) {
    return [...this.#articles.values()].filter(parsedFilter(filter)).map((each) => each.id).sort((a, b) => a - b);
  }

  report({ visits }) {
    const byTerms = new Map();
    for (const [query, position] of visits) {
      const key = (RULES.report_terms === "sorted" ? termsOf(query).sort() : termsOf(query)).join(" ");
      byTerms.set(key, [...(byTerms.get(key) ?? []), position]);
    }
    const rows = [...byTerms].map(([key, positions]) => {
      const clicks = positions.filter(Boolean);
      const mean = clicks.length ? Math.floor(clicks.reduce((sum, each) => sum + each) / clicks.length) : null;
      return [key, positions.length, Math.floor((100 * clicks.length) / positions.length), mean];
    });
    const first = (a, b) => (RULES.report_order === "visits" ? b[1] - a[1] : a[2] - b[2]);
    return rows.filter((row) => row[1] >= RULES.least_visits).sort((a, b) => first(a, b) || (a[0] < b[0] ? -1 : 1));
  }

  #look(term, options) {
    return this.#index.search(term, { tokenize: (text) => [text], ...options });
  }

  /** For each article that a clause matches, what it adds to the score. */
  #scores(clause) {
    const { terms, fields, isPrefix, isFuzzy, isWord } = clause;
    const pairs = this.#synonyms.flatMap((pair) => (RULES.synonyms === "both" ? [pair, [...pair].reverse()] : [pair]));
    const others = isWord && !isFuzzy ? pairs.filter(([word]) => word === terms[0]).map(([, other]) => other) : [];
    const fuzzy = isFuzzy && (RULES.distance === "two" || (RULES.distance === "length" && terms[0].length > 5) ? 2 : 1);
    const hits = [terms[0], ...others].flatMap((term) => this.#look(term, { fields, prefix: isPrefix, fuzzy }));
    const firsts = new Set(hits.flatMap((hit) => hit.terms));
    const scores = new Map();
    for (const { id } of hits) {
      const worth = (field) => {
        const own = termsOf(this.#articles.get(id)[field]);
        const count = own.filter((term, at) => firsts.has(term) && terms.every((next, n) => !n || own[at + n] === next)).length;
        return count && (count > 1 ? Math.min(count, Number(RULES.frequency)) : 1) * (field === "title" ? RULES.title_weight : 1);
      };
      const score = fields.reduce((sum, field) => sum + worth(field), 0);
      if (score) scores.set(id, score);
    }
    let factor = isPrefix ? RULES.prefix_factor : isFuzzy ? RULES.fuzzy_factor : 1;
    if (terms.length > 1) factor = { one: 1, length: terms.length, three: 3 }[RULES.phrase];
    return new Map([...scores].map(([id, score]) => [id, score * factor * (scores.size === 1 ? RULES.rare : 1)]));
  }

  #clauses(query) {
    return parsed(query).flatMap((clause) => {
      let scores = this.#scores(clause);
      if (!scores.size && clause.isWord && !clause.isFuzzy && !clause.sign && clause.fields === FIELDS) {
        if (RULES.typo === "dropped") return [];
        if (RULES.typo === "fuzzy") scores = this.#scores({ ...clause, isFuzzy: true });
      }
      return [{ ...clause, scores }];
    });
  }

  #results(query) {
    const clauses = this.#clauses(query);
    const [required, plain, forbidden] = ["+", "", "-"].map((sign) => clauses.filter((clause) => clause.sign === sign));
    const wanted = [...required, ...plain];
    refuse(!wanted.length && RULES.empty === "error", "an empty query");
    const matches = (id) => (clause) => clause.scores.has(id);
    const allowed = [...this.#articles.keys()].filter((id) => required.every(matches(id)) && !forbidden.some(matches(id)));
    const [some, all] = [allowed.filter((id) => wanted.some(matches(id))), allowed.filter((id) => plain.every(matches(id)))];
    let ids = some.length === all.length ? some : { any: some, all, fallback: all.length ? all : some }[RULES.combine];
    if (!wanted.length) ids = RULES.empty === "all" ? allowed : [];
    const fate = (id) => this.#articles.get(id).category === "archive" && RULES.archive;
    const score = (id) => wanted.reduce((sum, clause) => sum + (clause.scores.get(id) ?? 0), 0) / (fate(id) === "half" ? 2 : 1);
    const tie = (a, b) => ({ id: a - b, newest: b - a, title: byText(this.#articles.get(a).title, this.#articles.get(b).title) })[RULES.ties];
    const rows = ids.filter((id) => fate(id) !== "hidden").map((id) => [id, score(id)]).sort((a, b) => b[1] - a[1] || tie(a[0], b[0]));
    const pinned = this.#pins.filter((pin) => plain.some((clause) => clause.isWord && clause.terms[0] === pin.term)).map((pin) => pin.id);
    const top = pinned.map((id) => rows.find((row) => row[0] === id) ?? (RULES.pinned === "added" && [id, 0])).filter(Boolean);
    return [...top, ...rows.filter(([id]) => !pinned.includes(id))];
  }
};
