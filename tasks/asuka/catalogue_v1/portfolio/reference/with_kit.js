const worth = (holding) => holding.shares * holding.price;
const gain = (holding) => holding.shares * /*gain.2{*/ (holding.price - holding.cost) /*} Math.abs(holding.price - holding.cost) */;

const sell = (holding) => ({ shares }) => {
  /*short{*/ if (!(shares > 0) || shares > holding.shares) return "You can only sell shares that you have."; /*}*/
  /*sell{*/ holding.shares -= shares; /*}*/
  db.realised += shares * (holding.price - holding.cost) /*sell.2{*/ - {{fee}} /*}*/;
};

/** Fold a second purchase of a company into the first. */
function merge() {
  const last = db.entries.at(-1);
  const first = db.entries.find((each) => same(each.title, last.title));
  if (first === last) return;
  const shares = first.shares + last.shares;
  /*again.2{*/ first.cost = (first.shares * first.cost + last.shares * last.cost) / shares; /*}*/
  Object.assign(first, { shares, price: last.price });
  db.entries.pop();
}

app("My shares", { realised: 0 });
backups();
const fields = { title: "Company", shares: ["Shares", "number"], cost: ["Price paid", "number"], price: ["Today's price", "number"] };
const holdings = entries("Add holding", fields, (holding) => !(holding.shares > 0) && "Please give the number of shares.");
view("Holdings", [holdings.form], () => {
  /*again{*/ merge(); /*}*/
  const total = sum(db.entries, worth);
  return [
    line(`Total value: ${money(total)}`),
    line(`Total gain: ${money(sum(db.entries, gain))}`),
    line(`Realised: ${money(db.realised)}`),
    list(
      /*weights{*/ sorted(db.entries, (each) => -worth(each)) /*} db.entries */.map((each) =>
        row(each.title, `${each.shares} shares`, money(worth(each)), `${((100 * worth(each)) / total).toFixed(1)}% of all`,
          /*gain{*/ money(gain(each)), `${(100 * (each.price / each.cost - 1)).toFixed(1)}%`, /*}*/
          ask("Update price", { price: ["New price", "number"] }, (values) => /*price{*/ Object.assign(each, values) /*} null */),
          ask("Sell", { shares: ["Shares to sell", "number"] }, sell(each)), holdings.buttons(each)),
      ),
    ),
  ];
});

/*split{*/ entryAction("Split 2 for 1", (each) => Object.assign(each, { shares: 2 * each.shares, cost: each.cost / 2, price: each.price / 2 })); /*}*/
/*cash{*/ figure("If I sold everything", () => sum(db.entries, (each) => worth(each) - {{fee}})); /*}*/
/*adviser{*/ copier("Copy for adviser", () => db.entries.filter((each) => gain(each) < 0).map((each) => `${each.title} ${money(gain(each))}`)); /*}*/
