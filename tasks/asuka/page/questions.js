// What Python can ask about the page, and the entry point that the driver calls.
const MAX_QUOTE = 200;

function quote(texts) {
  const text = texts.filter(Boolean).join(" | ");
  return text.length > MAX_QUOTE ? `${text.slice(0, MAX_QUOTE)}…` : text;
}
const textsOf = (scope) => lines(scope).map((line) => line.text);

/** The part of the page that bears on a check: what kind of part it is, and its text. */
function evidence(name, { wants = [], where, alerts = [], count }, areas) {
  if (!areas.length) return { part: "absent", text: "" };
  if (name === "fits") return { part: "width", text: String(document.documentElement.scrollWidth) };
  if (name === "exported")
    return { part: "file", text: quote([exported?.text.replace(/\s+/g, " ")]) };
  if (name === "board") {
    const tiles = board(count) ?? [];
    return { part: "board", text: tiles.map((tile) => read(tile).text.trim() || ".").join(" ") };
  }
  if (name === "holds") {
    const [field] = fields(wants[0], null, where);
    if (field) return { part: "field", text: `${printedName(field)}: ${valueOf(field)}` };
  }
  if (["field", "offers", "holds"].includes(name))
    return { part: "fields", text: quote(namesOf(controlsWithin(FIELD, where))) };
  if (["button", "disabled"].includes(name)) {
    const buttons = controlsWithin(PRESSABLE, where).filter((each) => !each.matches("th"));
    return { part: "buttons", text: quote(namesOf(buttons)) };
  }
  if (where.item) return { part: "item", text: quote(textsOf(areas[0])) };
  if (name === "order") {
    const spots = wants.flatMap((want) => mentions(want, areas[0]).slice(0, 1));
    spots.sort((one, other) => one.rect.top - other.rect.top || one.rect.left - other.rect.left);
    if (spots.length > 1)
      return { part: "order", text: quote(spots.map((each) => read(each.element).text)) };
  }
  if (["number", "no", "count", "styled", "see"].includes(name)) {
    const sought = name === "number" ? wants.slice(0, 1) : wants;
    const found = sought.map((want) => anchors(want, areas[0])[0]);
    const around = (element) =>
      name === "number"
        ? (ancestry(element)
            .take(3)
            .find((each) => /\d/.test(read(each).text)) ?? element)
        : itemAround(element);
    if (name === "see" ? found.every(Boolean) : found.some(Boolean))
      return {
        part: "page",
        text: quote([...new Set(found.filter(Boolean).map(around))].flatMap(textsOf)),
      };
  }
  if (where.region) return { part: "region", text: quote(textsOf(areas[0])) };
  if (!linesBefore) return { part: "page", text: quote(pageTexts()) };
  const standing = name === "error" ? currentAnswer().said.map((line) => line.text) : [];
  const news = [...alerts, ...beyond(pageTexts(), linesBefore), ...standing];
  return { part: "news", text: quote([...new Set(news)]) };
}

/** What a check that has failed on its words could still pass on, by their meaning. */
function leads(name, { wants, where, alerts }, areas) {
  if (name === "error") return refusal(alerts, areas[0]);
  if (name === "number") {
    const figures = areas.flatMap((scope) => otherFigures(wants[1], scope));
    return { figures, labelled: areas.some((scope) => labelledFigures(wants[0], scope).length) };
  }
  if (name === "field" || name === "holds" || name === "focused")
    return { names: namesOf(controlsWithin(FIELD, where).filter((each) => !isFilter(each))) };
  if (name === "button") return { names: namesOf(controlsWithin(PRESSABLE, where)) };
  if (name === "empty") {
    const prose = questions.lines({ where, prose: true }) ?? [];
    return { messages: beyond(prose, unnarrowed[0]?.lines ?? []) };
  }
  return {};
}

