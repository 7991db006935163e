// A function's source and its disassembly, each row with its figures. `costs` is from
// Profile.costsByLocation.
"use strict";

class Listings {
  #texts = null; // By file, and then by line.
  #entries = null; // Functions, by address.

  constructor(report) {
    this.report = report;
  }

  // Null if the page has none of its text.
  source(owner, costs) {
    const files = new Map([[owner.file, new Map()]]);
    for (const [location, { all }] of costs) {
      const line = location === NONE ? null : this.report.profile.sourceLineAt(location);
      if (!line?.number) continue;
      if (!files.has(line.file)) files.set(line.file, new Map());
      const lines = files.get(line.file);
      if (!lines.has(line.number))
        lines.set(line.number, { ...line, locations: [], costs: all.map(() => 0) });
      const row = lines.get(line.number);
      row.locations.push(location);
      all.forEach((cost, metric) => (row.costs[metric] += cost));
    }
    const rows = [...files.values()].flatMap((lines) => this.#withIdleLines([...lines.values()]));
    if (!rows.some((row) => this.#textOf(row))) return null;
    const place = (row) => (row.file === owner.file ? String(row.number) : placeOf(row));
    const text = (row) => element("span.code", {}, this.#textOf(row) ?? "");
    return this.#table("Source", rows, ["Line", place], ["Text", text]);
  }

  disassembly(costs) {
    const { profile, branches } = this.report;
    const rows = [...costs]
      .filter(([location]) => location !== NONE)
      .map(([at, { all }]) => ({ ...profile.locations[at], locations: [at], costs: all }))
      .sort((a, b) => Number(BigInt(a.address) - BigInt(b.address)));
    if (!rows.length) return null;
    const endOf = ({ address, word }) =>
      BigInt(address) + (Number(word) && (word & 3) !== 3 ? 2n : 4n);
    rows.forEach(
      (row, index) => (row.followsGap = index > 0 && BigInt(row.address) > endOf(rows[index - 1])),
    );
    const text = (row) => {
      const [location] = row.locations;
      const line = profile.sourceLineAt(location);
      const title = line?.number ? `${placeOf(line)} ${this.#textOf(line) ?? ""}` : "";
      const notes = branches.notesAt(location).map((note) => element("div.note", {}, note));
      return [element("span.code", { title }, this.#instruction(location)), notes];
    };
    return this.#table(
      "Disassembly",
      rows,
      ["Address", (row) => row.address.slice(2)],
      ["Instruction", text],
    );
  }

  #instruction(index) {
    const { profile, json } = this.report;
    const location = profile.locations[index];
    const guess = { xlen: Number(location.address) < 2 ** 32 ? 32 : 64, arch: "" };
    const word = new InstructionWord(
      location,
      json.elfs[profile.linesAt(index)[0].owner.elf ?? 0] ?? guess,
    );
    const text = word.text();
    if (!text)
      return `${wordOf(location)}${profile.mnemonicAt(index) ?? location.instructionClass}`;
    this.#entries ??= new Map(json.functions.map((owner) => [owner.address, owner]));
    const address = `0x${word.target?.toString(16)}`;
    const callee = this.#entries.get(address);
    return callee ? [text.slice(0, -address.length), this.report.link(callee)] : text;
  }

  // hook/export/html_source.c writes a pre element for each file, and a number before each line.
  #textOf({ file, number }) {
    const entry = (line) => [parseInt(line, 10), line.slice(line.indexOf(" ") + 1)];
    const ofFile = (pre) => [pre.dataset.file, new Map(pre.textContent.split("\n").map(entry))];
    this.#texts ??= new Map([...document.querySelectorAll("pre[data-file]")].map(ofFile));
    return this.#texts.get(file)?.get(number);
  }

  // Puts a few lines that did not run before each that did: from the one before, or from the
  // declaration.
  #withIdleLines(rows) {
    const LONGEST_GAP = 8;
    rows.sort((a, b) => a.number - b.number);
    return rows.flatMap((row, index) => {
      const { file, number, owner } = row;
      const after = index ? rows[index - 1].number + 1 : 0;
      let first = Math.max(after, owner.file === file ? owner.line : 0);
      if (!first || first > number || number - first > LONGEST_GAP) first = number;
      const idle = Array.from({ length: number - first }, (_, step) => ({
        file,
        number: first + step,
      }));
      const shown = [...idle.filter((line) => this.#textOf(line)), row];
      shown[0].followsGap = first !== after && index > 0;
      return shown;
    });
  }

  #table(label, rows, [placeTitle, placeOfRow], [textTitle, textOfRow]) {
    const { profile, extras, metric } = this.report;
    rows.forEach((row, order) => (row.order = order));
    const inOrder = { text: true, value: (row) => String(row.order) };
    const place = (row) =>
      element(`span.code.faint${row.followsGap ? ".after-gap" : ""}`, {}, placeOfRow(row));
    const costIn = (index) => (row) => row.costs?.[index] ?? null;
    const blankIfIdle = (column) => ({
      ...column,
      cell: (row) => (row.costs ? (column.cell?.(row) ?? formatCount(column.value(row))) : ""),
    });
    const whole = rows.reduce((sum, row) => sum + costIn(metric)(row), 0);
    const shown = new Set([0, profile.metrics.indexOf(profile.latencyUnit), metric]);
    const figures = [
      ...[...shown].map((index) => ({
        title: index ? asTitle(profile.metrics[index]) : "Count",
        value: costIn(index),
      })),
      extras.causes?.listingColumn(rows) ?? shareColumn("Share", costIn(metric), whole),
    ];
    const columns = [
      { title: placeTitle, ...inOrder, cell: place },
      { title: textTitle, ...inOrder, cell: textOfRow },
      ...figures.map(blankIfIdle),
    ];
    const table = new Table({ label, columns, rows, sortBy: placeTitle, pageSize: 100 });
    return element("div.listing", {}, table.element);
  }
}
