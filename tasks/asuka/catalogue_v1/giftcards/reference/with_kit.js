const MOST = {{most}};
const lastDay = (card) => card.day + {{days}};
const expired = (card) => /*expiry{*/ /*expiry.2{*/ today() > lastDay(card) /*} today() >= lastDay(card) */ /*} false */;
const rounded = (amount) => Math.round(100 * amount) / 100;

function check(card, others) {
  /*codes{*/ if (!(card.balance >= 10 && card.balance <= MOST)) return `The value must be from $10 to ${money(MOST)}.`;
  if (others.some((other) => same(other.title, card.title))) return "That code is already in use."; /*}*/
}

const spend = (card) => ({ amount }) => {
  if (expired(card)) return "That card can't be used any more.";
  /*floor{*/ if (!(amount > 0) || amount > card.balance) return "The amount must be between zero and the balance."; /*}*/
  /*spend{*/ card.balance = rounded(card.balance - amount); /*}*/
  card.spent = (card.spent ?? 0) + amount;
};

const topUp = (card) => ({ amount }) => {
  const extra = /*bonus{*/ amount >= 50 ? {{bonus}} : /*}*/ 0;
  if (card.balance + amount /*bonus.3{*/ + extra /*}*/ > MOST) return "That is too much for one card.";
  /*top{*/ card.balance = rounded(card.balance + amount + extra); /*}*/
};

app("Gift cards");
backups();
const cards = entries("Issue card", { title: "Code", balance: ["Value", "number"] }, check, () => ({ day: today() }));
view("Cards", [cards.form], () => [
  line(`Total owed: ${money(sum(db.entries.filter((card) => !expired(card)), (card) => card.balance))}`),
  list(found(db.entries).map((card) =>
    row(card.title, money(card.balance), expired(card) ? "Expired" : `Until ${dateOf(lastDay(card))}`,
      ask("Spend", { amount: ["Amount to spend", "number"] }, spend(card)),
      ask("Top up", { amount: ["Top-up amount", "number"] }, topUp(card)), cards.buttons(card)))),
]);

/*extend{*/ entryAction("Extend", (card) => (card.day += 30)); /*}*/
/*message{*/ entryAction("Copy balance", (card) => navigator.clipboard.writeText(`${card.title}: ${money(card.balance)} until ${dateOf(lastDay(card))}`)); /*}*/
/*used{*/ figure("Total spent", () => sum(db.entries, (card) => card.spent ?? 0)); /*}*/
