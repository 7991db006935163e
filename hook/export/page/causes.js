// Cycles by cause, as stacked bars. Like cycles.js, a report gets this only if it has cycles.
"use strict";

const INFERRED = "Inferred from the instructions that retired, and when";

// `byCause` is an object like cycles_by_cause. The bar fills the share of its box that its sum is
// of `whole`.
function causeBar(byCause, whole = sumOfCauses(byCause)) {
  const sum = sumOfCauses(byCause);
  const shown = Object.entries(byCause).filter(([, cycles]) => cycles > 0);
  const facts = shown.map(([cause, cycles]) => [cause, formatShare(cycles, sum)]);
  const part = ([cause, cycles]) =>
    element("span", { style: `width: ${(100 * cycles) / whole}%; background: var(--on-${cause})` });
  const properties = {
    role: "img",
    ariaLabel: facts.map((fact) => fact.join(" ")).join(", "),
    onpointermove: (event) => showTooltip(event, factList(facts)),
    onpointerleave: hideTooltip,
  };
  return element("span.stacked", properties, shown.map(part));
}

function sumOfCauses(byCause) {
  return Object.values(byCause).reduce((sum, cycles) => sum + cycles, 0);
}

// Of all but `retiring`, the largest first, as [cause, cycles] pairs.
function stallsOf(byCause) {
  const stalls = Object.entries(byCause).filter(
    ([cause, cycles]) => cycles && cause !== "retiring",
  );
  return stalls.sort(([, a], [, b]) => b - a);
}

// A bar of full width, over its legend.
function causeSummary(byCause) {
  const sum = sumOfCauses(byCause);
  const entries = Object.entries(byCause)
    .filter(([, cycles]) => cycles > 0)
    .map(([cause, cycles]) => [`on-${cause}`, `${cause} ${formatPercent(cycles, sum)}`]);
  const legend = element("div.legend", {}, legendItems(entries));
  return element("div.by-cause", {}, causeBar(byCause), legend);
}

// What a profile's page says about causes.
class ReportCauses {
  #stalls = new Map(); // By location: rows of `stalls`.

  constructor(profile) {
    this.profile = profile;
    for (const row of profile.json.stalls) addToGroup(this.#stalls, row[0], row);
  }

  show(report, section) {
    const { json } = this.profile;
    const rows = json.functions.filter((owner) => owner.self_cycles);
    const most = rows.reduce((cycles, owner) => Math.max(cycles, owner.self_cycles), 0);
    const stalled = (owner) => owner.self_cycles - owner.cycles_by_cause.retiring;
    const main = (owner) => stallsOf(owner.cycles_by_cause)[0];
    const columns = [
      report.mentionColumn("Function", "id"),
      { title: "Self cycles", value: (owner) => owner.self_cycles },
      { title: "Stalled", value: stalled, hint: "Self cycles that are not for retiring" },
      {
        title: "Main stall",
        text: true,
        value: (owner) => main(owner)?.[0] ?? null,
        cell: (owner) =>
          main(owner) && `${main(owner)[0]} ${formatPercent(main(owner)[1], owner.self_cycles)}`,
      },
      {
        title: "By cause",
        value: (owner) => owner.self_cycles,
        cell: (owner) => causeBar(owner.cycles_by_cause, most),
      },
    ];
    const table = new Table({ label: "Functions by cause", columns, rows, sortBy: "Stalled" });
    section.querySelector("header").append(element("span.faint", {}, INFERRED));
    section.append(causeSummary(json.cycles_by_cause), table.element);
    section.hidden = !rows.length;
  }

  // For a function's details, or null.
  summaryOf(owner) {
    if (!owner.self_cycles) return null;
    return [causeSummary(owner.cycles_by_cause), element("p.faint", {}, INFERRED)];
  }

  // The last column of a listing, whose rows have `locations` and `costs`.
  listingColumn(rows) {
    const cyclesOf = (row) => row.costs?.[1] ?? null;
    const most = rows.reduce((cycles, row) => Math.max(cycles, cyclesOf(row)), 0);
    const cell = (row) => {
      if (!row.costs) return "";
      const byCause = Object.fromEntries(
        Object.keys(this.profile.json.cycles_by_cause).map((cause) => [cause, 0]),
      );
      for (const [, cause, cycles] of row.locations.flatMap((at) => this.#stalls.get(at) ?? []))
        byCause[cause] += cycles;
      byCause.retiring = cyclesOf(row) - sumOfCauses(byCause);
      return causeBar(byCause, most);
    };
    return { title: "By cause", value: cyclesOf, cell };
  }

  lostText(cycles) {
    return `${formatPlural(cycles, "cycle")} lost`;
  }

  // For the table of branches.
  lostColumns() {
    const value = (branch) => branch.lost;
    const hint = "The stalls that it caused, in itself and in the next instruction";
    return [
      { title: "Cycles lost", value, hint },
      shareColumn("Share", value, this.profile.json.totals.cycles),
    ];
  }
}
