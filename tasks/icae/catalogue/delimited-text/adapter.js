const Papa = require("./papaparse.js");

function parse(text, options, header) {
  return Papa.parse(text, {
    header,
    delimiter: options.delimiter,
    comments: options.comments,
    skipEmptyLines: options.skip_empty,
    dynamicTyping: options.typed,
  }).data;
}

exports.read_rows = ({ text, options = {} }) => parse(text, options, false);
exports.read_records = ({ text, options = {} }) => parse(text, options, true);
exports.write = ({ rows, options = {} }) =>
  Papa.unparse(rows, {
    delimiter: options.delimiter,
    columns: options.columns,
    quotes: options.quote_all,
    escapeFormulae: options.defuse,
  });
