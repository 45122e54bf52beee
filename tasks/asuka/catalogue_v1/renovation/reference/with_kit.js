const FIRST_DAY = dayOf("2025-03-17");
const NOTHING = "Nothing";
const jobOf = (id) => db.entries.find((job) => job.id === id);
// A job remembers the whole chain before it, so that the chain closes up when one is deleted.
const before = (job) => /*gap{*/ job.chain.map(jobOf).find(Boolean) /*} jobOf(job.chain[0]) */;
const start = (job) => /*chain{*/ before(job) ? end(before(job)) + 1 : /*}*/ FIRST_DAY;
const end = (job) => start(job) + /*ripple{*/ job.days /*} job.firstDays */ - 1;
const waitsFor = (job, other) => !!job && (job.id === other.id || waitsFor(before(job), other));

function check(job, others) {
  const earlier = db.entries.find((each) => each.title === job.after);
  /*circle{*/ if (!(job.days >= 1)) return "A job must take at least a day."; /*}*/
  if (waitsFor(earlier, job)) return "That would make the jobs wait for each other, so it can't be.";
}

function link() {
  for (const job of db.entries) {
    const earlier = db.entries.find((each) => each.title === job.after);
    if ("after" in job) job.chain = earlier ? [earlier.id, ...earlier.chain] : [];
    job.firstDays ??= job.days;
    delete job.after;
  }
}

app("Renovation", { lastId: 0 });
const choices = () => [NOTHING, ...db.entries.map((job) => job.title)];
view("Jobs", [], () => {
  link();
  const fields = { title: "Job name", days: ["Days", "number"], after: ["Comes after", choices()] };
  const jobs = entries("Add job", fields, check, () => ({ id: ++db.lastId }));
  const last = /*parallel{*/ Math.max(FIRST_DAY - 1, ...db.entries.map(end)) /*} db.entries.length ? end(db.entries.at(-1)) : FIRST_DAY */;
  const days = last + 1 - FIRST_DAY;
  return [
    jobs.form,
    list(db.entries.map((job) =>
      row(job.title, `${dateOf(start(job))} to ${dateOf(end(job))}`, jobs.buttons(job, { after: before(job)?.title ?? NOTHING })))),
    list([row("Finish", dateOf(last))]),
    line(`Site cost: ${money((days /*rent{*/ - Math.max(0, days - 14) / 2 /*}*/) * {{daily}})}`),
  ];
});
backups();

/*longer{*/ entryAction("One more day", (job) => job.days++); /*}*/
/*builder{*/ copier("Copy for builder", () => db.entries.map((job) => `${job.title} ${dateOf(start(job))}`)); /*}*/
/*effort{*/ figure("Days of work", () => sum(db.entries, (job) => job.days), String); /*}*/
