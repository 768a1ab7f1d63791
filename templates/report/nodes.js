// The tree's nodes.

const { nodes, conditions } = model;
const root = link(nodes);

function pathTo(node) {
  const path = [];
  for (; node; node = node.parent) path.push(node);
  return path;
}

function badge(leaf) {
  return element("bdi", { className: "class", style: `--colour: ${leaf.colour}` }, leaf.answer);
}
