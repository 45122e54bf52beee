const minutes = (segments) => sum(segments, (segment) => segment.length);
const ofKind = (kind, segments = db.entries) => segments.filter((segment) => segment.kind === kind);
const news = () => /*news{*/ ofKind("Advert").length ? {{ads}} : /*}*/ 0;
const start = (index) => 60 * {{hour}} + news() /*times{*/ + minutes(db.entries.slice(0, index)) /*}*/;

function check(segment, others) {
  if (!(segment.length > 0)) return "Please give the length.";
  /*adverts{*/ if (minutes(ofKind("Advert", [segment, ...others])) > {{ads}} /*adverts.2{*/ /*} - 1 */) return "That is too much advertising."; /*}*/
}

app("Running order");
backups();
const KINDS = ["Music", "Talk", "Advert"];
const segments = entries("Add segment", { title: "Title", kind: ["Kind", KINDS], length: ["Length", "number"] }, check);
const raise = (index) => db.entries.splice(index - 1, 0, ...db.entries.splice(index, 1));
view("Segments", [segments.form], () => {
  const free = {{slot}} - minutes(db.entries) /*news.2{*/ - news() /*}*/;
  const share = (kind) => (100 * minutes(ofKind(kind))) / (minutes(db.entries) || 1);
  return [
    line(/*over{*/ /*over.1{*/ free < 0 /*} free <= 0 */ ? `Running over by ${-free}` : /*}*/ `Minutes free: ${free}`),
    list(db.entries.map((each, index) =>
      row(each.title, timeOf(start(index)), each.kind, `${each.length} min`,
        /*reorder{*/ index && button("Up", () => raise(index)), /*}*/ segments.buttons(each)))),
    /*mix{*/ list(KINDS.map((kind) => row(kind, `${minutes(ofKind(kind))} min`, `${share(kind).toFixed(1)}%`))), /*}*/
  ];
});

/*stretch{*/ entryAction("Fill the slot", (segment, others) => (segment.length = {{slot}} - news() - minutes(others))); /*}*/
/*royalties{*/ copier("Copy music log", () => ofKind("Music").map((each) => `${timeOf(start(db.entries.indexOf(each)))} ${each.title}`)); /*}*/
/*last{*/ entryAction("Move to end", (segment, others) => (db.entries = [...others, segment])); /*}*/
