// A function's costliest source lines and instructions. `costs` is from Profile.costsByLocation.
"use strict";

// Inlined code counts at the line that it was written on.
function hottestLines(report, owner, costs) {
  const rows = new Map();
  for (const [location, { cost, instructions }] of costs) {
    const line = location === NONE ? null : report.profile.sourceLineAt(location);
    const key = line?.number ? `${line.owner.id} ${line.number} ${line.file}` : null;
    if (!rows.has(key)) rows.set(key, { line: key && line, cost: 0, instructions: 0 });
    rows.get(key).cost += cost;
    rows.get(key).instructions += instructions;
  }
  if (rows.size === (rows.has(null) ? 1 : 0)) return null;
  const cell = ({ line }) =>
    line && [
      element("span.code", { title: line.file }, placeOf(line)),
      line.owner !== owner && element("span.tag", { title: line.owner.name }, shownName(line.owner)),
    ];
  const place = { title: "Line", text: true, value: ({ line }) => line && placeOf(line), cell };
  return hotSpotTable(report, "Hottest lines", [place], [...rows.values()]);
}

function hottestAddresses(report, costs) {
  if (costs.size === (costs.has(NONE) ? 1 : 0)) return null;
  const { profile } = report;
  const rows = [...costs].map(([index, sums]) => {
    if (index === NONE) return { location: null, kind: null, line: null, ...sums };
    const location = profile.locations[index];
    const kind = profile.mnemonicAt(index) ?? location.instructionClass;
    return { location, kind, line: profile.sourceLineAt(index), ...sums };
  });
  const address = {
    title: "Address",
    text: true,
    value: ({ location }) => location && BigInt(location.address).toString(),
    cell: ({ location }) => location && element("span.code", {}, location.address),
  };
  const instruction = {
    title: "Instruction",
    text: true,
    value: ({ kind }) => kind,
    cell: ({ location, kind }) => kind && [element("span.code.faint", {}, wordOf(location)), kind],
  };
  const number = {
    title: "Line",
    value: ({ line }) => line?.number || null,
    cell: ({ line }) =>
      line?.number ? element("span", { title: placeOf(line) }, String(line.number)) : null,
  };
  return hotSpotTable(report, "Hottest addresses", [address, instruction, number], rows);
}

function hotSpotTable(report, label, firstColumns, rows) {
  const cost = (row) => row.cost;
  const whole = rows.reduce((sum, row) => sum + row.cost, 0);
  const count = { title: "Count", value: (row) => row.instructions, hint: "Instructions retired" };
  const columns = [
    ...firstColumns,
    ...(report.metric === 0 ? [] : [count]),
    { title: asTitle(report.unit), value: cost },
    { ...shareColumn("Share", cost, whole), hint: "Of this function's own code" },
  ];
  return new Table({ label, columns, rows, sortBy: "Share" }).element;
}

function placeOf({ file, number }) {
  return formatPlace(baseName(file), number);
}

// As objdump prints it: four digits if compressed, else eight.
function wordOf({ word }) {
  const digits = (Number(word) & 3) === 3 ? 8 : 4;
  return Number(word) ? `${word.slice(2).padStart(digits, "0")} ` : "";
}
