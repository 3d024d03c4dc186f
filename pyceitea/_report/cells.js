// The cells on a canvas. Many are set as pixels, so that a million redraw within a frame or two.

const GRID = 4096;
const MAX_DISCS = 20000;
const MAX_LABELS = 40;
const MAX_ZOOM = 16;
const GREY = "#e2e4e7";

// Cells arrive sorted by tip, as 12 bits of x and of y. They are dealt out, so that no tip hides another.
function unpack(view) {
  const bytes = atob(view.points);
  const size = bytes.length / 3;
  const [x, y, tip] = [new Uint16Array(size), new Uint16Array(size), new Uint16Array(size)];
  const prime = 15485863;
  let [source, slot] = [0, 0];
  view.counts.forEach((cells, row) => {
    for (; cells > 0; cells--, source += 3, slot = (slot + prime) % size) {
      const middle = bytes.charCodeAt(source + 1);
      x[slot] = (bytes.charCodeAt(source) << 4) | (middle >> 4);
      y[slot] = ((middle & 15) << 8) | bytes.charCodeAt(source + 2);
      tip[slot] = row;
    }
  });
  const samples = view.counts.map(() => []);
  const wanted = view.counts.map((cells) => Math.min(cells, 40));
  for (let i = 0; i < size; i++) if (wanted[tip[i]]-- > 0) samples[tip[i]].push([x[i], y[i]]);
  return { ...view, size, x, y, tip, samples };
}

// The point that has most others near it (a mean may lie in a gap), and how far those spread.
function centreOf(points) {
  const some = points.filter((_, index) => index % Math.ceil(points.length / 100) === 0);
  const cost = ([x, y]) =>
    some.reduce((sum, [u, v]) => sum + Math.sqrt(Math.hypot(x - u, y - v)), 0);
  const costs = some.map(cost);
  const [x, y] = some[costs.indexOf(Math.min(...costs))];
  const distances = some.map(([u, v]) => Math.hypot(x - u, y - v)).sort((a, b) => a - b);
  return [x, y, distances[Math.floor(0.8 * distances.length)]];
}

class CellsPane {
  constructor() {
    this.canvas = byId("cells");
    this.context = this.canvas.getContext("2d");
    this.views = report.views.map(unpack);
    this.selected = nodes[0];
    const depth = Math.max(...nodes.map((node) => node.level));
    const levels = Array.from({ length: Math.max(depth - 1, 0) }, (_, index) => index + 1);
    setChildren(
      byId("level"),
      element("option", { value: Infinity }, "Clusters"),
      levels.map((level) => element("option", { value: level }, `Level ${level}`)),
    );
    byId("level").hidden = !levels.length;
    byId("level").onchange = byId("labels").onchange = () => this.show(this.selected);
    this.buttons = this.views.map((view) =>
      element("button", { onclick: () => this.open(view) }, view.title),
    );
    setChildren(byId("views"), this.buttons);
    byId("zoom-in").onclick = () => this.zoomBy(1.6);
    byId("zoom-out").onclick = () => this.zoomBy(1 / 1.6);
    byId("zoom-reset").onclick = () => this.zoomBy(0);
    this.listen();
    this.open(this.views[0]);
    new ResizeObserver(() => this.draw()).observe(byId("stage"));
  }

  open(view) {
    this.view = view;
    this.views.forEach((other, index) =>
      this.buttons[index].setAttribute("aria-pressed", other === view),
    );
    byId("labels").checked = !view.is_tissue;
    byId("caption").textContent = `${view.caption} Click a cell to select its cluster.`;
    [this.zoom, this.centre] = [1, view.extent.map((length) => length / 2)];
    this.show(this.selected);
  }

  // Give each tip under the selected node the node that it is coloured as.
  show(selected) {
    this.selected = selected;
    const level = Math.max(Number(byId("level").value), selected.level);
    this.groups = new Array(nodes.length + 1).fill(null);
    const points = new Map();
    for (const node of nodes.slice(selected.row, selected.end)) {
      const group = (this.groups[node.row] = node.level > level ? this.groups[node.above] : node);
      if (!this.view.counts[node.row]) continue;
      if (!points.has(group)) points.set(group, []);
      points.get(group).push(...this.view.samples[node.row]);
    }
    const largest = [...points].sort(([a], [b]) => b.n_cells - a.n_cells).slice(0, MAX_LABELS);
    this.labels = byId("labels").checked
      ? largest.map(([node, own]) => [node.label, ...centreOf(own)])
      : [];
    this.draw();
  }

