// The gene panel: its genes with the split that each serves, and its held-out accuracy.

const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function accuracyChart(curves) {
  const [width, height, left, bottom] = [440, 270, 44, 36];
  const most = Math.max(...curves[0].n_genes);
  const lowest = Math.min(
    Math.floor(5 * Math.min(...curves.flatMap(({ accuracy }) => accuracy))),
    4,
  );
  const x = (genes) => left + ((width - left - 12) * genes) / most;
  const y = (accuracy) => 10 + ((height - bottom - 10) * (1 - accuracy)) / (1 - lowest / 5);
  const text = (across, down, anchor, words) =>
    shape("text", { x: across, y: down, "text-anchor": anchor }, words);
  const level = (accuracy, style) =>
    shape("line", { x1: x(0), x2: x(most), y1: y(accuracy), y2: y(accuracy), ...style });
  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((size) => most / size <= 8) ?? most;
  const line = ({ label, color, n_genes, accuracy, reference }) => {
    if (reference) return level(accuracy[0], { stroke: color, "stroke-dasharray": "5 4" });
    const points = n_genes.map((genes, index) => [x(genes), y(accuracy[index])]);
    const about = (index) =>
      shape("title", {}, `${label}, ${n_genes[index]} genes: ${FORMATS.share(accuracy[index])}`);
    return [
      shape("polyline", {
        points: points.join(" "),
        fill: "none",
        stroke: color,
        "stroke-width": 2,
      }),
      points.map(([cx, cy], index) => shape("circle", { cx, cy, r: 4, fill: color }, about(index))),
    ];
  };
  return shape(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      width,
      role: "img",
      "aria-label": "Accuracy against the number of genes",
    },
    Array.from({ length: 6 - lowest }, (_, index) => (lowest + index) / 5).map((accuracy) => [
      level(accuracy, { stroke: "#dde1e6" }),
      text(left - 6, y(accuracy) + 4, "end", percent(accuracy)),
    ]),
    Array.from({ length: most / step + 1 }, (_, index) =>
      text(x(index * step), height - 20, "middle", index * step),
    ),
    text(x(most / 2), height - 3, "middle", "Genes"),
    [...curves].reverse().map(line),
  );
}

function showPanel({
  summary,
  genes,
  nodes: served,
  notes = [],
  accuracy,
  n_scored,
  curves,
  classes,
}) {
  const part = (title, ...children) => element("div", {}, element("h3", {}, title), children);
  const scrolling = (columns, rows) =>
    element("div", { class: "scroll", tabindex: 0 }, table(columns, rows));
  const linked = ([gene, direction, label, ...rest], index) => [
    gene,
    direction,
    served[index] < 0 ? label : nodeLink(nodes[served[index]]),
    ...rest,
  ];
  setChildren(
    byId("panel"),
    element("h2", {}, summary ?? "Gene panel"),
    notes.map((text) => element("p", { class: "warning" }, text)),
    element(
      "div",
      { class: "columns" },
      genes && part("Genes", scrolling(genes.columns, genes.rows.map(linked))),
      curves &&
        part(
          `Held-out accuracy: ${FORMATS.share(accuracy)} with ${n_scored} genes`,
          note("Cells are called from the counts of the chosen genes alone."),
          accuracyChart(curves),
          element(
            "div",
            { class: "key" },
            curves.map(({ label, color, reference }) =>
              element("span", {}, reference ? "– – " : dot(color), label),
            ),
          ),
        ),
      classes && part("By class", scrolling(classes.columns, classes.rows)),
    ),
  );
  byId("panel").hidden = byId("panel-link").hidden = false;
}

function panelGenesOf(node) {
  const rows =
    report.panel.genes?.rows.filter((_, index) => report.panel.nodes[index] === node.row) ?? [];
  const genes = rows.map(([gene, direction]) => `${gene} (${direction})`);
  return (
    rows.length > 0 &&
    element("div", { id: "panel-genes" }, element("h3", {}, "On the panel"), genes.join(", "))
  );
}
