const currency = require("./currency.js");

function money(amount, { negative_pattern, minor_units, indian, ...rest } = {}) {
  const named = { negativePattern: negative_pattern, fromCents: minor_units, useVedic: indian };
  const given = Object.entries({ ...rest, ...named }).filter(([, value]) => value !== undefined);
  return currency(amount, Object.fromEntries(given));
}

exports.read = ({ amount, options }) => money(amount, options).value;
exports.total = ({ amounts, options }) =>
  amounts.reduce((sum, amount) => sum.add(amount), money(0, options)).value;
exports.multiply = ({ amount, factor, options }) => money(amount, options).multiply(factor).value;
exports.split = ({ amount, count, options }) =>
  money(amount, options).distribute(count).map((share) => share.value);
exports.show = ({ amount, options }) => money(amount, options).format();
