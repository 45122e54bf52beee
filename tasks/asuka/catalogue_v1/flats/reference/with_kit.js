const points = (flat) => {{first}} * flat.location + /*score.1{*/ {{second}} /*} 3 */ * flat.space + 2 * flat.light;
const score = (flat) => points(flat) /*dark{*/ / (flat.light <= /*dark.2{*/ 2 /*} 3 */ ? 2 : 1) /*}*/;
const affordable = (flat) => /*best.4{*/ flat.rent <= {{limit}} /*} flat.rent < {{limit}} */;

function check(flat) {
  /*marks{*/ if (![flat.location, flat.space, flat.light].every((mark) => mark >= 1 && mark <= 10)) return "Marks must be from 1 to 10."; /*}*/
}

app("Which flat?");
backups();
const fields = { title: "Name", rent: ["Rent", "number"], location: ["Location", "number"], space: ["Space", "number"], light: ["Light", "number"] };
const flats = entries("Add flat", fields, check);
const order = filter("Sort", ["Cheapest"]);
view("Flats", [flats.form, order], () => {
  const byRent = sorted(db.entries, (flat) => flat.rent);
  const ranking = /*score{*/ sorted(/*score.3{*/ byRent /*} db.entries */, (flat) => -score(flat)) /*} db.entries */;
  const best = /*best{*/ ranking.find(affordable) /*} ranking[0] */;
  return [
    best && line(`Average rent: ${money(sum(byRent, (flat) => flat.rent) / byRent.length)}`),
    list(
      found(order.allows("By score") ? ranking : byRent).map((flat) =>
        row(flat.title, money(flat.rent), `Score ${score(flat)}`, /*value{*/ `${money(flat.rent / score(flat))} a point`, /*}*/
          flat === best && "Best", !affordable(flat) && "Over budget", flats.buttons(flat)),
      ),
    ),
  ];
});

/*haggle{*/ entryAction("Haggle", (flat) => (flat.rent *= 0.95)); /*}*/
/*shortlist{*/ copier("Copy shortlist", () => sorted(db.entries.filter(affordable), (flat) => -score(flat)).slice(0, 2).map((flat) => flat.title)); /*}*/
/*sweep{*/ action("Remove over budget", () => (db.entries = db.entries.filter(affordable))); /*}*/
