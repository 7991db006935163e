// The table of functions on the page that compares two profiles.
"use strict";

class ChangeTable {
  constructor(comparison, section) {
    this.comparison = comparison;
    this.pairs = [...comparison.pairs.values()].filter(
      ({ isFunction, inlined, ran }) => isFunction && !inlined && ran.includes(true),
    );
    const differs = ([old, now]) => old !== now;
    const costsDiffer = (costs) => differs(comparison.sidesOf(costs));
    this.kinds = new Map([
      ["changed", ({ self, total, calls }) => [self, total].some(costsDiffer) || differs(calls)],
      ["new", ({ ran }) => !ran[OLD]],
      ["vanished", ({ ran }) => !ran[NEW]],
      ["all", () => true],
    ]);
    const names = [...this.kinds.keys()];
    this.kind = names[0];
    const kinds = chooser("Show", names, 0, (index) => {
      this.kind = names[index];
      this.refresh();
    });
    this.query = filterBox(() => this.refresh());
    this.summary = element("output.faint");
    this.table = new Table({
      label: "Functions",
      columns: this.#columns(),
      rows: [],
      sortBy: "Self change",
      pageSize: 25,
    });
    const toolbar = element("div.toolbar", {}, this.query, kinds);
    section.querySelector("header").append(this.summary, toolbar);
    section.append(this.table.element);
    this.refresh();
  }

  cards() {
    const count = (kind) => formatCount(this.pairs.filter(this.kinds.get(kind)).length);
    return [
      { title: "New functions", value: count("new"), note: "ran only in the new profile" },
      { title: "Vanished functions", value: count("vanished"), note: "ran only in the old one" },
    ];
  }

  refresh() {
    const matcher = nameMatcher(this.query.value);
    const rows = this.pairs
      .filter(this.kinds.get(this.kind))
      .filter((pair) => !matcher || answersTo(pair, matcher) || matcher(baseName(pair.file)));
    this.table.setRows(rows);
    fill(this.summary, `${formatCount(rows.length)} of ${formatCount(this.pairs.length)}`);
  }

  #columns() {
    const { comparison } = this;
    const name = (pair) => {
      const onclick = () => comparison.highlight(pair);
      const tag = !pair.ran[OLD] ? "new" : !pair.ran[NEW] ? "vanished" : null;
      return [
        element("button.name.code", { onclick, title: pair.name }, shownName(pair)),
        tag && element("span.tag", {}, tag),
      ];
    };
    const group = (title, sidesOf) => [
      { title: `Old ${title}`, value: (pair) => sidesOf(pair)[OLD] },
      { title: `New ${title}`, value: (pair) => sidesOf(pair)[NEW] },
      {
        title: `${asTitle(title)} change`,
        value: (pair) => Math.abs(sidesOf(pair)[NEW] - sidesOf(pair)[OLD]),
        cell: (pair) => changeText(...sidesOf(pair)),
        hint: "Sorts by the size of the change, up or down",
      },
    ];
    return [
      { title: "Function", text: true, value: shownName, cell: name },
      ...group("self", (pair) => comparison.sidesOf(pair.self)),
      ...group("total", (pair) => comparison.sidesOf(pair.total)),
      ...group("calls", (pair) => pair.calls),
      ...comparison.extras.columns,
      sourceColumn(),
    ];
  }
}
