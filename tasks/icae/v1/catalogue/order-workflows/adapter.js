const { assign, createMachine } = require("./lib/index.js");

const LEVELS = [["or"], ["and"], null, ["==", "<", ">"], ["+", "-"], ["*", "/"]];
const SIGNS = {
  or: (a, b) => a || b,
  and: (a, b) => a && b,
  "==": (a, b) => a === b,
  "<": (a, b) => a < b,
  ">": (a, b) => a > b,
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => (b ? Math[RULES.quotient](a / b) : RULES.by_zero === "zero" ? 0 : a),
};
console.warn = () => {};
let seenByNote;

function refuse(condition, reason) {
  if (condition) throw Error(reason);
}

const named = (order) => ({ exact: order, zeros: order.replace(/^0+/, ""), upper: order.toUpperCase() })[RULES.order_name];

/** Turns a chart into the package's machine. */
class Compiler {
  constructor(chart) {
    this.vars = chart.vars ?? {};
    this.names = new Set();
    this.collect(chart);
    const config = { ...this.state("chart", chart), context: this.vars, preserveActionOrder: true };
    this.machine = createMachine(config);
  }

  collect({ states = {} }) {
    for (const [name, state] of Object.entries(states)) {
      this.names.add(name);
      this.collect(state);
    }
  }

  declared(name) {
    refuse(!(name in this.vars) && RULES.undeclared === "error", "an unknown variable");
    return name;
  }

  expression(text) {
    const tokens = text.match(/\w+|==|\S/g) ?? [];
    const level = (depth) => {
      if (depth === LEVELS.length) return simple();
      if (!LEVELS[depth] && tokens[0] === "not") {
        const inner = tokens.shift() && level(depth);
        return (...given) => !inner(...given);
      }
      let result = level(depth + 1);
      while (LEVELS[depth]?.includes(tokens[0])) {
        const [left, sign, right] = [result, tokens.shift(), level(depth + 1)];
        result = (...given) => SIGNS[sign](left(...given), right(...given));
      }
      return result;
    };
    const simple = () => {
      const token = tokens.shift() ?? "";
      if (token === "(") {
        const inner = level(0);
        refuse(tokens.shift() !== ")", "bad syntax");
        return inner;
      }
      refuse(!/^\w/.test(token), "bad syntax");
      if (/^\d/.test(token)) return () => Number(token);
      if (token === "amount") return (_, event) => event.amount ?? RULES.amount;
      this.declared(token);
      return (vars) => vars[token] ?? 0;
    };
    const result = level(0);
    refuse(tokens.length, "bad syntax");
    return result;
  }

  action(text) {
    const [, verb, rest, name, source] = /^(raise|note) (.+)$|^(\w+) = (.+)$/.exec(text) ?? [];
    if (verb === "note") return { type: "note", text: rest };
    if (verb === "raise") return { type: "raised", name: rest };
    refuse(!name, "a bad action");
    const value = this.expression(source);
    const bounded = (number) => (number < 0 && RULES.negative === "zero" ? 0 : number);
    return assign({ [this.declared(name)]: (vars, event) => bounded(value(vars, event)) });
  }

  actions(texts = []) {
    // The package gives a function the variables as they are at its place among the actions.
    return texts.map((text) => this.action(text)).map((each) => (each.type === "note" ? { ...each, exec: (vars) => (seenByNote = vars) } : each));
  }

  transitions(own, list = []) {
    if (list.length > 1 && RULES.choice === "last") list = [...list].reverse();
    if (list.length > 1 && RULES.choice === "guarded") list = [...list.filter((each) => each.if), ...list.filter((each) => !each.if)];
    return list.map((each) => {
      refuse(each.to && !this.names.has(each.to), "an unknown state");
      const moves = each.to && (each.to !== own || RULES.loop === "again");
      return { target: moves ? `#${each.to}` : undefined, cond: each.if && this.expression(each.if), actions: this.actions(each.do) };
    });
  }

