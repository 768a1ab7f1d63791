// The form's row, as a path through the tree.

const INVITATION = "Fill in a field to light up the row's path.";

function light(path) {
  const [oldEnd] = lit;
  lit = new Set(path);
  select(path[0] ?? (selected === oldEnd ? root : selected));
  bringIntoView(selected);
}

function respond(values) {
  const end = endOf(root, values), path = pathTo(end);
  light(path);
  const parts = end.children ? [noAnswer(end.column)] : [`${label}: `, badge(end), element("span", { className: "muted" }, ` ${end.counts}`)];
  return { tested: new Set(path.map((node) => node.column)), parts };
}

const forget = () => light([]);
