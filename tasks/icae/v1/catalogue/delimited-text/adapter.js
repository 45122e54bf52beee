const Papa = require("./papaparse.js");

console.warn = () => {};

function trimmed(field) {
  if (RULES.trimmed === "none") return field;
  return field.replace(RULES.trimmed === "both" ? /^ +| +$/g : /^ +/, "");
}

function heading(name) {
  const text = trimmed(name);
  return { kept: text, lower: text.toLowerCase(), upper: text.toUpperCase() }[RULES.header_case];
}

function parse(text, options, header) {
  if (RULES.endings !== "one") text = text.replace(RULES.endings === "any" ? /\r\n?/g : /\r\n/g, "\n");
  if (RULES.final_break === "dropped") text = text.replace(/(\r\n|\r|\n)$/, "");
  const result = Papa.parse(text, {
    header,
    newline: RULES.endings === "one" ? undefined : "\n",
    delimiter: options.delimiter,
    delimitersToGuess: [...RULES.candidates],
    comments: options.comments === true ? RULES.marker : options.comments,
    skipEmptyLines: options.skip_empty,
    dynamicTyping: options.typed,
    transform: trimmed,
    transformHeader: heading,
  });
  if (result.errors.some((error) => error.code === "MissingQuotes")) {
    if (RULES.unclosed === "error") throw Error("a quote is never closed");
    if (RULES.unclosed === "dropped") result.data.pop();
  }
  return result;
}

exports.read_rows = ({ text, options = {} }) => parse(text, options, false).data;

exports.read_records = ({ text, options = {} }) => {
  const { data, meta } = parse(text, options, true);
  return data.map(({ __parsed_extra: surplus, ...record }) => {
    for (const key of meta.fields.filter((key) => !(key in record))) {
      if (RULES.short_row !== "lacks") record[key] = RULES.short_row === "null" ? null : "";
    }
    return surplus && RULES.surplus ? { ...record, [RULES.surplus]: surplus } : record;
  });
};

exports.write = ({ rows, options = {} }) => {
  const newline = RULES.row_end === "lf_all" ? "\n" : "\r\n";
  const sorts = !Array.isArray(rows[0]) && RULES.key_order === "sorted";
  const text = Papa.unparse(rows, {
    newline,
    delimiter: options.delimiter,
    columns: options.columns ?? (sorts ? Object.keys(rows[0]).sort() : undefined),
    quotes:
      options.quote_all ||
      ((field) => typeof field === "string" && { space: field.includes(" "), text: true }[RULES.quoted]),
    escapeFormulae: options.defuse,
  });
  return RULES.row_end === "crlf" ? text : text + newline;
};
