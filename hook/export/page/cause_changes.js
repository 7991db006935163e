// Which causes changed. The page that compares two profiles gets this only if both have causes.
"use strict";

diffExtras = (profiles) => ({
  show: () =>
    showCauseChanges(
      byId("cause-changes"),
      profiles.map(({ json }) => json.cycles_by_cause),
    ),
  columns: [
    {
      title: "Main cause",
      text: true,
      value: mainCause,
      hint: "The cause whose cycles moved furthest the way that its self cycles did",
    },
  ],
});

function mainCause({ owners }) {
  const changes = {};
  owners.forEach((ofSide, side) => {
    for (const [cause, cycles] of ofSide.flatMap((owner) => Object.entries(owner.cycles_by_cause)))
      changes[cause] = (changes[cause] ?? 0) + (side === NEW ? cycles : -cycles);
  });
  const way = sumOfCauses(changes) < 0 ? -1 : 1;
  const [cause, change] = Object.entries(changes).reduce((a, b) =>
    way * b[1] > way * a[1] ? b : a,
  );
  return change ? `${cause} ${formatChange(0, change)}` : null;
}

// `sides` are two objects like cycles_by_cause. The bars share one scale.
function showCauseChanges(section, sides) {
  const most = Math.max(...sides.map(sumOfCauses));
  const bar = (byCause, side) =>
    element("div.by-cause", {}, SIDE_NAMES[side], causeBar(byCause, most));
  const sidesOf = (cause) => sides.map((byCause) => byCause[cause]);
  const columns = [
    {
      title: "Cause",
      text: true,
      value: (cause) => cause,
      cell: (cause) => [swatch(`on-${cause}`), cause],
    },
    ...SIDE_NAMES.map((title, side) => ({ title, value: (cause) => sides[side][cause] })),
    {
      title: "Change",
      value: (cause) => Math.abs(sides[NEW][cause] - sides[OLD][cause]),
      cell: (cause) => changeText(...sidesOf(cause)),
    },
  ];
  const rows = Object.keys(sides[NEW]).filter((cause) => sidesOf(cause).some(Boolean));
  const table = new Table({
    label: "Cycles by cause",
    columns,
    rows,
    sortBy: "Change",
    pageSize: rows.length,
  });
  const title = element("h2", {}, "Cycles by cause");
  section.append(element("header", {}, title, element("span.faint", {}, INFERRED)));
  section.append(...sides.map(bar), table.element);
  section.hidden = !rows.length;
}
