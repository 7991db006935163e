// How often each branch was taken, and where each indirect jump led.
"use strict";

class Branches {
  #byLocation = new Map();
  #targets = new Map(); // By location: rows of `jump_targets`, commonest first.

  constructor(report) {
    this.report = report;
    const { branches = [], jump_targets: targets = [] } = report.json;
    for (const [location, executed, taken, lost] of branches)
      this.#byLocation.set(location, { location, executed, taken, lost });
    for (const row of targets) addToGroup(this.#targets, row[0], row);
  }

  show(section) {
    const { report } = this;
    const { profile, extras } = report;
    const holder = ({ location }) => profile.linesAt(location)[0].owner;
    const place = ({ location }) => placeOf(profile.sourceLineAt(location) ?? { file: "" }) || null;
    const address = ({ location }) => profile.locations[location].address;
    const columns = [
      {
        title: "Function",
        text: true,
        value: (row) => holder(row).name,
        cell: (row) => report.link(holder(row)),
      },
      { title: "Line", text: true, value: place },
      {
        title: "Address",
        value: (row) => Number(address(row)),
        cell: (row) => element("span.code", {}, address(row)),
      },
      countColumn("Executed", "executed"),
      {
        title: "Taken",
        value: (row) => row.taken,
        cell: (row) => formatShare(row.taken, row.executed),
      },
      ...(extras.causes?.lostColumns() ?? []),
    ];
    const rows = [...this.#byLocation.values()];
    const table = new Table({ label: "Branches", columns, rows, sortBy: columns.at(-1).title });
    const all = report.json.functions.reduce((sum, owner) => sum + owner.mix_branch, 0);
    const unknown = rows.reduce((left, row) => left - row.executed, all);
    const header = section.querySelector("header");
    if (unknown > 0) {
      const note = `A filter or a full table hid the outcomes of ${formatShare(unknown, all)}`;
      header.append(element("span.faint", {}, note));
    }
    fill(section, header, table.element).hidden = !rows.length;
  }

  // What to say beside an instruction, a line each.
  notesAt(location) {
    const MOST_TARGETS = 5;
    const branch = this.#byLocation.get(location);
    if (branch) {
      const lost = this.report.extras.causes?.lostText(branch.lost);
      return [`taken ${formatShare(branch.taken, branch.executed)}${lost ? `, ${lost}` : ""}`];
    }
    const targets = this.#targets.get(location) ?? [];
    const countOf = (rows) => rows.reduce((sum, row) => sum + row[3], 0);
    const share = (rows) => formatShare(countOf(rows), countOf(targets));
    const notes = targets.slice(0, MOST_TARGETS).map((row) => {
      const [, address, id] = row;
      const owner = this.report.profile.functions[id];
      return [
        `${share([row])} to `,
        owner?.address === address ? this.report.link(owner) : address,
      ];
    });
    const rest = targets.slice(MOST_TARGETS);
    return rest.length
      ? [...notes, `${share(rest)} to ${formatPlural(rest.length, "other")}`]
      : notes;
  }
}
