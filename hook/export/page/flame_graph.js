// The flame graph itself: scrolling, zooming, and following the pointer and the keyboard.
"use strict";

class FlameGraph {
  static MOST_ROWS = 22; // Deeper graphs scroll.
  matches = null;

  // `describe(node)` gives a tooltip's content; `onChange` hears of each zoom and selection.
  constructor(tree, { describe, onChange, onOpen }) {
    Object.assign(this, { tree, describe, onChange, onOpen });
    this.canvas = element("canvas");
    this.sheet = element("div", {}, this.canvas); // As tall as all rows; the canvas sticks in view.
    this.element = element("div.flame", { tabIndex: 0, role: "application" }, this.sheet);
    this.element.ariaLabel = "Flame graph. Arrow keys move, Enter zooms and Escape resets.";
    const rows = Math.min(tree.maxDepth + 1, FlameGraph.MOST_ROWS);
    this.element.style.height = `${rows * FLAME_ROW}px`;

    this.element.onscroll = () => this.paint();
    this.element.onkeydown = (event) => this.#press(event);
    this.canvas.onmousemove = (event) => this.#hover(event);
    this.canvas.onmouseleave = hideTooltip;
    this.canvas.onclick = (event) => {
      const node = this.#boxUnder(event)?.node;
      if (node) this.zoom(node);
    };
    this.canvas.ondblclick = (event) => this.#boxUnder(event)?.node && onOpen(this.selected);
    new ResizeObserver(() => this.#layOut()).observe(this.element);
    addEventListener("themechange", () => this.paint());
  }

  // Each argument is optional after the first call. `column` gives the widths.
  show({ view = this.view, column = this.column, colourOf = this.colourOf }) {
    if (view !== this.view) this.element.scrollTop = 0;
    let zoomed = view === this.view ? this.zoomed : view.root;
    while (zoomed.parent && !zoomed.total[column]) zoomed = zoomed.parent;
    Object.assign(this, { view, column, colourOf });
    this.zoom(zoomed);
  }

  zoom(node) {
    this.zoomed = this.selected = node;
    hideTooltip();
    this.#layOut();
    this.onChange();
  }

  reset() {
    this.element.scrollTop = 0;
    this.zoom(this.view.root);
  }

  paint() {
    const { clientWidth, clientHeight, scrollTop } = this.element;
    new FlamePainter(this.canvas, clientWidth, clientHeight, this).paint(this.layout, scrollTop);
    this.sheet.style.height = `${(this.layout.rowCount ?? this.tree.maxDepth + 1) * FLAME_ROW}px`;
  }

  #layOut() {
    this.layout = new FlameLayout(this.view, this.zoomed, this.column, this.element.clientWidth);
    this.paint();
  }

  #boxUnder({ offsetX, offsetY }) {
    return this.layout.boxAt(offsetX, Math.floor((offsetY + this.element.scrollTop) / FLAME_ROW));
  }

  #hover(event) {
    const box = this.#boxUnder(event);
    this.canvas.style.cursor = box?.node ? "pointer" : "";
    if (!box) hideTooltip();
    else if (box.node) showTooltip(event, this.describe(box.node));
    else showTooltip(event, `${formatPlural(box.rest.length, "frame")} too narrow to draw`);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const node = this.selected;
    const childrenOf = (parent) => (parent ? rankedChildren(this.view, parent, this.column) : []);
    const siblings = childrenOf(node.parent);
    const actions = {
      ArrowUp: () => this.#select(node.parent),
      ArrowDown: () => this.#select(childrenOf(node)[0]),
      ArrowLeft: () => this.#select(siblings[siblings.indexOf(node) - 1]),
      ArrowRight: () => this.#select(siblings[siblings.indexOf(node) + 1]),
      Enter: () => this.zoom(node),
      Escape: () => this.reset(),
      d: () => this.onOpen(node),
      D: () => this.onOpen(node),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  // Scrolls to the node, and zooms to it if it has no box.
  #select(node) {
    if (!node) return;
    if (!this.layout.row(node.depth).some((box) => box.node === node)) this.zoom(node);
    const { scrollTop, clientHeight } = this.element;
    const top = node.depth * FLAME_ROW;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + FLAME_ROW - clientHeight));
    this.selected = node;
    this.paint();
    this.onChange();
  }
}
