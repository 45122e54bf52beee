'use strict';
// The line protocol: one JSON request in, one JSON reply out.

const readline = require('readline');
const { Version, parseRequirement } = require('./version');

const operations = {
  parse: ({ version, short }) => Version.parse(version, Boolean(short)).toDict(),

  order: ({ versions }) =>
    versions
      .map((text) => Version.parse(text))
      .sort((a, b) => a.compare(b))
      .map(String),

  next: ({ version, part, label }) => String(Version.parse(version).nextVersion(part, label)),

  stamp: ({ version, label }) => String(Version.parse(version).bumpBuild(label)),

  matching({ versions, requirement }) {
    const meets = parseRequirement(requirement);
    return versions.filter((text) => meets(Version.parse(text)));
  },

  replacements({ version, candidates }) {
    const current = Version.parse(version);
    return candidates.filter((text) => current.isCompatible(Version.parse(text)));
  },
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
