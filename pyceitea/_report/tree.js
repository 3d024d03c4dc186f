// The tree as an indented list that folds, with a bar of size or composition per node.

const UNFOLDED_ROWS = 60;

class TreePane {
  constructor() {
    this.list = byId("tree");
    this.rows = new Map();
    const depth = Math.max(...nodes.map((node) => node.level));
    this.list.style.setProperty("--indent", `${depth > 6 ? 11 : 17}px`);
    let open = 1;
    while (open < depth && nodes.filter((node) => node.level <= open + 1).length <= UNFOLDED_ROWS)
      open++;
    this.folded = new Set(nodes.filter((node) => node.level >= open && node.children.length));

    const menu = byId("annotation");
    const grouping = report.annotations.filter((annotation) => annotation.categories.length);
    setChildren(
      menu,
      [{ name: "Size" }, ...grouping].map(({ name }) => element("option", {}, name)),
    );
    byId("annotation-label").hidden = !grouping.length;
    menu.selectedIndex = Math.min(grouping.length, 1);
    menu.onchange = () => {
      this.annotation = grouping[menu.selectedIndex - 1];
      this.draw();
    };
    menu.onchange();
    this.list.onkeydown = (event) => this.press(event);
  }

  draw() {
    this.rows.clear();
    for (
      let row = 0;
      row < nodes.length;
      row = this.folded.has(nodes[row]) ? nodes[row].end : row + 1
    ) {
      this.rows.set(nodes[row], this.rowOf(nodes[row]));
    }
    setChildren(this.list, [...this.rows.values()]);
    const kinds = ["discrete", "gradient", "unsupported"].filter((kind) =>
      nodes.some((node) => node.children.length && node.split === kind),
    );
    const { categories = [], colors } = this.annotation ?? {};
    setChildren(
      byId("tree-key"),
      kinds.map((kind) =>
        element("span", {}, element("span", { class: `stroke ${kind}` }), `${kind} split`),
      ),
      element("span", { style: "width:100%" }),
      categories.map((name, index) => element("span", {}, dot(colors[index], "square"), name)),
    );
  }

  rowOf(node) {
    const path = [...ancestors(node), node].slice(1);
    const guides = path.map((step) => {
      const last = step.end === step.parent.end;
      const line = step === node ? `elbow ${last ? "last" : ""}` : last ? null : "";
      return element("span", {
        class: line === null ? "guide" : `guide ${line} ${step.parent.split}`,
      });
    });
    const inner = node.children.length > 0;
    const toggle = (event) => {
      event.stopPropagation();
      this.fold(node, !this.folded.has(node));
    };
    return element(
      "div",
      {
        class: "row",
        id: `row-${node.row}`,
        role: "treeitem",
        "aria-level": node.level + 1,
        "aria-selected": node === this.selected,
        "aria-expanded": inner ? !this.folded.has(node) : null,
        onclick: () => select(node),
      },
      guides,
      dot(node.color),
      element("span", { class: "label", title: node.label }, node.label),
      inner &&
        element(
          "span",
          { class: "fold", "aria-hidden": true, onclick: toggle },
          this.folded.has(node) ? "▸" : "▾",
        ),
      node.children.length > 1 &&
        node.follows_batch &&
        element("span", { class: "note warning", title: "This split follows the batch" }, "batch"),
      element("span", { class: "count" }, count(node.n_cells)),
      this.barOf(node),
    );
  }

  barOf(node) {
    if (!this.annotation)
      return bar([[Math.max(node.n_cells / nodes[0].n_cells, 0.012), node.color]]);
    const { categories, colors, values } = this.annotation;
    const part = ([index, cells]) => {
      const share = cells / node.n_cells;
      return [share, colors[index], `${categories[index]}: ${percent(share)}`];
    };
    return bar(values[node.row].map(part));
  }

  fold(node, closed) {
    if (closed) this.folded.add(node);
    else this.folded.delete(node);
    this.draw();
  }

  show(node) {
    this.rows.get(this.selected)?.setAttribute("aria-selected", false);
    this.selected = node;
    if (ancestors(node).filter((above) => this.folded.delete(above)).length) this.draw();
    const row = this.rows.get(node);
    row.setAttribute("aria-selected", true);
    this.list.setAttribute("aria-activedescendant", row.id);
    row.scrollIntoView({ block: "nearest" });
  }

  press(event) {
    const node = this.selected;
    const listed = [...this.rows.keys()];
    const isOpen = node.children.length > 0 && !this.folded.has(node);
    const go = (target) => target && select(target);
    const action = {
      ArrowDown: () => go(listed[listed.indexOf(node) + 1]),
      ArrowUp: () => go(listed[listed.indexOf(node) - 1]),
      ArrowLeft: () => (isOpen ? this.fold(node, true) : go(node.parent)),
      ArrowRight: () => (this.folded.has(node) ? this.fold(node, false) : go(node.children[0])),
      Home: () => go(listed[0]),
      End: () => go(listed.at(-1)),
    }[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  }
}
