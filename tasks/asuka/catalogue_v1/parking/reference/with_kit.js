const SPACES = 4;
const parked = () => db.entries.filter((car) => !("paid" in car));
const gone = () => db.entries.filter((car) => "paid" in car);
const arrival = (car) => new Date(car.arrived).toISOString().slice(11, 16);

function fee(car) {
  const minutes = (Date.now() - car.arrived) / 60e3;
  const hours = /*fee.3{*/ Math.ceil(minutes / 60) /*} Math.ceil((minutes - 15) / 60) */;
  return /*fee{*/ minutes <= 15 ? 0 : /*}*/ Math.min(hours * {{rate}}, {{cap}});
}

function check(car) {
  /*spaces{*/ if (parked().length >= SPACES) return "Sorry, the car park is full."; /*}*/
  /*twice{*/ if (/*twice.3{*/ parked() /*} db.entries */.some((other) => same(other.title, car.title))) return "That car is already here."; /*}*/
}

app("Car park");
const cars = entries("Check in", { title: "Plate" }, check, () => ({ arrived: Date.now() }));
const log = () => gone().map((car) => [car.title, /*log{*/ car.paid.toFixed(2) /*}*/]).join("\n");
view("Booth", [cars.form, button("Export log", () => download("log.csv", log()))], () => [
  line(`Spaces free: ${SPACES - parked().length}`),
  line(`Takings: ${money(sum(gone(), (car) => car.paid))}`),
  list(parked().map((car) =>
    row(car.title, arrival(car), money(fee(car)), button("Check out", () => (car.paid = /*out{*/ fee(car) /*} 0 */)),
      /*lost{*/ button("Lost ticket", () => (car.paid = {{lost}})), /*}*/ cars.buttons(car).slice(2)))),
  list(gone().map((car) => row(car.title, `Paid ${money(car.paid)}`))),
]);
/*live{*/ setInterval(render, 60e3); /*}*/

/*waive{*/ entryAction("Waive fee", (car) => (car.paid = 0)); /*}*/
/*average{*/ figure("Average fee", () => mean(gone(), (car) => car.paid)); /*}*/
/*owing{*/ figure("Still to pay", () => sum(parked(), fee)); /*}*/
/*keys{*/ /*} addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault()); */
