'use strict';
// Walking through the runs of a schedule. Plain calendar times are held as UTC dates.

const { parseExpression } = require('./expression');

const MINUTE_MS = 60 * 1000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;
const SEARCH_YEARS = 50;

function lastDayOfMonth(date) {
  const last = new Date(date);
  last.setUTCMonth(date.getUTCMonth() + 1, 0);
  return last;
}

function lastWorkingDay(date) {
  const last = lastDayOfMonth(date);
  const daysAfterFriday = { 6: 1, 0: 2 }[last.getUTCDay()] ?? 0;
  return last.getUTCDate() - daysAfterFriday;
}

/** Yields the runs after the minute of `date`, or those before it if `reverse` is true. */
class CronIterator {
  constructor(expression, date, reverse = false) {
    this.schedule = parseExpression(expression);
    this.date = date;
    this.reverse = reverse;
  }

  [Symbol.iterator]() {
    return this;
  }

  next() {
    const limit = new Date(this.date);
    limit.setUTCFullYear(limit.getUTCFullYear() + (this.reverse ? -SEARCH_YEARS : SEARCH_YEARS));
    let span = MINUTE_MS;
    while (span > 0) {
      this.advance(span);
      if (this.reverse ? this.date < limit : this.date > limit) return { done: true };
      span = this.#mismatchedSpan();
    }
    return { done: false, value: this.date };
  }

  /** Moves to the nearest minute outside the current minute, hour or day. */
  advance(span) {
    const start = Math.floor(this.date / span) * span;
    this.date = new Date(this.reverse ? start - MINUTE_MS : start + span);
  }

  matchDom(date) {
    const { days } = this.schedule;
    const day = date.getUTCDate();
    return (
      days.has(day) ||
      (days.has('L') && day === lastDayOfMonth(date).getUTCDate()) ||
      (days.has('LW') && day === lastWorkingDay(date))
    );
  }

  matchDow(date) {
    const { weekdays } = this.schedule;
    const day = date.getUTCDate();
    const weekday = date.getUTCDay();
    return (
      weekdays.has(weekday) ||
      weekdays.has(`${weekday}#${Math.ceil(day / 7)}`) ||
      (weekdays.has(`${weekday}L`) && day + 7 > lastDayOfMonth(date).getUTCDate())
    );
  }

  matchDay(date) {
    if (this.schedule.needsBothDays) return this.matchDom(date) && this.matchDow(date);
    return this.matchDom(date) || this.matchDow(date);
  }

  /** The length of the largest unit that rules out the current time, or 0 if it is a run. */
  #mismatchedSpan() {
    const { date, schedule } = this;
    if (!schedule.months.has(date.getUTCMonth() + 1) || !this.matchDay(date)) return DAY_MS;
    if (!schedule.hours.has(date.getUTCHours())) return HOUR_MS;
    return schedule.minutes.has(date.getUTCMinutes()) ? 0 : MINUTE_MS;
  }
}

module.exports = { CronIterator };
