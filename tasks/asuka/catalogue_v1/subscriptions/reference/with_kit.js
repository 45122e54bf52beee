const MONTHS = { Monthly: 1, Quarterly: /*cost{*/ 3 /*} 4 */, Yearly: 12 };
const active = () => db.entries.filter((each) => /*pause{*/ !each.paused /*} true */);
function nextPayment({ date, cycle }) {
  const next = new Date(date);
  /*due{*/ while (next / 86400e3 < today()) next.setUTCMonth(next.getUTCMonth() + /*due.3{*/ MONTHS[cycle] /*} 1 */); /*}*/
  return next / 86400e3;
}

function check(subscription, others) {
  if (!subscription.date) return "Please give the date.";
  /*sense{*/ if (!(subscription.price > 0)) return "The price must be above zero.";
  if (others.some((other) => /*sense.2{*/ same(other.title, subscription.title) /*} other.title === subscription.title */))
    return "You already have that one."; /*}*/
}

app("Subscriptions");
backups();
const fields = { title: "Name", price: ["Price", "number"], cycle: ["Billing cycle", Object.keys(MONTHS)], date: ["Next payment", "date"] };
const subscriptions = entries("Add subscription", fields, check);
view("What I pay for", [subscriptions.form], () => {
  const monthly = sum(active(), (each) => each.price / MONTHS[each.cycle]);
  const soon = active().filter((each) => nextPayment(each) <= today() + 30);
  return [
    line(`Per month: ${money(monthly)}`),
    line(`Per year: ${money(12 * monthly)}`),
    line(`Due soon: ${money(sum(soon, (each) => each.price))}`),
    /*limit{*/ monthly > {{limit}} && line("You are over your limit."), /*}*/
    list(
      sorted(found(db.entries), nextPayment).map((each) =>
        row(each.title, money(each.price), each.cycle, dateOf(nextPayment(each)),
          button(each.paused ? "Resume" : "Pause", () => (each.paused = !each.paused)), subscriptions.buttons(each)),
      ),
    ),
  ];
});

/*saving{*/ figure("Saved by pausing", () => sum(db.entries.filter((each) => each.paused), (each) => (12 * each.price) / MONTHS[each.cycle])); /*}*/
/*split{*/ entryAction("Share cost", (each) => (each.price /= 2)); /*}*/
/*text{*/ copier("Copy list", () => active().map((each) => `${each.title} ${money(each.price)}`)); /*}*/
