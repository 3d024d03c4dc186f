// The report's data, and builders of page elements. Text only ever enters the page as text.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

// Nodes are in drawing order, so a subtree is the run from a node's row up to its `end`.
const nodes = report.nodes.map((node, row) => ({ ...node, row, children: [] }));
for (const node of nodes) {
  node.parent = nodes[node.above];
  node.parent?.children.push(node);
}
const ancestors = (node) => (node.parent ? [...ancestors(node.parent), node.parent] : []);

const count = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const FORMATS = {
  count,
  percent,
  share: (value) => `${(Math.round(1000 * value) / 10).toFixed(1)}%`,
  fixed: (value) => value.toFixed(2),
  // A gene that the others never express has a fold change without bound.
  fold: (value) => (value > 10 ? ">10" : value.toFixed(1)),
  number: (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 }),
  p: (value) =>
    value < 1e-300 ? "<1e-300" : value < 0.001 ? value.toExponential(0) : value.toFixed(3),
};

function fill(target, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") target[name] = value;
    else if (value != null) target.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) target.append(child);
  return target;
}

const element = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

function setChildren(target, ...children) {
  target.replaceChildren();
  fill(target, {}, children);
}

const note = (...text) => element("p", { class: "note" }, text);
const dot = (color, shape = "") =>
  element("span", { class: `dot ${shape}`, style: `background:${color}` });
const link = (text, onclick) => element("button", { class: "link", onclick }, text);
const nodeLink = (node) => link(node.label, () => select(node));

// `parts` are [share of the bar, colour, description].
function bar(parts) {
  const piece = ([share, color, title]) =>
    element("span", { style: `width:${100 * share}%;background:${color}`, title });
  return element("span", { class: "bar" }, parts.map(piece));
}

// `columns` are [heading, name of a format or none for text, explanation].
function table(columns, rows) {
  const style = (format) => (format ? "number" : null);
  const heading = ([text, format, title]) => element("th", { class: style(format), title }, text);
  const cell = (value, index) => {
    const format = columns[index][1];
    return element(
      "td",
      { class: style(format) },
      format && value !== null ? FORMATS[format](value) : value,
    );
  };
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, columns.map(heading))),
    element(
      "tbody",
      {},
      rows.map((row) => element("tr", {}, row.map(cell))),
    ),
  );
}

// A table that shows its first rows until asked for the rest.
function shortTable(columns, rows, shown) {
  if (rows.length <= shown + 1) return table(columns, rows);
  const box = element("div", {}, table(columns, rows.slice(0, shown)));
  box.append(link(`Show all ${rows.length}`, () => setChildren(box, table(columns, rows))));
  return box;
}
