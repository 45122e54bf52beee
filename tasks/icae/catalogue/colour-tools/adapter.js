const tinycolor = require("./tinycolor.js");

exports.convert = ({ colour, format }) => tinycolor(colour).toString(format);
exports.adjust = ({ colour, change, amount }) => tinycolor(colour)[change](amount).toHexString();
exports.mix = ({ first, second, amount }) => tinycolor.mix(first, second, amount).toRgbString();
exports.palette = ({ colour, scheme }) => tinycolor(colour)[scheme]().map((c) => c.toHexString());
exports.text_colour = ({ background, candidates, fallback }) =>
  tinycolor.mostReadable(background, candidates, { includeFallbackColors: fallback }).toHexString();
