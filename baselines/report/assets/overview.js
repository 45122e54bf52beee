// The tables and the list of episodes, and the start of the page.

const MOST_LISTED = 200;

const open = (episode) => (location.hash = `episode-${episode.number}`);

function episodeList(comparison) {
  const list = html("div", { class: "episodes" });
  const filter = html("input", { type: "search", placeholder: "Filter by task, policy, option or ending", oninput: () => show() });
  const row = (episode) => html("tr", { "data-episode": episode.number, onclick: () => open(episode) },
    html("td", { title: episode.title }, html("a", { href: `#episode-${episode.number}` }, episode.task)),
    html("td", { class: "variant" }, badge(episode.group), comparison.groups[episode.group].label),
    [episode.seed, episode.figures[0], episode.steps, episode.tokens || null].map(cell),
    cell({ value: episode.end, tone: episode.end === "error" ? "bad" : "plain" }));
  function show() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = comparison.episodes.filter((e) => words.every((word) => `${e.title} ${e.end}`.toLowerCase().includes(word)));
    const headings = ["Task", "Variant", "Seed", comparison.columns[0], "Steps", "Tokens", "Ending"];
    const listed = table(headings, found.slice(0, MOST_LISTED).map(row));
    const more = html("button", { onclick: () => list.replaceChildren(table(headings, found.map(row))) }, `Show all ${found.length}`);
    list.replaceChildren(fill(listed, {}, [found.length > MOST_LISTED && more]));
  }
  show();
  return card(`Episodes (${comparison.episodes.length})`, filter, list);
}

function drawComparison(comparison) {
  const rows = comparison.rows.map(([policy, ...rest], number) =>
    html("tr", {}, html("td", {}, badge(number), policy), rest.map(cell)));
  return [
    html("h2", {}, comparison.title),
    html("section", { class: "card results" }, table(comparison.headings, rows), html("p", { class: "note" }, comparison.notes.join(" "))),
    html("section", { class: "card by-task" }, folded("By task", () => {
      const [headings, tasks] = comparison.by_task;
      return table(headings, tasks.map((cells) => html("tr", {}, cells.map(cell))));
    })),
    html("div", { class: "panels" }, scatter(comparison, open), episodeList(comparison)),
  ];
}

async function start() {
  const comparisons = await unpack("index");
  let count = 0;
  for (const comparison of comparisons) {
    comparison.episodes = comparison.groups.flatMap(({ label, episodes }, group) =>
      episodes.map((each) => ({ ...each, group, number: count++, title: `${each.task}, seed ${each.seed}: ${label}` })));
  }
  const episodes = comparisons.flatMap((comparison) => comparison.episodes);
  const view = html("article", { id: "episode" });
  fill(document.querySelector("main"), {}, [html("h1", {}, "teamgym report"), comparisons.map(drawComparison), view]);
  const wanted = () => episodes[location.hash.match(/^#episode-(\d+)$/)?.[1]] ?? episodes[0];
  async function show() {
    const episode = wanted();
    const data = await unpack(`data-${episode.number}`);
    if (episode !== wanted()) return;
    view.replaceChildren();
    fill(view, { "data-episode": episode.number }, drawEpisode(episode.title, data));
    if (location.hash) view.scrollIntoView();
  }
  addEventListener("hashchange", show);
  await show();
}

start();
