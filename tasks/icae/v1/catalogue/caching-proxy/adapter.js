const CachePolicy = require("./index.js");
const { LRUCache } = require("./commonjs/index.js");

const START = Date.UTC(2024, 0, 1);
const DATE = /^\w+,? (\d\d[ -]\w{3}[ -]\d+ [\d:]{8} GMT|\w{3} +\d+ [\d:]{8} \d{4})$/;
const VISITORS_OWN = ["range", "if-none-match", "if-modified-since"];

const without = (object, names) => Object.fromEntries(Object.entries(object).filter(([name]) => !names.includes(name)));
const items = (text = "") => text.split(",").map((item) => item.trim());
const moment = (text = "") => (DATE.test(text) ? Date.parse(text.replace(/( GMT)?$/, " GMT")) : NaN);

function unchunked(text) {
  let body = "";
  for (;;) {
    const head = /^([0-9a-f]+)\r?\n/i.exec(text);
    if (!head) throw Error("a bad chunk");
    const size = parseInt(head[1], 16);
    if (!size) return body;
    const rest = text.slice(head[0].length);
    if (!/^\r?\n/.test(rest.slice(size))) throw Error("a bad chunk");
    body += rest.slice(0, size);
    text = rest.slice(size).replace(/^\r?\n/, "");
  }
}

function message(text, firstLine) {
  const gap = /\r?\n\r?\n/.exec(text);
  const [first, ...lines] = text.slice(0, gap.index).split(/\r?\n/);
  const start = firstLine.exec(first);
  if (!start) throw Error("a bad first line");
  const headers = {};
  for (const line of lines) {
    const parts = /^([^:]+):(.*)$/.exec(line);
    if (!parts) throw Error("a bad header");
    const [name, value] = [parts[1].toLowerCase(), parts[2].trim()];
    if (!(name in headers) || RULES.repeated === "last") headers[name] = value;
    else if (RULES.repeated === "joined") headers[name] += `, ${value}`;
  }
  const rest = text.slice(gap.index + gap[0].length);
  const body = headers["transfer-encoding"] === "chunked" ? unchunked(rest) : rest;
  const policy = new CachePolicy({ headers: {} }, { headers });
  const passed = policy._copyWithoutHopByHopHeaders({ ...headers, connection: headers.connection?.toLowerCase() });
  if (headers.date) passed.date = headers.date;
  return { start, headers: passed, body, directives: policy._rescc };
}

function keyOf(host, target) {
  host = host.toLowerCase();
  if (/:|^www/.test(host) && RULES.host !== "kept") {
    host = host.replace(/:\d+$/, "");
    if (RULES.host === "www") host = host.replace(/^www\./, "");
  }
  let [path, query = ""] = target.split("?");
  if (/[A-Z]|\/\/|.\/$|index/.test(path)) {
    if (RULES.path === "slash") path = path.replace(/\/+/g, "/").replace(/(.)\/$/, "$1");
    if (RULES.path === "lower") path = path.toLowerCase();
    if (RULES.path === "index") path = path.replace(/\/index\.html$/, "/");
  }
  let pieces = query.split("&").filter(Boolean);
  if (pieces.length) {
    const dropped = { utm: /^utm_/, all: /^(utm_|gclid=)/ }[RULES.tracking];
    pieces = pieces.filter((piece) => !dropped?.test(piece));
    if (RULES.query === "sorted") pieces.sort();
    if (RULES.query === "named") {
      const byName = new Map(pieces.map((piece) => [piece.split("=")[0], piece]));
      pieces = [...byName.keys()].sort().map((name) => byName.get(name));
    }
  }
  return { host, path, key: host + path + (pieces.length ? `?${pieces.join("&")}` : "") };
}

function matches(pattern, text) {
  const literal = (part) => part.replace(/\W/g, "\\$&");
  const star = RULES.star === "any" ? ".*" : "[^/]*";
  return new RegExp(`^${pattern.split("*").map(literal).join(star)}$`).test(text);
}

