// What the driver's modules share: its settings, and the browser, tab and visit in use.
const ORIGIN = "http://localhost";

/** A failure that is the app's doing, as opposed to a fault of the browser or of this program. */
class Broken extends Error {}

const state = {
  browser: null,
  /** A DevTools session with the browser itself, which reports its processes. */
  system: null,
  tab: null,
  /** One use of the app from clean storage: its clock, seed, dialogs and console errors. */
  visit: null,
  /** The app's files, by path. */
  files: new Map(),
  /** How often this app has frozen. */
  freezes: 0,
};

module.exports = {
  ORIGIN,
  BLANK: `${ORIGIN}/.blank`,
  VIEWPORT: { width: 1280, height: 800 },
  WALL_SECONDS: 180,
  Broken,
  state,
};
