// What --data counted: loads and stores by variable, stack and page, and by function.
"use strict";

class DataUse {
  #byDatum = new Map(); // Each of these holds, for each key, a Map of uses.
  #byFunction = new Map();

  constructor(report) {
    this.report = report;
    const { json, contexts } = report.profile;
    for (const [, context, datum, ...traffic] of json.data_accesses ?? []) {
      const use = this.#use(json.data[datum], context === null ? null : contexts[context].id);
      this.#fields().forEach((field, index) => (use[field] += traffic[index]));
    }
    json.data_accesses = null;
  }

  // The page's section. A name in it opens the functions that touch that datum.
  show(section) {
    const rows = this.report.json.data ?? [];
    this.users = element("div", { tabIndex: -1 });
    const size = (row) => row.size || null;
    const columns = [
      this.#nameColumn((row) => row),
      ...this.#trafficColumns(rows),
      { title: "Size", value: size, cell: (row) => formatBytes(size(row)) },
      {
        title: "Address",
        value: (row) => row.address && Number(row.address),
        cell: (row) => row.address && element("span.code", {}, row.address),
      },
    ];
    const table = new Table({ label: "Data", columns, rows, sortBy: "Share" });
    const header = section.querySelector("header");
    header.append(element("span.faint", {}, unplacedText(rows)));
    fill(section, header, table.element, this.users).hidden = !rows.length;
  }

  // For a function's details, or null.
  touchedBy(owner) {
    const rows = [...(this.#byFunction.get(owner.id)?.values() ?? [])];
    if (!rows.length) return null;
    const columns = [this.#nameColumn((row) => row.datum), ...this.#trafficColumns(rows)];
    const label = "Data touched";
    return new Table({ label, columns, rows, sortBy: "Share", pageSize: 8 }).element;
  }

  #showUsers(datum) {
    const rows = [...(this.#byDatum.get(datum)?.values() ?? [])];
    const columns = [this.report.mentionColumn("Function"), ...this.#trafficColumns(rows)];
    const table = new Table({ label: "Used by", columns, rows, sortBy: "Share" });
    const title = element("h3", {}, element("span.code", {}, datum.name), " is used by");
    this.report.detail.uncoverPage();
    fill(this.users, title, table.element).focus();
  }

  // In the order of a row of data_accesses. The last is a time, if the run has one.
  #fields() {
    return [...new Set(["loads", "stores", "instructions", this.report.profile.latencyUnit])];
  }

  #use(datum, id) {
    if (!this.#byDatum.has(datum)) this.#byDatum.set(datum, new Map());
    if (!this.#byFunction.has(id)) this.#byFunction.set(id, new Map());
    const known = this.#byDatum.get(datum).get(id);
    if (known) return known;
    const use = { datum, function: id };
    for (const field of this.#fields()) use[field] = 0;
    this.#byDatum.get(datum).set(id, use);
    this.#byFunction.get(id).set(datum, use);
    return use;
  }

  #nameColumn(datumOf) {
    const cell = (row) => {
      const datum = datumOf(row);
      const properties = { title: datum.name, onclick: () => this.#showUsers(datum) };
      const file = datum.file ? element("span.faint", {}, ` ${datum.file}`) : null;
      return [element("button.name.code", properties, datum.name), file];
    };
    return { title: "Data", text: true, value: (row) => datumOf(row).name, cell };
  }

  // The loads and stores of custom instructions are not known.
  #trafficColumns(rows) {
    const known = (title, field) => {
      return { title, value: (row) => (accessesOf(row) ? row[field] : null) };
    };
    const whole = rows.reduce((sum, row) => sum + accessesOf(row), 0);
    const share = shareColumn("Share", accessesOf, whole);
    const times = this.#fields().slice(3);
    return [
      known("Loads", "loads"),
      known("Stores", "stores"),
      { ...share, cell: (row) => (accessesOf(row) ? share.cell(row) : null) },
      ...times.map((unit) => countColumn(asTitle(unit), unit)),
    ];
  }
}

function accessesOf({ loads, stores }) {
  return loads + stores;
}

function unplacedText(data) {
  const sum = (rows, figure) => rows.reduce((total, row) => total + figure(row), 0);
  const unplaced = data.filter(({ kind }) => kind === "unplaced");
  const [lost, all] = [sum(unplaced, accessesOf), sum(data, accessesOf)];
  const custom = sum(unplaced, (row) => (accessesOf(row) ? 0 : row.instructions));
  const parts = [
    `${formatCount(all)} loads and stores`,
    lost ? `${formatShare(lost, all)} could not be placed` : "",
    custom ? `${formatPlural(custom, "custom instruction")} may have made more` : "",
  ];
  return parts.filter(Boolean).join("; ");
}
