const read = require("./index.js");

// Rewrites the words that this user reads otherwise than the package does.
function respelled(words, leading) {
  const done = [];
  for (const [index, word] of words.entries()) {
    if (word === "--") return [...done, ...words.slice(index)];
    const before = done.at(-1) ?? "";
    const waiting = /^(--(?!no-)[^=]+|-[a-z])$/i.test(before);
    if (leading && !waiting && !word.startsWith("-")) return [...done, ...words.slice(index)];
    if (/^-\d/.test(word) && waiting && RULES.negative_word !== "option") {
      if (RULES.negative_word === "error") throw Error("a negative number after an option");
      done[done.length - 1] += `=${word}`;
    } else if (/^-[a-z]{2,}$/i.test(word)) {
      done.push({ value: `${word.slice(0, 2)}=${word.slice(2)}`, long: `-${word}` }[RULES.bundle] ?? word);
    } else {
      done.push(word);
    }
  }
  return done;
}

function renamed(value) {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  const joint = (_, next) => (RULES.names === "snake" ? `_${next}` : next.toUpperCase());
  const name = (key) => (RULES.names === "kept" || key === "--" ? key : key.replace(/-(.)/g, joint));
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [name(key), renamed(inner)]));
}

function parse(words, { switches = [], strings = [], aliases = {}, defaults = {} }, stopEarly) {
  const apart = RULES.after_dashes !== "added" && words.includes("--");
  const run = (boolean) =>
    read(respelled(words, stopEarly), { boolean, string: strings, alias: aliases, default: defaults, stopEarly, "--": apart });
  const result = run(switches);
  const namesOf = (name) => Object.entries(aliases).map((e) => e.flat()).find((all) => all.includes(name)) ?? [name];
  const given = (name) => namesOf(name).some((each) => each in defaults || words.some((word) => mentions(word, each)));
  for (const name of RULES.absent_switch === "null" ? switches : []) {
    if (!given(name)) namesOf(name).forEach((each) => (result[each] = null));
  }
  for (const name of RULES.absent_string === "absent" ? [] : strings.flatMap(namesOf)) {
    result[name] ??= RULES.absent_string === "empty" ? "" : null;
  }
  for (const names of RULES.alias_names === "all" ? [] : Object.keys(aliases).map(namesOf)) {
    names.splice(RULES.alias_names === "key" ? 0 : 1, 1);
    for (const name of names) delete result[RULES.dots === "nest" ? name.split(".")[0] : name];
  }
  if (RULES.after_dashes === "dropped") delete result["--"];
  if (stopEarly && RULES.subcommand !== "positional" && result._.length) {
    result[RULES.subcommand] = result._.shift();
  }
  if (RULES.extra !== "none") result[RULES.extra] = (RULES.extra === "_count" ? result._ : words).length;
  return renamed(result);
}

const mentions = (word, name) => word.replace(/^--?(no-)?|=.*/g, "") === name && word.startsWith("-");

exports.parse = ({ words }) => parse(words, {}, false);
exports.parse_declared = ({ words, ...declared }) => parse(words, declared, false);
exports.parse_leading = ({ words }) => parse(words, {}, true);
