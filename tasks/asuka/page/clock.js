// Runs in the app's own world before its code: time moves only when the tester says so, and
// randomness follows the seed. Playwright's clock can't be taken off a page, and ours are reused.

/** How many reads and writes are under way. Time stands still until there are none. */
let unfinished = 0;

(() => {
  // The driver sends the time and the seed with each document, so that both survive a navigation.
  const sent = performance.getEntriesByType("navigation")[0]?.serverTiming?.[0];
  if (!sent) return;
  const [start, seed] = sent.description.split(":").map(Number);
  let now = start;

  let state = seed >>> 0;
  const random = () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let t = Math.imul(state ^ (state >>> 15), state | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
  Math.random = random;
  crypto.getRandomValues = (array) => {
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    bytes.set(bytes.map(() => random() * 256));
    return array;
  };
  crypto.randomUUID = () =>
    "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (0 | (random() * 16)).toString(16));

  const RealDate = Date;
  RealDate.now = () => now;
  window.Date = new Proxy(RealDate, {
    construct: (target, args, kind) => Reflect.construct(target, args.length ? args : [now], kind),
    apply: () => new RealDate(now).toString(),
  });
  performance.now = () => now - start;
  const formats = Intl.DateTimeFormat.prototype;
  const format = Object.getOwnPropertyDescriptor(formats, "format").get;
  Object.defineProperty(formats, "format", {
    get() {
      return (date = now) => format.call(this)(date);
    },
  });

  const timers = new Map();
  let lastId = 0;
  let frame = 16;
  const schedule = (callback, delay, args, repeats) => {
    const every = Math.max(0 | delay, repeats ? 4 : 1);
    timers.set(++lastId, { callback, args, at: now + every, every: repeats ? every : 0 });
    return lastId;
  };
  window.setTimeout = (callback, delay, ...args) => schedule(callback, delay, args, false);
  window.setInterval = (callback, delay, ...args) => schedule(callback, delay, args, true);
  window.requestAnimationFrame = (callback) => schedule(() => callback(now - start), frame, []);
  window.requestIdleCallback = (callback) =>
    schedule(callback, 50, [{ didTimeout: false, timeRemaining: () => 50 }]);
  for (const name of [
    "clearTimeout",
    "clearInterval",
    "cancelAnimationFrame",
    "cancelIdleCallback",
  ])
    window[name] = (id) => void timers.delete(Number(id));

  // Between two timers the page gets a real task, in which promises settle and React renders.
  const channel = new MessageChannel();
  const nextTask = () =>
    new Promise((resolve) => {
      channel.port1.onmessage = resolve;
      channel.port2.postMessage(0);
    });

  // IndexedDB answers from another process, so time stands still until it has.
  const track = (owner, method, endings) => {
    const original = owner[method];
    owner[method] = function (...args) {
      const work = original.apply(this, args);
      unfinished++;
      Promise.race(
        endings.map((type) => new Promise((end) => work.addEventListener(type, end))),
      ).then(() => unfinished--);
      return work;
    };
  };
  track(IDBFactory.prototype, "open", ["success", "error", "blocked"]);
  track(IDBDatabase.prototype, "transaction", ["complete", "abort"]);

  addEventListener("teamgym:advance", async ({ detail: until }) => {
    // A long wait runs at a background tab's frame rate.
    frame = until - now > 5000 ? 250 : 16;
    for (;;) {
      do await nextTask();
      while (unfinished);
      let due;
      for (const entry of timers)
        if (entry[1].at <= until && !(due?.[1].at <= entry[1].at)) due = entry;
      if (!due) break;
      const [id, timer] = due;
      now = timer.at;
      if (timer.every) timer.at += timer.every;
      else timers.delete(id);
      try {
        if (typeof timer.callback === "function") timer.callback(...timer.args);
        else (0, eval)(timer.callback);
      } catch (error) {
        reportError(error);
      }
    }
    now = until;
    frame = 16;
    dispatchEvent(new Event("teamgym:advanced"));
  });
})();
