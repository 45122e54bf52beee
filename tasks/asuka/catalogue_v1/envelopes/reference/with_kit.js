const START = { Groceries: {{food}}, "{{fun}}": {{play}}, Transport: {{ride}} };
const NAMES = Object.keys(START);
const cost = ({ amount, envelope }) =>
  /*round{*/ amount > 100 /*round.3{*/ && envelope === "Groceries" /*}*/ ? Math.ceil(amount / 10) * 10 : /*}*/ amount;
const left = (name, purchases = db.entries) =>
  START[name] + (db.moved[name] ?? 0) - sum(purchases.filter((each) => each.envelope === name), cost);

function check(purchase, others) {
  /*floor{*/ if (!(purchase.amount > 0)) return "The amount must be above zero.";
  if (cost(purchase) > left(purchase.envelope, others) /*floor.3{*/ + 0.001 /*} - 0.001 */) return "There is not enough in that envelope."; /*}*/
}

function transfer({ source, target, amount }) {
  if (!(amount > 0) || amount > left(source)) return "There is not enough in that envelope.";
  db.moved[source] = (db.moved[source] ?? 0) - amount;
  /*transfer{*/ db.moved[target] = (db.moved[target] ?? 0) + amount; /*}*/
}

function imported([title, amount, envelope]) {
  const purchase = { title, amount: Number(amount), envelope };
  /*bank{*/ if (/*bank.3{*/ !check(purchase, db.entries) /*} true */) db.entries.push(purchase); /*}*/
}

app("Envelopes", { moved: {} });
const purchases = entries("Add purchase", { title: "Description", amount: ["Amount", "number"], envelope: ["Envelope", NAMES] }, check);
const mover = ask("Move money", { source: ["From", NAMES], target: ["To", NAMES], amount: ["Amount to move", "number"] }, transfer);
view("Spending", [purchases.form, mover, csvChooser("Import CSV", imported)], () => [
  list(NAMES.map((name) => row(name, money(left(name)), /*warn{*/ left(name) < START[name] / 10 && "Running low" /*}*/))),
  /*left{*/ line(`Total left: ${money(sum(NAMES, left))}`), /*}*/
  list(found(db.entries).map((each) => row(each.title, each.envelope, money(each.amount), purchases.buttons(each)))),
]);

/*biggest{*/ figure("Biggest purchase", () => most(db.entries, cost));
figure("Average", () => mean(db.entries, cost)); /*}*/
/*half{*/ entryAction("Refund half", (purchase) => (purchase.amount /= 2)); /*}*/
/*balances{*/ copier("Copy balances", () => NAMES.map((name) => `${name} ${money(left(name))}`)); /*}*/
