// Runs in the app's own world, after clock.js. It stands in for the file chooser, downloads and the
// clipboard, which a real browser would serve at moments of its own choosing.
(() => {
  const MAX_EXPORT_CHARS = 200_000;
  const announce = (name, text) => {
    const detail = JSON.stringify({ name, text: text.slice(0, MAX_EXPORT_CHARS) });
    dispatchEvent(new CustomEvent("teamgym:exported", { detail }));
  };
  /** Keep the page's time still until `work` is done. */
  const awaited = (work) => {
    unfinished++;
    const done = () => unfinished--;
    work.then(done, done);
    return work;
  };

  for (const method of ["text", "arrayBuffer"]) {
    const original = Blob.prototype[method];
    Blob.prototype[method] = function () {
      return awaited(original.call(this));
    };
  }
  for (const method of ["readAsText", "readAsDataURL", "readAsArrayBuffer"]) {
    const original = FileReader.prototype[method];
    FileReader.prototype[method] = function (...args) {
      original.apply(this, args);
      awaited(new Promise((end) => this.addEventListener("loadend", end)));
    };
  }

  const blobs = new Map();
  const createObjectURL = URL.createObjectURL;
  URL.createObjectURL = (blob) => {
    const address = createObjectURL(blob);
    blobs.set(address, blob);
    return address;
  };
  const copy = (text) => announce("clipboard.txt", String(text));
  if (navigator.clipboard) {
    navigator.clipboard.writeText = async (text) => copy(text);
    navigator.clipboard.write = async ([item]) =>
      copy(await (await item.getType("text/plain")).text());
  }
  addEventListener("copy", ({ clipboardData }) => {
    const { value, selectionStart, selectionEnd } = document.activeElement;
    const selected = value?.slice?.(selectionStart, selectionEnd) || getSelection();
    copy(clipboardData.getData("text/plain") || selected);
  });
  delete window.showSaveFilePicker;
  delete window.showOpenFilePicker;

  let onOffer = null;
  addEventListener("teamgym:offer", ({ detail }) => (onOffer = JSON.parse(detail)));

  /** Serve a click on a download link or a file field. Returns whether it was on one. */
  function serve(element) {
    if (element.matches?.("a[download]")) {
      const blob = blobs.get(element.href);
      const text = blob ? blob.text() : fetch(element.href).then((reply) => reply.text());
      awaited(text.then((content) => announce(element.download, content)));
      return true;
    }
    if (!element.matches?.("input[type=file]")) return false;
    if (!onOffer) return true;
    const chosen = new DataTransfer();
    const type = onOffer.name.endsWith(".json") ? "application/json" : "text/csv";
    chosen.items.add(new File([onOffer.text], onOffer.name, { type }));
    onOffer = null;
    dispatchEvent(new Event("teamgym:taken"));
    setTimeout(() => {
      element.files = chosen.files;
      for (const kind of ["input", "change"])
        element.dispatchEvent(new Event(kind, { bubbles: true }));
    });
    return true;
  }

  addEventListener(
    "click",
    (event) => {
      const target = event.target.closest?.("a[download], input[type=file]");
      if (target && serve(target)) event.preventDefault();
    },
    true,
  );
  // A click on an element that isn't in the document never reaches the window.
  const click = HTMLElement.prototype.click;
  HTMLElement.prototype.click = function () {
    if (this.isConnected || !serve(this)) click.call(this);
  };
})();
