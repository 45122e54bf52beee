const tagsOf = (article) => article.tags.split(",").map((tag) => /*tags.3{*/ tag.trim().toLowerCase() /*} tag.trim() */).filter(Boolean);
const plain = (address) => address /*twice.2{*/ .replace(/#.*$/, "") /*}*/ .replace(/\/$/, "");

function check(article, others) {
  /*links{*/ if (!/^https?:\/\/\S+$/.test(article.url)) return "That is not a valid web address."; /*}*/
  /*twice{*/ if (others.some((other) => plain(other.url) === plain(article.url))) return "You already have that one."; /*}*/
}

app("Reading queue");
backups();
const fields = { title: "Title", url: "Address", minutes: ["Minutes", "number"], tags: "Tags" };
const articles = entries("Add article", fields, check);
const state = filter("Status filter", ["Unread", "Read"]);
const order = filter("Sort", ["Shortest"]);
let chosenTag = "All";
view("Articles", [articles.form, state, order], () => {
  const tags = ["All", ...new Set(db.entries.flatMap(tagsOf))].map((tag) => make("option", { selected: tag === chosenTag }, tag));
  const onchange = ({ target }) => ((chosenTag = target.value), render());
  const listed = found(db.entries)
    .filter((each) => state.allows(each.read ? "Read" : "Unread"))
    /*tags{*/ .filter((each) => ["All", ...tagsOf(each)].includes(chosenTag)) /*}*/;
  return [
    make("label", {}, "Filter by tag", make("select", { onchange }, tags)),
    line(`Minutes unread: ${sum(db.entries.filter((each) => !each.read), (each) => each.minutes)}`),
    list(
      (order.allows("Oldest") ? listed : sorted(listed, (each) => each.minutes)).map((each) =>
        row(each.title, `${each.minutes} min`, tagsOf(each), /*long{*/ each.minutes > {{long}} && "Long read", /*}*/
          !each.read && button("Mark read", () => { /*read{*/ each.read = true; /*}*/ }), articles.buttons(each)),
      ),
    ),
  ];
});

/*halfway{*/ entryAction("Half read", (article) => (article.minutes /= 2)); /*}*/
/*phone{*/ copier("Copy unread links", () => db.entries.filter((each) => !each.read).map((each) => each.url)); /*}*/
/*sweep{*/ action("Clear read", () => (db.entries = db.entries.filter((each) => !each.read))); /*}*/