function siteRule(text) {
  const tokens = text.match(/"[^"]*"|[\w-]+|\S/g) ?? [];
  const skip = (word) => tokens[0] === word && tokens.shift();
  const take = (pattern) => {
    if (!pattern.test(tokens[0] ?? "")) throw Error("a bad rule");
    return tokens.shift().replaceAll('"', "");
  };
  function simple() {
    const word = take(/^(not|\(|path|host|header)$/);
    if (word === "not") {
      const inner = simple();
      return (request) => !inner(request);
    }
    if (word === "(") {
      const inner = condition();
      take(/^\)$/);
      return inner;
    }
    if (word === "header") {
      const name = take(/^[\w-]+$/).toLowerCase();
      const value = skip("=") && take(/^".*"$/);
      return ({ headers }) => (value === false ? name in headers : headers[name] === value);
    }
    const pattern = take(/^".*"$/);
    return (request) => matches(pattern, request[word]);
  }
  function chain(words, operand) {
    let all = operand();
    while (words.includes(tokens[0])) {
      const [left, word, right] = [all, tokens.shift(), operand()];
      all = (request) => (word === "and" ? left(request) && right(request) : left(request) || right(request));
    }
    return all;
  }
  function condition() {
    if (RULES.binding === "level") return chain(["and", "or"], simple);
    return chain(["or"], () => chain(["and"], simple));
  }
  take(/^if$/);
  const applies = condition();
  take(/^then$/);
  const ttl = take(/^(ttl|bypass)$/) === "ttl" ? Number(take(/^\d+$/)) : undefined;
  if (tokens.length) throw Error("a bad rule");
  return { applies, ttl, bypass: ttl === undefined };
}

/** A kept response. The package's policy, with this user's lifetime and age. */
class Copy extends CachePolicy {
  constructor(session, request, { status, headers, body }) {
    super({ url: request.key, headers: request.headers }, { status, headers });
    Object.assign(this, { session, request, status, headers, body, key: request.key, hits: 0 });
    this._responseTime = this.now();
    this.lifetime = this.workOutLifetime();
    if (this.lifetime > 900 && RULES.cap !== "0") this.lifetime = Math.min(this.lifetime, Number(RULES.cap));
  }

  now() {
    return START + 1000 * (this.session?.clock ?? 0);
  }

  maxAge() {
    return this.lifetime;
  }

  stale() {
    if (this.lifetime && this.age() === this.lifetime) return RULES.last_second === "stale";
    return super.stale();
  }

  _ageValue() {
    if (!this.headers.age && !this.headers.date) return 0;
    const sinceDate = (this._responseTime - this.date()) / 1000;
    return { header: super._ageValue(), zero: 0, date: sinceDate }[RULES.first_age];
  }

  /** The package's lifetime for a response with only these headers. */
  lifetimeFrom(headers, percent) {
    const dated = { ...headers, date: new Date(this.date()).toUTCString() };
    const policy = new CachePolicy({ headers: {} }, { headers: dated }, { cacheHeuristic: percent });
    return policy.maxAge();
  }

  statedLifetime() {
    const found = {};
    for (const name of ["s-maxage", "max-age"].filter((name) => name in this._rescc)) {
      found[name] = this.lifetimeFrom({ "cache-control": `${name}=${this._rescc[name]}` });
    }
    const expires = moment(this.headers.expires);
    if (expires) found.expires = this.lifetimeFrom({ expires: new Date(expires).toUTCString() });
    else if (this.headers.expires && RULES.bad_date !== "ignored") found.expires = RULES.bad_date === "minute" ? 60 : 0;
    const all = Object.values(found);
    if (all.length < 2) return all[0];
    if (RULES.sources === "least") return Math.min(...all);
    const first = { shared: "s-maxage", plain: "max-age", dated: "expires" }[RULES.sources];
    return found[first] ?? all[0];
  }

