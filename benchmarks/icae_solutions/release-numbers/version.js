'use strict';
// Three-part version numbers, with optional prerelease and build trailers.

const NUMBER = '0|[1-9]\\d*';
const PRERELEASE_ID = `(?:${NUMBER}|\\d*[A-Za-z-][0-9A-Za-z-]*)`;
const BUILD_ID = '[0-9A-Za-z-]+';
const VERSION = new RegExp(
  `^(${NUMBER})(?:\\.(${NUMBER})(?:\\.(${NUMBER}))?)?` +
    `(?:-(${PRERELEASE_ID}(?:\\.${PRERELEASE_ID})*))?` +
    `(?:\\+(${BUILD_ID}(?:\\.${BUILD_ID})*))?$`,
);

// For each operator, the results of `compare` that satisfy it.
const OPERATORS = { '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1], '==': [0], '!=': [-1, 1] };

const isNumeric = (text) => /^\d+$/.test(text);
const compareValues = (a, b) => Number(a > b) - Number(a < b);

function compareIdentifiers(a, b) {
  if (isNumeric(a) && isNumeric(b)) return compareValues(BigInt(a), BigInt(b));
  if (isNumeric(a)) return -1;
  if (isNumeric(b)) return 1;
  return compareValues(a, b);
}

function comparePrereleases(a, b) {
  // A release, which has no prerelease, is above all of its prereleases.
  if (a === null || b === null) return compareValues(a === null, b === null);
  const left = a.split('.');
  const right = b.split('.');
  for (let i = 0; i < Math.min(left.length, right.length); i++) {
    const order = compareIdentifiers(left[i], right[i]);
    if (order !== 0) return order;
  }
  return compareValues(left.length, right.length);
}

/** Adds one to the last run of digits, keeping its zero-padded width. */
function countUp(text) {
  return text.replace(/\d+(?=\D*$)/, (run) => String(BigInt(run) + 1n).padStart(run.length, '0'));
}

/** The prerelease after this one in the series `label`, or null if it is of another series. */
function continueSeries(prerelease, label) {
  if (!prerelease.startsWith(label)) return null;
  const rest = prerelease.slice(label.length);
  if (isNumeric(rest)) return label + countUp(rest); // The old style, as in "rc1".
  if (rest !== '' && !rest.startsWith('.')) return null;
  return isNumeric(prerelease.split('.').at(-1)) ? countUp(prerelease) : `${prerelease}.0`;
}

/** Turns a requirement such as ">=1.2.0" into a test for versions. */
function parseRequirement(requirement) {
  const [, operator = '==', text] = /^([<>]=?|[=!]=)?(.*)$/s.exec(requirement);
  const bound = Version.parse(text);
  return (version) => OPERATORS[operator].includes(version.compare(bound));
}

class Version {
  constructor({ major, minor = 0, patch = 0, prerelease = null, build = null }) {
    this.major = BigInt(major);
    this.minor = BigInt(minor);
    this.patch = BigInt(patch);
    this.prerelease = prerelease;
    this.build = build;
    Object.freeze(this);
  }

  static isValid(text, short = false) {
    const match = typeof text === 'string' ? VERSION.exec(text) : null;
    return match !== null && (short || match[3] !== undefined);
  }

  static parse(text, short = false) {
    if (!Version.isValid(text, short)) throw new Error(`invalid version: ${text}`);
    const [, major, minor, patch, prerelease, build] = VERSION.exec(text);
    return new Version({ major, minor, patch, prerelease, build });
  }

  toDict() {
    const [major, minor, patch] = [this.major, this.minor, this.patch].map(Number);
    return { major, minor, patch, prerelease: this.prerelease, build: this.build };
  }

  toString() {
    const prerelease = this.prerelease === null ? '' : `-${this.prerelease}`;
    const build = this.build === null ? '' : `+${this.build}`;
    return `${this.major}.${this.minor}.${this.patch}${prerelease}${build}`;
  }

  replace(parts) {
    return new Version({ ...this, ...parts });
  }

  /** Gives -1, 0 or 1. Build metadata is ignored. */
  compare(other) {
    return (
      compareValues(this.major, other.major) ||
      compareValues(this.minor, other.minor) ||
      compareValues(this.patch, other.patch) ||
      comparePrereleases(this.prerelease, other.prerelease)
    );
  }

  match(requirement) {
    return parseRequirement(requirement)(this);
  }

  /** Whether `other` can safely stand in for this version. */
  isCompatible(other) {
    if (this.major === 0n) return this.compare(other) === 0;
    return (
      other.major === this.major &&
      other.minor >= this.minor &&
      other.prerelease === this.prerelease
    );
  }

  finalizeVersion() {
    return this.replace({ prerelease: null, build: null });
  }

  bumpMajor() {
    return new Version({ major: this.major + 1n });
  }

  bumpMinor() {
    return new Version({ major: this.major, minor: this.minor + 1n });
  }

  bumpPatch() {
    return this.finalizeVersion().replace({ patch: this.patch + 1n });
  }

  bumpPrerelease(label = 'rc') {
    const continued = this.prerelease === null ? null : continueSeries(this.prerelease, label);
    if (continued !== null) return this.replace({ prerelease: continued, build: null });
    const first = this.replace({ prerelease: `${label}.1`, build: null });
    return first.compare(this) > 0 ? first : first.replace({ patch: this.patch + 1n });
  }

  bumpBuild(label = 'build') {
    if (this.build === null) return this.replace({ build: label === '' ? '1' : `${label}.1` });
    return this.replace({ build: /\d/.test(this.build) ? countUp(this.build) : `${this.build}.0` });
  }

  nextVersion(part, label) {
    // A prerelease that already leads up to the wanted kind of release is just finalized.
    const leadsUp = (...lower) => this.prerelease !== null && lower.every((n) => n === 0n);
    switch (part) {
      case 'major':
        return leadsUp(this.minor, this.patch) ? this.finalizeVersion() : this.bumpMajor();
      case 'minor':
        return leadsUp(this.patch) ? this.finalizeVersion() : this.bumpMinor();
      case 'patch':
        return leadsUp() ? this.finalizeVersion() : this.bumpPatch();
      case 'prerelease':
        return this.bumpPrerelease(label);
      default:
        throw new Error(`unknown part: ${part}`);
    }
  }
}

module.exports = { Version, parseRequirement };
