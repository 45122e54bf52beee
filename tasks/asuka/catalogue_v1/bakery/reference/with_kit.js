const BREADS = { "{{one}}": { price: {{low}}, flour: 450 }, "{{two}}": { price: {{high}}, flour: 620 } };
const price = (order) => order.loaves * BREADS[order.bread].price;
const baked = (order) => order.loaves /*dozen{*/ + Math.floor(order.loaves / 12) /*}*/;
const inOven = (order) => /*dozen.3{*/ baked(order) /*} order.loaves */;

function check(order, others) {
  /*whole{*/ if (!Number.isInteger(order.loaves) || order.loaves < 1) return "Please give a whole number of loaves."; /*}*/
  /*oven{*/ if (sum([order, .../*oven.3{*/ others /*} db.entries */], inOven) > {{most}}) return "There is not enough room in the oven."; /*}*/
}

app("Saturday's bread");
const orders = entries("Add order", { title: "Customer name", bread: ["Bread", Object.keys(BREADS)], loaves: ["Loaves", "number"] }, check);
view("Orders", [orders.form], () => [
  line(`Total: ${money(sum(db.entries, price))}`),
  line(`To collect: ${money(sum(db.entries.filter((order) => !order.paid), price))}`),
  list(found(db.entries).map((order) =>
    row(order.title, `${order.loaves} of ${order.bread}`, money(price(order)),
      order.paid ? "Settled" : button("Mark paid", () => { /*paid{*/ order.paid = true; /*}*/ }), orders.buttons(order)))),
]);
view("Baking", [], () => [
  list(Object.keys(BREADS).map((bread) => row(bread, `${sum(db.entries.filter((order) => order.bread === bread), baked)} to bake`))),
  /*bake{*/ line(`Flour: ${sum(db.entries, (order) => baked(order) * BREADS[order.bread].flour)} g`), /*}*/
  line(`Loaves left: ${{{most}} - sum(db.entries, baked)}`),
]);

/*bags{*/ figure("Bags", () => Math.ceil(sum(db.entries, (order) => baked(order) * BREADS[order.bread].flour) / 1500), String); /*}*/
/*double{*/ entryAction("Double", (order, others) => check({ ...order, loaves: 2 * order.loaves }, others) || (order.loaves *= 2)); /*}*/
/*chase{*/ copier("Copy unpaid", () => db.entries.filter((order) => !order.paid).map((order) => `${order.title} ${money(price(order))}`)); /*}*/