  workOutLifetime() {
    const { headers, _rescc: directives } = this;
    if (directives["no-cache"] || (directives.private && RULES.private === "revalidated")) return 0;
    if (headers["set-cookie"] && RULES.set_cookie === "expired" && !directives.public) return 0;
    const stated = this.statedLifetime();
    const modified = moment(headers["last-modified"]);
    let lifetime = stated;
    if (stated === undefined && modified) {
      lifetime = Math.floor(this.lifetimeFrom({ "last-modified": new Date(modified).toUTCString() }, RULES.percent) / 100);
    }
    lifetime ??= RULES.default_lifetime;
    const ttl = this.request.rule?.ttl;
    if (ttl === undefined) return lifetime;
    return { replaces: ttl, guess: stated ?? ttl, most: Math.min(ttl, lifetime), least: Math.max(ttl, lifetime) }[RULES.ttl];
  }

  _varyMatches({ headers }) {
    if (!this.headers.vary || this.headers.vary === "*") return true;
    const forms = {
      exact: (text) => text,
      loose: (text) => text?.toLowerCase().replaceAll(" ", ""),
      first: (text) => text?.toLowerCase().slice(0, 2),
    };
    const form = forms[RULES.vary_match];
    return items(this.headers.vary.toLowerCase()).every((name) => form(headers[name]) === form(this.request.headers[name]));
  }

  size() {
    return this.body.length + { none: 0, key: this.key.length, fixed: 16 }[RULES.overhead];
  }

  isWithin(directive) {
    return directive in this._rescc && this.age() < this.lifetime + Number(this._rescc[directive]);
  }

  suits(request) {
    const names = ["max-age", "max-stale"].filter((name) => name in request.directives && RULES.heeded.includes(name));
    const wishes = names.map((name) => `${name}=${request.directives[name]}`).join(",");
    const headers = { ...without(request.headers, ["pragma"]), "cache-control": wishes };
    return this.satisfiesWithoutRevalidation({ url: this.key, headers });
  }

  outlivesErrors() {
    const grace = RULES.grace === "fixed" ? 100 : Number(this._rescc["stale-if-error"] ?? RULES.grace);
    return !this._rescc["must-revalidate"] && this.age() < this.lifetime + grace;
  }

  validators(request) {
    const all = this.revalidationHeaders({ url: this.key, headers: without(request.headers, VISITORS_OWN) });
    let [tag, date] = [all["if-none-match"], all["if-modified-since"]];
    if (tag && RULES.validators === "tag") date = undefined;
    if (tag?.startsWith("W/") && RULES.validators === "strong") tag = undefined;
    return { ...(tag && { "if-none-match": tag }), ...(date && { "if-modified-since": date }) };
  }

  storable() {
    return true;
  }

  _requestMatches() {
    return true;
  }

  refreshedHeaders(news) {
    const changed = Object.keys(news).filter((name) => {
      if (RULES.refresh === "dates") return name in this.headers && ["date", "expires"].includes(name);
      return name in this.headers || RULES.refresh === "all";
    });
    return { ...this.headers, ...Object.fromEntries(changed.map((name) => [name, news[name]])) };
  }

  response() {
    return { status: this.status, body: this.body, headers: { ...this.headers, age: String(this.age()) } };
  }
}

