// The two ways to read a call tree. Both make their nodes only when the flame graph reaches them.
//
// A node is {parent, depth, symbol, total, self, calls, tags}. `total` and `self` hold a cost for each of
// the tree's columns; `self` and `calls` are null where they have no meaning.
"use strict";

class TopDownView {
  constructor(tree) {
    this.tree = tree;
    this.root = this.#node(null, 0);
  }

  #node(parent, frame) {
    const { tree } = this;
    const symbol = tree.symbols[tree.symbolOf[frame]];
    const costs = (all) => all.slice(frame * tree.width, (frame + 1) * tree.width);
    const depth = parent ? parent.depth + 1 : 0;
    const calls = tree.calls[frame] || null;
    const [total, self] = [costs(tree.total), costs(tree.self)];
    return { parent, depth, symbol, total, self, calls, tags: tree.tags[frame], frame };
  }

  expand(node) {
    const { firstChild, nextSibling } = this.tree;
    const children = [];
    for (let child = firstChild[node.frame]; child; child = nextSibling[child]) {
      children.push(this.#node(node, child));
    }
    return children;
  }
}

// Starts from the functions that spent the cost, and goes on to their callers. Built whole, it
// would take memory for every frame of every stack. Instead, a node that is not yet expanded keeps
// the frames that its stacks have climbed to, and the cost that each of those carries.
class InvertedView {
  constructor(tree) {
    this.tree = tree;
    this.places = new Int32Array(tree.parentOf.length); // Of a frame, in its node's `frames`.
    this.root = this.#node(null, 0);
    this.root.total = tree.total.slice(0, tree.width);
  }

  #node(parent, symbolIndex) {
    const symbol = this.tree.symbols[symbolIndex];
    const depth = parent ? parent.depth + 1 : 0;
    const total = new Array(this.tree.width).fill(0);
    return { parent, depth, symbol, total, self: null, calls: null, tags: 0, frames: [], costs: [] };
  }

  expand(node) {
    const { parentOf, symbolOf, width, self } = this.tree;
    const children = new Map();
    const climb = (frame, costs, start) => {
      if (frame === 0) return;
      const symbol = symbolOf[frame];
      if (!children.has(symbol)) children.set(symbol, this.#node(node, symbol));
      this.#carry(children.get(symbol), frame, costs, start);
    };
    if (node === this.root) {
      for (let frame = 0; frame < parentOf.length; frame++) climb(frame, self, frame * width);
    } else {
      node.frames.forEach((frame, place) => climb(parentOf[frame], node.costs, place * width));
    }
    node.frames = node.costs = null;
    return [...children.values()];
  }

  // Stacks that meet at a frame go on as one, which keeps deep recursion cheap.
  #carry(node, frame, costs, start) {
    const { width, tags } = this.tree;
    node.tags |= tags[frame];
    if (node.frames[this.places[frame]] !== frame) {
      this.places[frame] = node.frames.push(frame) - 1;
      for (let column = 0; column < width; column++) node.costs.push(0);
    }
    for (let column = 0; column < width; column++) {
      node.costs[this.places[frame] * width + column] += costs[start + column];
      node.total[column] += costs[start + column];
    }
  }
}