  state(name, { states, type, initial, entry, exit, on = {}, always, done, after }) {
    if (type === "history") return { id: name, type, history: RULES.history };
    const config = { id: name, type, entry: this.actions(entry), exit: this.actions(exit), on: {} };
    for (const [event, list] of Object.entries(on)) config.on[event] = this.transitions(name, list);
    if (always) config.always = this.transitions(name, always);
    if (done) config.onDone = this.transitions(name, done);
    if (after) {
      config.on[`timer ${name}`] = this.transitions(name, [after[1]]);
      config.entry.push({ type: "timer", name, seconds: after[0] });
    }
    if (!states) return config;
    if (!initial && type !== "parallel") {
      refuse(RULES.no_initial === "error", "no initial state");
      initial = (RULES.no_initial === "name" ? Object.keys(states).sort() : Object.keys(states))[0];
    }
    return { ...config, initial, states: Object.fromEntries(Object.entries(states).map(([key, each]) => [key, this.state(key, each)])) };
  }
}

class Order {
  constructor(chart, machine, now) {
    Object.assign(this, { chart, machine, began: now, notes: [], timers: new Map() });
    this.settle(machine.initialState, now);
  }

  settle(state, now) {
    const raised = [];
    for (this.state = state; ; this.state = this.machine.transition(this.state, raised.shift())) {
      for (const action of this.state.actions) {
        if (action.type === "raised") raised.push(action.name);
        if (action.type === "timer") this.timers.set(action.name, { seconds: action.seconds, from: now });
        if (action.type !== "note") continue;
        action.exec(this.state.context);
        const vars = action.text.includes("{") && (RULES.note_time === "then" ? seenByNote : this.state.context);
        this.notes.push([now, action.text.replace(/\{(\w+)\}/g, (_, name) => vars[name] ?? 0)]);
      }
      if (!raised.length) break;
    }
    for (const name of this.timers.keys()) if (!this.state.nextEvents.includes(`timer ${name}`)) this.timers.delete(name);
  }

  takes(event) {
    const lists = this.state.configuration.map((node) => node.on[event.type] ?? []);
    return lists.flat().some(({ cond }) => !cond || cond.predicate(this.state.context, event));
  }

  send(event, now) {
    if (this.state.done) return refuse(RULES.late === "error", "it is finished");
    const stamp = JSON.stringify([event, now]);
    if (stamp === this.lastSent && RULES.double === "ignored") return;
    const isTaken = this.takes(event);
    refuse(!isTaken && RULES.unexpected === "error", "an unexpected event");
    this.lastSent = stamp;
    if (this.timers.size && (isTaken || RULES.activity === "sent")) for (const timer of this.timers.values()) timer.from = now;
    if (isTaken) this.settle(this.machine.transition(this.state, event), now);
    else if (RULES.unexpected === "noted") this.notes.push([now, `ignored ${event.type}`]);
  }

  runUntil(end) {
    for (;;) {
      const times = [...this.timers].map(([name, { from, seconds }]) => [from + seconds + Number(RULES.timer), name]);
      const [time, name] = times.sort((a, b) => a[0] - b[0])[0] ?? [Infinity];
      if (time > end) return;
      this.timers.delete(name);
      this.settle(this.machine.transition(this.state, `timer ${name}`), time);
    }
  }

  where() {
    const paths = (value) => (typeof value === "string" ? [[value]] : Object.entries(value).flatMap(([name, inner]) => paths(inner).map((path) => [name, ...path])));
    if (this.state.done) return { star: [`${this.state.value}*`], empty: [], word: ["finished"] }[RULES.finished];
    return paths(this.state.value).map((path) => (path.length > 1 && RULES.path ? path.join(RULES.path) : path.at(-1))).sort();
  }
}

function addLine(state, line, isTop) {
  const [, list, action] = /^(entry|exit) (.+)$/.exec(line) ?? [];
  if (list) return (state[list] ??= []).push(action);
  const variable = isTop && /^var (\w+) = (\d+)$/.exec(line);
  if (variable) return (state.vars[variable[1]] = Number(variable[2]));
  const found = /^(?:on (\w+)|(always|done)|after (\d+))(?: -> (\w+))?(?: \[(.+)\])?(?: \/ (.+))?$/.exec(line);
  refuse(!found, "a bad line");
  const [, event, kind, seconds, to, test, actions] = found;
  const transition = { ...(to && { to }), ...(test && { if: test }), ...(actions && { do: actions.split(", ") }) };
  if (seconds) return (state.after = [Number(seconds), transition]);
  return (event ? ((state.on ??= {})[event] ??= []) : (state[kind] ??= [])).push(transition);
}

