// The form's row, added up on the scorecard.

const INVITATION = "Fill in a field to add up the row.";
const { base, places, isProduct, decision } = model, roots = model.blocks.map(link);

function respond(values) {
  forget();
  const tested = new Set(columns.keys());
  const unseen = columns.findIndex((column, at) => abstains && column.values && values[at] === UNSEEN);
  if (unseen >= 0) return { tested, parts: [noAnswer(unseen)] };
  const bins = roots.map((root) => endOf(root, values));
  const score = bins.reduce((sum, bin) => sum + bin.value, base);
  const total = (isProduct ? Math.exp(score) : score).toLocaleString("en", {
    ...(isProduct ? { maximumSignificantDigits: 4, roundingPriority: "morePrecision" } : { minimumFractionDigits: places }),
    maximumFractionDigits: isProduct ? 0 : places,
    signDisplay: "negative",
  });
  const lines = [byId("base").rows[0], ...bins.map((bin, at) => byId(`bin-${at}-${bin.at}`))];
  for (const line of lines) line.classList.add("lit");
  const terms = lines.map((line) => [line.cells[0].textContent, line.querySelector(".points").textContent]);
  byId("sum").replaceChildren(...[...terms, [decision ? "Score" : label, total]].map(([words, points]) =>
    element("tr", {}, element("td", { className: "text" }, words), element("td", {}, points))));
  byId("adding").hidden = false;
  const result = element("bdi", { className: "class" }, decision ? decision.sides[Number(score <= decision.cutoff)] : total);
  return { tested, parts: [`${label}: `, result, ...(decision ? [risk(score, total)] : []), reasons(bins)] };
}

// The three columns that weigh most toward the positive class, or upward.
function reasons(bins) {
  const sums = columns.map(() => 0);
  for (const [at, weight] of bins.flatMap((bin) => bin.weighs)) sums[at] += weight;
  const weights = sums.map((sum) => Number(sum.toFixed(places)));
  const names = [...columns.keys()].filter((at) => weights[at] > 0)
    .sort((a, b) => weights[b] - weights[a]).slice(0, 3).map((at) => columns[at].name);
  const words = `Reasons for ${decision?.positive ?? "a higher answer"}: ${names.join(", ") || "none"}.`;
  return element("small", { id: "reasons" }, words);
}

function risk(score, total) {
  const percent = 100 / (1 + Math.exp((decision.centre - score) * decision.slope));
  const shown = Math.min(Math.max(percent, 0.1), 99.9).toFixed(1);
  return element("span", { className: "muted" }, ` score ${total}, probability of ${decision.positive} ${shown}%`);
}

function forget() {
  byId("adding").hidden = true;
  for (const line of document.querySelectorAll("#points .lit")) line.classList.remove("lit");
}
