const due = (invoice) => dayOf(invoice.date) + {{terms}};
const fee = (invoice) => /*fee{*/ today() - due(invoice) > /*fee.2{*/ 30 /*} 29 */ && invoice.paid < invoice.amount ? {{fee}} : /*}*/ 0;
const left = (invoice) => Math.max(0, Math.round(100 * (invoice.amount + fee(invoice) - invoice.paid)) / 100);
const overdue = (invoice) => /*overdue{*/ left(invoice) > 0 && /*overdue.3{*/ today() > due(invoice) /*} today() >= due(invoice) */ /*} false */;

function check(invoice) {
  if (!(invoice.amount > 0 && invoice.date)) return "Please give the amount and the date.";
  /*excess.3{*/ if (invoice.amount < invoice.paid) return "The amount can't be less than has been paid."; /*}*/
}

const pay = (invoice) => ({ amount }) => {
  /*excess{*/ if (!(amount > 0) || amount > left(invoice)) return "A payment must be between zero and what is left."; /*}*/
  /*payments{*/ invoice.paid += amount; /*}*/
};

app("Who owes me");
const invoices = entries("Add invoice", { title: "Client name", amount: ["Amount", "number"], date: ["Date sent", "date"] }, check, () => ({ paid: 0 }));
const state = filter("Status filter", ["Unpaid", "Paid"]);
const lines = () => db.entries.map((each) => [each.title, each.amount, /*books{*/ left(each) /*}*/]).join("\n");
view("Invoices", [invoices.form, state, button("Export CSV", () => download("invoices.csv", lines()))], () => [
  line(`Total outstanding: ${money(sum(db.entries, left))}`),
  line(`Total overdue: ${money(sum(db.entries.filter(overdue), left))}`),
  list(
    found(db.entries)
      /*settled{*/ .filter((each) => state.allows(left(each) ? "Unpaid" : "Paid")) /*}*/
      .map((each) =>
        row(each.title, money(each.amount), `Due ${dateOf(due(each))}`, `${money(left(each))} left`, overdue(each) && "Overdue",
          ask("Record payment", { amount: ["Payment amount", "number"] }, pay(each)), invoices.buttons(each)),
      ),
  ),
]);

/*remind{*/ entryAction("Copy reminder", (each) => navigator.clipboard.writeText(`Dear ${each.title}, ${money(left(each))} was due on ${dateOf(due(each))}.`)); /*}*/
/*writeoff{*/ entryAction("Write off", (each) => Object.assign(each, { lost: left(each), paid: each.amount }));
figure("Written off", () => sum(db.entries, (each) => each.lost ?? 0)); /*}*/
/*collected{*/ figure("Collected", () => (100 * sum(db.entries, (each) => each.paid)) / sum(db.entries, (each) => each.amount), (share) => `${share.toFixed(1)}%`); /*}*/
