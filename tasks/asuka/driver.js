// Holds Chromium through Playwright inside the sandbox, and obeys one JSON line at a time.
// Usage: node driver.js PLAYWRIGHT_PACKAGE CHROMIUM PAGE_MEGABYTES
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { chromium } = require(process.argv[2]);

const ORIGIN = "http://localhost";
const BLANK = `${ORIGIN}/.blank`;
const WORLD = "tester";
const VIEWPORT = { width: 1280, height: 800 };
// A loop is told by the CPU time that it burns, which a busy machine doesn't stretch.
const CPU_SECONDS = 5;
const WALL_SECONDS = 180;
const MAX_MEGABYTES = Number(process.argv[4]);
const MAX_DIALOGS = 6;
const MAX_LOADS = 10;
const TYPES = {
  html: "text/html",
  js: "text/javascript",
  mjs: "text/javascript",
  css: "text/css",
  json: "application/json",
  svg: "image/svg+xml",
  txt: "text/plain",
  csv: "text/csv",
};
const source = (name) => fs.readFileSync(path.join(__dirname, "page", name), "utf8");
const CLOCK = source("clock.js");
const TESTER = `(() => {${["sight.js", "scopes.js", "controls.js", "actions.js", "checks.js"].map(source).join("\n")}})()`;

/** The app's doing, as opposed to a fault of the browser or of this program. */
class Broken extends Error {}

let browser, system, tab, visit;
let files = new Map();

const launch = () =>
  chromium.launch({
    executablePath: process.argv[3],
    timeout: WALL_SECONDS * 1000,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND",
      "--js-flags=--max-old-space-size=512",
    ],
  });

function serve(route) {
  const request = route.request();
  const url = new URL(request.url());
  if (url.origin !== ORIGIN) return route.abort("internetdisconnected");
  if (url.href === BLANK) return route.fulfill({ contentType: "text/html", body: "" });
  let name = decodeURIComponent(url.pathname).slice(1);
  const headers = {};
  if (request.isNavigationRequest()) {
    if (request.frame() === tab.page.mainFrame() && ++visit.jumps > MAX_LOADS)
      visit.fail("kept reloading itself");
    // As a static host for single-page apps does, answer an unknown page with the index.
    name =
      [name, `${name}.html`, path.join(name, "index.html")].find((each) => files.has(each)) ??
      "index.html";
    headers["server-timing"] = `start;desc="${visit.now}:${visit.seed + visit.loads++}"`;
  }
  if (!files.has(name))
    return route.fulfill({ status: 404, contentType: "text/html", body: "", headers });
  const type = TYPES[path.extname(name).slice(1)];
  return route.fulfill({
    contentType: type ? `${type}; charset=utf-8` : undefined,
    body: files.get(name),
    headers,
  });
}

function answer(dialog) {
  const type = dialog.type();
  if (type !== "beforeunload") visit.dialogs.push({ type, text: dialog.message().slice(0, 500) });
  if (type !== "beforeunload" && !visit.touched)
    return visit.fail("opened a pop-up dialog before I had done anything");
  if (visit.dialogs.length > MAX_DIALOGS) return visit.fail("kept opening pop-up dialogs");
  return dialog.accept(
    type === "prompt" ? (visit.answers.shift() ?? dialog.defaultValue()) : undefined,
  );
}

