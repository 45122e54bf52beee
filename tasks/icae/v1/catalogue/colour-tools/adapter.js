const tinycolor = require("./tinycolor.js");

function read(text) {
  const plain = text.trim().toLowerCase();
  let readable = tinycolor(plain).isValid();
  if (RULES.hash === "required" && /^[0-9a-f]+$/.test(plain)) readable = false;
  if (RULES.parentheses === "required" && /^(rgb|hsl)[^(]*$/.test(plain)) readable = false;
  const numbers = /^(rgb|hsl)/.test(plain) ? plain.match(/-?[\d.]+/g).map(Number) : [];
  if (RULES.alpha === "unreadable" && (numbers[3] < 0 || numbers[3] > 1)) readable = false;
  if (!readable) {
    if (RULES.unreadable === "error") throw Error("not a colour");
    return tinycolor(RULES.unreadable);
  }
  const wraps = RULES.hue === "wrapped" && plain.startsWith("hsl");
  const colour = tinycolor(wraps ? plain.replace(/-?[\d.]+/, (numbers[0] + 720) % 360) : plain);
  return RULES.alpha === "clamped" && numbers[3] < 0 ? colour.setAlpha(0) : colour;
}

function written(colour, format) {
  let text = colour.toString(format);
  if (format === "hex3" && text.length > 4 && RULES.short_hex !== "long") {
    if (RULES.short_hex === "error") throw Error("no short form");
    text = `#${text[1]}${text[3]}${text[5]}`;
  }
  if (text.startsWith("#")) return RULES.hex_case === "upper" ? text.toUpperCase() : text;
  const alpha = { fixed: (a) => Number(a).toFixed(2), percent: (a) => `${Math.round(a * 100)}%` };
  if (text[3] === "a") text = text.replace(/[\d.]+(?=\)$)/, alpha[RULES.alpha_text] ?? String);
  return text.replaceAll(", ", RULES.comma);
}

exports.convert = ({ colour, format }) =>
  written(read(colour), format ?? (RULES.default_format === "same" ? undefined : RULES.default_format));

exports.adjust = ({ colour, change, amount = RULES.adjust_amount }) => {
  const given = read(colour);
  if (change === "spin") return written(given.spin(amount * RULES.spin), "hex");
  if (change === "brighten") {
    const brighter = {
      step: () => given.brighten(amount),
      plain: () => given.brighten(amount / 2.55),
      white: () => tinycolor.mix(given, "#fff", amount),
    };
    return written(brighter[RULES.brighten](), "hex");
  }
  const present = given.toHsl()[change.endsWith("saturate") ? "s" : "l"];
  return written(given[change](amount * { points: 1, half: 0.5, relative: present }[RULES.scale]), "hex");
};

exports.mix = ({ first, second, amount = RULES.mix_amount }) =>
  written(tinycolor.mix(read(first), read(second), RULES.weighted === "second" ? amount : 100 - amount), "rgb");

exports.palette = ({ colour, scheme }) =>
  RULES[scheme.replace("complement", "")].split(",").map((by) => written(read(colour).spin(Number(by)), "hex"));

exports.text_colour = ({ background, candidates, fallback = RULES.fallback === "on" }) => {
  const behind = read(background);
  const best = tinycolor.mostReadable(behind, candidates.map(read));
  const hopeless = fallback && tinycolor.readability(behind, best) < RULES.least_ratio;
  return written(hopeless ? tinycolor.mostReadable(behind, [RULES.light, RULES.dark]) : best, "hex");
};
