'use strict';
// Reading cron expressions in Debian's dialect, with the month-end extras.

const MONTH_NAMES = 'JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC'.split(' ');
const WEEKDAY_NAMES = 'SUN MON TUE WED THU FRI SAT'.split(' ');
const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

class CronError extends Error {}

/** A field parses to a set of numbers, and of strings for the extras: L, LW, 5L and 5#2. */
class Field {
  static MINUTE = new Field(0, 59);
  static HOUR = new Field(0, 23);
  static DAY = new Field(1, 31);
  static MONTH = new Field(1, 12, MONTH_NAMES);
  static WEEKDAY = new Field(0, 7, WEEKDAY_NAMES);

  constructor(lowest, highest, names = []) {
    Object.assign(this, { lowest, highest, names });
  }

  parse(text) {
    return new Set(text.split(',').flatMap((item) => this.#parseItem(item)));
  }

  #parseItem(item) {
    if (this === Field.WEEKDAY) return this.#parseWeekdayItem(item);
    if (this === Field.DAY && (item === 'L' || item === 'LW')) return [item];
    return this.#parseRange(item);
  }

  /** Sunday always comes out as 0, even if it was written as 7. */
  #parseWeekdayItem(item) {
    const extra = /^(\d+)(L)$/.exec(item) ?? /^(\w+)#0*([1-5])$/.exec(item);
    if (!extra) return this.#parseRange(item).map((day) => day % 7);
    const day = this.#parseValue(extra[1]) % 7;
    return [extra[2] === 'L' ? `${day}L` : `${day}#${extra[2]}`];
  }

  #parseRange(item) {
    const match = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(item);
    if (!match) throw new CronError(`bad item: ${item}`);
    const [, from, to, stepText] = match;
    const start = from ? this.#parseValue(from) : this.lowest;
    const impliedEnd = from && !stepText ? start : this.highest;
    const end = to ? this.#parseValue(to) : impliedEnd;
    const step = Number(stepText ?? 1);
    if (end < start || step === 0) throw new CronError(`bad range: ${item}`);
    const values = [];
    for (let value = start; value <= end; value += step) values.push(value);
    return values;
  }

  #parseValue(text) {
    if (this.names.includes(text)) return this.lowest + this.names.indexOf(text);
    const value = /^\d+$/.test(text) ? Number(text) : NaN;
    if (value >= this.lowest && value <= this.highest) return value;
    throw new CronError(`bad value: ${text}`);
  }
}

function hasPossibleDay({ days, months }) {
  const longest = Math.max(...[...months].map((month) => LONGEST_MONTHS[month - 1]));
  return [...days].some((day) => typeof day === 'string' || day <= longest);
}

function parseExpression(expression) {
  const fields = expression.trim().toUpperCase().split(/\s+/);
  if (fields.length !== 5) throw new CronError('an expression has five fields');
  const [minute, hour, day, month, weekday] = fields;
  const schedule = {
    minutes: Field.MINUTE.parse(minute),
    hours: Field.HOUR.parse(hour),
    days: Field.DAY.parse(day),
    months: Field.MONTH.parse(month),
    weekdays: Field.WEEKDAY.parse(weekday),
    // Debian's oddity: only the first character of each day field decides this.
    needsBothDays: day.startsWith('*') || weekday.startsWith('*'),
  };
  if (!hasPossibleDay(schedule)) throw new CronError('no such day in any of those months');
  return schedule;
}

function isValid(expression) {
  try {
    parseExpression(expression);
    return true;
  } catch (error) {
    if (error instanceof CronError) return false;
    throw error;
  }
}

module.exports = { CronError, Field, isValid, parseExpression };
