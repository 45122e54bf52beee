/** Each player's points, by replaying the games. A game holds the places of its two players. */
function points() {
  const all = db.entries.map(() => {{base}});
  const runs = {};
  for (const [winner, loser] of db.games) {
    const run = (runs[[winner, loser]] = (runs[[winner, loser]] ?? 0) + 1);
    /*farming.3{*/ runs[[loser, winner]] = 0; /*}*/
    /*farming{*/ if (run > 3) continue; /*}*/
    const stake = {{stake}} /*upset{*/ * (all[loser] > all[winner] ? 2 : 1) /*}*/;
    all[winner] += stake;
    /*points{*/ all[loser] -= stake; /*}*/
  }
  return all;
}

function record({ winner, loser }) {
  /*sense{*/ if (winner === loser) return "A game needs two different players."; /*}*/
  db.games.push([winner, loser].map((name) => db.entries.findIndex((player) => player.title === name)));
}

const check = (player, others) => others.some((other) => same(other.title, player.title)) && "That player is already on the ladder.";

app("Lunchtime ladder", { games: [] });
backups();
const players = entries("Add player", { title: "Player name" }, check);
view("Players", [players.form], () => {
  const names = db.entries.map((player) => player.title);
  const all = points();
  const tally = (side, index) => db.games.filter((game) => game[side] === index).length;
  const standing = (index) => {
    const [wins, losses] = [tally(0, index), tally(1, index)];
    const place = 1 + all.filter((other) => /*ranks.3{*/ other > all[index] /*} other >= all[index] */).length /*ranks.3{*/ /*} - 1 */;
    return row(names[index], `Place ${place}`, `${all[index]} points`,
      /*record{*/ `Wins ${wins}`, `Losses ${losses}`, `${Math.round((100 * wins) / (wins + losses || 1))}%`, /*}*/
      /*rename{*/ players.buttons(db.entries[index])[0] /*}*/);
  };
  return [
    names.length > 1 && form("Record game", { winner: ["Winner", names], loser: ["Loser", names] }, record),
    list(/*ranks{*/ sorted([...names.keys()], (index) => -all[index]) /*} [...names.keys()] */.map(standing)),
  ];
});

/*rematch{*/ action("Same again", () => db.games.length && db.games.push(db.games.at(-1))); /*}*/
/*lead{*/ const best = (place) => sorted(points(), (each) => -each)[place];
figure("Lead", () => best(0) - best(1), String); /*}*/
/*final{*/ copier("Copy top two", () => sorted(points().map((each, index) => [db.entries[index].title, each]), ([, each]) => -each).slice(0, 2)); /*}*/
/*keys{*/ /*} addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault()); */
