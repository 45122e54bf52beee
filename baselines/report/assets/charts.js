// Axes, and line charts.

const PLOT = { width: 560, height: 270, left: 52, right: 16, top: 20, bottom: 40 };

// Round ticks that cover the values and zero.
function scale(values, from, to, whole) {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  let high = values.reduce((a, b) => Math.max(a, b), 0);
  if (high === low) high = low + 1;
  const rough = (high - low) / 6;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const gap = Math.max(whole ? 1 : 0, unit * [1, 2, 5, 10].find((n) => n * unit >= rough));
  const first = Math.floor(low / gap + 1e-9), last = Math.ceil(high / gap - 1e-9);
  const place = (value) => from + ((value / gap - first) / (last - first)) * (to - from);
  place.ticks = Array.from({ length: last - first + 1 }, (_, n) => (first + n) * gap);
  return place;
}

function axes(xs, ys, xLabel, yLabel, counted = false) {
  const { width, height, left, right, top, bottom } = PLOT;
  const floor = height - bottom;
  const x = scale(xs, left, width - right, counted);
  const y = scale(ys, floor, top);
  const frame = drawing(width, height, `${yLabel} against ${xLabel}`,
    y.ticks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: width - right, y1: y(tick), y2: y(tick) }),
      svg("text", { class: "tick end", x: left - 8, y: y(tick) + 4 }, shown(tick)),
    ]),
    x.ticks.map((tick) => svg("text", { class: "tick middle", x: x(tick), y: floor + 18 }, shown(tick))),
    svg("text", { class: "tick middle", x: (left + width - right) / 2, y: height - 4 }, xLabel),
    svg("text", { class: "tick middle", transform: `translate(11 ${(top + floor) / 2}) rotate(-90)` }, yLabel));
  return { frame, x, y, top, floor };
}

function lineChart(panel, stepControl) {
  const series = Object.entries(panel.series).map(([name, points]) => [name, points.filter((p) => p[1] != null)]);
  const points = series.flatMap(([, each]) => each);
  const timed = panel.x === "step";
  const xs = [...points.map((p) => p[0]), timed ? stepControl.last : 0];
  const { frame, x, y, top, floor } = axes(xs, points.map((p) => p[1]), panel.x, panel.y, xs.every(Number.isInteger));
  if (panel.band) {
    const [start, end, label] = panel.band;
    const width = x(end) - x(start) + 12;
    frame.append(
      svg("rect", { class: "band", x: x(start) - 6, width, y: top, height: floor - top }),
      svg("text", { class: "tick middle", x: Math.min(x(start) - 6 + width / 2, PLOT.width - 50), y: top - 7 }, label));
  }
  series.forEach(([name, each], number) => {
    const moves = each.map(([a, b], n) => (n ? `H${x(a)}V${y(b)}` : `M${x(a)} ${y(b)}`));
    if (timed && each.length) moves.push(`H${x(Math.max(stepControl.last, each.at(-1)[0]))}`);
    fill(frame, {}, [
      svg("path", { class: "line", stroke: colour(number), d: moves.join("") }),
      each.slice(0, 200).map(([a, b]) =>
        svg("circle", { cx: x(a), cy: y(b), r: 3, fill: colour(number) }, hint(`${name}: ${shown(b)} at ${shown(a)}`))),
    ]);
  });
  if (timed) {
    const cursor = frame.appendChild(svg("line", { class: "cursor", y1: top, y2: floor }));
    stepControl.follow((step) => fill(cursor, { x1: x(step), x2: x(step) }, []));
  }
  return [frame, series.length > 1 && legend(series.map(([name], n) => [colour(n), name]))];
}
