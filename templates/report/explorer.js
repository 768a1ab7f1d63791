// The tree as a list that folds. Folding hides the selection, and never moves it.

const OPEN_AT_FIRST = 40, LONG_LIST = 500;
// `kept` is what a search lets through, and `lit` is the path of the form's row.
let listed = [], open = new Set(), kept = null, matches = new Set(), lit = new Set();
// `cursor` is where the keys start from: the selection, or the fold that hides it.
let selected = root, cursor = root, printing = false, scrolling = 0;

function list() {
  const wanted = new Set([...pathTo(selected), ...lit]);
  listed = [];
  for (const node of nodes) {
    const reached = !node.parent || (node.parent.listed && open.has(node.parent));
    node.listed = printing || (reached && (!kept || kept.has(node) || wanted.has(node)));
    if (!node.listed) {
      node.line?.remove();
      continue;
    }
    const line = (node.line ??= lineFor(node));
    if (node.children) mark(line, "aria-expanded", printing || open.has(node));
    mark(line, "aria-selected", node === selected);
    line.classList.toggle("lit", lit.has(node));
    line.classList.toggle("match", matches.has(node));
    if (!node.parent && !line.isConnected) byId("rows").append(line);
    if (!line.isConnected) listed.at(-1).line.after(line);
    listed.push(node);
  }
  cursor = pathTo(selected).find((node) => node.listed);
  for (const node of listed) node.line.classList.toggle("cursor", node === cursor);
  byId("tree").setAttribute("aria-activedescendant", cursor.line.id);
  byId("tree").classList.toggle("long", listed.length > LONG_LIST);
}

// Even an unchanged attribute makes the browser style its line again.
function mark(line, name, value) {
  if (line.getAttribute(name) !== String(value)) line.setAttribute(name, value);
}

function lineFor(node) {
  const parts = node.bar.map(([share, colour]) =>
    element("i", { style: `width: ${100 * share}%; background: ${colour}` }));
  const line = element(
    "div", { id: `node-${node.at}`, className: "node", role: "treeitem", ariaLevel: node.depth + 1, style: `--depth: ${node.depth}` },
    element("span", { className: "guides" }),
    element("span", { className: "toggle" }),
    element(
      "span", { className: "words" },
      element("span", { className: node.codes ? "test values" : "test" }, node.test),
      node.children ? "" : badge(node),
      element(
        "span", { className: "figures" },
        element("span", { className: "counts" }, node.counts),
        element("span", { className: "bar" }, ...parts),
      ),
    ),
  );
  line.onclick = (event) => {
    const onToggle = node.children && event.target.className === "toggle";
    if (onToggle || node === selected || !open.has(node)) fold(node, open.has(node));
    if (!onToggle) select(node);
  };
  return line;
}

function fold(node, folded) {
  if (folded) open.delete(node);
  else open.add(node);
  list();
}

function reveal(node) {
  for (const above of pathTo(node?.parent)) open.add(above);
}

function select(node) {
  selected = node;
  reveal(node);
  const rule = node.rule.map((at) => conditions[at]).join(" and ");
  byId("detail").replaceChildren(
    element("p", {}, rule ? `If ${rule}` : "All rows", ...(node.children ? [] : [" → ", badge(node)])),
    element("p", { className: "muted" }, [node.counts, ...node.detail].join(" · ")),
  );
  list();
}

// Scrolls the tree alone, so that the page stays where the reader is typing.
function bringIntoView(node, tries = 3) {
  cancelAnimationFrame(scrolling);
  const tree = byId("tree"), frame = tree.getBoundingClientRect(), line = node.line.getBoundingClientRect();
  tree.scrollTop += Math.min(line.top - frame.top, Math.max(0, line.bottom - frame.bottom));
  // In a long list, lines take their true height only once they are near the view.
  if (tries) scrolling = requestAnimationFrame(() => node.listed && bringIntoView(node, tries - 1));
}

// Opens exactly these nodes, and the ways to the selection and along the lit path.
function openOnly(chosen) {
  open = new Set([root, ...chosen, ...lit]);
  select(selected);
  bringIntoView(selected);
}

function topLevels() {
  const queue = [root], chosen = [];
  for (const node of queue) {
    if (!node.children || (node.parent && queue.length + node.children.length > OPEN_AT_FIRST)) continue;
    chosen.push(node);
    for (const child of node.children) queue.push(child);
  }
  return chosen;
}

byId("expand").onclick = () => openOnly(nodes);
byId("collapse").onclick = () => openOnly([]);
byId("tree").onkeydown = (event) => {
  const at = listed.indexOf(cursor), isOpen = cursor.children && open.has(cursor);
  const next = {
    ArrowDown: listed[at + 1], ArrowUp: listed[at - 1], Home: listed[0], End: listed.at(-1),
    ArrowRight: cursor, ArrowLeft: isOpen ? cursor : cursor.parent,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  if (next === cursor && /Left|Right/.test(event.key)) fold(cursor, event.key === "ArrowLeft");
  else select(next);
  bringIntoView(next);
};

// Paper gets the whole tree, whatever is folded or searched for.
const listForPaper = (wanted) => ((printing = wanted), list());
addEventListener("beforeprint", () => listForPaper(true));
addEventListener("afterprint", () => listForPaper(false));

byId("tree").style.setProperty("--deepest", nodes.reduce((most, node) => Math.max(most, node.depth), 1));
openOnly(topLevels());