function parsedChart(text) {
  const open = [{ vars: {} }];
  for (const whole of text.split("\n")) {
    const [line, level] = [whole.trim(), whole.search(/\S/) / 2];
    if (!line || (/^[#;]/.test(line) && line[0] === RULES.text_comment)) continue;
    refuse(!open[level], "a bad indent");
    open.length = level + 1;
    const [, star, name, type] = /^(\*?)(?!always$|done$)(\w+)(?: (parallel|final|history))?$/.exec(line) ?? [];
    const parent = open[level];
    if (!name) {
      addLine(parent, line, level === 0);
      continue;
    }
    open.push(((parent.states ??= {})[name] = type ? { type } : {}));
    refuse(star && parent.initial && RULES.two_stars === "error", "two initial states");
    if (star && (!parent.initial || RULES.two_stars === "last")) parent.initial = name;
  }
  return open[0];
}

/** A chart's states by name, with what leads out of each. */
class Graph {
  constructor(chart) {
    this.nodes = new Map();
    this.add("", chart, []);
  }

  add(name, state, around) {
    const lists = [...Object.entries(state.on ?? {}), ["always", state.always], ["done", state.done], ["after", state.after?.slice(1)]];
    const ways = lists.flatMap(([label, list = []]) => list.filter((each) => each.to).map((each) => [label, each.to]));
    this.nodes.set(name, { name, state, around, ways });
    for (const [inner, each] of Object.entries(state.states ?? {})) this.add(inner, each, [...around, name]);
  }

  entered(name) {
    const { state, around } = this.nodes.get(name);
    const inner = state.type === "parallel" ? Object.keys(state.states) : state.initial ? [state.initial] : [];
    return [name, ...around, ...inner.flatMap((each) => this.entered(each))];
  }

  mistakes() {
    const reached = new Set(this.entered(""));
    for (const name of reached) {
      for (const [, to] of this.nodes.get(name).ways) this.entered(to).forEach((each) => reached.add(each));
    }
    const kindOf = ({ name, state, around }) => {
      if (!reached.has(name)) return (reached.has(around.at(-1)) || RULES.unreachable === "all") && "unreachable";
      const hasWay = (each) => this.nodes.get(each).ways.length;
      if (state.states || state.type === "final" || hasWay(name)) return null;
      return !(around.some(hasWay) && RULES.stuck_parents === "count") && "stuck";
    };
    return [...this.nodes.values()].map((node) => [node.name, kindOf(node)]).filter(([, kind]) => kind).sort();
  }

  route(start, end) {
    let routes = [{ labels: [], states: [start, ...this.nodes.get(start).around] }];
    for (let length = 0; length < this.nodes.size; length += 1) {
      routes = routes.flatMap(({ labels, states }) => {
        const ways = [...new Set(states)].flatMap((name) => this.nodes.get(name).ways).filter(([label]) => label !== "after" || RULES.route_timers === "yes");
        return ways.map(([label, to]) => ({ labels: [...labels, label], states: this.entered(to) }));
      });
      const found = routes.filter(({ states }) => states.includes(end)).map(({ labels }) => labels).sort();
      if (found.length) return found.at(found[1] && RULES.route_tie === "last" ? -1 : 0);
      if (routes.length > 500) break;
    }
    return null;
  }

  outline() {
    return [...this.nodes.values()].slice(1).map(({ name, state, around }) => {
      const initial = this.nodes.get(around.at(-1)).state.initial === name ? " *" : "";
      const events = state.on ? `: ${Object.keys(state.on).sort().join(", ")}` : "";
      return RULES.outline_indent.repeat(around.length - 1) + name + (state.type ? ` (${state.type})` : "") + { initial, events }[RULES.outline_extra];
    });
  }
}

function passes(test, fact) {
  if (test.includes(",")) return test.split(",").some((each) => passes(each.trim(), fact));
  if (test.startsWith("not ")) return !passes(test.slice(4), fact);
  if (/^[<>] /.test(test)) return test[0] === "<" ? fact < Number(test.slice(2)) : fact > Number(test.slice(2));
  const [low, high] = test.split("..").map(Number);
  if (high !== undefined) return low <= fact && (fact < high || (fact === high && RULES.range_end === "both"));
  return test === String(fact) || (test.toLowerCase() === String(fact).toLowerCase() && RULES.word_case === "is ignored");
}

exports.Session = class {
  #charts = {};
  #orders = {};
  #now = 0;

  define({ name, chart }) {
    const { machine } = new Compiler(chart);
    const open = Object.entries(this.#orders).filter(([, order]) => order.chart === name && !order.state.done);
    refuse(open.length && RULES.revise === "error", "it has orders");
    this.#charts[name] = machine;
    for (const [order] of open) if (RULES.revise === "restart") this.#orders[order] = new Order(name, machine, this.#now);
  }

  start({ order, chart }) {
    refuse(!this.#charts[chart], "an unknown chart");
    order = named(order);
    const old = this.#orders[order];
    const open = Object.values(this.#orders).filter((each) => each.chart === chart && !each.state.done);
    refuse(!old && open.length > 3 && open.length >= RULES.most_orders, "the chart is full");
    refuse(old && RULES.restart === "error", "the name is in use");
    if (!old || old.state.done || RULES.restart === "again") this.#orders[order] = new Order(chart, this.#charts[chart], this.#now);
    return this.where({ order });
  }

  send({ order, event, amount }) {
    const type = /[A-Z]/.test(event) && RULES.event_case === "lower" ? event.toLowerCase() : event;
    this.#order(order).send({ type, amount }, this.#now);
    return this.where({ order });
  }

  wait({ seconds }) {
    this.#now += seconds;
    for (const order of Object.values(this.#orders)) order.runUntil(this.#now);
  }

  where({ order }) {
    return this.#order(order).where();
  }

  vars({ order }) {
    const isShown = ([name, value]) => ({ all: true, public: name[0] !== "_", nonzero: value })[RULES.shown];
    return Object.fromEntries(Object.entries(this.#order(order).state.context).filter(isShown));
  }

  notes({ order }) {
    const { notes, began } = this.#order(order);
    const written = ([time, text]) => RULES.stamp.replace("SECONDS", time - (began && RULES.epoch === "order" ? began : 0)).replace("TEXT", text);
    const texts = notes.slice(-Number(RULES.kept)).map(written);
    return RULES.note_order === "oldest" ? texts : texts.reverse();
  }

  events({ order: name }) {
    const order = this.#order(name);
    return order.state.nextEvents.filter((type) => /^\w+$/.test(type) && (RULES.enabled === "all" || order.takes({ type }))).sort();
  }

  census({ chart }) {
    refuse(!this.#charts[chart], "an unknown chart");
    const counts = {};
    for (const order of Object.values(this.#orders).filter((each) => each.chart === chart)) {
      for (const text of order.state.done && RULES.census !== "counts" ? [] : order.where()) counts[text] = (counts[text] ?? 0) + 1;
    }
    return counts;
  }

  parse({ text }) {
    return parsedChart(text);
  }

  check({ chart }) {
    return new Graph(chart).mistakes();
  }

  route({ chart, start, end }) {
    return new Graph(chart).route(start, end);
  }

  outline({ chart }) {
    return new Graph(chart).outline();
  }

  decide({ table, facts }) {
    const [names, ...rows] = table.split("\n").map((line) => line.split("|").map((cell) => cell.trim()));
    refuse(rows.some((row) => row.length !== names.length), "a bad row");
    refuse(names.slice(0, -1).some((name) => !(name in facts)) && RULES.no_fact === "error", "a missing fact");
    const holds = (test, at) => test === "-" || (names[at] in facts && passes(test, facts[names[at]]));
    const found = rows.filter((row) => row.slice(0, -1).every(holds));
    const dashes = (row) => row.filter((cell) => cell === "-").length;
    if (RULES.hit_policy === "specific") found.sort((a, b) => dashes(a) - dashes(b));
    return found.slice(0, RULES.hit_policy === "all" ? undefined : 1).map((row) => row.at(-1));
  }

  #order(given) {
    const name = named(given);
    refuse(!this.#orders[name], "an unknown order");
    return this.#orders[name];
  }
};
