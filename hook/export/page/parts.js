// The cost by privilege mode, by process and by ELF: a table and a colour scheme for each.
"use strict";

const MODE_NAMES = { U: "user", S: "supervisor", M: "machine" };
const MODE_COLOURS = new Map([
  ["user", "user"],
  ["supervisor", "library"],
  ["machine", "runtime"],
]);
const PART_COLOURS = ["user", "library", "runtime", "trap_handler", "scale-0", "series-5"];

// One way to divide the run. A frame's tags have a bit for each colour that its contexts have.
class Aspect {
  // `colours` is a Map by a part's name. The parts that it lacks are grey.
  constructor(title, rows, firstBit, colours = null) {
    Object.assign(this, { title, rows, firstBit });
    const costliest = rows.filter((row) => !row.is_rest).slice(0, PART_COLOURS.length);
    this.colours = colours ?? new Map(costliest.map(({ name }, i) => [name, PART_COLOURS[i]]));
    this.bits = new Map([...this.colours.keys()].map((name, index) => [name, index]));
  }

  static BITS = PART_COLOURS.length + 1;

  tagOf(name) {
    return 1 << (this.firstBit + (this.bits.get(name) ?? Aspect.BITS - 1));
  }

  colourOf(name) {
    return this.colours.get(name) ?? "pseudo";
  }

  // A frame such as [syscall write] runs in no mode and no ELF, but does belong to a process.
  scheme(coloursEveryFrame) {
    const byTags = new Map([...this.colours].map(([name, colour]) => [this.tagOf(name), colour]));
    const mask = (2 ** Aspect.BITS - 1) << this.firstBit;
    const coloured = this.rows.filter(({ name }) => this.colours.has(name));
    return {
      name: this.title,
      colourOf: ({ symbol, tags }) => ((symbol.isFunction || coloursEveryFrame) && byTags.get(tags & mask)) || "pseudo",
      legend: () => [
        ...coloured.map(({ name }) => [this.colourOf(name), name]),
        ["pseudo", "other, or several"],
      ],
    };
  }
}

class Parts {
  constructor(report) {
    this.report = report;
    const { mode_shares: modes, process_shares: programs, elf_shares: elfs } = report.json;
    this.modes = modes && new Aspect("Mode", modes, 0, MODE_COLOURS);
    this.programs = programs && new Aspect("Process", programs, Aspect.BITS);
    this.elfs = elfs && new Aspect("ELF", elfs, 2 * Aspect.BITS);
    this.aspects = [this.modes, this.programs, this.elfs].filter(Boolean);
  }

  // For each context, its tags; or null if there is nothing to tell.
  tags() {
    const { json, profile } = this.report;
    if (!this.aspects.length) return null;
    const tasks = new Map(json.task_roots);
    const owners = [];
    return profile.contexts.map(({ parent, id }, index) => {
      const owner = profile.functions[id];
      const isInterrupt = !owner.isFunction && owner.name === "[trap]";
      const program = parent === NONE ? json.task_instances?.[tasks.get(index)]?.program : owners[parent];
      owners.push(isInterrupt ? undefined : program);
      return (
        this.modes?.tagOf(MODE_NAMES[json.context_modes[index]]) |
        this.programs?.tagOf(owners[index]) |
        this.elfs?.tagOf(owner.elfName)
      );
    });
  }

  schemes() {
    return this.aspects.map((aspect) => aspect.scheme(aspect === this.programs));
  }

  show(section) {
    const tables = this.aspects.map((aspect) => this.#table(aspect));
    this.processes = element("div");
    fill(section, section.querySelector("header"), element("div.parts", {}, tables), this.processes);
    section.hidden = !tables.length;
    this.#showProcesses();
  }

  #table(aspect) {
    const cell = (row) => {
      const properties = { title: row.name };
      const threads = aspect === this.programs ? this.#threadsOf(row) : [];
      const count = new Set(threads.map(({ process }) => process)).size;
      const isDivided = threads.length > 1;
      if (isDivided) properties.onclick = () => this.#showProcesses(row);
      const note = count > 1 ? `${formatCount(count)} processes` : `${threads.length} threads`;
      return [
        swatch(aspect.colourOf(row.name)),
        element(isDivided ? "button.name.code" : "span.name.code", properties, row.name),
        isDivided && element("span.tag", {}, note),
      ];
    };
    const name = { title: aspect.title, text: true, value: (row) => row.name, cell };
    const columns = [name, ...this.report.costColumns()];
    return new Table({ label: `By ${aspect.title}`, columns, rows: aspect.rows, sortBy: "Share" }).element;
  }

  // None if they do not account for all of its cost, or lack the metric.
  #threadsOf({ name, cost }) {
    const { json, unit } = this.report;
    const threads = (json.threads ?? []).filter(({ program }) => program === name);
    const isWhole = threads.reduce((sum, row) => sum + row.instructions, 0) === cost.instructions;
    return isWhole && !json.counters.includes(unit) ? threads : [];
  }

  // Each process is a row, with its threads under it.
  #showProcesses(program = this.shown) {
    this.shown = program;
    const { report } = this;
    const processes = new Map();
    for (const row of program ? this.#threadsOf(program) : []) addToGroup(processes, row.process, row);
    if (!processes.size) return;
    const rows = [...processes].map(([number, threads]) => ({
      name: program.name + (number === 1 ? "" : `#${number || "others"}`),
      threads: number ? threads.sort((a, b) => b[report.unit] - a[report.unit]) : [],
      cost: { [report.unit]: threads.reduce((sum, row) => sum + row[report.unit], 0) },
    }));
    const cell = ({ name, threads }) => [element("span.name.code", {}, name), threads.length > 1 && this.#threadList(threads)];
    const columns = [{ title: "Process", text: true, value: (row) => row.name, cell }, ...report.costColumns()];
    const table = new Table({ label: "Processes", columns, rows, sortBy: "Share" });
    fill(this.processes, element("h3", {}, `Processes of ${program.name}`), table.element);
  }

  #threadList(threads) {
    const FEW = 5;
    const { unit, whole } = this.report;
    const item = (row) => element("li", {}, `thread ${row.thread}: ${formatShare(row[unit], whole)}`);
    const list = element("ul.threads");
    const showAll = () => fill(list, threads.map(item));
    if (threads.length <= FEW + 1) return showAll();
    const more = element("button.name.faint", { onclick: showAll }, `${formatCount(threads.length - FEW)} more`);
    return fill(list, threads.slice(0, FEW).map(item), element("li", {}, more));
  }
}
