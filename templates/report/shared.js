// The model's data, and what the other scripts share.

const byId = (id) => document.getElementById(id);
const model = JSON.parse(byId("data").textContent);
const { label, abstains, columns } = model;
const MISSING = -1, UNSEEN = -2;

// Users' text enters the page only here, and only as text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Gives each node of a tree its place, its parent and its children. Returns the root.
function link(nodes) {
  nodes.forEach((node, at) => {
    node.at = at;
    node.depth ??= 0;
    node.children = node.children?.map((child) => nodes[child]);
    for (const child of node.children ?? []) Object.assign(child, { parent: node, depth: node.depth + 1 });
  });
  return nodes[0];
}

// The node at which a row of typed values ends, by the interpreter's rules.
function endOf(root, values) {
  let end = root;
  for (let next = root; next; next = end.children && childFor(end, values[end.column])) end = next;
  return end;
}

// The child that a value goes to, or nothing where the model abstains.
function childFor({ children, column, threshold, missing, fallback }, value) {
  if (!columns[column].values) return children[Number.isNaN(value) ? missing : Number(value > (threshold ?? Infinity))];
  if (value === MISSING) return children[missing];
  if (value === UNSEEN && abstains) return undefined;
  return children.find((child) => child.codes.includes(value)) ?? children[fallback];
}

const noAnswer = (at) => `No answer: training never saw this value of ${columns[at].name}.`;
