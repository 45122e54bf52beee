const read = require("./index.js");

exports.parse = ({ words }) => read(words);
exports.parse_declared = ({ words, switches, strings, aliases, defaults }) =>
  read(words, { boolean: switches, string: strings, alias: aliases, default: defaults });
exports.parse_leading = ({ words }) => read(words, { stopEarly: true });
