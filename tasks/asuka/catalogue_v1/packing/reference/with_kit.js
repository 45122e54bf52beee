const LIMITS = { "{{ann}}": {{first}}, "{{bob}}": /*limit.3{*/ {{second}} /*} {{first}} */ };
const WALKERS = Object.keys(LIMITS);
const weight = (item) => item.grams /*loads{*/ * item.quantity /*}*/;
const carried = (name, items = db.entries) => items.filter((item) => item.carrier === name);
const load = (name, items) => sum(carried(name, items), weight);

function check(item, others) {
  /*limit{*/ if (load(item.carrier, [item, ...others]) > LIMITS[item.carrier]) return "That is too heavy for them."; /*}*/
}

function handOver(item) {
  const carrier = WALKERS.find((name) => name !== item.carrier);
  const others = db.entries.filter((each) => each !== item);
  return button(`Move to ${carrier}`, () => check({ ...item, carrier }, others) /*swap{*/ || Object.assign(item, { carrier }) /*}*/);
}

function imported([title, grams, quantity, carrier]) {
  const item = { title, grams: Number(grams), quantity: Number(quantity), carrier };
  /*gear{*/ if (/*gear.3{*/ !check(item, db.entries) /*} true */) db.entries.push(item); /*}*/
}

app("Packing");
const fields = { title: "Item name", grams: ["Weight", "number"], quantity: ["Quantity", "number"], carrier: ["Carrier", WALKERS] };
const items = entries("Add item", fields, check);
view("Bags", [items.form, csvChooser("Import CSV", imported)], () => [
  line(`Difference: ${Math.abs(load(WALKERS[0]) - load(WALKERS[1]))} g`),
  line(`${Math.round((100 * db.entries.filter((item) => item.packed).length) / (db.entries.length || 1))}% is in the bags`),
  WALKERS.map((name) =>
    make("section", {}, make("h3", {}, name), line(`Load: ${load(name)} g`),
      list(found(carried(name)).map((item) =>
        row(item.title, `${item.quantity} of ${item.grams} g`, `${weight(item)} g`, handOver(item),
          button(item.packed ? "Take out" : "Pack", () => { /*tick{*/ item.packed = !item.packed; /*}*/ }), items.buttons(item))))),
  ),
]);

/*worn{*/ entryAction("Worn", (item) => (item.grams = 0)); /*}*/
/*even{*/ figure("To even out", () => Math.abs(load(WALKERS[0]) - load(WALKERS[1])) / 2, String); /*}*/
/*missing{*/ copier("Copy still to pack", () => db.entries.filter((item) => !item.packed).map((item) => `${item.title} ${item.carrier}`)); /*}*/
