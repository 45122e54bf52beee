
// The step that the slider, the swimlane and the panels all show.
function makeClock(last) {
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

function stepView(story, clock) {
  const view = html("div", { id: "step" });
  clock.follow((now) => {
    const records = story.steps.filter(({ step }) => step === now);
    const seats = story.agents.map((agent) => html("div", {},
      html("h4", {}, agent, " ", html("span", { class: "note" }, records.at(-1)?.seats[agent].status)),
      records.map((record) => drawSeat(record.seats[agent]))));
    view.replaceChildren(html("div", { class: "seats" }, seats), ...records.flatMap((record) => drawDiffs(record, true)));
  });
  return view;
}

function transcript(story, agent) {
  return folded(`Transcript of ${agent}`, () => story.steps
    .filter(({ seats }) => hasNews(seats[agent]))
    .map(({ step, seats }) => [html("h4", {}, `Step ${step}`), drawSeat(seats[agent])]));
}

function drawEpisode(title, story) {
  const clock = makeClock(story.steps.at(-1)?.step ?? 0);
  const slider = html("input", {
    type: "range", min: 0, max: clock.last, "aria-label": "Step", oninput: () => clock.set(Number(slider.value)),
  });
  const reading = html("output");
  clock.follow((step) => {
    slider.value = step;
    const score = story.curve?.[step];
    reading.textContent = `Step ${step} of ${clock.last}${score == null ? "" : `, score ${shown(score)}`}`;
  });
  const panels = story.panels.length || !story.curve?.length ? story.panels : [
    { kind: "Chart", title: "Score", series: { score: story.curve.map((value, step) => [step, value]) }, x: "step", y: "score" },
  ];
  const diffs = story.steps.flatMap((record) => drawDiffs(record, false));
  return [
    html("h2", {}, title),
    story.error && html("pre", { class: "result failed", id: "error" }, story.error),
    story.cut && html("p", { class: "note" }, `Texts over ${shown(story.cut)} characters are cut here, and whole in ${story.file}.`),
    story.steps.length > 0 && [
      html("div", { class: "slider" }, reading, slider),
      card("Timeline", swimlane(story, clock)),
      html("div", { class: "panels" }, panels.map((panel) => drawPanel(panel, clock))),
      card("At this step", stepView(story, clock)),
      card("Transcripts and diffs", story.agents.map((agent) => transcript(story, agent)), diffs,
        folded("Metrics", () => html("pre", {}, story.metrics))),
    ],
  ];
}
