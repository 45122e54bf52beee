// What reference apps share, so that a task's `reference/with_kit.js` holds only its own rules.
// The app's data is `db`. A handler changes it, or else returns a sentence that says why not.
let db = { entries: [] };
const views = new Map();
const settings = { keeps: false, searches: false, keys: false, undoSteps: 0 };
const past = [];
const figures = [];
const entryActions = [];
let currentView;

const $ = (selector) => document.querySelector(selector);
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const sum = (list, size = (each) => each) => list.reduce((total, each) => total + size(each), 0);
const sorted = (list, key) => list.toSorted((a, b) => (key(a) > key(b)) - (key(a) < key(b)));
const same = (one, other) => one.toLowerCase() === other.toLowerCase();
const money = (amount) => `${amount < 0 ? "-" : ""}$${Math.abs(amount).toFixed(2)}`;
const dayOf = (date) => Date.parse(date) / 86400e3;
const dateOf = (day) => new Date(day * 86400e3).toISOString().slice(0, 10);
const today = () => Math.floor(Date.now() / 86400e3);
const weekday = (day) => new Date(day * 86400e3).getUTCDay();
const range = (start, stop) => Array.from({ length: stop - start }, (_, index) => start + index);
const minutesOf = (time) => time.split(":").reduce((high, low) => 60 * high + Number(low), 0);
const timeOf = (minutes) =>
  [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, "0")).join(":");

/** Run `handler`, and show its complaint or else the new state. Returns whether it went through. */
function change(handler, alert = $("#problem")) {
  const before = JSON.stringify(db);
  const result = handler();
  $("#problem").textContent = "";
  alert.textContent = typeof result === "string" ? result : "";
  if (alert.textContent) return false;
  if (JSON.stringify(db) !== before) past.push(before);
  past.splice(0, past.length - settings.undoSteps);
  render();
  return true;
}

function render() {
  if (settings.keeps) localStorage.db = JSON.stringify(db);
  const { section, output, draw } = views.get(currentView);
  if (!section.isConnected) $("main").replaceChildren(section);
  output.replaceChildren(...draw().flat().filter(Boolean), ...figures.map((each) => each()));
  for (const tab of $("nav").children) tab.ariaSelected = tab.textContent === currentView;
}

/** A tab. `fixed` are its forms and filters, and `draw` returns all that follows from `db`. */
function view(name, fixed, draw) {
  const output = make("div");
  views.set(name, { section: make("section", {}, make("h2", {}, name), fixed, output), output, draw });
  currentView ??= name;
  $("nav").append(make("button", { role: "tab", onclick: () => ((currentView = name), render()) }, name));
}

const line = (text) => make("p", {}, text);
const button = (label, handler) => make("button", { onclick: () => change(handler) }, label);
const part = (each) => (each instanceof Node ? each : make("span", {}, String(each)));
const row = (name, ...parts) => make("li", {}, make("b", {}, name), parts.flat().filter(Boolean).map(part));
const list = (rows) => (rows.length ? make("ul", {}, rows) : line("Nothing here yet."));
const table = (headings, rows) =>
  make("table", {}, [headings, ...rows].map((cells, index) =>
    make("tr", {}, cells.map((cell) => make(index ? "td" : "th", {}, String(cell))))));

/** `fields` maps each key to a label, or to a label and either an input's type or the choices. */
function form(label, fields, handler, initial = {}) {
  const inputs = Object.entries(fields).map(([key, field]) => {
    const [name, kind = "text"] = [field].flat();
    const input = Array.isArray(field[1])
      ? make("select", {}, field[1].map((choice) => make("option", {}, choice)))
      : make("input", { type: kind, step: "any" });
    if (key in initial) input.value = initial[key];
    return { key, input, element: make("label", {}, name, input) };
  });
  const alert = make("p", { role: "alert" });
  const valueOf = ({ type, value }) => (type === "number" ? Number(value) : value.trim());
  function send(event) {
    event.preventDefault();
    const values = Object.fromEntries(inputs.map(({ key, input }) => [key, valueOf(input)]));
    if (!change(() => handler(values), alert)) return;
    event.target.reset();
    if (event.target.closest("dialog")) $("dialog").close();
    else if (settings.keys) inputs[0].input.focus();
  }
  const elements = inputs.map(({ element }) => element);
  return make("form", { onsubmit: send }, elements, make("button", {}, label), alert);
}

