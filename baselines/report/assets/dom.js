"use strict";
// All content enters the page through these two builders, as text nodes and attribute values.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) node.append(child);
  }
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const drawing = (width, height, label, ...children) =>
  svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);

const hint = (text) => svg("title", {}, text);
const card = (title, ...children) => html("section", { class: "card" }, html("h3", {}, title), children);
const colour = (number) => `var(--c${number % 8})`;
// A, B, ... Z, AA, AB: what a row of the table is called in the plot and in the list of episodes.
const letter = (number) => (number >= 26 ? letter(Math.floor(number / 26) - 1) : "") + String.fromCharCode(65 + (number % 26));
const badge = (number) => html("b", { class: "badge", style: `background:${colour(number)}` }, letter(number));
const brief = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

function shown(value) {
  if (value == null) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "object") return JSON.stringify(value);
  if (typeof value !== "number") return value;
  return value.toLocaleString("en", { maximumFractionDigits: Math.abs(value) < 100 ? 3 : 0 });
}

function table(headings, rows) {
  const head = html("tr", {}, headings.map((heading) => html("th", {}, heading)));
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, head), html("tbody", {}, rows)));
}

const swatch = (paint) => html("i", { class: "swatch", style: `background:${paint}` });

const legend = (entries) =>
  html("p", { class: "legend" }, entries.map(([paint, name]) => html("span", {}, swatch(paint), name)));

function picture(url, caption) {
  const usable = /^data:image\/(png|jpeg|gif|webp);base64,/.test(url);
  const image = usable ? html("img", { src: url, alt: caption }) : html("p", { class: "note" }, "[image left out]");
  return html("figure", {}, image, html("figcaption", {}, caption));
}

async function unpack(id) {
  const bytes = Uint8Array.from(atob(document.getElementById(id).textContent), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
