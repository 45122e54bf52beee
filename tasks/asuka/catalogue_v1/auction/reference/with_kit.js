const highest = (lot) => lot.bids.at(-1);
const raised = (lots) => sum(lots, (lot) => /*total{*/ highest(lot)?.amount ?? 0 /*} sum(lot.bids, (bid) => bid.amount) */);
const least = (lot) => (highest(lot) ? highest(lot).amount + /*step{*/ {{step}} /*} 1 */ : /*floor{*/ lot.floor /*} 1 */);

const bid = (lot) => (offer) => {
  if (!offer.bidder) return "Please give the bidder's name.";
  if (offer.amount < least(lot) /*step.2{*/ /*} + 0.01 */) return "That bid is too low.";
  /*own{*/ if (/*own.3{*/ same(highest(lot)?.bidder ?? "", offer.bidder) /*} lot.bids.some((each) => same(each.bidder, offer.bidder)) */)
    return "They already lead on this lot."; /*}*/
  /*bids{*/ lot.bids.push(offer); /*}*/
};

function bills() {
  const won = db.entries.filter((lot) => lot.closed && highest(lot));
  const byWinner = Object.groupBy(won, (lot) => highest(lot).bidder /*bills{*/ .toLowerCase() /*}*/);
  return Object.values(byWinner).map((lots) => row(highest(lots[0]).bidder, money(raised(lots))));
}

app("Silent auction");
/*retract{*/ /*} settings.undoSteps = 0; */
const lots = entries("Add lot", { title: "Lot name", floor: ["Starting price", "number"] }, () => {}, () => ({ bids: [] }));
const results = () => db.entries.map((lot) => [lot.title, highest(lot)?.bidder, highest(lot)?.amount]).join("\n");
view("Lots", [lots.form, button("Export results", () => download("results.csv", results()))], () => [
  list(
    found(db.entries).map((lot) =>
      row(lot.title, `From ${money(lot.floor)}`, highest(lot) && [highest(lot).bidder, money(highest(lot).amount)],
        lot.closed ? "Sold" : [
          `Next ${money(least(lot))}`,
          ask("Place bid", { bidder: "Bidder", amount: ["Bid amount", "number"] }, bid(lot)),
          button("Close lot", () => { /*close{*/ lot.closed = true; /*}*/ }),
        ],
        lots.buttons(lot)),
    ),
  ),
  line(`Total raised: ${money(raised(db.entries))}`),
]);
view("Winners", [], () => [list(bills())]);

/*above{*/ figure("Above starting prices", () => sum(db.entries.filter(highest), (lot) => highest(lot).amount - lot.floor)); /*}*/
/*halve{*/ entryAction("Halve price", (lot) => (lot.floor /= 2)); /*}*/
/*unsold{*/ copier("Copy unsold lots", () => db.entries.filter((lot) => !highest(lot)).map((lot) => `${lot.title} ${lot.floor}`)); /*}*/
