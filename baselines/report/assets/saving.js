// Saving a figure as an SVG file that needs neither this page nor its style sheet.

const SAVED_STYLES = [
  "fill", "stroke", "stroke-width", "stroke-dasharray", "opacity",
  "font-family", "font-size", "font-weight", "text-anchor",
];

function standaloneSvg(section) {
  const original = section.querySelector("svg"), copy = original.cloneNode(true);
  const copies = [copy, ...copy.querySelectorAll("*")];
  [original, ...original.querySelectorAll("*")].forEach((node, number) => {
    const style = getComputedStyle(node);
    for (const name of SAVED_STYLES) copies[number].setAttribute(name, style.getPropertyValue(name));
    for (const name of ["class", "color", "style"]) copies[number].removeAttribute(name);
  });
  // These show the slider's place, which means nothing in a file.
  [original, ...original.querySelectorAll("*")].forEach((node, number) => {
    if (node.matches(".cursor, .now")) copies[number].remove();
  });
  let { width, height } = original.viewBox.baseVal;
  const card = getComputedStyle(section);
  for (const entry of section.querySelectorAll(".legend > span")) {
    const paint = getComputedStyle(entry.firstChild).backgroundColor;
    copy.append(
      svg("rect", { x: 8, y: height + 4, width: 10, height: 10, rx: 3, fill: paint }),
      svg("text", { x: 24, y: height + 13, fill: card.color }, entry.textContent));
    width = Math.max(width, 32 + 7 * entry.textContent.length);
    height += 18;
  }
  copy.prepend(svg("rect", { width, height, fill: card.backgroundColor }));
  fill(copy, { viewBox: `0 0 ${width} ${height}`, width, height }, []);
  // XML has no way to write control characters.
  return new XMLSerializer().serializeToString(copy).replace(/[\x00-\x08\x0b\x0c\x0e-\x1f]/g, "\ufffd");
}

// A card whose first drawing can be saved.
function figureCard(title, ...children) {
  const section = card(title, children);
  const save = () => {
    const href = URL.createObjectURL(new Blob([standaloneSvg(section)], { type: "image/svg+xml" }));
    html("a", { href, download: `${title.toLowerCase().replace(/[^a-z0-9]+/g, "-")}.svg` }).click();
  };
  section.prepend(html("button", { class: "save", onclick: save }, "Save as SVG"));
  return section;
}
