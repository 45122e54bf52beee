const left = (book) => book.pages - book.page;
const shelf = (book) => (!book.page ? "Unread" : left(book) ? "Reading" : "Finished");

function check(book) {
  if (!(book.pages > 0)) return "Please give the number of pages.";
  /*bounds{*/ if (book.page > book.pages) return "The book can't have fewer pages than you have read."; /*}*/
}

const reach = (book) => ({ page }) => {
  /*focus{*/ const onTheGo = db.entries.filter((each) => shelf(each) === "Reading");
  if (/*focus.2{*/ !book.page && /*}*/ onTheGo.length >= 2) return "You already have two books on the go."; /*}*/
  return check({ ...book, page }) /*progress{*/ || (book.page = /*progress.3{*/ page /*} book.page + page */) /*}*/;
};

function imported([title, pages]) {
  const book = { title, pages: Number(pages), page: 0 };
  /*list{*/ if (!check(book) /*list.3{*/ && !db.entries.some((each) => same(each.title, title)) /*}*/) db.entries.push(book); /*}*/
}

app("My reading");
const books = entries("Add book", { title: "Title", pages: ["Pages", "number"] }, check, () => ({ page: 0 }));
const state = filter("Status filter", ["Unread", "Reading", "Finished"]);
view("Books", [books.form, state, csvChooser("Import CSV", imported)], () => [
  line(`Pages left: ${sum(db.entries, left)}`),
  list(
    found(db.entries)
      /*shelves{*/ .filter((book) => state.allows(shelf(book))) /*}*/
      .map((book) =>
        row(book.title, `${book.page} of ${book.pages}`, `${Math.round((100 * book.page) / book.pages)}%`,
          /*forecast{*/ `${Math.ceil(left(book) / {{pace}})} days`, /*}*/
          ask("Update progress", { page: ["Current page", "number"] }, reach(book)), books.buttons(book)),
      ),
  ),
]);

/*session{*/ entryAction("Read today", (book) => reach(book)({ page: Math.min(book.pages, book.page + {{pace}}) })); /*}*/
/*horizon{*/ figure("All done by", () => today() + Math.ceil(sum(db.entries, left) / {{pace}}), dateOf); /*}*/
/*club{*/ copier("Copy finished", () => db.entries.filter((book) => !left(book)).map((book) => `${book.title} ${book.pages}`)); /*}*/
