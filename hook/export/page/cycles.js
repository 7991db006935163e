// All that a report says about cycles, IPC and time. Only a profile with cycles gets this file.
"use strict";

reportExtras = (profile) => {
  const { json, totals } = profile;
  const [INSTRUCTIONS, CYCLES] = [0, 1];
  const ipcOf = (costs) => (costs[CYCLES] ? costs[INSTRUCTIONS] / costs[CYCLES] : null);
  const formatRatio = (ratio) => ratio?.toFixed(2) ?? null;
  const runIpc = ipcOf(totals);

  function scaled(value, units) {
    let unit = 0;
    for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
    return `${value < 999.5 ? value.toPrecision(3) : formatCount(value)} ${units[unit]}`;
  }

  function formatTime(cycles) {
    if (!json.clock_hz || cycles === null) return null;
    return cycles ? scaled((cycles * 1e9) / json.clock_hz, ["ns", "µs", "ms", "s"]) : "0 ns";
  }

  const clockColumn = (title, value) => ({ title, value, cell: (row) => formatTime(value(row)) });
  const clock = json.clock_hz && scaled(json.clock_hz, ["Hz", "kHz", "MHz", "GHz"]);

  return {
    formatTime,
    causes: json.stalls ? new ReportCauses(profile) : null,
    cards: [
      {
        title: "IPC",
        value: formatRatio(runIpc),
        note: runIpc ? `${formatRatio(1 / runIpc)} CPI` : "",
      },
      { title: "Time", value: formatTime(totals[CYCLES]), note: `at ${clock}` },
    ],
    facts: (costs) => [
      ["IPC", formatRatio(ipcOf(costs))],
      ["Time", formatTime(costs[CYCLES])],
    ],
    columns: (costsOf) => [
      {
        title: "IPC",
        value: (row) => ipcOf(costsOf(row)),
        cell: (row) => formatRatio(ipcOf(costsOf(row))),
      },
      ...(json.clock_hz ? [clockColumn("Time", (row) => costsOf(row)[CYCLES])] : []),
    ],
    // Against the run's own IPC, since what is good depends on the core.
    schemes: [
      {
        name: "IPC",
        colourOf: ({ total }) =>
          total[CYCLES] && runIpc ? scaleColour(Math.log2(runIpc / ipcOf(total))) : "pseudo",
        legend: () => [
          [scaleColour(1), `IPC ${formatRatio(runIpc / 2)} or less`],
          [scaleColour(0), `${formatRatio(runIpc)}, as in the whole run`],
          [scaleColour(-1), `${formatRatio(runIpc * 2)} or more`],
        ],
      },
    ],
    tracks: [
      {
        title: "IPC",
        value: ({ instructions, cycles }) => ipcOf([instructions, cycles]),
        format: formatRatio,
      },
    ],
  };
};
