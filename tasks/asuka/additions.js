// Added to the reference of a task whose `[based_on]` has `additions`. They run after each render.
const addedPanel = document.body.appendChild(document.createElement("footer"));
const earlierStates = [];

function renderAdditions() {
  addedPanel.replaceChildren();
  const element = (tag, more) => Object.assign(document.createElement(tag), more);
  const print = (textContent) => addedPanel.append(element("p", { textContent }));
  const action = (textContent, change) =>
    addedPanel.append(element("button", { textContent, onclick: () => (change(), render()) }));
  const download = (name, rows) =>
    element("a", {
      download: name,
      href: URL.createObjectURL(new Blob([rows.join("\n")])),
    }).click();
  const added = (some, size) => some.reduce((total, each) => total + size(each), 0);
  const undoable = (state, restore) => {
    if (earlierStates.at(-1) !== JSON.stringify(state)) earlierStates.push(JSON.stringify(state));
    if (earlierStates.length > 1)
      action("Undo", () => (earlierStates.pop(), restore(JSON.parse(earlierStates.at(-1)))));
  };
  // ADDITIONS
}
