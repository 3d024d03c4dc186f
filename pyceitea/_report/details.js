// Everything about the selected node: its size, its split, markers, enriched sets and annotations.

const SPLITS = {
  discrete: "its parts are clearly separated",
  gradient: "the closest of its parts run into each other, as on a continuum",
  unsupported: "the data do not tell all of its parts apart",
  untested: "its support was not measured",
};

const SUPPORT =
  "Support is the gap between the two sides of a split in standard deviations, measured on held-out cells. " +
  "Halving one round cloud gives about 2.7, and 4.5 or more is a clear gap. A node with several parts shows its weakest split.";

function sizeOf(node) {
  const shares = [node.parent && `${percent(node.n_cells / nodes[0].n_cells)} of all`];
  if (node.level > 1)
    shares.push(`${percent(node.n_cells / node.parent.n_cells)} of ${node.parent.label}`);
  return [counted(node.n_cells, "cell"), ...shares].filter(Boolean).join(", ");
}

function supportOf(node) {
  const value = (number) => element("b", { title: SUPPORT }, number.toFixed(1));
  const namesakes = node.is_tip
    ? nodes.filter((other) => other.is_tip && other.label === node.label)
    : [];
  return [
    node.separation !== null &&
      node.parent &&
      element("p", {}, "Set apart with support ", value(node.separation), "."),
    node.children.length > 1 && [
      element(
        "p",
        {},
        element("b", {}, `${node.split[0].toUpperCase()}${node.split.slice(1)} split`),
        node.support !== null && [", support ", value(node.support)],
        `: ${SPLITS[node.split]}.`,
      ),
      node.follows_batch &&
        element("p", { class: "warning" }, "This split follows the batch, so it may be technical."),
    ],
    node.is_tip && !node.parent && element("p", {}, "The cells form a single cluster."),
    namesakes.length > 1 &&
      note(`${namesakes.map(({ id }) => id).join(", ")} share this name and form one class.`),
  ];
}

function partsOf(node) {
  if (!node.children.length) return null;
  const top = (child) =>
    report.markers?.rows[child.row]
      .slice(0, 3)
      .map(([gene]) => gene)
      .join(", ");
  const columns = [["Node"], ["Cells", "count"], [report.markers ? "Top markers" : ""]];
  const rows = node.children.map((child) => [
    element("span", { class: "part" }, dot(child.color), nodeLink(child)),
    child.n_cells,
    top(child),
  ]);
  return element("div", { id: "parts" }, element("h3", {}, "Parts"), shortTable(columns, rows, 12));
}

// The node's rows of the table `report[id]`, with the one for `query` marked.
function listOf(id, title, node, query) {
  const source = report[id];
  if (!source || !node.parent) return null;
  const rows = source.rows[node.row];
  const found = rows.findIndex(([name]) => name === query);
  const marked = rows.map(([name, ...rest]) => [
    name === query ? element("mark", {}, name) : name,
    ...rest,
  ]);
  return element(
    "div",
    { id },
    element("h3", {}, title),
    rows.length
      ? shortTable(source.columns, marked, Math.max(8, found + 1))
      : note("None were found."),
  );
}

function compositionOf(node) {
  const means = report.annotations.filter(({ categories }) => !categories.length);
  const shares = ({ name, categories, colors, values }) => {
    const overall = new Map(values[0]);
    const rows = [...values[node.row]]
      .sort((a, b) => b[1] - a[1])
      .map(([index, cells]) => [
        element("span", { class: "part" }, dot(colors[index], "square"), categories[index]),
        cells,
        cells / node.n_cells,
        cells / overall.get(index),
      ]);
    const columns = [[""], ["Cells", "count"], ["Of node", "percent"], ["Of label", "percent"]];
    const width = node.parent ? 4 : 3;
    return [
      element("h3", {}, name),
      shortTable(
        columns.slice(0, width),
        rows.map((row) => row.slice(0, width)),
        5,
      ),
    ];
  };
  return element(
    "div",
    { id: "composition" },
    report.annotations.filter(({ categories }) => categories.length).map(shares),
    means.length > 0 && [
      element("h3", {}, "Means"),
      table(
        [[""], ["This node", "number"], ["All cells", "number"]],
        means.map(({ name, values }) => [name, values[node.row], values[0]]),
      ),
    ],
  );
}

function showDetails(node, gene) {
  setChildren(
    byId("details"),
    note(
      node.parent
        ? ancestors(node).map((above) => [nodeLink(above), " › "])
        : "Click a node to explore it.",
    ),
    element(
      "h2",
      {},
      dot(node.color),
      node.label,
      node.label !== node.id && element("span", { class: "note" }, ` ${node.id}`),
    ),
    element("p", { id: "size" }, sizeOf(node)),
    element("div", { id: "support" }, supportOf(node)),
    listOf("markers", "Markers against its siblings", node, gene),
    panelGenesOf(node),
    partsOf(node),
    listOf("enrichment", "Enriched gene sets", node),
    compositionOf(node),
  );
  byId("details").scrollTop = 0;
}
