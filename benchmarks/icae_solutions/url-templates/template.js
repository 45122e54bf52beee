'use strict';
// URL templates with placeholders such as {id}, {/path*} and {?q,page}.

const PLACEHOLDER = /\{([^{}]+)\}/g;
const UNSAFE = /[^A-Za-z0-9\-._~]/gu;
const UNSAFE_IN_URL = /[^A-Za-z0-9\-._~:/?#[\]@!$&'()*+,;=]/gu;

function percentEncode(character) {
  return Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
}

function encodeStrictly(text) {
  return text.replace(UNSAFE, percentEncode);
}

/** Leaves reserved characters alone, and the whole text if it is already encoded. */
function encodeLoosely(text) {
  return /%[0-9A-Fa-f]{2}/.test(text) ? text : text.replace(UNSAFE_IN_URL, percentEncode);
}

const PLAIN = { prefix: '', separator: ',', named: false, encode: encodeStrictly };
const OPERATORS = {
  '+': { ...PLAIN, encode: encodeLoosely },
  '#': { ...PLAIN, prefix: '#', encode: encodeLoosely },
  '.': { ...PLAIN, prefix: '.', separator: '.' },
  '/': { ...PLAIN, prefix: '/', separator: '/' },
  ';': { ...PLAIN, prefix: ';', separator: ';', named: true, bareIfEmpty: true },
  '?': { ...PLAIN, prefix: '?', separator: '&', named: true },
  '&': { ...PLAIN, prefix: '&', separator: '&', named: true },
};

function isMissing(value) {
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}

/** UTF-8 bytes sort in code point order, which JavaScript's own strings don't. */
function sortedEntries(object) {
  return Object.entries(object).sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

/** One variable of a placeholder, with its modifier or default. */
class URIVariable {
  constructor(text, operator) {
    const [, name, star, limit, fallback] = /^(.*?)(\*)?(?::(\d+))?(?:=(.*))?$/s.exec(text);
    this.name = name;
    this.explode = star !== undefined;
    this.limit = limit === undefined ? Infinity : Number(limit);
    this.fallback = fallback ?? null;
    this.operator = operator;
  }

  /** The pieces to join with the operator's separator: none if the variable is skipped. */
  expand(values) {
    const given = Object.hasOwn(values, this.name) ? values[this.name] : null;
    const value = isMissing(given) ? this.fallback : given;
    if (value === null) return [];
    if (Array.isArray(value)) return this.#expandList(value);
    if (typeof value === 'object') return this.#expandObject(value);
    const text = [...String(value)].slice(0, this.limit).join('');
    return [this.#withName(this.operator.encode(text))];
  }

  #expandList(items) {
    const encoded = this.#encodeAll(items);
    return (this.explode ? encoded : [encoded.join(',')]).map((text) => this.#withName(text));
  }

  #expandObject(object) {
    const entries = sortedEntries(object);
    if (!this.explode) return this.#expandList(entries.flat());
    return entries.map((entry) => this.#encodeAll(entry).join('='));
  }

  #encodeAll(items) {
    return items.map((item) => this.operator.encode(String(item)));
  }

  #withName(text) {
    if (!this.operator.named) return text;
    return text === '' && this.operator.bareIfEmpty ? this.name : `${this.name}=${text}`;
  }
}

/** Reads the text between a placeholder's braces. */
function parsePlaceholder(body) {
  const operator = OPERATORS[body[0]] ?? PLAIN;
  const list = operator === PLAIN ? body : body.slice(1);
  return { operator, variables: list.split(',').map((text) => new URIVariable(text, operator)) };
}

function expandPlaceholder(body, values) {
  const { operator, variables } = parsePlaceholder(body);
  const pieces = variables.flatMap((variable) => variable.expand(values));
  return pieces.length === 0 ? '' : operator.prefix + pieces.join(operator.separator);
}

class URITemplate {
  constructor(uri) {
    this.uri = uri;
  }

  get variableNames() {
    const placeholders = [...this.uri.matchAll(PLACEHOLDER)];
    const all = placeholders.flatMap(([, body]) => parsePlaceholder(body).variables);
    return [...new Set(all.map((variable) => variable.name))];
  }

  expand(values) {
    return this.uri.replace(PLACEHOLDER, (_, body) => expandPlaceholder(body, values));
  }

  /** As `expand`, but a placeholder that comes out empty is kept as written. */
  partial(values) {
    return this.uri.replace(PLACEHOLDER, (whole, body) => expandPlaceholder(body, values) || whole);
  }
}

const expand = (uri, values) => new URITemplate(uri).expand(values);
const partial = (uri, values) => new URITemplate(uri).partial(values);
const variables = (uri) => new URITemplate(uri).variableNames;

module.exports = { URITemplate, URIVariable, expand, partial, variables };
