// The form. `respond` shows a row on the tree or the card, and `forget` takes it away.

const fields = columns.map((column) => {
  if (column.kind === "number") return element("input", { placeholder: example(column) ? `missing, or as ${example(column)}` : "missing" });
  if (column.kind === "date") return element("input", { type: column.timed ? "datetime-local" : "date", step: 1 });
  const field = element("select", {}, new Option("(missing)", MISSING));
  for (const [text, code] of column.values) field.append(element("option", { value: code }, text));
  if (column.kind === "category") field.append(new Option("(an unseen value)", UNSEEN));
  return field;
});
fields.forEach((field, at) => byId("row").append(element("label", {}, element("bdi", {}, columns[at].name), field)));

function answer(tested, ...parts) {
  fields.forEach((field, at) => field.parentNode.classList.toggle("lit", tested.has(at)));
  byId("answer").replaceChildren(...parts);
}

// What was made of empty fields, and the unseen values that no test met.
function remarks(tested, values) {
  const names = (test) => columns.filter(test).map((column) => column.name).join(", ");
  const empty = names((column, at) => tested.has(at) && Object.is(values[at], column.values ? MISSING : NaN));
  const passed = names((column, at) => !tested.has(at) && column.values && values[at] === UNSEEN);
  return [empty && `Taken as missing: ${empty}.`, passed && `This path does not test ${passed}, so an unseen value there changes nothing.`]
    .filter(Boolean).map((text) => element("small", { className: "muted" }, text));
}

function follow() {
  byId("trial").classList.add("filled");
  try {
    const values = columns.map((column, at) => read(column, fields[at]));
    const { tested, parts } = respond(values);
    answer(tested, ...parts, ...remarks(tested, values));
  } catch (error) {
    if (!(error instanceof Unclear)) throw error;
    forget();
    answer(new Set(), error.message);
  }
  // The answer may have grown, and pushed the field that is being typed in out of sight.
  if (byId("row").contains(document.activeElement)) document.activeElement.scrollIntoView({ block: "nearest" });
}

function clear() {
  byId("trial").classList.remove("filled");
  forget();
  answer(new Set(), element("span", { className: "muted" }, INVITATION));
}

// The browser restores no field that a script has made, so the row is kept for Back.
function remember(row) {
  try {
    history.replaceState({ row }, "");
  } catch {
    // Safari refuses frequent calls, and the next one makes up for it.
  }
}

byId("row").oninput = () => (follow(), remember(fields.map((field) => field.value)));
byId("row").onsubmit = (event) => (event.preventDefault(), follow());
byId("row").onreset = () => (clear(), remember(null));
if (history.state?.row?.length === fields.length) {
  fields.forEach((field, at) => (field.value = history.state.row[at]));
  follow();
} else clear();
