// The panel with everything that is known about one function.
"use strict";

class DetailPanel {
  #trail = []; // The functions opened since the panel was closed, the shown one last.

  constructor(report) {
    this.report = report;
    this.element = byId("detail");
    // The flame graph has its own use for Escape.
    addEventListener("keydown", ({ key, defaultPrevented }) => {
      if (key === "Escape" && !defaultPrevented && this.#trail.length) this.close();
    });
  }

  open(owner) {
    if (!this.element.contains(document.activeElement)) this.opener = document.activeElement;
    if (this.#trail.at(-1) !== owner) this.#trail.push(owner);
    this.refresh();
    this.element.hidden = false;
    this.element.scrollTop = 0;
    this.element.focus();
  }

  close() {
    this.#trail = [];
    this.element.hidden = true;
    this.opener.focus({ preventScroll: true });
  }

  // In a narrow window the panel hides the page.
  uncoverPage() {
    const covers = getComputedStyle(this.element).getPropertyValue("--covers-page");
    if (covers && this.#trail.length) this.close();
  }

  refresh() {
    const owner = this.#trail.at(-1);
    if (!owner) return;
    const { report } = this;
    const part = (title, content) =>
      content && element("section", { ariaLabel: title }, element("h3", {}, title), content);
    const handler = report.json.handlers.find((row) => row.function === owner.id);
    const costs = report.profile.costsByLocation(owner, report.metric);
    fill(
      this.element,
      this.#header(owner),
      part("Figures", factList(this.#facts(owner))),
      part("Why it was slow", report.extras.causes?.summaryOf(owner) ?? null),
      part("Callers", this.#neighbours("Callers", owner, owner.callers)),
      part("Callees", this.#neighbours("Callees", owner, owner.callees)),
      part("Call latency", latencySummary(report, owner)),
      part("Longest calls", longestCalls(report, owner)),
      part("Trap duration", handler ? latencySummary(report, handler) : null),
      part("Data", report.data.touchedBy(owner)),
      part("Instruction mix", mixTable(owner)),
      part("Hottest lines", hottestLines(report, owner, costs)),
      part("Hottest addresses", hottestAddresses(report, costs)),
      part("Source", report.listings.source(owner, costs)),
      part("Disassembly", report.listings.disassembly(costs)),
    );
  }

  #header(owner) {
    const button = (label, onclick) => element("button", { onclick }, label);
    const back = button("Back", () => this.open(this.#trail.splice(-2)[0]));
    back.disabled = this.#trail.length < 2;
    const find = button("Show in flame graph", () => {
      this.uncoverPage();
      this.report.flame.highlight(owner);
    });
    const notes = [
      owner.symbol === owner.name ? "" : owner.symbol,
      owner.aliases?.length ? `Also named ${owner.aliases.join(", ")}` : "",
      formatPlace(owner.file, owner.line),
      owner.size ? `${owner.address}, ${formatPlural(owner.size, "byte")}` : "",
    ];
    const close = button("Close", () => this.close());
    return [
      element("div.toolbar", {}, back, find, close),
      element("h2.code", {}, swatch(owner.colour), owner.name, inlinedTag(owner)),
      notes.filter(Boolean).map((note) => element("p.faint", {}, note)),
    ];
  }

  #facts(owner) {
    const { metric, whole, unit, extras } = this.report;
    const qualified = (scope, costs) =>
      extras.facts(costs).map(([term, value]) => [`${term}, ${scope}`, value]);
    const recursive = owner.calls - owner.primitive_calls;
    return [
      [`Self ${unit}`, formatShare(owner.self[metric], whole)],
      [`Total ${unit}`, formatShare(owner.total[metric], whole)],
      ["Calls", owner.inlined ? null : formatCount(owner.calls)],
      ["Recursive calls", recursive ? formatCount(recursive) : null],
      ...qualified("self", owner.self),
      ...qualified("total", owner.total),
      ["Deepest stack", formatBytes(stackOf(owner))],
      ["Category", CATEGORY_LABELS.get(owner.category)],
      ["ELF", this.report.parts.elfs ? owner.elfName : null],
      ["Containment", containment(owner)],
    ];
  }

  #neighbours(label, owner, rows) {
    if (!rows.length) return null;
    const { report } = this;
    const calls = { title: "Calls", value: (row) => row.calls };
    const costs = report.costColumns(owner.total[report.metric]);
    costs.at(-1).hint = `Of the total of ${owner.name}`;
    const columns = [report.mentionColumn("Function"), calls, ...costs];
    return new Table({ label, columns, rows, sortBy: "Share", pageSize: 8 }).element;
  }
}

function containment(owner) {
  if (owner.containment === "contained") return `only called by ${owner.contained_in}`;
  if (owner.containment === "shared") return `shared by ${formatCount(owner.caller_count)}`;
  return owner.containment;
}

function mixTable(owner) {
  const classes = Object.entries(owner)
    .filter(([field, count]) => field.startsWith("mix_") && count > 0)
    .map(([field, count]) => ({ name: field.slice("mix_".length), count }));
  if (!classes.length) return null;
  const count = (row) => row.count;
  const columns = [
    { title: "Class", text: true, value: (row) => row.name },
    { title: "Instructions", value: count },
    shareColumn("Share", count, owner.self[0]),
  ];
  const label = "Instruction mix";
  return new Table({ label, columns, rows: classes, sortBy: "Share", pageSize: classes.length })
    .element;
}
