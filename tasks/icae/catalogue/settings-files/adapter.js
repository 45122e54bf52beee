const ini = require("./ini.js");

exports.read = ({ text }) => ini.parse(text);
exports.write = ({ data, options = {} }) => ini.stringify(data, options);
