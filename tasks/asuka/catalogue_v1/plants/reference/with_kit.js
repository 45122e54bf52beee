const ROOMS = ["Kitchen", "Bedroom", "{{room}}"];
const due = (plant) => plant.watered + plant.every + plant.delay;
const thirsty = () => db.entries.filter((plant) => due(plant) <= today());
const water = (plant) =>
  Object.assign(plant, { watered: /*water{*/ today() /*} due(plant) */, /*snooze.2{*/ delay: 0 /*}*/ });

function check(plant) {
  /*sense{*/ if (!(plant.every > 0 && plant.dose > 0)) return "The days and the amount must be above zero."; /*}*/
}

app("Houseplants");
backups();
const fields = { title: "Plant name", room: ["Room", ROOMS], every: ["Days between waterings", "number"], dose: ["Millilitres", "number"] };
const plants = entries("Add plant", fields, check, () => ({ watered: today(), delay: 0 }));
const room = filter("Filter by room", ROOMS);
const waterAll = button("Water all due", () => /*all{*/ /*all.2{*/ thirsty() /*} db.entries */.forEach(water) /*} null */);
view("Plants", [plants.form, room, waterAll], () => [
  line(`One round: ${sum(db.entries, (plant) => plant.dose)} ml`),
  line(`Needed today: ${sum(thirsty(), (plant) => plant.dose)} ml`),
  list(
    /*rooms{*/ sorted(found(db.entries), due) /*} found(db.entries) */
      .filter((plant) => room.allows(plant.room))
      .map((plant) =>
        row(plant.title, plant.room, dateOf(due(plant)), /*today{*/ due(plant) < today() && "Overdue", /*}*/
          button("Watered", () => water(plant)), button("Put off", () => { /*snooze{*/ plant.delay += {{delay}}; /*}*/ }), plants.buttons(plant)),
      ),
  ),
]);

/*winter{*/ entryAction("Winter mode", (plant) => (plant.every *= 2)); /*}*/
/*neighbour{*/ copier("Copy for neighbour", () => db.entries.filter((plant) => due(plant) <= today() + 10).map((plant) => `${plant.title} ${plant.room} ${plant.dose} ml`)); /*}*/
/*weekly{*/ figure("Per week", () => sum(db.entries, (plant) => (7 * plant.dose) / plant.every), Math.round); /*}*/
