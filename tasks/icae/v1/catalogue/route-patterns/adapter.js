const lib = require("./index.js");

const names = (tokens) => tokens.flatMap((token) => (token.tokens ? names(token.tokens) : (token.name ?? [])));
const each = (value, change) => (Array.isArray(value) ? value.map(change) : change(value));

function decode(text) {
  try {
    return decodeURIComponent(text.includes("+") && RULES.plus === "space" ? text.replaceAll("+", " ") : text);
  } catch (error) {
    if (RULES.bad_escape === "raw") return text;
    throw error;
  }
}

function shown(value, delimiter) {
  if (Array.isArray(value) && RULES.wildcard === "tidy") value = value.filter(Boolean);
  if (Array.isArray(value) && RULES.wildcard === "text") value = value.join(delimiter);
  return each(value, (text) => ({ kept: text, lower: text.toLowerCase(), upper: text.toUpperCase() })[RULES.value_case]);
}

exports.match = ({ pattern, paths, options = {} }) => {
  const defaults = { sensitive: RULES.sensitive, trailing: RULES.trailing, end: RULES.end, decode };
  const matcher = lib.match(pattern, { ...defaults, ...options });
  return paths.map((path) => {
    let found;
    try {
      found = matcher(path);
    } catch (error) {
      if (RULES.bad_escape === "error") throw error;
    }
    if (!found) return false;
    for (const name of names(lib.parse(pattern).tokens)) {
      if (name in found.params) found.params[name] = shown(found.params[name], options.delimiter ?? "/");
      else if (RULES.absent !== "left_out") found.params[name] = RULES.absent === "null" ? null : "";
    }
    return found;
  });
};

function encode(text) {
  if (!text && RULES.empty_value === "error") throw Error("an empty value");
  const escape = (byte) => `%${RULES.hex === "upper" ? byte.toUpperCase() : byte}`;
  const plain = (character) => /[A-Za-z0-9]/.test(character) || RULES.unencoded.includes(character);
  return [...text].map((c) => (plain(c) ? c : Buffer.from(c).toString("hex").replace(/../g, escape))).join("");
}

exports.build = ({ pattern, params, options = {} }) => {
  const written = (value) => (typeof value === "number" && RULES.number_value === "written" ? String(value) : value);
  const values = Object.entries(params).map(([name, value]) => [name, each(value, written)]);
  const path = lib.compile(pattern, { encode, ...options })(Object.fromEntries(values));
  if (RULES.built_end === "added" && !options.delimiter) return path.replace(/\/?$/, "/");
  return RULES.built_end === "relative" ? path.replace(/^\//, "") : path;
};

function marked(token) {
  if (token.tokens) return { ...token, tokens: token.tokens.map(marked) };
  if (!token.name || RULES.token_name === "bare") return token;
  return { ...token, name: (token.type === "param" ? ":" : "*") + token.name };
}

exports.parse = ({ pattern }) => lib.parse(pattern).tokens.map(marked);
