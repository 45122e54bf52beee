// Runs in the browser's sandbox. Answers each line of JSON with another, and watches for a page
// that loops, crashes or takes too much memory.
// Usage: node main.js PLAYWRIGHT_PACKAGE CHROMIUM PAGE_MEGABYTES
const fs = require("node:fs");
const readline = require("node:readline");
const { commands } = require("./commands");
const { WALL_SECONDS, Broken, state } = require("./state");
const { newTab } = require("./tab");

// A loop is recognised by the CPU time that it uses, which a busy machine doesn't stretch.
const CPU_SECONDS = 5;
// An app that has frozen twice gets less, or it would hold a browser that long for each criterion.
const CPU_SECONDS_AFTER_FREEZES = 0.5;
const MAX_MEGABYTES = Number(process.argv[4]);

async function rendererUsage() {
  const { processInfo } = await state.system.send("SystemInfo.getProcessInfo");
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
  if (request.op === "open" || !state.visit)
    state.visit = {
      now: request.now,
      seed: request.seed,
      loads: 0,
      errors: [],
      dialogs: [],
      answers: [],
    };
  state.visit.jumps = 0;
  // Nothing that a page did between two commands is lost: the later one reports it.
  const failure = new Promise((_, reject) => {
    state.visit.fail = (why) => reject((state.visit.broken ??= new Broken(why)));
    if (state.visit.broken && state.tab) state.visit.fail();
  });
  failure.catch(() => {});
  if (request.op === "load")
    return commands.load(request).then(() => ({ dialogs: [], errors: [] }));
  if (!state.tab && /^(wipe|park)$/.test(request.op)) return { dialogs: [], errors: [] };
  state.tab ??= await newTab();
  const { fail } = state.visit;
  // Simulating a long wait is honest work for the page.
  const limit = state.freezes < 2 ? CPU_SECONDS : CPU_SECONDS_AFTER_FREEZES;
  const allowed = limit + (request.pause ?? 0) / 20000;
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
    return { value, dialogs: state.visit.dialogs.splice(0), errors: state.visit.errors.splice(0) };
  } catch (error) {
    const dead = state.tab;
    state.tab = null;
    if (error.message === "froze") state.freezes++;
    await dead?.context.close().catch(() => {});
    if (error instanceof Broken)
      return { broken: error.message, errors: state.visit.errors.splice(0) };
    if (/crash/i.test(error.message)) return { broken: "crashed", errors: [] };
    if (state.browser.isConnected() && /context|navigat|closed/i.test(error.message))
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
  await state.browser?.close();
  process.exit();
})();
