// The requests that browser.py can make.
const { ORIGIN, BLANK, VIEWPORT, state } = require("./state");
const { evaluate, settle } = require("./tab");

/** Real mouse moves serve both native drag and drop, and apps that follow the pointer themselves. */
async function drag(self, from, to) {
  const { mouse } = self.page;
  await mouse.move(from.x, from.y);
  await mouse.down();
  for (const point of [{ x: from.x + 8, y: from.y - 4 }, { x: to.x + 2, y: to.y + 1 }, to, to]) {
    await mouse.move(point.x, point.y);
    await settle(self, 100);
  }
  await mouse.up();
}

/** Send the mouse or keyboard input that an action of page/actions.js has planned. */
async function send(self, plan) {
  const { page, cdp } = self;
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
  } else if (plan.drag) await drag(self, ...plan.drag);
  else if (plan.hover) await page.mouse.move(plan.hover.x, plan.hover.y);
  else if (plan.press) await page.keyboard.press(plan.press);
  else if (plan.type === "") await page.keyboard.press("Delete");
  else if (plan.type) await page.keyboard.type(plan.type);
}

/** Send a plan's input and let the page answer. The plan comes back with its `effect`. */
async function carryOut(self, plan, pause) {
  if (plan.missing || plan.skip) return plan;
  try {
    await send(self, plan);
  } catch (error) {
    if (/Unknown key/.test(error.message)) return { missing: true };
    throw error;
  }
  const changed = await settle(self, pause);
  return { ...plan, effect: changed || state.visit.dialogs.length > 0 };
}

const call = (self, method, request) =>
  evaluate(self, `tester.${method}(JSON.parse(${JSON.stringify(JSON.stringify(request))}))`);

const commands = {
  async load(request) {
    state.freezes = 0;
    state.files = new Map(
      Object.entries(request.files).map(([name, data]) => [name, Buffer.from(data, "base64")]),
    );
  },
  /** Wiping one tab costs a fraction of what a new context does. */
  async wipe() {
    if (!state.tab.world || state.tab.page.workers().length) await commands.park();
    await evaluate(state.tab, "tester.wipe()");
  },
  async park() {
    await state.tab.page.goto(BLANK);
  },
  async open({ pause }) {
    const self = state.tab;
    await Promise.all([
      self.cdp.send("Storage.clearDataForOrigin", { origin: ORIGIN, storageTypes: "all" }),
      self.cdp.send("Page.resetNavigationHistory"),
      self.page.viewportSize().width === VIEWPORT.width || self.page.setViewportSize(VIEWPORT),
      self.cdp.send("Input.dispatchMouseEvent", { type: "mouseMoved", x: 0, y: 0 }),
    ]);
    Object.assign(state.visit, { loads: 0, errors: [], dialogs: [] });
    await self.page.goto(`${ORIGIN}/`, { waitUntil: "commit" }).catch(() => {});
    await settle(self, pause);
  },
  async reload({ pause }) {
    await state.tab.page.reload({ waitUntil: "commit" }).catch(() => {});
    await settle(state.tab, pause);
  },
  /** Open the app with empty storage, as on another computer, without turning the clock back. */
  async forget({ pause }) {
    await commands.wipe();
    await state.tab.cdp.send("Storage.clearDataForOrigin", { origin: ORIGIN, storageTypes: "all" });
    await state.tab.page.goto(`${ORIGIN}/`, { waitUntil: "commit" }).catch(() => {});
    await settle(state.tab, pause);
  },
  async resize({ width, pause }) {
    await state.tab.page.setViewportSize({ ...VIEWPORT, width });
    await evaluate(state.tab, "new Promise(requestAnimationFrame)");
    await settle(state.tab, pause);
  },
  /** Turn the clock on without running the page's timers. The page learns of it when it reloads. */
  async skip({ milliseconds }) {
    state.visit.now += milliseconds;
  },
  wait: ({ pause }) => settle(state.tab, pause),
  ask: ({ name, args }) => call(state.tab, "call", { name, args }),
  async act({ name, args, answers, pause }) {
    const self = state.tab;
    // Setting a field needs no input from here, and may itself bring up a dialog.
    Object.assign(state.visit, { touched: true, answers });
    const plans = await call(self, "act", { name, args, now: state.visit.now, pause });
    state.visit.now += pause * (plans.length - 1);
    plans.push(await carryOut(self, plans.pop(), pause));
    return { ...plans[0], following: plans.length > 1 ? plans.slice(1) : undefined };
  },
  tree: () => state.tab.page.locator("html").ariaSnapshot(),
  screenshot: async () =>
    (await state.tab.cdp.send("Page.captureScreenshot", { format: "jpeg", quality: 60 })).data,
};

module.exports = { commands };
