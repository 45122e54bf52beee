const SEATS = { "{{one}}": 6, "{{two}}": 8, "{{three}}": 10 };
const TABLES = Object.keys(SEATS);
const heads = (parties) => sum(parties, (party) => party.size);
const at = (name, parties = db.entries) => parties.filter((party) => party.table === name);

function check(party, others) {
  /*sense{*/ if (!(party.size >= 1)) return "A party needs at least one person.";
  if (others.some((other) => same(other.title, party.title))) return "That party is already seated."; /*}*/
  /*full{*/ if (heads(at(party.table, others)) + party.size > SEATS[party.table] /*full.2{*/ /*} - 1 */) return "There is not enough room there."; /*}*/
  /*alone{*/ if (party.size === 1 /*alone.2{*/ && party.table === "{{three}}" /*}*/) return "That table is only for groups."; /*}*/
}

const moveTo = (party, name) =>
  button(`Move to ${name}`, () =>
    check({ ...party, table: name }, db.entries.filter((each) => each !== party)) /*move{*/ || Object.assign(party, { table: name }) /*}*/);

app("Seating plan");
backups();
const parties = entries("Add party", { title: "Party name", size: ["People", "number"], table: ["Table", TABLES] }, check);
view("Tables", [parties.form], () => [
  line(`Total guests: ${heads(db.entries)}`),
  line(`Total cost: ${money(heads(db.entries) * {{head}})}`),
  TABLES.map((name) =>
    make("section", {}, make("h3", {}, name), /*seats{*/ line(`Seats free: ${SEATS[name] - heads(at(name))}`), /*}*/
      list(found(at(name)).map((party) =>
        row(party.title, `Party of ${party.size}`, TABLES.filter((other) => other !== name).map((other) => moveTo(party, other)), parties.buttons(party))))),
  ),
]);

/*plus{*/ entryAction("Plus one", (party, others) => check({ ...party, size: party.size + 1 }, others) || party.size++); /*}*/
/*caterer{*/ copier("Copy for caterer", () => TABLES.map((name) => `${name}: ${heads(at(name))}`)); /*}*/
/*replies{*/ entryAction("Confirm", (party) => (party.confirmed = !party.confirmed));
figure("Confirmed guests", () => heads(db.entries.filter((party) => party.confirmed)), String); /*}*/
