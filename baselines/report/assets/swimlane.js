// The timeline: a lane for each agent, with a mark for each turn.

// Kinds of tool call. A turn with several kinds takes the colour of the one listed last.
const KINDS = [
  ["other", "var(--plain)", /./],
  ["read or run", colour(0), /^(bash|read_file|profile)$/],
  ["edit", colour(3), /^(write_file|edit_file)$/],
  ["sync", colour(5), /^sync$/],
  ["talk", colour(1), /message|assign|ask|comment|issue/],
  ["hand in", colour(2), /publish|submit|release|merge|pull_request|_pr$/],
  ["finish", "var(--ink)", /^finish$/],
];

function swimlane(data, stepControl) {
  const left = 92, lane = 34, top = 22;
  const column = Math.max(9, Math.min(150, 1090 / (stepControl.last + 1)));
  const width = Math.max(1190, left + column * (stepControl.last + 1));
  const height = top + lane * (data.agents.length + 1);
  const x = (step) => left + column * (step + 0.5);
  const y = (agent) => top + lane * ((agent == null ? data.agents.length : data.agents.indexOf(agent)) + 0.5);
  const cursor = svg("rect", { class: "now", y: 0, width: column, height, rx: 4 });
  stepControl.follow((step) => cursor.setAttribute("x", x(step) - column / 2));
  const marks = [], arrows = [];
  const arrow = (kind, step, from, to, text) => {
    const edge = x(step) + column * (kind === "message" ? 0.44 : -0.44), down = Math.sign(y(to) - y(from));
    arrows.push(svg("g", { class: `edge ${kind}` }, hint(text), svg("circle", { cx: edge, cy: y(from), r: 2.5 }),
      svg("path", { d: `M${edge} ${y(from)}V${y(to) - down * 4}` }), arrowHead(edge, y(to), (down * Math.PI) / 2)));
  };
  for (const [number, { step, seats, diffs }] of data.steps.entries()) {
    for (const [agent, seat] of Object.entries(seats)) {
      if (seat.calls) marks.push(turnMark(seat.calls, x(step), y(agent), column, `${agent}, step ${step}`));
      else if (data.steps[number - 1]?.seats[agent].status === "waiting") {
        marks.push(svg("path", { class: "waiting", d: `M${x(step) - column / 2} ${y(agent)}h${column}` }));
      }
      for (const { name, ok, arguments: given } of seat.calls ?? []) {
        const { to, agent: assignee, text } = Object.fromEntries(given);
        if (!ok || !/^(message|assign)$/.test(name)) continue;
        const heard = data.agents.filter((other) => other !== agent && ["all", other].includes(to ?? assignee));
        for (const other of heard) arrow("message", step, agent, other, `${agent} to ${other}: ${brief(text ?? "", 400)}`);
      }
    }
    if (Object.keys(diffs).length) {
      const gain = data.curve?.[step] - data.curve?.[step - 1] || 0;
      const paint = toneColour(gain > 0 ? "good" : gain < 0 ? "bad" : "plain");
      marks.push(svg("path", { class: "merge", fill: paint, d: `M${x(step)} ${y() - 9}l9 9l-9 9l-9 -9z` },
        hint(`Merged at step ${step}. The score moved by ${shown(gain)}.`)));
    }
  }
  const every = Math.ceil(28 / column);
  const frame = drawing(width, height, "Each agent's turns", cursor,
    [...data.agents, null].map((agent) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(agent), y2: y(agent) }),
      svg("text", { class: "name", x: 0, y: y(agent) + 4 }, agent ?? "merges"),
    ]),
    Array.from({ length: Math.floor(stepControl.last / every) + 1 }, (_, n) =>
      svg("text", { class: "tick middle", x: x(n * every), y: 14 }, n * every)),
    marks, arrows);
  frame.style.minWidth = `${0.75 * width}px`;
  frame.addEventListener("click", (event) => {
    const box = frame.getBoundingClientRect();
    stepControl.set(Math.floor((((event.clientX - box.left) * width) / box.width - left) / column));
  });
  return [html("div", { class: "scroll swimlane" }, frame),
    legend([...KINDS.map(([name, paint]) => [paint, name]), ["var(--bad)", "failed call (outline)"]])];
}

function turnMark(calls, x, y, column, title) {
  const names = calls.map((call) => call.name);
  const [, paint, pattern] = KINDS.findLast(([, , each]) => names.some((name) => each.test(name))) ?? KINDS[0];
  const label = names.find((name) => pattern.test(name)) ?? "";
  return svg("g", { class: calls.some((call) => call.ok === false) ? "turn failed" : "turn" },
    hint(`${title}: ${names.join(", ")}`),
    svg("rect", { x: x - column * 0.39, y: y - 11, width: column * 0.78, height: 22, rx: 4, fill: paint }),
    column > 40 && svg("text", { class: "middle", x, y: y + 4 }, brief(label, Math.floor(column / 7.5))));
}
