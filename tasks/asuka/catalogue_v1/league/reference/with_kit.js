const TEAMS = ["{{one}}", "{{two}}", "{{three}}", "{{four}}"];

function standing(team) {
  const scores = db.entries.flatMap((match) => {
    if (match.home === team) return [[match.scored, match.conceded]];
    return match.away === team ? [[match.conceded, match.scored]] : [];
  });
  const earned = ([own, other]) =>
    (own > other ? {{win}} : own === other ? /*points{*/ {{draw}} /*} 1 */ : 0) /*bonus{*/ + (own >= 6 /*bonus.2{*/ /*} && own > other */) /*}*/;
  const goals = sum(scores, ([own]) => own);
  return { team, played: scores.length, goals, difference: goals - sum(scores, ([, other]) => other), points: sum(scores, earned) };
}
const ahead = (a, b) => b.points - a.points /*ranks{*/ || b.difference - a.difference /*ranks.3{*/ || b.goals - a.goals /*} || b.team.localeCompare(a.team) */ /*} || b.team.localeCompare(a.team) */;

function check(match, others) {
  /*goals{*/ if (![match.scored, match.conceded].every((goals) => Number.isInteger(goals) && goals >= 0)) return "Goals must be whole numbers."; /*}*/
  /*fixtures{*/ if (match.home === match.away) return "A team can't play itself.";
  if (others.some((other) => other.home === match.home && other.away === match.away)) return "That match is already in."; /*}*/
}

app("Five-a-side league");
backups();
const fields = {
  title: "Referee",
  home: ["Home team", TEAMS],
  away: ["Away team", TEAMS],
  scored: ["Home goals", "number"],
  conceded: ["Away goals", "number"],
};
const matches = entries("Add match", fields, check);
const team = filter("Filter by team", TEAMS);
view("Results", [matches.form, team], () => [
  list(
    found(db.entries)
      /*team{*/ .filter((match) => team.allows(match.home) /*team.1{*/ || team.allows(match.away) /*}*/) /*}*/
      .map((match) => row(match.title, match.home, `${match.scored} : ${match.conceded}`, match.away, matches.buttons(match))),
  ),
]);
view("Table", [], () => [
  table(
    ["Team", "Played", "GF", "GD", "Points"],
    TEAMS.map(standing).sort(ahead).map((each) => [each.team, each.played, each.goals, each.difference, each.points]),
  ),
]);

/*season{*/ figure("Goals per match", () => mean(db.entries, (match) => match.scored + match.conceded), (goals) => goals.toFixed(2));
figure("Matches to play", () => 12 - db.entries.length, String); /*}*/
/*swap{*/ entryAction("Swap score", (match) => ([match.scored, match.conceded] = [match.conceded, match.scored])); /*}*/
/*chat{*/ copier("Copy table", () => TEAMS.map(standing).sort(ahead).map((each) => `${each.team} ${each.points}`)); /*}*/
