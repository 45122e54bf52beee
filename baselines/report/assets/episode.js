// One episode: its slider, transcripts and diffs.

// The step that the slider, the swimlane and the panels all show.
function makeStepControl(last) {
  const followers = [];
  let now = last;
  return {
    last,
    follow(follower) {
      followers.push(follower);
      follower(now);
    },
    set(step) {
      now = Math.max(0, Math.min(last, step));
      for (const follower of followers) follower(now);
    },
  };
}

// Its contents are built when it is first opened, since an episode can have thousands.
function folded(summary, build, open = false) {
  const node = html("details", { open: open && "" }, html("summary", {}, summary));
  if (open) fill(node, {}, [build()]);
  else node.addEventListener("toggle", () => fill(node, {}, [build()]), { once: true });
  return node;
}

function drawCall(call) {
  const given = call.arguments.map(([name, value]) => html("pre", {}, html("b", {}, `${name}: `), value));
  return html("div", { class: "call" }, html("b", {}, call.name), given,
    call.text != null && html("pre", { class: call.ok ? "result" : "result failed" }, call.text || "[no output]"),
    (call.images ?? []).map((url) => picture(url, "")));
}

function drawSeat(seat) {
  return [
    seat.words && html("p", { class: "words" }, seat.words),
    (seat.calls ?? []).map(drawCall),
    seat.brief && folded("Brief", () => html("pre", {}, seat.brief)),
    (seat.events ?? []).map(([type, sender, text]) =>
      html("p", { class: "event" }, html("b", {}, sender ? `${type} from ${sender} ` : `${type} `), text)),
  ];
}

function drawDiffs({ step, diffs }, open) {
  const kind = (line) => (/^(diff|@@|\+\+\+|---)/.test(line) ? "meta" : { "+": "added", "-": "removed" }[line[0]]);
  return Object.entries(diffs).map(([repo, text]) =>
    folded(`Merged at step ${step}${repo && ` into ${repo}`}`, () =>
      html("pre", { class: "diff" }, text.split("\n").map((line) => html("span", { class: kind(line) }, line + "\n"))), open));
}

const hasNews = (seat) => seat.calls || seat.events || seat.brief;

function stepView(data, stepControl) {
  const view = html("div", { id: "step" });
  stepControl.follow((now) => {
    const records = data.steps.filter(({ step }) => step === now);
    const seats = data.agents.map((agent) => html("div", {},
      html("h4", {}, agent, " ", html("span", { class: "note" }, records.at(-1)?.seats[agent].status)),
      records.map((record) => drawSeat(record.seats[agent]))));
    view.replaceChildren(html("div", { class: "seats" }, seats), ...records.flatMap((record) => drawDiffs(record, true)));
  });
  return view;
}

function transcript(data, agent) {
  return folded(`Transcript of ${agent}`, () => data.steps
    .filter(({ seats }) => hasNews(seats[agent]))
    .map(({ step, seats }) => [html("h4", {}, `Step ${step}`), drawSeat(seats[agent])]));
}

function drawEpisode(title, data) {
  const stepControl = makeStepControl(data.steps.at(-1)?.step ?? 0);
  const slider = html("input", {
    type: "range", min: 0, max: stepControl.last, "aria-label": "Step", oninput: () => stepControl.set(Number(slider.value)),
  });
  const reading = html("output");
  stepControl.follow((step) => {
    slider.value = step;
    const score = data.curve?.[step];
    reading.textContent = `Step ${step} of ${stepControl.last}${score == null ? "" : `, score ${shown(score)}`}`;
  });
  const panels = data.panels.length || !data.curve?.length ? data.panels : [
    { kind: "Chart", title: "Score", series: { score: data.curve.map((value, step) => [step, value]) }, x: "step", y: "score" },
  ];
  const diffs = data.steps.flatMap((record) => drawDiffs(record, false));
  return [
    html("h2", {}, title),
    data.error && html("pre", { class: "result failed", id: "error" }, data.error),
    data.cut && html("p", { class: "note" }, `Texts over ${shown(data.cut)} characters are cut here, and whole in ${data.file}.`),
    data.steps.length > 0 && [
      html("div", { class: "slider" }, reading, slider),
      figureCard("Timeline", swimlane(data, stepControl)),
      html("div", { class: "panels" }, panels.map((panel) => drawPanel(panel, stepControl))),
      card("At this step", stepView(data, stepControl)),
      card("Transcripts and diffs", data.agents.map((agent) => transcript(data, agent)), diffs,
        folded("Metrics", () => html("pre", {}, data.metrics))),
    ],
  ];
}
