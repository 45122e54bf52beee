const RATES = { "{{ann}}": {{low}}, "{{bob}}": {{high}} };
const hours = (shift) => (minutesOf(shift.until) - minutesOf(shift.from) - shift.pause) / 60;
function pay(shift) {
  const rate = /*pay{*/ RATES[shift.worker] /*} 20 */;
  /*sunday{*/ if (weekday(dayOf(shift.date)) === 0) return 2 * hours(shift) * rate; /*}*/
  const extra = /*overtime{*/ Math.max(0, hours(shift) /*overtime.2{*/ /*} + shift.pause / 60 */ - 8) /*} 0 */;
  return (hours(shift) + extra / 2) * rate;
}

function check(shift, others) {
  /*sense{*/ if (!(hours(shift) > 0)) return "A shift must have some paid time."; /*}*/
  /*clash{*/ const own = others.filter((other) => other.date === shift.date /*clash.3{*/ && other.worker === shift.worker /*}*/);
  if (own.some((other) => other.from < shift.until && shift.from < other.until)) return "That overlaps another shift."; /*}*/
}

app("Wages");
const fields = {
  title: "Job name",
  worker: ["Worker", Object.keys(RATES)],
  date: ["Date", "date"],
  from: ["Start time", "time"],
  until: ["End time", "time"],
  pause: ["Break in minutes", "number"],
};
const shifts = entries("Add shift", fields, check);
const worker = filter("Filter by worker", Object.keys(RATES));
const lines = () => db.entries.map((shift) => [shift.title, shift.worker, /*payroll{*/ pay(shift).toFixed(2) /*}*/]).join("\n");
view("Shifts", [shifts.form, worker, button("Export CSV", () => download("shifts.csv", lines()))], () => [
  list(
    found(db.entries)
      .filter((shift) => /*worker{*/ worker.allows(shift.worker) /*} true */)
      .map((shift) => row(shift.title, shift.worker, shift.date, `${hours(shift)} h`, money(pay(shift)), shifts.buttons(shift))),
  ),
  list(Object.keys(RATES).map((name) => row(name, money(sum(db.entries.filter((shift) => shift.worker === name), pay))))),
  line(`Total pay: ${money(sum(db.entries, pay))}`),
]);

/*hourly{*/ figure("Average hourly cost", () => sum(db.entries, pay) / sum(db.entries, hours)); /*}*/
/*again{*/ entryAction("Repeat next day", (shift) => db.entries.push({ ...shift, date: dateOf(dayOf(shift.date) + 1) })); /*}*/
/*message{*/ copier("Copy pay message", () =>
  Object.keys(RATES).map((name) => `${name} ${money(sum(db.entries.filter((shift) => shift.worker === name), pay))}`)); /*}*/