const questions = {
  check({ name, negated, ...args }) {
    const areas = scopes(args.where);
    const answers = areas.map((scope) => checks[name](args, scope));
    const absence = name === "no" || negated;
    const good = (answer) => answer !== null && Boolean(answer) !== negated;
    // Nothing is proved absent by a blank page, or from an item that isn't there.
    const holds = absence
      ? areas.length > 0 && leaves().length > 0 && answers.every(good)
      : answers.some(good);
    const telling = areas.filter((_, index) => good(answers[index]) === holds);
    return {
      holds,
      seen: evidence(name, args, telling.length ? telling : areas),
      ...(holds || absence || !areas.length ? {} : leads(name, args, areas)),
    };
  },
  seen: ({ name, ...args }) => evidence(name, args, scopes(args.where)),
  /** The lines of text in a scope, or null if it isn't there. `prose` leaves controls out. */
  lines({ where, prose }) {
    const areas = scopes(where);
    if (!areas.length || !leaves().length) return null;
    const all = areas.flatMap((scope) => lines(scope));
    const skipped = prose ? `button, a, label, th, h1, ${FIELD}` : "textarea";
    return all
      .filter((line) => !line.element.closest(skipped))
      .map((line) => line.text)
      .slice(0, 400);
  },
  /** Whether a click to edit opened an editor. `strict` wants a field that holds the item's name. */
  editable({ where, strict }) {
    if (strict)
      return controls(TEXT_FIELD).some((each) => matchesIn(valueOf(each), where.item).length);
    return (
      contents() !== unedited ||
      newControls().length > 0 ||
      !!document.activeElement?.matches(FIELD) ||
      scopes(where).some((scope) => controls(FIELD, scope).length)
    );
  },
  /** How an item, a tile or the page looks, to compare with how it looks later. */
  appearance({ where, tile }) {
    if (!where.item && !tile)
      return [
        document.documentElement,
        document.body,
        document.elementFromPoint(2, innerHeight / 2),
      ]
        .map(
          (each) =>
            `${style(each).backgroundColor} ${style(each).backgroundImage} ${style(each).color}`,
        )
        .join();
    const element = tile ? board(tile.count)?.[tile.index] : scopes(where)[0];
    return element ? appearance(element) : null;
  },
  views: () => views(),
  buttonNames: ({ where = {} }) => namesOf(controlsWithin(PRESSABLE, where)),
  hasField: hasFieldFor,
  hasNewField,
  formOfChoice,
  /** Whether the last use of a search or a filter has changed what the page says. */
  narrowed: () => unnarrowed.at(-1)?.text !== read().text,
  /** Whether a dialog lies over the page. */
  covered: () =>
    !!document.querySelector("dialog:modal") ||
    [document.elementFromPoint(2, innerHeight / 2)].some(
      (each) =>
        each &&
        floats(each) &&
        box(each).width >= innerWidth - 20 &&
        leaves().some((leaf) => !floats(leaf.element)),
    ),
  /** The text of a scope, and whether a line that `earlier` lacked shows `want` for `label`. */
  reading({ where, label, want, earlier }) {
    const text = scopes(where)
      .map((scope) => read(scope).text)
      .join("\n");
    const news = beyond(text.split("\n"), earlier.split("\n"));
    const has = (part, sought) => matchesIn(part, sought).length > 0;
    const concerns = (line) => has(line, label) || !worded(line) || !has(text, label);
    return { text, fresh: news.some((line) => has(line, want) && concerns(line)) };
  },
  exportedFile: () => exported,
  text: () => read().text,
};

const channel = new MessageChannel();
const nextTask = () =>
  new Promise((resolve) => {
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(0);
  });

/** Whether the page has begun to go elsewhere, which may end this script at any moment. */
let leaving = false;
globalThis.navigation?.addEventListener("navigate", () => (leaving = true));

globalThis.tester = {
  /**
   * Plan an action. A `fill` goes on to the fields in `then` for as long as it needs no input from
   * the driver, with the usual pause between them. Returns the plans, of which the last is pending.
   */
  async act({ name, args, now, pause }) {
    leaving = false;
    const plans = [tester.call({ name, args })];
    for (const next of args.then ?? []) {
      if (!plans.at(-1).done || plans.at(-1).closed || leaving) break;
      await tester.settle(now + pause * plans.length);
      if (leaving) break;
      plans.push(tester.call({ name, args: { ...args, ...next, first: false } }));
    }
    return plans;
  },

  call({ name, args }) {
    for (const answers of requestCaches) answers.clear();
    otherItems = args.items ?? [];
    if (!document.body) throw new Error("it has no body");
    const answer = (actions[name] ?? questions[name])(args);
    if (name === "fill" && !answer.missing && form.length)
      filledFields.set(args.want.texts[0], [form.at(-1)]);
    if (actions[name]) mutations = 0;
    return answer;
  },

  /** Take the app off the page, listeners and all, so that nothing writes after the clearing. */
  wipe() {
    document.open();
    document.close();
    history.replaceState(null, "", "/.blank");
    localStorage.clear();
    sessionStorage.clear();
    window.name = "";
  },

  /** Run the page's timers up to `until`, and its animations to their end. True if it has changed. */
  async settle(until) {
    if (typing) entered.set(typing, valueOf(typing));
    typing = null;
    await new Promise((resolve) => {
      addEventListener("teamgym:advanced", resolve, { once: true });
      dispatchEvent(new CustomEvent("teamgym:advance", { detail: until }));
    });
    for (let pass = 0; pass < 4; pass++) {
      await nextTask();
      const moving = document
        .getAnimations()
        .filter(
          (each) =>
            each.playState === "running" &&
            Number.isFinite(each.effect.getComputedTiming().endTime),
        );
      if (!moving.length) break;
      for (const animation of moving) {
        // One that ends unseen, as a toast does, is caught midway, when a person would read it.
        const { endTime } = animation.effect.getComputedTiming();
        if (endTime < 1500) animation.finish();
        else {
          animation.pause();
          animation.currentTime = endTime / 2;
        }
      }
      // Their end events go out with the next frame.
      await new Promise(requestAnimationFrame);
    }
    return mutations > 0 || refused;
  },
};
