// Places the boxes of a flame graph, a row at a time, as far down as anyone has scrolled.
"use strict";

// A node's children that cost something in a column, the costliest first.
function rankedChildren(view, node, column) {
  node.children ??= view.expand(node);
  if (node.rankedBy !== column) {
    node.ranked = node.children.filter((child) => child.total[column] > 0);
    node.ranked.sort((a, b) => b.total[column] - a.total[column]);
    node.rankedBy = column;
  }
  return node.ranked;
}

// A box is {x, width, node}. Siblings too narrow to see share one box, {x, width, rest}.
class FlameLayout {
  static NARROWEST = 1.5;
  #rows = [];

  // The zoomed node and its ancestors take the whole width.
  constructor(view, zoomed, column, width) {
    Object.assign(this, { view, column, scale: width / zoomed.total[column] });
    for (let node = zoomed; node; node = node.parent) this.#rows.push([{ x: 0, width, node }]);
    this.#rows.reverse();
  }

  // How many rows there are, or null until the last has been reached.
  get rowCount() {
    return this.#rows.at(-1).length ? null : this.#rows.length - 1;
  }

  row(depth) {
    while (depth >= this.#rows.length && this.rowCount === null) {
      this.#rows.push(this.#rows.at(-1).flatMap((box) => (box.node ? this.#below(box) : [])));
    }
    return this.#rows[depth] ?? [];
  }

  boxAt(x, depth) {
    return this.row(depth).find((box) => x >= box.x && x < box.x + box.width);
  }

  #below({ x, node: parent }) {
    const children = rankedChildren(this.view, parent, this.column);
    const boxes = [];
    for (const node of children) {
      const width = node.total[this.column] * this.scale;
      if (width < FlameLayout.NARROWEST) break;
      boxes.push({ x, width, node });
      x += width;
    }
    const rest = children.slice(boxes.length);
    const width = rest.reduce((sum, node) => sum + node.total[this.column], 0) * this.scale;
    if (width >= FlameLayout.NARROWEST) boxes.push({ x, width, rest });
    return boxes;
  }
}
