// Whether a person could see an element.
// All files here but clock.js and files.js run in an isolated world, where the app can neither read
// what is being looked for nor patch the DOM methods that look.
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
/** `compute`, with each answer stored in the map `answers`. */
function memoized(compute, answers) {
  return (key) => answers.get(key) ?? answers.set(key, compute(key)).get(key);
}
/** The caches that hold only while the page stands still. Each request of the driver clears them. */
const requestCaches = [];
function perRequest(compute) {
  const answers = new Map();
  requestCaches.push(answers);
  return memoized(compute, answers);
}
/** An element's computed style. Each property is read once, since reading is what costs. */
const style = perRequest((element) => {
  const computed = getComputedStyle(element);
  return new Proxy({}, { get: (known, name) => (known[name] ??= computed[name]) });
});
const box = (element) => element.getBoundingClientRect();
const escaped = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
const tidy = (text) =>
  text.normalize().replace(/[‘’]/g, "'").replace(/[−–]/g, "-").replace(/\s+/g, " ");

function* ancestry(element) {
  for (; element; element = parentOf(element)) yield element;
}
function inside(element, scope) {
  const light = element?.getRootNode() === document && scope?.getRootNode() === document;
  return light ? scope.contains(element) : ancestry(element).some((each) => each === scope);
}
const commonAncestor = (one, other) => ancestry(one).find((each) => inside(other, each));

/** Every node under `root` in document order, those in shadow trees among them. */
function nodes(root, found = []) {
  const assigned = root.assignedNodes?.() ?? [];
  for (const child of assigned.length ? assigned : (root.shadowRoot ?? root).childNodes) {
    found.push(child);
    if (child.nodeType === Node.ELEMENT_NODE) nodes(child, found);
  }
  return found;
}

/** Whether some of `rect` lies where scrolling can bring it into view. */
function onPage(element, rect) {
  if (rect.width < 2 || rect.height < 2) return false;
  let { left, right, top, bottom } = rect;
  let floating = false;
  for (const each of ancestry(element)) {
    if (each === document.body) break;
    const look = style(each);
    if (/^rect\(\d?px, [01]px, [01]px/.test(look.clip) || /^inset\((50|100)%/.test(look.clipPath))
      return false;
    floating &&= look.position === "static";
    if (!floating && look.overflow !== "visible" && !/^(inline|contents)$/.test(look.display)) {
      const frame = box(each);
      if (frame.width < 2 || frame.height < 2) return false;
      if (/auto|scroll/.test(look.overflow)) ({ left, right, top, bottom } = frame);
      else if (Math.min(right, frame.right) - Math.max(left, frame.left) < 2) return false;
      else if (Math.min(bottom, frame.bottom) - Math.max(top, frame.top) < 2) return false;
    }
    if (look.position === "fixed")
      return right > 0 && bottom > 0 && left < innerWidth && top < innerHeight;
    floating ||= look.position === "absolute";
  }
  return right + scrollX > 0 && bottom + scrollY > 0;
}

/** Whether `element` is on the side of a flipped card that faces away. */
function turnedAway(element) {
  const side = ancestry(element).find((each) => style(each).backfaceVisibility === "hidden");
  if (!side) return false;
  let turn = new DOMMatrix();
  for (const each of ancestry(side)) {
    if (each !== side && style(each).transformStyle !== "preserve-3d") break;
    turn = new DOMMatrix(style(each).transform).multiply(turn);
  }
  return turn.m33 < 0;
}

function rendered(element, opacityProperty = true) {
  const boxed = ancestry(element).find((each) => style(each).display !== "contents");
  return boxed.checkVisibility({ opacityProperty, visibilityProperty: true });
}
const shown = perRequest((element) => rendered(element) && onPage(element, box(element)));

/** Whether `element` lies over the page, as a dialog or a toast does. */
const floats = (element) =>
  ancestry(element).some((each) => style(each).position === "fixed" || each.matches("dialog"));

/** Whether an opaque layer fills the window, so that only what floats can be seen. */
const curtained = perRequest(() =>
  document.elementsFromPoint(2, innerHeight - 2).some((each) => {
    const { position, backgroundColor, opacity, zIndex } = style(each);
    const { width, height } = box(each);
    const fills = width >= innerWidth - 20 && height >= innerHeight - 20;
    const opaque = channels(backgroundColor).alpha * opacity >= 0.9;
    return position === "fixed" && fills && opaque && zIndex > 0;
  }),
);

function channels(color) {
  const [red, green, blue, alpha = 1] = color.match(/[\d.]+/g).map(Number);
  return { red, green, blue, alpha };
}

function legible(element) {
  const look = style(element);
  if (parseFloat(look.fontSize) < 6) return false;
  if (element instanceof SVGElement) return look.fill !== "none";
  const ink = channels(look.webkitTextFillColor);
  let paper = { red: 255, green: 255, blue: 255 };
  let opacity = 1;
  for (const each of ancestry(element)) opacity *= style(each).opacity;
  if (opacity < 0.1) return false;
  for (const each of ancestry(element)) {
    const { backgroundColor, backgroundImage, colorScheme, position } = style(each);
    if (backgroundImage !== "none") return true;
    if (channels(backgroundColor).alpha > 0.5) {
      if (!backgroundColor.startsWith("rgb")) return ink.alpha >= 0.1;
      paper = channels(backgroundColor);
      break;
    }
    // What lies under a positioned element need not be its ancestor.
    if (position === "absolute" || colorScheme === "dark") return ink.alpha >= 0.1;
  }
  const contrast = ["red", "green", "blue"].reduce(
    (sum, key) => sum + Math.abs(ink[key] - paper[key]),
    0,
  );
  return ink.alpha >= 0.1 && contrast > 12;
}
