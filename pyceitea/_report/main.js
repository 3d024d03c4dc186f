// Put the page together. The address ends in the selected node, so that it can be passed on.

const treePane = new TreePane();
const cellsPane = report.views.length ? new CellsPane() : null;

function select(node, gene) {
  treePane.show(node);
  cellsPane?.show(node);
  showDetails(node, gene);
  if (node !== nodeInAddress()) location.replace(`#node=${encodeURIComponent(node.id)}`);
}

function nodeInAddress() {
  return nodes.find(({ id }) => location.hash === `#node=${encodeURIComponent(id)}`) ?? nodes[0];
}

function search(text) {
  const query = text.trim().toLowerCase();
  if (!query) return [];
  const found = [];
  for (const node of nodes) {
    if (`${node.label}\n${node.id}`.toLowerCase().includes(query)) found.push([-1, nodeLink(node)]);
    report.markers?.rows[node.row].forEach(([gene, effect], rank) => {
      if (!gene.toLowerCase().startsWith(query)) return;
      const order = gene.length - query.length + 1 / (2 + effect); // closest name, then strongest
      found.push([
        order,
        link(`${gene}: marker ${rank + 1} of ${node.label}`, () => select(node, gene)),
      ]);
    });
  }
  found.sort((a, b) => a[0] - b[0]);
  return found.length
    ? found.slice(0, 30).map(([, result]) => result)
    : note("No node or top marker matches.");
}

function showAbout() {
  const list = (title, heading, entries) =>
    element("div", {}, element("h3", {}, title), table([[heading], [""]], Object.entries(entries)));
  setChildren(
    byId("about"),
    element("h2", {}, "How this was made"),
    note(SUPPORT),
    element(
      "div",
      { class: "columns" },
      list("Parameters of the tree", "Name", report.parameters),
      report.panel.parameters && list("Parameters of the panel", "Name", report.panel.parameters),
      list("Versions that wrote this report", "Package", report.versions),
    ),
  );
}

byId("summary").textContent = report.summary;
byId("search").oninput = (event) => setChildren(byId("found"), search(event.target.value));
byId("search").onkeydown = (event) => {
  if (event.key === "Enter") byId("found").querySelector("button")?.click();
};
if (!cellsPane) {
  byId("cells-pane").hidden = true;
  document.querySelector("main").className = "no-cells";
}
if (report.panel.genes || report.panel.curves) showPanel(report.panel);
showAbout();
window.onhashchange = () => {
  if (location.hash.startsWith("#node=") && nodeInAddress() !== treePane.selected)
    select(nodeInAddress());
};
select(nodeInAddress());
