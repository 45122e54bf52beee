const currency = require("./currency.js");

const EXACT = 7;
const NEGATIVE = { brackets: /\(.*\)/, debit: /DR$/, credit: /\(.*\)|CR$/, trailing: /-$/ };
const INDIAN = { sign: "₹", letters: "Rs" };

function settings({ negative_pattern, minor_units, indian, increment, ...rest } = {}) {
  const symbol = indian ? INDIAN[RULES.indian] : undefined;
  const named = { symbol, negativePattern: negative_pattern, useVedic: indian, ...rest };
  return Object.fromEntries(Object.entries(named).filter(([, value]) => value !== undefined));
}

function exact(amount, options = {}, inTotal = false) {
  if (typeof amount === "string") {
    const excused = RULES.no_digits === "zero" || (RULES.no_digits === "skipped" && inTotal);
    if (!/\d/.test(amount) && !excused) throw Error("no digits");
    const negative = /^\D*-/.test(amount) || NEGATIVE[RULES.negative_text].test(amount);
    amount = (negative ? "-" : "") + amount.replace(/[-()]/g, "");
  }
  const value = currency(amount, { ...settings(options), precision: EXACT }).value;
  if (!options.minor_units) return value;
  if (value % 1 && RULES.minor_fraction === "error") throw Error("a fraction of a minor unit");
  const places = RULES.minor_unit === "place" ? (options.precision ?? RULES.precision) : 2;
  return currency(value, { precision: 0 }).value / 10 ** places;
}

const money = (value, options) => currency(value, settings(options));

function cash(amount, options, operation) {
  const scope = { show: ["show"], total: ["show", "total"] }[RULES.cash_scope];
  if (!options?.increment || (scope && !scope.includes(operation))) return amount;
  const steps = Number((amount.value / options.increment).toFixed(6));
  const whole = { nearest: Math.round, down: Math.floor, up: Math.ceil }[RULES.cash](steps);
  return money(whole * options.increment, options);
}

exports.read = ({ amount, options }) =>
  cash(money(exact(amount, options), options), options, "read").value;

exports.total = ({ amounts, options }) => {
  if (!amounts.length && RULES.empty_total === "error") throw Error("nothing to total");
  let values = amounts.map((amount) => exact(amount, options, true));
  if (RULES.rounded !== "last") values = values.map((value) => money(value, options).value);
  return cash(money(values.reduce((a, b) => a + b, 0), options), options, "total").value;
};

exports.multiply = ({ amount, factor, options }) => {
  const given = exact(amount, options);
  const price = RULES.rounded === "first" ? money(given, options).value : given;
  return cash(money(price * factor, options), options, "multiply").value;
};

exports.split = ({ amount, count, options }) => {
  const bill = money(exact(amount, options), options);
  let shares = bill.distribute(count).map((share) => share.intValue);
  if (RULES.leftover.startsWith("all")) {
    const least = shares.at(-1);
    shares = shares.map((_, index) => (index ? least : bill.intValue - least * (count - 1)));
  }
  return (RULES.leftover.endsWith("last") ? shares.reverse() : shares).map((n) => n / bill.p);
};

exports.show = ({ amount, options }) =>
  cash(money(exact(amount, options), options), options, "show").format();
