const NUMBERS = { "{{one}}": 800, "{{two}}": 1000, "{{three}}": 1250 };
const corrected = (boat) =>
  Math.round(/*correct{*/ ((boat.time /*penalty.1{*/ /*} + boat.penalty */) * 1000) / NUMBERS[boat.kind] /*} boat.time */) + /*penalty.1{*/ boat.penalty /*} 0 */;

function check(boat, others) {
  if (!(boat.kind in NUMBERS)) return "That class is unknown.";
  /*sense{*/ if (!(boat.time > 0)) return "The time must be above zero.";
  if (others.some((other) => same(other.title, boat.title))) return "That boat already has a result."; /*}*/
}

function imported([title, kind, time]) {
  const boat = { title, kind, time: Number(time), penalty: 0 };
  /*sheet{*/ if (!check(boat, db.entries)) db.entries.push(boat); /*}*/
}

app("Club racing");
const fields = { title: "Boat name", kind: ["Class", Object.keys(NUMBERS)], time: ["Elapsed time", "number"] };
const boats = entries("Add boat", fields, check, () => ({ penalty: 0 }));
const kind = filter("Filter by class", Object.keys(NUMBERS));
view("Results", [boats.form, kind, csvChooser("Import CSV", imported)], () => {
  const fleet = sorted(db.entries, /*places{*/ corrected /*} (boat) => boat.time */);
  const place = (boat) => 1 + /*ties{*/ fleet.findIndex((other) => corrected(other) === corrected(boat)) /*} fleet.indexOf(boat) */;
  return [
    fleet.length && line(`Average corrected time: ${(sum(fleet, corrected) / fleet.length).toFixed(1)}`),
    list(
      fleet.filter((boat) => /*classes{*/ kind.allows(boat.kind) /*} true */).map((boat) =>
        row(boat.title, `Place ${place(boat)}`, boat.kind, `${corrected(boat)} s`, `${corrected(boat) - corrected(fleet[0])} behind`,
          /*penalty{*/ button("Add penalty", () => (boat.penalty += {{penalty}})), /*}*/ boats.buttons(boat)),
      ),
    ),
  ];
});

/*retire{*/ entryAction("Retired", (boat, others) => (db.entries = others)); /*}*/
/*podium{*/ copier("Copy podium", () => sorted(db.entries, corrected).slice(0, 3).map((boat) => `${boat.title} ${corrected(boat)}`)); /*}*/
/*spread{*/ figure("Spread", () => most(db.entries, corrected) + most(db.entries, (boat) => -corrected(boat)), String); /*}*/