function isCurrent(wanted, own) {
  const [tags, since] = [wanted["if-none-match"], wanted["if-modified-since"]];
  if (!tags && !since) return false;
  const byDate = moment(since) >= moment(own["last-modified"]);
  if (RULES.current === "dates" || (RULES.current === "both" && !tags)) return byDate;
  const form = (tag) => (RULES.current === "both" ? tag?.replace(/^W\//, "") : tag);
  return Boolean(tags) && items(tags).map(form).includes(form(own.etag));
}

function tailored(response, request) {
  if (response.status !== 200 || request.method !== "GET") return response;
  if (isCurrent(request.headers, response.headers)) return { ...response, status: 304, body: "" };
  const range = /^bytes=(\d*)-(\d*)$/.exec(request.headers.range);
  if (!range || (!range[1] && RULES.suffix === "ignored")) return response;
  if (!range[1]) return { ...response, status: 206, body: response.body.slice(-range[2]) };
  if (Number(range[1]) >= response.body.length) {
    return RULES.past_end === "ignored" ? response : { ...response, status: 416, body: "" };
  }
  return { ...response, status: 206, body: response.body.slice(Number(range[1]), range[2] ? Number(range[2]) + 1 : undefined) };
}

class MissingPiece extends Error {}

/** A template as a list of texts and tags, each tag with the parts inside it. */
function parsedPage(template) {
  const open = [{ parts: [] }];
  const pieces = template.split(/(<\/?(?:include|remove|when|otherwise|try|except)\b[^>]*>)/);
  pieces.forEach((piece, index) => {
    const [, closes, name] = (index % 2 && /^<(\/?)(\w+)/.exec(piece)) || [];
    if (!name) return piece && open.at(-1).parts.push(piece);
    if (closes && open.pop().name !== name) throw Error("a wrong end tag");
    if (closes) return;
    const tag = { name, values: [...piece.matchAll(/"([^"]*)"/g)].map((found) => found[1]), parts: [] };
    open.at(-1).parts.push(tag);
    if (name !== "include") open.push(tag);
  });
  if (open.length > 1) throw Error("an open tag");
  return open[0].parts;
}

function withValues(text, request) {
  const pairs = (list = "", mark) => Object.fromEntries(list.split(mark).map((pair) => pair.split("=")));
  const known = { header: request.headers, cookie: pairs(request.headers.cookie, "; "), query: pairs(request.target.split("?")[1], "&") };
  return text.replace(/\$\((header|cookie|query) ([\w-]+)\)/g, (written, kind, name) => {
    const value = known[kind][name];
    if (value === undefined) return { empty: "", kept: written, dash: "-" }[RULES.no_variable];
    return value.replace(/[<>]/g, (mark) => ({ kept: mark, removed: "", escaped: mark === "<" ? "&lt;" : "&gt;" })[RULES.angle]);
  });
}

function assembled(parts, page) {
  const holds = (tag) => siteRule(`if ${tag.values[0].replaceAll("'", '"')} then bypass`).applies(page.request);
  function included(tag) {
    const body = tag.values.map(page.bodyOf).find((each) => each !== undefined);
    if (body === undefined) {
      if (page.isTrying || RULES.lost_piece === "error") throw new MissingPiece("a missing piece");
      return RULES.lost_piece === "comment" ? "<!-- missing -->" : "";
    }
    const isTemplate = /[<$]/.test(body) && page.depth < Number(RULES.piece_depth);
    return isTemplate ? assembled(parsedPage(body), { ...page, depth: page.depth + 1 }) : body;
  }
  function tried(tag) {
    try {
      return assembled(tag.parts.slice(0, -1), { ...page, isTrying: true });
    } catch (error) {
      if (!(error instanceof MissingPiece)) throw error;
      return assembled(tag.parts.at(-1).parts, page);
    }
  }
  const one = (part, index) => {
    if (typeof part === "string") return withValues(part, page.request);
    if (part.name === "include") return included(part);
    if (part.name === "try") return tried(part);
    const isKept = part.name === "when" ? holds(part) : part.name === "otherwise" && !holds(parts[index - 1]);
    return isKept ? assembled(part.parts, page) : "";
  };
  return parts.map(one).join("");
}

class Balancer {
  servers = new Map();
  visits = new Map();

  probe(name, ok) {
    const server = this.servers.get(name);
    if (!server) throw Error("an unknown server");
    server.streak = ok === server.isHealthy ? 0 : server.streak + 1;
    if (server.streak >= (ok ? RULES.rises : RULES.falls)) Object.assign(server, { isHealthy: ok, streak: 0 });
    return server.isHealthy;
  }

  route(visitor, now) {
    const healthy = [...this.servers.values()].filter((server) => server.isHealthy);
    if (!healthy.length) return RULES.all_down === "first" ? [...this.servers.keys()][0] : null;
    const last = this.visits.get(visitor);
    const sticks = last?.server.isHealthy && now - last.time < Number(RULES.sticky);
    const server = sticks ? last.server : this.turn(healthy);
    this.visits.set(visitor, { server, time: now });
    return server.name;
  }

  turn(healthy) {
    for (const server of healthy) server.credit += server.weight;
    const chosen = healthy.reduce((best, server) => (server.credit > best.credit ? server : best));
    for (const server of healthy) chosen.credit -= server.weight;
    return chosen;
  }
}

class Bucket {
  constructor(now) {
    Object.assign(this, { tokens: RULES.bucket, filled: now, strikes: 0, bannedUntil: 0 });
  }

  admit(cost, now) {
    const gained = Math.floor((now - this.filled) / RULES.refill);
    this.filled += gained * RULES.refill;
    this.tokens = Math.min(RULES.bucket, this.tokens + gained);
    if (now < this.bannedUntil) return { ok: false, left: this.tokens };
    const ok = cost <= this.tokens;
    this.tokens -= ok ? cost : 0;
    this.strikes = ok ? 0 : this.strikes + 1;
    if (!ok && this.strikes >= RULES.strikes) Object.assign(this, { strikes: 0, bannedUntil: now + RULES.ban });
    return { ok, left: this.tokens };
  }
}

exports.Session = class {
  #balancer = new Balancer();
  #buckets = new Map();
  #store = new LRUCache({ max: 64 });
  #rules = [];
  #fetches = [];
  #capacity = Infinity;
  #last = {};
  #counts = { origin_calls: 0, evictions: 0, kept: 0 };
  clock = 0;

  fetch({ request: text, origin: answer }) {
    const request = message(text, /^([A-Z]+) (\/\S*) HTTP\/1\.1$/);
    if (!request.headers.host) throw Error("no host");
    const origin = answer && message(answer, /^HTTP\/1\.1 (\d{3}) .+$/);
    if (origin) origin.status = Number(origin.start[1]);
    [, request.method, request.target] = request.start;
    Object.assign(request, keyOf(request.headers.host, request.target));
    request.rule = this.#ruleFor(request);
    this.#last = { forwarded: null };
    const [outcome, response] = this.#serve(request, origin);
    const { status, body, headers } = ["miss", "pass"].includes(outcome) ? response : tailored(response, request);
    this.#last.shown = { headers, outcome };
    this.#fetches.push({ request, status, outcome, time: this.clock });
    return { outcome, status, body: request.method === "HEAD" ? "" : body };
  }

  headers() {
    if (!this.#last.shown) return null;
    const { headers, outcome } = this.#last.shown;
    const badge = { "x-cache": outcome.toUpperCase(), "cache-status": `shop; ${outcome}` }[RULES.badge];
    return badge ? { ...headers, [RULES.badge]: badge } : headers;
  }

  forwarded() {
    if (!this.#last.forwarded) return null;
    const { headers, host } = this.#last.forwarded;
    if (RULES.sent === "host") return { ...without(headers, ["accept-encoding"]), "x-forwarded-host": host };
    return RULES.sent === "via" ? { ...headers, via: "1.1 shop" } : headers;
  }

  wait({ seconds }) {
    this.clock += seconds;
  }

  key({ host, target }) {
    return keyOf(host, target).key;
  }

  copies() {
    const sorted = this.#all().sort((a, b) => (a.key > b.key) - (a.key < b.key) || a.id - b.id);
    return sorted.map((copy) => ({ key: copy.key, age: copy.age(), lifetime: copy.lifetime, hits: copy.hits }));
  }

  limit({ bytes }) {
    this.#capacity = bytes;
    this.#evict();
    return this.#used();
  }

  purge({ pattern }) {
    return this.#purge((copy) => matches(pattern, copy.key));
  }

  purge_tag({ tag }) {
    const form = (text) => (RULES.tag_case === "matters" ? text : text.toLowerCase());
    const tags = (text = "") => (RULES.tags === "cache-tag" ? items(text) : text.split(" "));
    return this.#purge((copy) => tags(copy.headers[RULES.tags]).map(form).includes(form(tag)));
  }

  rule({ text }) {
    return this.#rules.push(siteRule(text));
  }

  stats() {
    const counted = this.#fetches.filter(({ outcome }) => outcome !== "pass" || RULES.all_fetches === "all");
    const good = counted.filter(({ outcome }) => RULES.good.split(" ").includes(outcome));
    const hit_percent = Math.floor((100 * good.length) / (counted.length || 1));
    return { fetches: this.#fetches.length, ...without(this.#counts, ["kept"]), hit_percent };
  }

  log() {
    return this.#fetches.map(({ request, status, outcome, time }) => {
      const stamp = new Date(START + 1000 * time).toISOString().replace(".000", "");
      const when = { seconds: time, clock: stamp.slice(11, 19), stamp }[RULES.log_time];
      return [when, request.method, request[RULES.log_place], status, outcome].join(" ");
    });
  }

  assemble({ request: text, template }) {
    const request = message(text, /^([A-Z]+) (\/\S*) HTTP\/1\.1$/);
    Object.assign(request, { target: request.start[2] }, keyOf(request.headers.host, request.start[2]));
    const bodyOf = (target) => {
      const copy = this.#all().find(({ key }) => key === keyOf(request.headers.host, target).key);
      return copy && (!copy.stale() || RULES.piece_age === "any") ? copy.body : undefined;
    };
    return assembled(parsedPage(template), { request, bodyOf, depth: 0 });
  }

  server({ name, weight = RULES.server_weight }) {
    if (this.#balancer.servers.has(name)) throw Error("the name is in use");
    this.#balancer.servers.set(name, { name, weight, credit: 0, streak: 0, isHealthy: true });
  }

  probe({ name, ok }) {
    return this.#balancer.probe(name, ok);
  }

  route({ visitor }) {
    return this.#balancer.route(visitor, this.clock);
  }

  admit({ visitor, method }) {
    if (!this.#buckets.has(visitor)) this.#buckets.set(visitor, new Bucket(this.clock));
    return this.#buckets.get(visitor).admit(method === "GET" ? 1 : RULES.write_cost, this.clock);
  }

  #ruleFor(request) {
    const found = this.#rules.filter((rule) => rule.applies(request));
    if (found.length < 2) return found[0];
    return { first: found[0], last: found.at(-1), bypass: found.find((rule) => rule.bypass) ?? found[0] }[RULES.winner];
  }

  #serve(request, origin) {
    const { headers, method } = request;
    request.loggedIn = (headers.authorization || headers.cookie) && RULES.credentials.split(" ").some((name) => name in headers);
    const reload = (request.directives["no-cache"] || headers.pragma === "no-cache") && RULES.reload;
    const bypass = request.rule?.bypass || reload === "pass" || (request.loggedIn && RULES.logged_in === "pass");
    if (bypass || (method !== "GET" && (method !== "HEAD" || RULES.head === "pass"))) return this.#pass(request, origin);
    const copy = this.#all().find((each) => each.key === request.key && each._varyMatches(request));
    const lingers = reload !== "checks" && copy?.stale() && copy.isWithin("stale-while-revalidate") && RULES.background;
    if (copy && reload !== "checks" && (copy.suits(request) || lingers === "hit")) {
      copy.hits += 1;
      this.#store.get(copy.id);
      return ["hit", copy.response()];
    }
    if (method === "HEAD") return this.#pass(request, origin);
    const old = copy?.response();
    const served = this.#refresh(request, origin, copy);
    return lingers === "refreshes" ? ["stale", old] : served;
  }

  #ask(request, origin, validators = {}) {
    this.#counts.origin_calls += 1;
    this.#last.forwarded = { host: request.host, headers: { ...without(request.headers, VISITORS_OWN), ...validators } };
    if (!origin) return { status: RULES.gateway, headers: {}, body: RULES.apology, directives: {} };
    const [tag, date] = [validators["if-none-match"], validators["if-modified-since"]];
    const unchanged = tag ? tag === origin.headers.etag : date && date === origin.headers["last-modified"];
    return unchanged ? { ...origin, status: 304 } : origin;
  }

  #pass(request, origin) {
    const response = this.#ask(request, origin);
    const changes = !["GET", "HEAD"].includes(request.method) && RULES.changing.includes(request.method);
    if (changes && (response.status < 400 || RULES.when === "always")) {
      const target = { location: response.headers.location, home: "/" }[RULES.others];
      const keys = [request.key, target && keyOf(request.headers.host, target).key];
      const below = (key) => RULES.others === "below" && [..."/?"].some((mark) => key.startsWith(request.key + mark));
      for (const copy of this.#all().filter(({ key }) => keys.includes(key) || below(key))) this.#store.delete(copy.id);
    }
    return ["pass", response];
  }

  #refresh(request, origin, copy) {
    const response = this.#ask(request, origin, copy?.validators(request));
    if (response.status === 304) {
      const renewed = new Copy(this, request, { ...copy, headers: copy.refreshedHeaders(this.#keptHeaders(response)) });
      this.#store.set(copy.id, Object.assign(renewed, { id: copy.id, keptAt: copy.keptAt, hits: copy.hits }));
      return ["revalidated", renewed.response()];
    }
    if (copy && response.status >= 500 && copy.outlivesErrors()) return ["stale", copy.response()];
    const fresh = new Copy(this, request, { ...response, headers: this.#keptHeaders(response) });
    if (this.#mayKeep(request, response, fresh)) this.#keep(fresh, copy);
    else if (copy && { removed: true, below_500: response.status < 500 }[RULES.unkept]) this.#store.delete(copy.id);
    return ["miss", response];
  }

  #keptHeaders({ headers }) {
    return headers["set-cookie"] && RULES.set_cookie === "stripped" ? without(headers, ["set-cookie"]) : headers;
  }

  #mayKeep(request, { status, headers, directives }, copy) {
    if (status !== 200 && !RULES.statuses.includes(status)) return false;
    if (request.loggedIn && (RULES.logged_in === "never" || !directives.public)) return false;
    if (headers["set-cookie"] && RULES.set_cookie === "never") return false;
    if (headers.vary === "*" && RULES.vary_star === "never") return false;
    if (this.#capacity < Infinity && copy.size() > this.#capacity / Number(RULES.largest)) return false;
    const shared = directives.private && RULES.private === "never";
    return new CachePolicy({ headers: without(request.headers, ["authorization"]) }, { headers }, { shared: Boolean(shared) }).storable();
  }

  #keep(copy, replaced) {
    for (const other of this.#all().filter(({ key }) => key === copy.key)) {
      if (other !== replaced && RULES.variants === "one") this.#store.delete(other.id);
    }
    copy.keptAt = this.#counts.kept += 1;
    copy.id = replaced?.id ?? copy.keptAt;
    this.#store.set(copy.id, copy);
    this.#evict(copy);
  }

  #evict(spared) {
    while (this.#capacity < Infinity && this.#used() > this.#capacity) {
      const order = {
        unused: () => 0,
        oldest: (a, b) => a.keptAt - b.keptAt,
        largest: (a, b) => b.size() - a.size() || a.keptAt - b.keptAt,
      };
      this.#store.delete(this.#all().filter((copy) => copy !== spared).sort(order[RULES.victim])[0].id);
      this.#counts.evictions += 1;
    }
  }

  #purge(isWanted) {
    const found = this.#all().filter(isWanted);
    for (const copy of found) {
      if (RULES.purge === "removes") this.#store.delete(copy.id);
      else copy.lifetime = 0;
    }
    return found.length;
  }

  /** Every copy, the least recently used first. */
  #all() {
    return [...this.#store.rvalues()];
  }

  #used() {
    return this.#all().reduce((sum, copy) => sum + copy.size(), 0);
  }
};
