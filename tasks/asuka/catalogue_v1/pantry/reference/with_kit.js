const PLACES = ["Fridge", "Freezer", "{{shelf}}"];
const left = (item) => item.grams - item.used;
const worth = (item) => (item.price * /*use.2{*/ left(item) /*} item.grams */) / item.grams;
const daysLeft = (item) => dayOf(item.date) - today();
const warning = (item) =>
  /*dates{*/ daysLeft(item) < 0 ? "Expired" : /*dates.1{*/ daysLeft(item) <= {{soon}} /*} daysLeft(item) < {{soon}} */ && "Use soon" /*} "" */;

function check(item) {
  /*sense{*/ if (!(item.grams > 0) || item.price < 0) return "The amount and the price must be above zero."; /*}*/
}

const use = (item) => ({ grams }) => {
  if (grams > left(item)) return "There is not enough left.";
  /*safe{*/ if (/*safe.1{*/ daysLeft(item) < 0 /*} daysLeft(item) <= 0 */) return "It is past its date, and can't be used."; /*}*/
  /*use{*/ item.used += grams; /*}*/
};

function throwAway(item) {
  /*waste{*/ db.wasted += /*waste.2{*/ worth(item) /*} item.price */; /*}*/
  db.entries = db.entries.filter((each) => each !== item);
}

app("Café stock", { wasted: 0 });
const fields = { title: "Item name", grams: ["Grams", "number"], price: ["Price", "number"], date: ["Use by", "date"], place: ["Where", PLACES] };
const items = entries("Add item", fields, check, () => ({ used: 0 }));
const place = filter("Filter by place", PLACES);
view("Stock", [items.form, place], () => [
  line(`Stock value: ${money(sum(db.entries, worth))}`),
  line(`Wasted: ${money(db.wasted)}`),
  list(
    /*order{*/ sorted(found(db.entries), daysLeft) /*} found(db.entries) */
      .filter((item) => place.allows(item.place))
      .map((item) =>
        row(item.title, `${left(item)} g`, item.place, item.date, warning(item),
          ask("Use", { grams: ["Grams used", "number"] }, use(item)), button("Throw away", () => throwAway(item)), items.buttons(item)),
      ),
  ),
]);

/*freeze{*/ entryAction("Freeze", (item) => Object.assign(item, { place: "Freezer", date: dateOf(dayOf(item.date) + 30) })); /*}*/
/*cook{*/ copier("Copy for cook", () => db.entries.filter((item) => daysLeft(item) <= {{soon}}).map((item) => `${item.title} ${left(item)} g`)); /*}*/
/*kilo{*/ figure("Per kg", () => (1000 * sum(db.entries, worth)) / sum(db.entries, left)); /*}*/
