const ALLOWANCE = { "{{ann}}": {{first}}, "{{bob}}": {{second}}, "{{cat}}": {{second}} };
const PEOPLE = Object.keys(ALLOWANCE);
const works = (day) => /*count{*/ weekday(day) % 6 > 0 /*} true */ /*closure{*/ && dateOf(day) !== "2025-05-09" /*}*/;
const daysOf = (request) => range(dayOf(request.from), dayOf(request.until) + 1).filter(works);
const approved = () => db.entries.filter((request) => request.status === "Approved");
const taken = () => /*decide{*/ approved() /*} db.entries */;
const left = (person) => ALLOWANCE[person] - sum(taken().filter((each) => each.person === person), (each) => daysOf(each).length);

function check(request, others) {
  /*sense{*/ if (!daysOf(request).length) return "A request needs at least one working day.";
  if (daysOf(request).length > left(request.person)) return "They don't have enough days left."; /*}*/
  /*overlap{*/ const own = others.filter((other) => other.person === request.person && other.status !== "Declined");
  if (own.some((other) => other.from <= request.until && /*overlap.1{*/ request.from <= other.until /*} request.from < other.until */))
    return "That overlaps their other leave."; /*}*/
}

function approve(request) {
  /*cover{*/ const off = (day) => approved().filter((other) => daysOf(other).includes(day)).length;
  if (daysOf(request).some((day) => off(day) >= /*cover.1{*/ 2 /*} 1 */)) return "Two people are already off then."; /*}*/
  request.status = "Approved";
}

app("Team leave");
const fields = { title: "Reason", person: ["Person", PEOPLE], from: ["First day", "date"], until: ["Last day", "date"] };
const requests = entries("Add request", fields, check, () => ({ status: "Waiting" }));
const state = filter("Status filter", ["Waiting", "Approved", "Declined"]);
const lines = () => /*payroll{*/ approved() /*} db.entries */.map((each) => [each.title, each.person, each.from, each.until]).join("\n");
view("Requests", [requests.form, state, button("Export CSV", () => download("leave.csv", lines()))], () => [
  list(PEOPLE.map((person) => row(person, `${left(person)} left`))),
  list(
    found(db.entries)
      .filter((each) => state.allows(each.status))
      .map((each) =>
        row(each.title, each.person, `${each.from} to ${each.until}`, `${daysOf(each).length} days`,
          each.status === "Waiting"
            ? [button("Approve", () => approve(each)), button("Decline", () => { each.status = "Declined"; })]
            : each.status,
          requests.buttons(each)),
      ),
  ),
]);

/*pending{*/ figure("Days waiting", () => sum(db.entries.filter((each) => each.status === "Waiting"), (each) => daysOf(each).length), String); /*}*/
/*shift{*/ entryAction("Week later", (each) => Object.assign(each, { from: dateOf(dayOf(each.from) + 7), until: dateOf(dayOf(each.until) + 7) })); /*}*/
/*notice{*/ copier("Copy for team", () => approved().map((each) => `${each.person} ${each.from} to ${each.until}`)); /*}*/
