const ini = require("./ini.js");

const MORE = { yes: true, on: true, no: false, off: false };

function typed(value) {
  if (Array.isArray(value)) return value.map(typed);
  if (value && typeof value === "object") return section(value);
  if (typeof value !== "string") return value;
  if (/^(true|false|null)$/i.test(value) && RULES.words === "any_case") return JSON.parse(value.toLowerCase());
  if (Object.hasOwn(MORE, value) && RULES.words === "more") return MORE[value];
  return { integers: /^-?\d+$/, all: /^-?\d+(\.\d+)?$/ }[RULES.numbers]?.test(value) ? Number(value) : value;
}

function section(settings) {
  const entries = Object.entries(settings).flatMap(([key, value]) => {
    if (JSON.stringify(value) !== "{}" || RULES.empty_section === "kept") return [[key, typed(value)]];
    return RULES.empty_section === "null" ? [[key, null]] : [];
  });
  return Object.fromEntries(entries);
}

exports.read = ({ text }) => section(ini.parse(text));
exports.write = ({ data, options = {} }) =>
  ini.stringify(data, { whitespace: RULES.whitespace, newline: RULES.newline, sort: RULES.sort, ...options });