async function newTab() {
  if (!browser?.isConnected()) {
    browser = await launch();
    system = await browser.newBrowserCDPSession();
  }
  const context = await browser.newContext({
    viewport: VIEWPORT,
    locale: "en-US",
    timezoneId: "UTC",
    serviceWorkers: "block",
    acceptDownloads: false,
  });
  context.setDefaultTimeout(0);
  const page = await context.newPage();
  const cdp = await context.newCDPSession(page);
  const self = { context, page, cdp, world: null, busy: new Set(), events: 0, wake: () => {} };
  const quietly = (handler) => (value) =>
    Promise.resolve(tab === self && handler(value)).catch(() => {});
  const log = (line) => visit.errors.length < 20 && visit.errors.push(line.slice(0, 500));
  const begin = (key) => (self.events++, self.busy.add(key));
  const end = (key) => (self.busy.delete(key), self.wake());
  await context.route("**/*", (route) =>
    Promise.resolve()
      .then(() => serve(route))
      .catch(() => route.abort().catch(() => {})),
  );
  context.on(
    "page",
    quietly((popup) => popup.close()),
  );
  page.on("dialog", quietly(answer));
  page.on(
    "crash",
    quietly(() => visit.fail("crashed")),
  );
  page.on(
    "pageerror",
    quietly((error) => log(`Uncaught ${error.name}: ${error.message}`)),
  );
  page.on(
    "console",
    quietly(
      (message) =>
        message.type() === "error" && log(`${message.text()} ${message.location().url}`.trim()),
    ),
  );
  page.on("request", begin);
  page.on("requestfinished", end);
  page.on("requestfailed", end);
  cdp.on("Page.frameStartedLoading", ({ frameId }) => begin(frameId));
  cdp.on("Page.frameStoppedLoading", ({ frameId }) => end(frameId));
  cdp.on("Page.frameDetached", ({ frameId }) => end(frameId));
  cdp.on("Page.frameRequestedNavigation", () => self.events++);
  cdp.on("Page.frameNavigated", ({ frame }) => {
    if (frame.parentId) return;
    self.world = null;
    for (const key of self.busy) if (typeof key !== "string") end(key);
  });
  await cdp.send("Page.enable");
  await cdp.send("Page.addScriptToEvaluateOnNewDocument", { source: CLOCK });
  self.frameId = (await cdp.send("Page.getFrameTree")).frameTree.frame.id;
  return self;
}

async function evaluate(self, expression) {
  if (!self.world) {
    const world = await self.cdp.send("Page.createIsolatedWorld", {
      frameId: self.frameId,
      worldName: WORLD,
    });
    self.world = world.executionContextId;
    await evaluate(self, `void (globalThis.tester ?? ${TESTER})`);
  }
  const contextId = self.world;
  if (!contextId) throw new Error("The page navigated.");
  const { result, exceptionDetails } = await self.cdp.send("Runtime.evaluate", {
    expression,
    contextId,
    returnByValue: true,
    awaitPromise: true,
  });
  if (exceptionDetails)
    throw new Broken(
      `could not be read (${exceptionDetails.exception?.description?.split("\n")[0]})`,
    );
  return result.value ?? null;
}

/** Let `pause` ms of the page's time go by, and wait out whatever it loads meanwhile. */
async function settle(self, pause) {
  const until = visit.now + pause;
  for (let pass = 0; pass < 50; pass++) {
    while (self.busy.size) await new Promise((resolve) => (self.wake = resolve));
    if (!self.page.url().startsWith(`${ORIGIN}/`))
      throw new Broken("left the app for an address that isn't there");
    const events = self.events;
    try {
      await evaluate(self, `tester.settle(${until})`);
    } catch (error) {
      if (!/context|navigated/i.test(error.message)) throw error;
      self.world = null;
      continue;
    }
    if (events === self.events) break;
  }
  visit.now = until;
}

async function send({ page, cdp }, plan) {
  if (plan.click) {
    // Sent together, the press doesn't wait for the frame that a lone move is held back for.
    const mouse = (type, rest) =>
      cdp.send("Input.dispatchMouseEvent", { type, ...plan.click, ...rest });
    const presses = Array.from({ length: plan.clicks ?? 1 }, (_, index) => ({
      button: "left",
      clickCount: index + 1,
    }));
    await Promise.all([
      mouse("mouseMoved"),
      ...presses.flatMap((press) => [mouse("mousePressed", press), mouse("mouseReleased", press)]),
    ]);
  } else if (plan.hover) await page.mouse.move(plan.hover.x, plan.hover.y);
  else if (plan.press) await page.keyboard.press(plan.press);
  else if (plan.type === "") await page.keyboard.press("Delete");
  else if (plan.type) await page.keyboard.type(plan.type);
}

const call = (self, name, args) =>
  evaluate(self, `tester.call(${JSON.stringify(name)}, ${JSON.stringify(args)})`);

