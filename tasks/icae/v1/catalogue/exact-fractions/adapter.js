const Fraction = require("./fraction.js");

const METHODS = { "+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "^": "pow" };

function refuse(condition) {
  if (condition) throw Error("refused by a rule");
}

function read(text) {
  refuse(text.includes(RULES.repeat_marks) || (text.includes(":") && RULES.colon === "error"));
  if (RULES.tolerated === "spaces") text = text.trim().replace(/ *\/ */, "/");
  if (RULES.tolerated === "signs") {
    text = text.replace(/^(\d+)\/-/, "-$1/").replace(/^\d+e\d+$/, (all) => String(Number(all)));
  }
  if (RULES.colon === "share") text = text.replace(/(\d+):(\d+)/, (_, a, b) => `${a}/${+a + +b}`);
  return new Fraction(text);
}

const signed = (value, text) => (value.compare(0) < 0 ? RULES.negative.replace("{}", text) : text);

function shown(value, mixed = RULES.mixed_default) {
  let text = value.abs().toFraction(mixed);
  if (!mixed && RULES.whole === "denominator" && !text.includes("/")) text += "/1";
  return signed(value, text.replace(" ", RULES.joint).replace("/", RULES.bar));
}

exports.reduce = ({ value, mixed }) => shown(read(value), mixed);

exports.decimal = ({ value }) => {
  const repeated = (_, block) => RULES.repeating.replaceAll("{0}", block);
  let text = read(value).abs().toString().replace(/\((\d+)\)/, repeated).replace(/^0\./, RULES.leading);
  if (RULES.whole === "point" && !text.includes(".")) text += ".0";
  return signed(read(value), text);
};

exports.calculate = ({ left, operator, right }) => {
  const [first, second] = [read(left), read(right)];
  if (operator === "/" && second.equals(0) && RULES.by_zero !== "error") {
    return RULES.by_zero === "null" ? null : RULES.by_zero;
  }
  let result = first[METHODS[operator]](second);
  if (result === null) {
    refuse(RULES.irrational === "error");
    return RULES.irrational === "null" ? null : RULES.irrational;
  }
  if (operator === "%" && RULES.remainder !== "left") {
    const divisor = RULES.remainder === "positive" ? second.abs() : second;
    if (result.mul(divisor).compare(0) < 0) result = result.add(divisor);
  }
  return shown(result, false);
};

exports.round = ({ value, places = 0 }) => {
  const scaled = read(value).mul(10 ** places);
  let whole = scaled.round();
  const lower = { up: false, away: scaled.compare(0) < 0, even: !whole.divisible(2), zero: scaled.compare(0) > 0 };
  if (whole.sub(scaled).equals(0.5) && lower[RULES.half]) whole = whole.sub(1);
  return shown(whole.div(10 ** places), false);
};

exports.latex = ({ value, mixed = RULES.mixed_default }) =>
  RULES.dollars + read(value).toLatex(mixed).replace("frac", RULES.command) + RULES.dollars;
