// Puts a profile's page together. The sections draw themselves from a Report.
"use strict";

// Figures that only a timed run has. html.c adds a script that replaces this if the run was timed,
// so that other pages do not so much as name them.
//   formatTime(latency)  a latency as a time, or null     cards    for the summary
//   facts(costs)         about a cost in every metric     schemes  for the flame graph
//   columns(costsOf)     the same, for a table            tracks   for the timeline
//   causes               a ReportCauses, or null
let reportExtras = () => ({
  formatTime: () => null,
  facts: () => [],
  columns: () => [],
  causes: null,
  cards: [],
  schemes: [],
  tracks: [],
});

const CATEGORY_LABELS = new Map([
  ["user", "user"],
  ["library", "library"],
  ["runtime", "compiler runtime"],
  ["trap_handler", "trap handler"],
  ["pseudo", "not a function"],
]);

// Red is left to interrupts.
const TASK_COLOURS = [0, 1, 2, 4, 5].map((series) => `series-${series}`);
const SHARE_COLOURS = new Map([
  ["[interrupts]", "series-3"],
  ["[idle]", "hover"],
]);

class Report {
  constructor(profile) {
    Object.assign(this, { profile, json: profile.json, extras: reportExtras(profile) });
    this.metric = profile.firstMetric;
    const columns = profile.metrics.map((_, metric) => metric);
    this.parts = new Parts(this);
    const source = { profile, symbols: profile.functions, columns, tags: this.parts.tags() };
    this.tree = new CallTree(columns.length, [source]);
    this.data = new DataUse(this);
    this.detail = new DetailPanel(this);
    this.branches = new Branches(this);
    this.listings = new Listings(this);
    const costOf = ({ cost }) => cost[profile.latencyUnit];
    const tasks = this.json.task_instances ?? [];
    this.costliestTasks = [...tasks.keys()]
      .filter((task) => !tasks[task].is_idle)
      .sort((a, b) => costOf(tasks[b]) - costOf(tasks[a]))
      .slice(0, TASK_COLOURS.length);
    this.history = new CallHistory(profile, (task) => this.taskColour(task));
  }

  get unit() {
    return this.profile.metrics[this.metric];
  }

  get whole() {
    return this.profile.totals[this.metric];
  }

  show() {
    this.#showIdentity();
    showWarnings(warningsOf(this.json));
    this.flame = this.#flamePanel();
    this.functionTable = new FunctionTable(this, byId("functions"));
    this.data.show(byId("data"));
    this.extras.causes?.show(this, byId("why"));
    this.branches.show(byId("branches"));
    showTimeline(this, byId("timeline"));
    if (this.history.bands.length) this.chart = new FlameChart(this, byId("history"));
    showDeadlines(this);
    this.#showByMetric();
    const metrics = chooser("Metric", this.profile.metrics, this.metric, (metric) => {
      this.metric = metric;
      this.flame.setColumn(metric);
      this.functionTable.refresh();
      this.detail.refresh();
      this.#showByMetric();
    });
    fill(byId("metric"), metrics);
    const links = [...document.querySelectorAll("main > section[data-link]:not([hidden])")].map(
      ({ id, dataset }) => element("a", { href: `#${id}` }, dataset.link),
    );
    fill(document.querySelector("nav"), links);
  }

  // A function's name, which opens its details.
  link(owner) {
    const properties = { title: owner.name };
    if (!owner.isFunction) return element("span.name.code", properties, owner.name);
    properties.onclick = () => this.detail.open(owner);
    return element("button.name.code", properties, shownName(owner));
  }

  taskColour(task) {
    if (this.json.task_instances?.[task]?.is_idle) return SHARE_COLOURS.get("[idle]");
    return TASK_COLOURS[this.costliestTasks.indexOf(task)] ?? "pseudo";
  }

  showMoment(span) {
    this.detail.uncoverPage();
    this.chart.goTo(span);
  }

  // A column of a table whose rows may mention a function by its id.
  mentionColumn(title, field = "function") {
    const owner = (row) => this.profile.functions[row[field]] ?? null;
    const cell = (row) => owner(row) && [swatch(owner(row).colour), this.link(owner(row))];
    return { title, text: true, value: (row) => owner(row) && shownName(owner(row)), cell };
  }

  // The columns of a table whose rows have a `cost` by metric name.
  costColumns(whole = this.whole) {
    const value = (row) => row.cost[this.unit];
    return [{ title: asTitle(this.unit), value }, shareColumn("Share", value, whole)];
  }

  #showIdentity() {
    const { elfs, labels } = this.json;
    const MOST_NAMES = 3;
    const names = [...new Set(elfs.map(({ path }) => baseName(path)))];
    const rest = names.length > MOST_NAMES ? ` and ${names.splice(MOST_NAMES - 1).length} more` : "";
    const subject = names.join(", ") + rest || "profile";
    fill(byId("subject"), subject);
    document.title = `${subject} · rvprof`;
    fill(byId("labels"), labelChips(Object.entries(labels)));
    const describe = ({ path, xlen, build_id: id }) =>
      element("p", {}, `${path} · RV${xlen}`, id ? ` · build ID ${id}` : null);
    fill(byId("programs"), elfs.map(describe));
  }

  #showByMetric() {
    showCards(summaryCards(this));
    this.parts.show(byId("parts"));
    showSystem(this);
  }

  #flamePanel() {
    const used = new Set(this.tree.symbols.map(({ colour }) => colour));
    const byCategory = {
      name: "Category",
      colourOf: (node) => node.symbol.colour,
      legend: () => [...CATEGORY_LABELS].filter(([colour]) => used.has(colour)),
    };
    const factsOf = ({ symbol, total, self, calls }) => [
      [asTitle(this.unit), formatShare(total[this.metric], this.whole)],
      ["Self", self && formatShare(self[this.metric], this.whole)],
      ["Calls", formatCount(calls)],
      ["ELF", this.parts.elfs ? (symbol.elfName ?? null) : null],
      ...this.extras.facts(total),
    ];
    return new FlamePanel(byId("flame"), {
      tree: this.tree,
      column: this.metric,
      schemes: [byCategory, ...this.parts.schemes(), ...this.extras.schemes],
      factsOf,
      onOpen: (owner) => this.detail.open(owner),
    });
  }
}

startPage(async () => {
  const profile = await Profile.read(byId("profile"));
  byId("save").onclick = () => saveProfile(profile);
  new Report(profile).show();
});