const commands = {
  async load(request) {
    files = new Map(
      Object.entries(request.files).map(([name, data]) => [name, Buffer.from(data, "base64")]),
    );
  },
  /** Wiping one tab costs a fraction of what a new context does. */
  async wipe() {
    if (!tab.world || tab.page.workers().length) await commands.park();
    await evaluate(tab, "tester.wipe()");
  },
  async park() {
    await tab.page.goto(BLANK);
  },
  async open({ pause }) {
    const self = tab;
    await Promise.all([
      self.cdp.send("Storage.clearDataForOrigin", { origin: ORIGIN, storageTypes: "all" }),
      self.cdp.send("Page.resetNavigationHistory"),
      self.page.viewportSize().width === VIEWPORT.width || self.page.setViewportSize(VIEWPORT),
      self.cdp.send("Input.dispatchMouseEvent", { type: "mouseMoved", x: 0, y: 0 }),
    ]);
    Object.assign(visit, { loads: 0, errors: [], dialogs: [] });
    await self.page.goto(`${ORIGIN}/`, { waitUntil: "commit" }).catch(() => {});
    await settle(self, pause);
  },
  async reload({ pause }) {
    await tab.page.reload({ waitUntil: "commit" }).catch(() => {});
    await settle(tab, pause);
  },
  async resize({ width, pause }) {
    await tab.page.setViewportSize({ ...VIEWPORT, width });
    await evaluate(tab, "new Promise(requestAnimationFrame)");
    await settle(tab, pause);
  },
  wait: ({ pause }) => settle(tab, pause),
  ask: ({ name, args }) => call(tab, name, args),
  async act({ name, args, answers, pause }) {
    const self = tab;
    const plan = name === "press" ? args : await call(self, name, args);
    if (plan.missing || plan.skip) return plan;
    Object.assign(visit, { touched: true, answers });
    try {
      await send(self, plan);
    } catch (error) {
      if (/Unknown key/.test(error.message)) return { missing: true };
      throw error;
    }
    await settle(self, pause);
    return plan;
  },
  tree: () => tab.page.locator("html").ariaSnapshot(),
  screenshot: async () =>
    (await tab.cdp.send("Page.captureScreenshot", { format: "jpeg", quality: 60 })).data,
};

async function rendererUsage() {
  const { processInfo } = await system.send("SystemInfo.getProcessInfo");
  const usage = { seconds: 0, megabytes: 0 };
  for (const { id, cpuTime } of processInfo.filter(({ type }) => type === "renderer")) {
    usage.seconds += cpuTime;
    usage.megabytes +=
      fs.readFileSync(`/proc/${id}/status`, "utf8").match(/VmRSS:\s*(\d+)/)[1] / 1024;
  }
  return usage;
}

/** Run a command, giving up on the page if it loops, crashes or won't stop asking. */
async function guarded(request) {
  if (request.op === "open" || !visit)
    visit = {
      now: request.now,
      seed: request.seed,
      loads: 0,
      errors: [],
      dialogs: [],
      answers: [],
    };
  visit.jumps = 0;
  // Nothing that a page did between two commands is lost: the later one reports it.
  const failure = new Promise((_, reject) => {
    visit.fail = (why) => reject((visit.broken ??= new Broken(why)));
    if (visit.broken && tab) visit.fail();
  });
  failure.catch(() => {});
  if (request.op === "load")
    return commands.load(request).then(() => ({ dialogs: [], errors: [] }));
  if (!tab && /^(wipe|park)$/.test(request.op)) return { dialogs: [], errors: [] };
  tab ??= await newTab();
  const { fail } = visit;
  // Simulating a long wait is honest work for the page.
  const allowed = CPU_SECONDS + (request.pause ?? 0) / 20000;
  let start;
  let ticks = 0;
  const watchdog = setInterval(async () => {
    const used = await rendererUsage().catch(() => null);
    start ??= used?.seconds;
    if (used?.megabytes > MAX_MEGABYTES) fail("ran out of memory");
    if (used?.seconds - start > allowed || ++ticks > WALL_SECONDS * 2) fail("froze");
  }, 500);
  try {
    const value = await Promise.race([commands[request.op](request), failure]);
    return { value, dialogs: visit.dialogs.splice(0), errors: visit.errors.splice(0) };
  } catch (error) {
    const dead = tab;
    tab = null;
    await dead?.context.close().catch(() => {});
    if (error instanceof Broken) return { broken: error.message, errors: visit.errors.splice(0) };
    if (/crash/i.test(error.message)) return { broken: "crashed", errors: [] };
    if (browser.isConnected() && /context|navigat|closed/i.test(error.message))
      return { broken: "went away while I was using it", errors: [] };
    throw error;
  } finally {
    clearInterval(watchdog);
  }
}

(async () => {
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const reply = await guarded(JSON.parse(line)).catch((error) => ({
      fault: String(error.message).slice(0, 2000),
    }));
    process.stdout.write(`${JSON.stringify(reply)}\n`);
  }
  await browser?.close();
  process.exit();
})();
