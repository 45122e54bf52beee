const CABINS = { "{{one}}": { sleeps: 2, rate: {{low}} }, "{{two}}": { sleeps: 5, rate: {{high}} } };
const nights = (stay) => dayOf(stay.departure) - dayOf(stay.arrival);
const share = (stay) => /*week{*/ /*week.2{*/ nights(stay) >= 7 /*} nights(stay) >= 6 */ ? 1 - {{off}} / 100 : 1 /*} 1 */;
const price = (stay) => nights(stay) * CABINS[stay.cabin].rate * share(stay) /*price{*/ + {{clean}} /*}*/;
const owed = (stay) => price(stay) - stay.paid;

function check(stay, others) {
  /*sense{*/ if (!(nights(stay) > 0)) return "The departure must come after the arrival.";
  if (stay.people > CABINS[stay.cabin].sleeps) return "That is too many people for the cabin."; /*}*/
  /*clash{*/ const overlaps = (other) =>
    /*clash.3{*/ stay.arrival < other.departure /*} stay.arrival <= other.departure */ && other.arrival < stay.departure;
  if (others.some((other) => other.cabin === stay.cabin && overlaps(other))) return "The cabin is already taken then."; /*}*/
}

const pay = (stay) => ({ amount }) => {
  if (amount > owed(stay)) return "That is more than they owe, so it can't be taken.";
  /*payments{*/ stay.paid = /*payments.2{*/ stay.paid + /*}*/ amount; /*}*/
};

app("Lakeside cabins");
const fields = {
  title: "Guest name",
  cabin: ["Cabin", Object.keys(CABINS)],
  arrival: ["Arrival", "date"],
  departure: ["Departure", "date"],
  people: ["People", "number"],
};
const stays = entries("Add stay", fields, check, () => ({ paid: 0 }));
const cabin = filter("Filter by cabin", Object.keys(CABINS));
view("Stays", [stays.form, cabin], () => [
  list(
    /*order{*/ sorted(found(db.entries), (stay) => stay.arrival) /*} found(db.entries) */
      .filter((stay) => cabin.allows(stay.cabin))
      .map((stay) =>
        row(stay.title, stay.cabin, `${stay.arrival} to ${stay.departure}`, money(price(stay)), `${money(owed(stay))} left`,
          ask("Record payment", { amount: ["Amount", "number"] }, pay(stay)), stays.buttons(stay)),
      ),
  ),
  line(`Total: ${money(sum(db.entries, price))}`),
  line(`Outstanding: ${money(sum(db.entries, owed))}`),
]);

/*nightly{*/ figure("Average per night", () => sum(db.entries, price) / sum(db.entries, nights)); /*}*/
/*cleaner{*/ copier("Copy for cleaner", () => db.entries.map((stay) => [stay.cabin, stay.departure])); /*}*/
/*extend{*/ entryAction("Extra night", (stay, others) => {
  const departure = dateOf(dayOf(stay.departure) + 1);
  return check({ ...stay, departure }, others) || Object.assign(stay, { departure });
}); /*}*/