/** A button that opens a form in a dialog. */
function ask(label, fields, handler, initial, send = label) {
  function open() {
    const cancel = make("button", { onclick: () => $("dialog").close() }, "Cancel");
    $("dialog").replaceChildren(form(send, fields, handler, initial), cancel);
    $("dialog").showModal();
  }
  return make("button", { onclick: open }, label);
}

/**
 * The main list: its form, and the buttons of an entry. `check(values, others)` returns a complaint
 * or nothing. `fresh` gives what a new entry has besides its fields.
 */
function entries(label, fields, check, fresh = () => ({})) {
  const others = (entry) => db.entries.filter((each) => each !== entry);
  const complaint = (values, old) => (values.title ? check(values, others(old)) : "Please fill in the name.");
  const add = (values) => complaint(values) || db.entries.push({ ...fresh(), ...values });
  const edit = (old) => (values) => complaint({ ...old, ...values }, old) || Object.assign(old, values);
  const remove = (old) => () => (db.entries = others(old));
  return {
    form: form(label, fields, (values) => /*add{*/ add(values) /*} null */),
    buttons: (entry, shown = {}) => [
      /*edit{*/ ask("Edit", fields, edit(entry), { ...entry, ...shown }, "Save"), /*}*/
      /*delete{*/ button("Delete", remove(entry)), /*}*/
      ...entryActions.map(([name, handler]) => button(name, () => handler(entry, others(entry)))),
    ],
  };
}

const searchBox = make("input", { type: "search", oninput: () => render() });
const found = (entries) =>
  entries.filter(
    ({ title }) => /*search{*/ title.toLowerCase().includes(searchBox.value.toLowerCase()) /*} true */,
  );

/** A drop-down that narrows a list. `allows` says whether it lets an entry of that kind through. */
function filter(label, choices) {
  const options = ["All", ...choices].map((choice) => make("option", {}, choice));
  const select = make("select", { onchange: () => render() }, options);
  const allows = (kind) => ["All", kind].includes(select.value);
  return Object.assign(make("label", {}, label, select), { allows });
}

function download(name, text) {
  make("a", { download: name, href: URL.createObjectURL(new Blob([text])) }).click();
}

function chooser(label, accept, handler) {
  async function onchange({ target }) {
    const text = await target.files[0].text();
    target.value = "";
    change(() => handler(text));
  }
  return make("label", {}, label, make("input", { type: "file", accept, onchange }));
}

/** A chooser for a CSV file. `handler` gets the cells of each line after the header. */
const csvChooser = (label, handler) =>
  chooser(label, ".csv", (text) => {
    for (const each of text.split(/\r?\n/).slice(1).filter(Boolean)) handler(each.split(","));
  });

/** A line under every view. It is left out while `compute` gives no number. */
function figure(label, compute, format = money) {
  figures.push(() => (Number.isFinite(compute()) ? line(`${label}: ${format(compute())}`) : ""));
}
const action = (label, handler) => $("#tools").append(button(label, handler));
const copier = (label, rows) => action(label, () => navigator.clipboard.writeText(rows().join("\n")));
/** A button on each entry. `handler` gets the entry and all the others. */
const entryAction = (label, handler) => entryActions.push([label, handler]);
const mean = (list, size) => sum(list, size) / list.length;
const most = (list, size) => Math.max(...list.map(size));

function undo() {
  if (past.length) db = JSON.parse(past.pop());
  render();
}

function restore(text) {
  try {
    const saved = JSON.parse(text);
    if (!Array.isArray(saved.entries)) throw new TypeError();
    db = saved;
  } catch {
    /*backup.3{*/ return "That file is not a valid backup."; /*} db.entries = []; */
  }
}

/** Name the app, and give it the everyday features whose criteria its task has. */
function app(title, data = {}) {
  document.title = $("h1").textContent = title;
  Object.assign(db, data);
  /*keep{*/ settings.keeps = true; /*}*/
  /*keys{*/ settings.keys = true; /*}*/
  /*undo{*/ settings.undoSteps = /*undo.3{*/ 50 /*} 1 */; /*}*/
  if (settings.keeps && localStorage.db) db = JSON.parse(localStorage.db);
  $("#tools").append(make("label", {}, "Search", searchBox), make("button", { onclick: undo }, "Undo"));
}

function backups() {
  const save = () => download("backup.json", JSON.stringify(/*backup{*/ db /*} {} */));
  $("#tools").append(button("Export backup", save), chooser("Restore backup", ".json", restore));
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey && event.key === "z" && settings.keys) (event.preventDefault(), undo());
});
