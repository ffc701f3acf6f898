// An archive of any number of axes, as a row of two-dimensional slices.

const NO_AXIS = -1;
const ROLES = { across: "Across", up: "Up", slice: "Slices" };
const MARKS = {
  square: "m0.04 0.04h0.92v0.92h-0.92z",
  dot: "m0.2 0.5a0.3 0.3 0 0 0 0.6 0a0.3 0.3 0 0 0 -0.6 0",
  diamond: "m0.5 0l0.5 0.5l-0.5 0.5l-0.5 -0.5z",
};
const MOVES = {
  ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowDown: [1, -1], ArrowUp: [1, 1], PageUp: [2, -1], PageDown: [2, 1],
};

function svgElement(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function markElement({ mark, colour }, x = 0, y = 0) {
  return svgElement("path", { d: `M${x} ${y}${MARKS[mark]}`, fill: colour });
}

function legendEntry(look, text) {
  return element("li", "", svgElement("svg", { viewBox: "0 0 1 1" }, markElement(look)), text);
}

function styleColour(name) {
  return getComputedStyle(document.querySelector(".heat-map")).getPropertyValue(`--${name}`);
}

function describeCell(axes, cell) {
  return axes.map(({ name, bins }, axis) => `${name} ${bins[cell[axis]]}`).join(" · ");
}

// Of the first three axes, slice along the one that gives the fewest, and so the fullest, slices.
function firstRoles(axes, items) {
  if (axes.length < 3) return [0, axes.length > 1 ? 1 : NO_AXIS, NO_AXIS];
  const slices = [0, 1, 2].map((axis) => new Set(items.map(({ cell }) => cell[axis])).size);
  const sliced = slices.lastIndexOf(Math.min(...slices));
  return [...[0, 1, 2].filter((axis) => axis !== sliced), sliced];
}

// Items have a `cell`. Of those that fall on one place, `merge` makes the one that is shown.
class HeatMap {
  constructor(root, axes, items, { merge, describe, onSelect }) {
    Object.assign(this, { axes, merge, describe, onSelect });
    this.form = root.querySelector(".axes");
    this.legend = root.querySelector(".legend");
    this.area = root.querySelector(".slices");
    this.roles = firstRoles(axes, items);
    this.fixed = new Map(); // bins by axis, among the axes that have no role
    this.menus = element("span", "menus");
    this.form.append(this.menus);
    this.area.onkeydown = (event) => this.move(event);
    this.buildMenus();
  }

  show(items, look, legend) {
    Object.assign(this, { items, look });
    this.legend.replaceChildren(...legend);
    this.draw();
  }

  buildMenus() {
    const menu = (name, title, choices, value, choose) => {
      const options = choices.map(([key, text]) => new Option(text, key, false, key === value));
      const select = Object.assign(element("select", "", ...options), { name });
      select.onchange = () => {
        choose(Number(select.value));
        this.buildMenus();
        this.draw();
        this.form.elements[name].focus();
      };
      return element("label", "", element("span", "", title), select);
    };
    const names = this.axes.map(({ name }, axis) => [axis, name]);
    const roles = Object.entries(ROLES).slice(0, names.length > 1 ? names.length : 0).map(([name, title], role) => {
      const choices = name === "slice" ? [...names, [NO_AXIS, "none"]] : names;
      return menu(name, title, choices, this.roles[role], (axis) => this.assign(role, axis));
    });
    const others = names.filter(([axis]) => !this.roles.includes(axis)).map(([axis, title]) => {
      const choices = [[-1, "any"], ...this.axes[axis].bins.entries()];
      const fix = (bin) => (bin < 0 ? this.fixed.delete(axis) : this.fixed.set(axis, bin));
      return menu(`axis-${axis}`, title, choices, this.fixed.get(axis) ?? -1, fix);
    });
    this.menus.replaceChildren(...roles, ...others);
  }

  // Give an axis a role. The role that it had takes the displaced axis, or else a spare one.
  assign(role, axis) {
    const former = axis === NO_AXIS ? -1 : this.roles.indexOf(axis);
    const spare = this.axes.findIndex((_, other) => !this.roles.includes(other));
    if (former >= 0) this.roles[former] = this.roles[role] === NO_AXIS ? spare : this.roles[role];
    this.roles[role] = axis;
    this.fixed.delete(axis);
  }

  placeOf(cell) {
    const isShown = [...this.fixed].every(([axis, bin]) => cell[axis] === bin);
    return isShown ? this.roles.map((axis) => cell[axis] ?? 0) : null;
  }

  draw() {
    this.spots = new Map();
    for (const item of this.items) {
      const place = this.placeOf(item.cell);
      if (!place) continue;
      const other = this.spots.get(String(place))?.item;
      this.spots.set(String(place), { place, item: other ? this.merge(other, item) : item });
    }
    const numbers = [...new Set([...this.spots.values()].map(({ place }) => place[2]))].sort((a, b) => a - b);
    this.plots = new Map();
    const figures = numbers.map((number) => this.slice(number));
    const [, rows] = this.size();
    for (const { place: [x, y, number], item } of this.spots.values()) {
      this.plots.get(number).append(markElement(this.look(item), x, rows - 1 - y));
    }
    this.area.classList.toggle("single", this.roles[2] === NO_AXIS);
    this.area.replaceChildren(...(figures.length ? figures : [element("p", "quiet", "No cell is filled here.")]));
    this.cursors = ["echo", "cursor"].map((name) => svgElement("rect", { class: name, width: 1, height: 1 }));
    this.mark(this.selected, this.echoed);
  }

  size() {
    return this.roles.slice(0, 2).map((axis) => this.axes[axis]?.bins.length ?? 1);
  }

  slice(number) {
    const [across, up, sliced] = this.roles.map((axis) => this.axes[axis]);
    const [columns, rows] = this.size();
    const plot = svgElement("svg", { viewBox: `0 0 ${columns} ${rows}`, preserveAspectRatio: "none" });
    plot.style.aspectRatio = Math.min(Math.max(columns / rows, 0.75), up ? 2 : 12);
    const itemAt = ({ clientX, clientY }) => {
      const { left, bottom, width, height } = plot.getBoundingClientRect();
      const place = [((clientX - left) / width) * columns, ((bottom - clientY) / height) * rows];
      return this.spots.get(String([...place.map(Math.floor), number]))?.item;
    };
    const ruler = (className, { name, ends: [low, high] }) =>
      element("div", className, ...[low, name, high].map((text) => element("span", "", text)));
    const caption = element("figcaption", "", sliced ? `${sliced.name} ${sliced.bins[number]}` : "");
    const figure = element("figure", "slice", caption, plot, ruler("across", across));
    if (up) figure.append(ruler("up", up));
    plot.onpointermove = (event) => {
      const item = itemAt(event);
      figure.title = item ? this.describe(item) : "";
      plot.classList.toggle("over-cell", Boolean(item));
    };
    plot.onclick = (event) => itemAt(event) && this.onSelect(itemAt(event), { byPointer: true });
    this.plots.set(number, plot);
    return figure;
  }

  // Ring the selected cell, and with a broken line another that goes with it.
  mark(selected, echoed) {
    Object.assign(this, { selected, echoed });
    [echoed, selected].forEach((cell, index) => {
      const cursor = this.cursors[index];
      const [x, y, number] = (cell && this.placeOf(cell)) ?? [];
      cursor.remove();
      if (!this.plots.has(number)) return;
      cursor.setAttribute("x", x);
      cursor.setAttribute("y", this.size()[1] - 1 - y);
      this.plots.get(number).append(cursor);
    });
  }

  // Go to the nearest filled place that way. Left and right go on into the next slice.
  move(event) {
    if (!(event.key in MOVES) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [role, sign] = MOVES[event.key];
    const from = this.selected && this.placeOf(this.selected);
    const cost = (place) => {
      if (!from) return 0;
      const [x, y, slices] = place.map((value, index) => value - from[index]);
      const [ahead, aside] = role === 0 ? [x * sign, y] : [y * sign, x];
      if (role === 2) return slices * sign > 0 ? 1e6 * slices * sign + Math.hypot(x, y) : Infinity;
      if (slices === 0) return ahead > 0 ? ahead + 1e3 * Math.abs(aside) : Infinity;
      return role === 0 && slices * sign > 0 ? 1e7 * slices * sign + 1e3 * ahead + Math.abs(y) + 1e6 : Infinity;
    };
    let [least, nearest] = [Infinity];
    for (const { place, item } of this.spots.values()) {
      if (cost(place) < least) [least, nearest] = [cost(place), item];
    }
    if (!nearest) return;
    this.onSelect(nearest, { byPointer: false });
    this.cursors[1].scrollIntoView({ block: "nearest" });
  }
}
