'use strict';
// The line protocol: one JSON request in, one JSON reply out.

const readline = require('readline');
const { expand, partial, variables } = require('./template');

const operations = {
  expand: ({ template, values }) => expand(template, values),
  prefill: ({ template, values }) => partial(template, values),
  names: ({ template }) => variables(template),
};

function answer(line) {
  try {
    const { op, args } = JSON.parse(line);
    if (!Object.hasOwn(operations, op)) throw new Error(`unknown operation: ${op}`);
    return { result: operations[op](args) };
  } catch (error) {
    return { error: error.message };
  }
}

readline.createInterface({ input: process.stdin }).on('line', (line) => {
  if (line.trim()) console.log(JSON.stringify(answer(line)));
});
