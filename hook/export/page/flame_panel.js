// A flame graph with its controls: search, inversion, colours and the selected frame's figures.
"use strict";

// A scheme is {name, colourOf(node), legend()}. `factsOf(node)` gives [term, value] pairs, and
// `onOpen(symbol)`, if there is one, shows a function's details.
class FlamePanel {
  constructor(section, { tree, column, schemes, factsOf, onOpen = null, controls = [] }) {
    Object.assign(this, { tree, schemes, factsOf, onOpen, scheme: schemes[0] });
    this.graph = new FlameGraph(tree, {
      describe: (node) => this.#describe(node),
      onChange: () => this.#showSelection(),
      onOpen: (node) => this.#canOpen(node) && onOpen(node.symbol),
    });
    this.matched = element("output.matched");
    this.legend = element("div.legend");
    this.selection = element("div.selection", { role: "status" });
    section.querySelector("header").append(this.matched, this.#toolbar(controls));
    section.append(this.graph.element, this.selection, this.legend);
    this.graph.show({ view: new TopDownView(tree), column, colourOf: this.scheme.colourOf });
    this.#showLegend();
  }

  setColumn(column) {
    this.graph.show({ column });
    this.#search();
  }

  // Marks one symbol, even where others share its name or hold it in theirs.
  highlight(symbol) {
    this.query.value = symbol.name;
    this.chosen = symbol;
    this.graph.reset();
    this.#search();
    this.graph.element.focus();
  }

  #toolbar(controls) {
    this.query = element("input", { type: "search", placeholder: "Search: text or /regex/" });
    this.query.ariaLabel = "Search the flame graph";
    this.query.oninput = () => {
      this.chosen = null;
      this.#search();
    };
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input[type=search]")) return;
      event.preventDefault();
      this.query.focus();
    });

    const inverted = element("input", { type: "checkbox" });
    inverted.onchange = () =>
      this.graph.show({ view: new (inverted.checked ? InvertedView : TopDownView)(this.tree) });
    const names = this.schemes.map(({ name }) => name);
    const colours = chooser("Colour", names, 0, (index) => {
      this.scheme = this.schemes[index];
      this.graph.show({ colourOf: this.scheme.colourOf });
      this.#showLegend();
    });
    this.resetButton = element("button", { onclick: () => this.graph.reset() }, "Reset zoom");
    const invert = element("label", {}, inverted, "Inverted");
    const tools = [this.query, controls, colours, invert, this.resetButton];
    return element("div.toolbar", {}, tools);
  }

  #search() {
    const { tree, graph } = this;
    const matcher = nameMatcher(this.query.value);
    const isMatch = (symbol) => (this.chosen ? symbol === this.chosen : answersTo(symbol, matcher));
    graph.matches = matcher && new Set(tree.symbols.slice(1).filter(isMatch));
    graph.paint();
    if (graph.matches) {
      const cost = tree.costThrough(graph.matches, graph.column);
      fill(this.matched, `Matched ${formatShare(cost, tree.total[graph.column])}`);
    } else {
      fill(this.matched, this.query.value.trim() ? "Not a valid expression" : "");
    }
  }

  #describe(node) {
    const title = element("strong.code", {}, node.symbol.name, inlinedTag(node.symbol));
    return [title, factList(this.factsOf(node))];
  }

  #canOpen(node) {
    return this.onOpen !== null && node.symbol.isFunction === true;
  }

  #showSelection() {
    const { selected, zoomed } = this.graph;
    const details = element("button", { onclick: () => this.onOpen(selected.symbol) }, "Details");
    fill(this.selection, this.#describe(selected), this.#canOpen(selected) && details);
    this.resetButton.disabled = !zoomed.parent;
  }

  #showLegend() {
    const anyInlined = this.tree.symbols.some(({ inlined }) => inlined);
    const inlined = element("i", {}, element("span.swatch.inlined"), "inlined");
    const keys = "Click or Enter zooms · arrows move · Esc resets";
    const help = element("span.help", {}, keys, this.onOpen && " · double-click or D for details");
    fill(this.legend, legendItems(this.scheme.legend()), anyInlined && inlined, help);
  }
}
