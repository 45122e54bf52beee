const Fraction = require("./fraction.js");

const shown = (value) => (value === null ? null : value.toFraction());
const METHODS = { "+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "^": "pow" };

exports.reduce = ({ value, mixed }) => new Fraction(value).toFraction(mixed);
exports.decimal = ({ value }) => new Fraction(value).toString();
exports.calculate = ({ left, operator, right }) =>
  shown(new Fraction(left)[METHODS[operator]](right));
exports.round = ({ value, places }) => shown(new Fraction(value).round(places));
exports.latex = ({ value, mixed }) => new Fraction(value).toLatex(mixed);
