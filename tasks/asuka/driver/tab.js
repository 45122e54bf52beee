// Opens Chromium's tab, runs the tester's code in it, and waits for the page to come to rest.
const fs = require("node:fs");
const path = require("node:path");
const { chromium } = require(process.argv[2]);
const { serve } = require("./server");
const { ORIGIN, VIEWPORT, WALL_SECONDS, Broken, state } = require("./state");

const WORLD = "tester";
const MAX_DIALOGS = 6;
const source = (name) => fs.readFileSync(path.join(__dirname, "..", "page", name), "utf8");
/** The files of page/, joined into one function so that they share their names with no one else. */
const program = (...names) => `(() => {${names.map((name) => source(`${name}.js`)).join("\n")}})()`;
const CLOCK = program("clock", "files");
const TESTER = program(
  ...["visibility", "text", "scopes", "names", "controls", "fields", "attempts"],
  ...["actions", "forms", "sending", "navigation", "subjects", "figures", "checks", "questions"],
);

const launch = () =>
  chromium.launch({
    executablePath: process.argv[3],
    timeout: WALL_SECONDS * 1000,
    args: [
      "--disable-gpu",
      "--disable-quic",
      // Keep the frame from one page to the next. The second feature is Playwright's own choice.
      "--enable-features=RenderDocument:level/crashed-frame,CDPScreenshotNewSurface",
      "--host-resolver-rules=MAP * ~NOTFOUND",
      // Pages live too briefly to repay the middle tier of optimisation.
      "--js-flags=--max-old-space-size=512 --no-maglev",
    ],
  });

/** The value that a prompt asks for. If the script has none for it, its default stays. */
function reply(dialog) {
  const { answers } = state.visit;
  const spaced = (text) =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\d]+/gu, " ")
      .trim()} `;
  const asksFor = (names) => names.some((name) => spaced(dialog.message()).includes(spaced(name)));
  const preset = dialog.defaultValue();
  const named = answers.findIndex(({ names }) => asksFor(names));
  if (named >= 0) return answers.splice(named, 1)[0].text;
  if (!answers.length) return preset;
  const unlike = /^[\d.]+$/.test(preset) !== /^-?[\d.]+$/.test(answers[0].text);
  return preset && (unlike || asksFor(answers[0].rivals)) ? preset : answers.shift().text;
}

function answer(dialog) {
  const type = dialog.type();
  if (type !== "beforeunload")
    state.visit.dialogs.push({ type, text: dialog.message().slice(0, 500) });
  if (type !== "beforeunload" && !state.visit.touched)
    return state.visit.fail("opened a pop-up dialog before I had done anything");
  if (state.visit.dialogs.length > MAX_DIALOGS)
    return state.visit.fail("kept opening pop-up dialogs");
  return dialog.accept(type === "prompt" ? reply(dialog) : undefined);
}

async function newTab() {
  if (!state.browser?.isConnected()) {
    state.browser = await launch();
    state.system = await state.browser.newBrowserCDPSession();
  }
  const context = await state.browser.newContext({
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
    Promise.resolve(state.tab === self && handler(value)).catch(() => {});
  const log = (line) =>
    state.visit.errors.length < 20 && state.visit.errors.push(line.slice(0, 500));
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
    quietly(() => state.visit.fail("crashed")),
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
  // Given in this way, the tester's code is compiled once and not for each page.
  await cdp.send("Page.addScriptToEvaluateOnNewDocument", { source: TESTER, worldName: WORLD });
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
    if (!(await evaluate(self, "!!globalThis.tester"))) await evaluate(self, `void ${TESTER}`);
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

/** Let `pause` ms of the page's time go by, and wait out what it loads. True if it changed. */
async function settle(self, pause) {
  const until = state.visit.now + pause;
  let changed = !self.world;
  for (let pass = 0; pass < 50; pass++) {
    while (self.busy.size) await new Promise((resolve) => (self.wake = resolve));
    if (!self.page.url().startsWith(`${ORIGIN}/`))
      throw new Broken("left the app for an address that isn't there");
    const events = self.events;
    try {
      changed ||= !self.world;
      changed = (await evaluate(self, `tester.settle(${until})`)) || changed;
    } catch (error) {
      if (!/context|navigated/i.test(error.message)) throw error;
      self.world = null;
      continue;
    }
    if (events === self.events) break;
  }
  state.visit.now = until;
  return changed;
}

module.exports = { newTab, evaluate, settle };
