const lib = require("./index.js");

exports.match = ({ pattern, paths, options = {} }) => {
  const matcher = lib.match(pattern, options);
  return paths.map((path) => matcher(path));
};
exports.build = ({ pattern, params, options = {} }) => lib.compile(pattern, options)(params);
exports.parse = ({ pattern }) => lib.parse(pattern).tokens;
