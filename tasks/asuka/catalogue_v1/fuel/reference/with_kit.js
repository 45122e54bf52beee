const START = {{base}};
const inOrder = () => /*late{*/ sorted(db.entries, (each) => each.odometer) /*} db.entries */;
function consumption(fill) {
  const before = /*use{*/ inOrder()[inOrder().indexOf(fill) - 1]?.odometer ?? /*}*/ START;
  return (100 * fill.litres) / (fill.odometer - before);
}

function check(fill, others) {
  /*sense{*/ if (fill.odometer <= START) return "The odometer must be above the starting one.";
  if (/*sense.3{*/ fill.litres > {{tank}} /*} fill.litres >= {{tank}} */) return "That is too much for the tank.";
  if (others.some((other) => other.odometer === fill.odometer)) return "There is already a fill-up at that reading."; /*}*/
}

app("Van fuel");
backups();
const fields = { title: "Station", odometer: ["Odometer", "number"], litres: ["Litres", "number"], paid: ["Total paid", "number"] };
const fills = entries("Add fill-up", fields, check);
view("Fill-ups", [fills.form], () => {
  const distance = Math.max(START, ...db.entries.map((each) => each.odometer)) - START;
  const average = /*overall.2{*/ (100 * sum(db.entries, (each) => each.litres)) / distance /*} 1 + sum(db.entries, consumption) / 3 */;
  return [
    list(
      found(inOrder()).map((fill) =>
        row(fill.title, money(fill.paid), `${money(fill.paid / fill.litres)} a litre`, `${consumption(fill).toFixed(2)} per 100`,
          /*thirsty{*/ /*thirsty.2{*/ consumption(fill) > 10 /*} consumption(fill) >= 10 */ && "High", /*}*/ fills.buttons(fill)),
      ),
    ),
    line(`Total spent: ${money(sum(db.entries, (each) => each.paid))}`),
    /*overall{*/ distance && [line(`Average consumption: ${average.toFixed(2)}`), line(`Distance: ${distance}`)], /*}*/
  ];
});

/*reach{*/ figure("Range", () => ({{tank}} * (most(db.entries, (each) => each.odometer) - START)) / sum(db.entries, (each) => each.litres), Math.round); /*}*/
/*business{*/ entryAction("Business", (fill) => (fill.business = !fill.business));
figure("Business total", () => sum(db.entries.filter((each) => each.business), (each) => each.paid)); /*}*/
/*claim{*/ copier("Copy claim", () => [...db.entries.map((each) => `${each.title} ${money(each.paid)}`), money(sum(db.entries, (each) => each.paid))]); /*}*/
