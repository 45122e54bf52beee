const DAYS = { Urgent: {{fast}}, Normal: {{usual}}, Minor: 19 };
const due = (request) => request.day + /*due{*/ DAYS[request.priority] /*} 7 */;
const unfixed = (requests = db.entries) => requests.filter((request) => !request.fixed);

function check(request, others) {
  /*flood{*/ if (request.priority === "Urgent" && unfixed(others).filter((each) => each.priority === "Urgent").length >= 2)
    return "Only two Urgent requests can be open."; /*}*/
}

function fix(request) {
  /*approval{*/ if (/*approval.1{*/ request.cost > {{limit}} /*} request.cost >= {{limit}} */ && !request.approved) return "The owner must approve it first."; /*}*/
  /*fix{*/ request.fixed = true; /*}*/
}
const reopen = (request) => /*flood.3{*/ check(request, db.entries) || /*}*/ (request.fixed = false);

app("Repairs");
backups();
const fields = { title: "Description", priority: ["Priority", Object.keys(DAYS)], cost: ["Estimated cost", "number"] };
const requests = entries("Add request", fields, check, () => ({ day: today() }));
view("Requests", [requests.form], () => [
  line(`Open cost: ${money(sum(unfixed(), (request) => request.cost))}`),
  list(
    sorted(found(db.entries), due).map((each) =>
      row(each.title, each.priority, money(each.cost), `Due ${dateOf(due(each))}`,
        /*late{*/ !each.fixed && today() > due(each) && "Overdue", /*}*/
        each.cost > {{limit}} && !each.approved && button("Approve", () => (each.approved = true)),
        each.fixed ? button("Reopen", () => reopen(each)) : button("Mark fixed", () => fix(each)), requests.buttons(each)),
    ),
  ),
]);

/*escalate{*/ entryAction("Escalate", (request) => Object.assign(request, { priority: request.priority === "Minor" ? "Normal" : "Urgent" })); /*}*/
/*owner{*/ copier("Copy for owner", () => db.entries.filter((each) => each.cost > {{limit}} && !each.approved).map((each) => `${each.title} ${each.cost}`)); /*}*/
/*spent{*/ figure("Spent", () => sum(db.entries.filter((each) => each.fixed), (each) => each.cost)); /*}*/
