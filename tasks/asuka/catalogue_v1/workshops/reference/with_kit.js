const WORKSHOPS = { "{{one}}": { price: {{low}}, places: 2 }, "{{two}}": { price: {{high}}, places: 3 } };
const NAMES = Object.keys(WORKSHOPS);
const signedUp = (name) => db.entries.filter((each) => each.workshop === name);
const placed = (name) =>
  /*wait{*/ signedUp(name) /*promote{*/ /*} .filter((each) => !each.waited) */ .slice(0, WORKSHOPS[name].places) /*} signedUp(name) */;
const waiting = (name) => signedUp(name).filter((each) => !placed(name).includes(each));

function income() {
  const [first, second] = NAMES.map(/*both.2{*/ placed /*} signedUp */);
  const inBoth = first.filter((each) => second.some((other) => same(each.title, other.title)));
  return sum(NAMES, (name) => placed(name).filter((each) => !each.free).length * WORKSHOPS[name].price) /*both{*/ - {{off}} * inBoth.length /*}*/;
}

function check(person, others) {
  /*twice{*/ if (others.some((other) => same(other.title, person.title) /*twice.2{*/ && other.workshop === person.workshop /*}*/))
    return "They are already signed up."; /*}*/
}

app("Pottery workshops");
const people = entries("Sign up", { title: "Name", workshop: ["Workshop", NAMES] }, check);
const register = () => NAMES.flatMap(/*register{*/ placed /*} signedUp */).map((each) => [each.title, each.workshop]).join("\n");
view("Sign-ups", [people.form, button("Export register", () => download("register.csv", register()))], () => {
  for (const person of NAMES.flatMap(waiting)) person.waited = true;
  return [
    line(`Total income: ${money(income())}`),
    NAMES.map((name) =>
      make("section", {}, make("h3", {}, name), /*places{*/ line(`Places left: ${WORKSHOPS[name].places - placed(name).length}`), /*}*/
        list(found(signedUp(name)).map((each) => row(each.title, waiting(name).includes(each) && "Waiting", people.buttons(each))))),
    ),
  ];
});

/*gift{*/ entryAction("Free place", (person) => (person.free = true)); /*}*/
/*missed{*/ figure("Lost income", () => sum(NAMES, (name) => waiting(name).length * WORKSHOPS[name].price)); /*}*/
/*ring{*/ copier("Copy waiting list", () => NAMES.flatMap(waiting).map((person) => person.title)); /*}*/