  zoomBy(factor, pivot = this.centre) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), MAX_ZOOM);
    const toward = (value, axis) => pivot[axis] + ((value - pivot[axis]) * this.zoom) / zoom;
    this.centre =
      zoom === 1 ? this.view.extent.map((length) => length / 2) : this.centre.map(toward);
    this.zoom = zoom;
    this.draw();
  }

  // Where a pointer is in the view's coordinates.
  locate(event) {
    const pixel = [event.offsetX * devicePixelRatio, event.offsetY * devicePixelRatio];
    return pixel.map((value, axis) => (value - this.origin[axis]) / this.scale);
  }

  nodeAt(event) {
    const [u, v] = this.locate(event);
    const { size, x, y, tip } = this.view;
    let [best, found] = [((this.radius + 6 * devicePixelRatio) / this.scale) ** 2, -1];
    for (let i = 0; i < size; i++) {
      const distance = (x[i] - u) ** 2 + (y[i] - v) ** 2;
      if (distance < best) [best, found] = [distance, tip[i]];
    }
    return nodes[found];
  }

  listen() {
    const [canvas, tooltip] = [this.canvas, byId("tooltip")];
    let [held, travelled] = [null, 0];
    canvas.onpointerdown = (event) => {
      [held, travelled] = [this.locate(event), 0];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointerup = canvas.onpointercancel = () => (held = null);
    canvas.onclick = (event) => {
      if (travelled < 5) select(this.nodeAt(event) ?? nodes[0]);
    };
    canvas.onpointerleave = () => (tooltip.hidden = true);
    canvas.onpointermove = (event) => {
      if (held && this.zoom > 1) {
        travelled += Math.hypot(event.movementX, event.movementY);
        this.centre = this.locate(event).map(
          (value, axis) => this.centre[axis] + held[axis] - value,
        );
        this.draw();
      }
      const node = held ? null : this.nodeAt(event);
      tooltip.hidden = !node;
      if (!node) return;
      tooltip.textContent = node.label;
      tooltip.style.left = `${Math.min(event.offsetX + 12, canvas.clientWidth - tooltip.offsetWidth)}px`;
      tooltip.style.top = `${Math.max(event.offsetY - 30, 0)}px`;
    };
    // A plain wheel scrolls the page. A pinch arrives as a wheel with the control key.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, this.locate(event));
    };
  }

  draw() {
    const { canvas, view } = this;
    const room = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (!room[0] || !room[1]) return;
    [canvas.width, canvas.height] = room;
    canvas.style.touchAction = this.zoom > 1 ? "none" : "auto";
    const margin = GRID * (0.07 + view.spacing);
    const fit = Math.min(...room.map((side, axis) => side / (view.extent[axis] + margin)));
    this.scale = fit * this.zoom;
    this.origin = room.map((side, axis) => side / 2 - this.centre[axis] * this.scale);
    this.radius =
      0.46 * view.spacing * GRID * fit * (view.is_tissue ? this.zoom : Math.sqrt(this.zoom));
    if (view.size > MAX_DISCS) this.drawPixels();
    else this.drawDiscs();
    this.drawLabels();
  }

  drawDiscs() {
    const { context, groups, scale, origin } = this;
    const { size, x, y, tip } = this.view;
    const radius = Math.max(this.radius, devicePixelRatio);
    for (const lit of [false, true]) {
      for (let i = 0; i < size; i++) {
        if ((groups[tip[i]] !== null) !== lit) continue;
        context.fillStyle = lit ? groups[tip[i]].color : GREY;
        context.beginPath();
        context.arc(origin[0] + x[i] * scale, origin[1] + y[i] * scale, radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }

  drawPixels() {
    const { width, height } = this.canvas;
    const { size, x, y, tip, counts } = this.view;
    const [scale, [left, top]] = [this.scale, this.origin];
    const image = this.context.createImageData(width, height);
    const pixels = new Uint32Array(image.data.buffer);
    const rgba = (color) =>
      [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16)).concat(255);
    const colors = new Uint32Array(
      new Uint8Array(this.groups.flatMap((node) => rgba(node?.color ?? GREY))).buffer,
    );
    const isLit = Uint8Array.from(this.groups, (node) => node !== null);
    // A few selected cells among very many are drawn larger, to be seen at all.
    const few = counts.reduce((sum, cells, row) => sum + cells * isLit[row], 0) < 3000;
    for (const lit of [0, 1]) {
      const radius = Math.max(this.radius, lit && few ? 1.5 * devicePixelRatio : 0);
      const reach = Math.floor(radius);
      const disc = [];
      for (let down = -reach; down <= reach; down++) {
        for (let across = -reach; across <= reach; across++) {
          if (Math.hypot(across, down) <= radius) disc.push(down * width + across);
        }
      }
      for (let i = 0; i < size; i++) {
        if (isLit[tip[i]] !== lit) continue;
        const column = Math.floor(left + x[i] * scale);
        const line = Math.floor(top + y[i] * scale);
        if (column < reach || column >= width - reach || line < reach || line >= height - reach)
          continue;
        for (let k = 0; k < disc.length; k++)
          pixels[line * width + column + disc[k]] = colors[tip[i]];
      }
    }
    this.context.putImageData(image, 0, 0);
  }

  drawLabels() {
    const { context, scale, origin } = this;
    const height = 13 * devicePixelRatio;
    Object.assign(context, {
      font: `${height}px system-ui, sans-serif`,
      textAlign: "center",
      textBaseline: "middle",
    });
    const taken = [];
    for (const [label, u, v, spread = Infinity] of [...this.view.sections, ...this.labels]) {
      const text = label.length > 32 ? `${label.slice(0, 31)}…` : label;
      const half = context.measureText(text).width / 2 + 2;
      const across = origin[0] + u * scale;
      if (across < 0 || across > this.canvas.width) continue;
      const x = Math.min(Math.max(across, half), this.canvas.width - half);
      // Above a small group, which it would hide.
      const y =
        origin[1] + v * scale - (spread * scale < height ? 1.2 * spread * scale + 0.8 * height : 0);
      if (taken.some(([a, b, other]) => Math.abs(a - x) < half + other && Math.abs(b - y) < height))
        continue;
      taken.push([x, y, half]);
      context.fillStyle = "#ffffffc8";
      context.fillRect(x - half, y - 0.6 * height, 2 * half, 1.15 * height);
      context.fillStyle = "#1f2328";
      context.fillText(text, x, y);
    }
  }
}
