// Draws the panels that an environment gives for an episode.

const toneColour = (tone) => `var(--${["good", "bad", "warn"].includes(tone) ? tone : "plain"})`;

function arrowHead(x, y, angle) {
  return svg("path", { class: "head", d: "M0 0l-8 -4v8z", transform: `translate(${x} ${y}) rotate(${angle * 180 / Math.PI})` });
}

// Nodes stand on an ellipse. Edges between the same two nodes fan out.
function graph(panel, stepControl) {
  const { width, height } = PLOT;
  const names = [...new Set([...Object.keys(panel.nodes), ...panel.edges.flatMap((e) => [e.source, e.target])])];
  const box = { x: names.length > 6 ? 44 : 68, y: 20 };
  const at = new Map(names.map((name, number) => {
    const angle = Math.PI * (1 + (2 * number + (names.length > 2 && names.length % 2 === 0 ? 1 : 0)) / names.length);
    return [name, [width / 2 + Math.cos(angle) * (width / 2 - 76), height / 2 + Math.sin(angle) * (height / 2 - 26)]];
  }));
  const border = ([x, y], [towardX, towardY]) => {
    const share = Math.min((box.x + 3) / Math.abs(towardX - x), (box.y + 3) / Math.abs(towardY - y), 1);
    return [x + (towardX - x) * share, y + (towardY - y) * share];
  };
  const pair = (edge) => JSON.stringify([edge.source, edge.target].sort());
  const edges = panel.edges.map((edge) => {
    const fellows = panel.edges.filter((other) => pair(other) === pair(edge));
    const [a, b] = JSON.parse(pair(edge)).map((name) => at.get(name));
    const bend = (fellows.indexOf(edge) - (fellows.length - 1) / 2) * Math.min(40, 200 / fellows.length);
    const length = Math.hypot(b[0] - a[0], b[1] - a[1]) || 1;
    const via = [(a[0] + b[0]) / 2 - (bend * (b[1] - a[1])) / length, (a[1] + b[1]) / 2 + (bend * (b[0] - a[0])) / length];
    const from = border(at.get(edge.source), via), to = border(at.get(edge.target), via);
    const node = svg("g", { class: "edge" }, hint(edge.label),
      svg("path", { d: `M${from}Q${via} ${to}` }), arrowHead(...to, Math.atan2(to[1] - via[1], to[0] - via[0])));
    stepControl.follow((step) => {
      const tone = edge.tones.findLast(([since]) => since <= step)?.[1] ?? "plain";
      fill(node, { "data-tone": tone, color: toneColour(tone) }, []);
    });
    return node;
  });
  const nodes = names.map((name) => {
    const [x, y] = at.get(name), caption = Object.hasOwn(panel.nodes, name) ? panel.nodes[name] : "";
    return svg("g", { class: "node" }, hint(`${name}\n${caption}`),
      svg("rect", { x: x - box.x, y: y - box.y, width: 2 * box.x, height: 2 * box.y, rx: 7 }),
      svg("text", { class: "middle name", x, y: y + (caption ? -2 : 4) }, brief(name, Math.floor(box.x / 3.8))),
      svg("text", { class: "middle tick", x, y: y + 13 }, brief(caption, Math.floor(box.x / 3.1))));
  });
  return [drawing(width, height, panel.title, edges, nodes),
    legend(Object.entries(panel.legend).map(([tone, name]) => [toneColour(tone), name]))];
}

function cell(value) {
  if (value?.tone === undefined) return html("td", {}, shown(value));
  return html("td", { "data-tone": value.tone, title: value.hint || null }, shown(value.value));
}

const DRAW = {
  Chart: lineChart,
  Graph: graph,
  Table: (panel) => table(panel.columns, panel.rows.map((row) => html("tr", {}, row.map(cell)))),
  Text: (panel) => html("pre", {}, panel.text),
  Pictures: (panel) =>
    html("div", { class: "pictures" }, Object.entries(panel.images).map(([caption, url]) => picture(url, caption))),
};

function drawPanel(panel, stepControl) {
  const isFigure = ["Chart", "Graph"].includes(panel.kind);
  const drawn = (isFigure ? figureCard : card)(panel.title, DRAW[panel.kind](panel, stepControl));
  drawn.classList.toggle("wide", !isFigure);
  return drawn;
}
