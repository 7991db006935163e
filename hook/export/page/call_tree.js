// The call tree as the flame graph shows it: inlined frames expanded, and call sites merged.
"use strict";

// A frame is an index into flat arrays. Each comes after its parent; frame 0, "all", is above the
// roots. A frame has `width` costs, one in each column. A symbol is {name, colour, inlined}.
class CallTree {
  symbols = [{ name: "all", colour: "pseudo" }];
  parentOf = [0];
  symbolOf = [0];
  depthOf = [0];
  firstChild = [0];
  nextSibling = [0];
  calls = [0];
  tags = [0]; // The bits of all the contexts that it stands for.
  maxDepth = 0;
  #symbolIndices = new Map();
  #hartSymbols = new Map();
  #childrenOf = [null]; // For each frame with several children, a Map from symbol to child.

  // A source is {profile, symbols, columns, tags}: the symbol for each of the profile's functions,
  // the column for each of its metrics, or NONE, and if wanted some bits for each of its contexts.
  constructor(width, sources) {
    this.width = width;
    this.self = new Array(width).fill(0);
    const severalHarts = sources.some(({ profile }) => profile.json.harts.length > 1);
    for (const source of sources) this.#add(source, severalHarts);
    this.#childrenOf = null;

    this.total = this.self.slice();
    for (let frame = this.parentOf.length - 1; frame > 0; frame--) {
      for (let column = 0; column < width; column++) {
        this.total[this.parentOf[frame] * width + column] += this.total[frame * width + column];
      }
    }
  }

  // The cost of the stacks that hold any of a Set of symbols, each stack counted once.
  costThrough(symbols, column) {
    const wanted = this.symbols.map((symbol) => symbols.has(symbol));
    const held = new Uint8Array(this.parentOf.length);
    let cost = 0;
    for (let frame = 1; frame < held.length; frame++) {
      held[frame] = held[this.parentOf[frame]] || wanted[this.symbolOf[frame]];
      if (held[frame]) cost += this.self[frame * this.width + column];
    }
    return cost;
  }

  #add({ profile, symbols, columns, tags }, severalHarts) {
    const indices = symbols.map((symbol) => this.#indexOf(symbol));
    const roots = profile.json.harts.map(({ id }) => (severalHarts ? this.#hartFrame(id) : 0));
    const innermost = (frame, location, bits) => {
      if (location === NONE) return frame;
      const lines = profile.linesAt(location);
      for (let i = 1; i < lines.length; i++) {
        frame = this.#child(frame, indices[lines[i].owner.id]);
        this.tags[frame] |= bits;
      }
      return frame;
    };
    const lineOf = Int32Array.from(profile.locations, ({ line }) => line);
    const frames = [];
    for (const context of profile.contexts) {
      const { parent, callSite } = context;
      const bits = tags?.[frames.length] ?? 0;
      const caller = parent === NONE ? roots[context.hart] : innermost(frames[parent], callSite, tags?.[parent]);
      const frame = this.#child(caller, indices[context.id]);
      frames.push(frame);
      this.calls[frame] += context.calls;
      this.tags[frame] |= bits;
      // Neighbouring samples mostly share their line.
      let latestLine = NONE;
      let start = frame * this.width;
      profile.eachSample(context, (location, costs) => {
        const line = location === NONE ? NONE : lineOf[location];
        if (line !== latestLine) start = innermost(frame, location, bits) * this.width;
        latestLine = line;
        for (let metric = 0; metric < columns.length; metric++) {
          if (columns[metric] !== NONE) this.self[start + columns[metric]] += costs[metric];
        }
      });
    }
  }

  #indexOf(symbol) {
    if (!this.#symbolIndices.has(symbol)) {
      this.#symbolIndices.set(symbol, this.symbols.push(symbol) - 1);
    }
    return this.#symbolIndices.get(symbol);
  }

  #hartFrame(id) {
    if (!this.#hartSymbols.has(id)) {
      this.#hartSymbols.set(id, this.#indexOf({ name: `[hart ${id}]`, colour: "pseudo" }));
    }
    return this.#child(0, this.#hartSymbols.get(id));
  }

  #child(parent, symbol) {
    const first = this.firstChild[parent];
    if (!first) return this.#newChild(parent, symbol);
    if (this.symbolOf[first] === symbol) return first;
    const children = (this.#childrenOf[parent] ??= new Map().set(this.symbolOf[first], first));
    if (!children.has(symbol)) children.set(symbol, this.#newChild(parent, symbol));
    return children.get(symbol);
  }

  #newChild(parent, symbol) {
    const frame = this.parentOf.push(parent) - 1;
    this.symbolOf.push(symbol);
    this.depthOf.push(this.depthOf[parent] + 1);
    this.maxDepth = Math.max(this.maxDepth, this.depthOf[frame]);
    this.firstChild.push(0);
    this.nextSibling.push(this.firstChild[parent]);
    this.firstChild[parent] = frame;
    this.calls.push(0);
    this.tags.push(0);
    this.#childrenOf.push(null);
    for (let column = 0; column < this.width; column++) this.self.push(0);
    return frame;
  }
}
