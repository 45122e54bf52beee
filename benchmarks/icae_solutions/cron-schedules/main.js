'use strict';
// The line protocol: one JSON request in, one JSON reply out.

const readline = require('readline');
const { isValid } = require('./expression');
const { CronIterator } = require('./iterator');

function listRuns({ expression, moment, count }, reverse) {
  const start = new Date(`${moment}Z`);
  if (Number.isNaN(start.getTime())) throw new Error(`bad moment: ${moment}`);
  const runs = [];
  for (const run of new CronIterator(expression, start, reverse)) {
    if (runs.length >= count) break;
    runs.push(run.toISOString().slice(0, 16));
  }
  return runs;
}

const operations = {
  upcoming: (args) => listRuns(args, false),
  recent: (args) => listRuns(args, true),
  rejected: ({ expressions }) => expressions.filter((expression) => !isValid(expression)),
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
