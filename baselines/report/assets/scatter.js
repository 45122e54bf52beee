// The plot of two metrics. Each mark carries its row's letter, and no mark covers another.

const MOST_MARKS = 90;

// Episodes of one row that fall in one square of the plot become one mark. The squares grow until
// the marks are few enough to fit.
function mergeNearby(points) {
  for (let side = 6; ; side *= 1.5) {
    const squares = new Map();
    for (const point of points) {
      const key = [point.episode.group, Math.floor(point.x / side), Math.floor(point.y / side)].join();
      if (!squares.has(key)) squares.set(key, []);
      squares.get(key).push(point);
    }
    if (squares.size <= MOST_MARKS || side > PLOT.width) return [...squares.values()];
  }
}

// Puts a box as near to (x, y) as it can without touching those in `taken`, and adds it to them.
function placeBox(x, y, width, height, taken) {
  const apart = (a, b) => Math.abs(a.x - b.x) > (a.width + b.width) / 2 + 2 || Math.abs(a.y - b.y) > (a.height + b.height) / 2 + 2;
  const inside = (box) => box.x - width / 2 >= PLOT.left - 12 && box.x + width / 2 <= PLOT.width
    && box.y - height / 2 >= 0 && box.y + height / 2 <= PLOT.height - PLOT.bottom + 9;
  let found = { x, y, width, height };
  search: for (let radius = 0; radius < PLOT.width; radius += 4) {
    for (let turn = 0; turn < 1; turn += 1 / (1 + radius)) {
      const angle = 2 * Math.PI * turn;
      const box = { x: x + radius * Math.cos(angle), y: y - radius * Math.sin(angle), width, height };
      if (inside(box) && taken.every((other) => apart(box, other))) {
        found = box;
        break search;
      }
    }
  }
  taken.push(found);
  return found;
}

function scatter(comparison, open) {
  const plotted = comparison.episodes.filter(({ figures }) => figures[0] != null && figures[1] != null);
  if (!plotted.length) return null;
  const [yLabel, xLabel] = comparison.columns;
  const along = (n) => [1, ...plotted.map(({ figures }) => figures[n])];
  const { frame, x, y } = axes(along(1), along(0), xLabel, yLabel);
  const lines = frame.appendChild(svg("g")), taken = [];
  // A mark that had to move is tied to its true place by a thin line.
  const mark = (kind, row, text, atX, atY, title, onclick) => {
    const height = kind === "mean" ? 18 : 14;
    const box = placeBox(atX, atY, height + 6.5 * (text.length - 1), height, taken);
    lines.append(svg("path", { class: "tie", stroke: colour(row), d: `M${atX} ${atY}L${box.x} ${box.y}` }));
    frame.append(svg("g", { class: kind, color: colour(row), ...(onclick && { onclick }) }, hint(title),
      svg("rect", { x: box.x - box.width / 2, y: box.y - height / 2, width: box.width, height, rx: height / 2 }),
      svg("text", { class: "middle", x: box.x, y: box.y + 3.5 }, text)));
  };
  comparison.groups.forEach(({ label, figures: [score, other] }, row) => {
    if (!score || !other) return;
    const across = `M${x(other.low ?? other.mean)} ${y(score.mean)}H${x(other.high ?? other.mean)}`;
    const down = `M${x(other.mean)} ${y(score.low ?? score.mean)}V${y(score.high ?? score.mean)}`;
    lines.append(svg("path", { class: "line", stroke: colour(row), d: across + down }));
    mark("mean", row, letter(row), x(other.mean), y(score.mean), label);
  });
  const points = plotted.map((episode) => ({ episode, x: x(episode.figures[1]), y: y(episode.figures[0]) }));
  for (const merged of mergeNearby(points)) {
    const centre = (axis) => merged.reduce((sum, point) => sum + point[axis], 0) / merged.length;
    const first = merged[0].episode;
    const text = letter(first.group) + (merged.length > 1 ? `×${merged.length}` : "");
    const title = merged.slice(0, 12).map(({ episode }) => episode.title).join("\n");
    mark("dot", first.group, text, centre("x"), centre("y"), title, () => open(first));
  }
  return figureCard(`${yLabel} against ${xLabel.toLowerCase()}`, frame,
    legend(comparison.groups.map(({ label }, row) => [colour(row), `${letter(row)}: ${label}`])),
    html("p", { class: "note" }, "Filled marks are means, with their intervals. Open marks are episodes. A mark that made room for another has a thin line to its true place."));
}
