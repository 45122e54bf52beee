// Filling in a form that concerns one entry, such as a payment for an invoice. The form may be in
// the entry's row, behind its button, or shared by all entries with a list to choose one from.

/** The control of a shared form with which `subject` can be chosen, and the choice to make. */
function subjectChooser(subject) {
  const mentioning = (options) =>
    [...options].find((each) => matchesIn(each.label || each.value, subject).length);
  for (const field of controls("select, input[list]").filter((each) => !isFilter(each))) {
    const option = mentioning(field.options ?? field.list?.options ?? []);
    if (option && !field.closest(ROW) && clickPoint(field)) return { field, option };
  }
  return null;
}

Object.assign(actions, {
  chooseSubject({ subject }) {
    const found = subjectChooser(subject);
    if (!found) return { missing: true };
    if (found.option.disabled) return { missing: true, closed: true };
    return setValue(found.field, found.option.value);
  },
});

/** Whether `field` is in the row of an entry other than `subject`. */
const isAnothers = (field, subject) =>
  !floats(field) &&
  !scopes({ item: subject }).some((row) => inside(field, row)) &&
  otherItems.some((item) => item.entered && scopes({ item }).some((row) => inside(field, row)));

/** Whether a field for `want` is in reach. With `named`, being a row's only field is not enough. */
function hasFieldFor({ want, value, where, subject, named }) {
  form = [];
  const called = (field) =>
    !field.matches(TEXT_FIELD) || nameScore(names(field), want, where.item) > 0;
  return fields(want, value, where).some(
    (each) => (!named || called(each)) && !isAnothers(each, subject) && clickPoint(each),
  );
}

/** Whether the last click brought up a field, whatever it is called. */
const hasNewField = ({ subject }) =>
  newControls().some((each) => each.matches(FIELD) && !isAnothers(each, subject));
