// The table of all functions, with its filters.
"use strict";

class FunctionTable {
  constructor(report, section) {
    this.report = report;
    this.query = filterBox(() => this.#filter());
    this.inlined = element("input", { type: "checkbox", onchange: () => this.#filter() });
    this.summary = element("output.faint");
    const used = new Set(report.json.functions.map(({ category }) => category));
    const categories = [[null, "all"], ...[...CATEGORY_LABELS].filter(([key]) => used.has(key))];
    const labels = categories.map(([, label]) => label);
    this.category = null;
    const category = chooser("Category", labels, 0, (index) => {
      this.category = categories[index][0];
      this.#filter();
    });
    const elfs = (report.json.elf_shares ?? []).filter((row) => !row.is_rest).map((row) => row.name);
    this.elf = null;
    const elf = chooser("ELF", ["all", ...elfs], 0, (index) => {
      this.elf = elfs[index - 1] ?? null;
      this.#filter();
    });
    const hidden = !report.json.inlined_functions.length;
    const inlined = element("label", { hidden }, this.inlined, "List inlined");
    const toolbar = element("div.toolbar", {}, this.query, category, elf, inlined);
    this.table = new Table({
      label: "Functions",
      columns: this.#columns(),
      rows: [],
      sortBy: "Self",
      pageSize: 25,
      onRowClick: (owner) => report.detail.open(owner),
    });
    section.querySelector("header").append(this.summary, toolbar);
    section.append(this.table.element);
    this.#filter();
  }

  refresh() {
    this.table.setColumns(this.#columns());
    this.#filter();
  }

  #filter() {
    const { profile, metric, whole, unit } = this.report;
    const matcher = nameMatcher(this.query.value);
    const rows = profile.functions.filter(
      (owner) =>
        owner.isFunction &&
        hasRun(owner) &&
        (this.inlined.checked || !owner.inlined) &&
        (this.category === null || owner.category === this.category) &&
        (this.elf === null || owner.elfName === this.elf) &&
        (!matcher || answersTo(owner, matcher) || matcher(baseName(owner.file))),
    );
    this.table.setRows(rows);
    // An inlined function's cost is also in the self cost of the functions that hold it.
    const self = rows.reduce((sum, owner) => sum + (owner.inlined ? 0 : owner.self[metric]), 0);
    const share = this.inlined.checked ? null : `, self ${unit} ${formatShare(self, whole)}`;
    fill(this.summary, formatPlural(rows.length, "function"), share);
  }

  #columns() {
    const { report } = this;
    const { metric, whole, json, extras } = report;
    const self = (owner) => owner.self[metric];
    const total = (owner) => owner.total[metric];
    const name = (owner) => [swatch(owner.colour), report.link(owner), inlinedTag(owner)];
    const latency = (title, field) => ({
      title,
      value: (owner) => owner[field],
      hint: `Latency of one call, in ${report.profile.latencyUnit}`,
    });
    const ownColumns = extras.columns((owner) => owner.self);
    return [
      { title: "Function", text: true, value: shownName, cell: name },
      { title: "Self", value: self, hint: "In the function itself" },
      shareColumn("Self %", self, whole),
      ...ownColumns.map((column) => ({ ...column, hint: "Of the function itself" })),
      { title: "Total", value: total, hint: "In the function and all that it calls" },
      shareColumn("Total %", total, whole),
      { title: "Calls", value: (owner) => (owner.inlined ? null : owner.calls) },
      latency("Mean call", "mean_latency"),
      latency("Longest call", "max_latency"),
      ...(json.has_stack_use ? [stackColumn("Stack", stackOf)] : []),
      sourceColumn(),
    ];
  }
}

function stackOf(owner) {
  return owner.inlined ? null : owner.max_stack;
}

function stackColumn(title, value) {
  return { title, value, cell: (row) => formatBytes(value(row)) };
}
