// Answers the page's requests from the app's files. Nothing reaches a network.
const path = require("node:path");
const { ORIGIN, BLANK, state } = require("./state");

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

function serve(route) {
  const request = route.request();
  const url = new URL(request.url());
  if (url.origin !== ORIGIN) return route.abort("internetdisconnected");
  if (url.href === BLANK) return route.fulfill({ contentType: "text/html", body: "" });
  let name = decodeURIComponent(url.pathname).slice(1);
  const headers = {};
  if (request.isNavigationRequest()) {
    if (request.frame() === state.tab.page.mainFrame() && ++state.visit.jumps > MAX_LOADS)
      state.visit.fail("kept reloading itself");
    // As a static host for single-page apps does, answer an unknown page with the index.
    name =
      [name, `${name}.html`, path.join(name, "index.html")].find((each) => state.files.has(each)) ??
      "index.html";
    headers["server-timing"] =
      `start;desc="${state.visit.now}:${state.visit.seed + state.visit.loads++}"`;
  }
  if (!state.files.has(name))
    return route.fulfill({ status: 404, contentType: "text/html", body: "", headers });
  const type = TYPES[path.extname(name).slice(1)];
  return route.fulfill({
    contentType: type ? `${type}; charset=utf-8` : undefined,
    body: state.files.get(name),
    headers,
  });
}

module.exports = { serve };
