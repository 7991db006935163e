// The cards at the top of a report.
"use strict";

function summaryCards(report) {
  const { profile, json, metric, whole } = report;
  const totalCards = profile.metrics.map((name, index) => {
    const note = index === 0 ? runNote(json) : counterNote(profile, index);
    return { title: asTitle(name), value: formatCount(profile.totals[index]), note };
  });
  const counterCards = totalCards.splice(totalCards.length - json.counters.length);

  const ran = json.functions.filter(hasRun);
  const calls = ran.reduce((sum, owner) => sum + owner.calls, 0);
  const hottest = ran.reduce((a, b) => (b.self[metric] > a.self[metric] ? b : a), ran[0]);
  const peaks = [...json.harts, ...json.tasks].map((row) => row.peak_stack);
  const peak = json.has_stack_use ? peaks.reduce((a, b) => Math.max(a, b), 0) : null;
  const traps = json.handlers.reduce((sum, handler) => sum + handler.count, 0);
  return [
    ...totalCards,
    ...report.extras.cards,
    ...counterCards,
    { title: "CPU load", value: loadText(json), note: "is not idle" },
    { title: "Functions", value: formatCount(ran.length), note: formatPlural(calls, "call") },
    {
      title: "Hottest",
      value: whole ? report.link(hottest) : null,
      note: `${formatPercent(hottest?.self[metric], whole)} of ${report.unit}`,
    },
    { title: "Peak stack", value: formatBytes(peak), note: "of any task" },
    {
      title: "Traps",
      value: traps ? formatCount(traps) : null,
      note: `in ${formatPlural(json.handlers.length, "handler")}`,
    },
  ];
}

// Only where the run was seen to idle.
function loadText({ load = null }) {
  return load === null || load === 100 ? null : formatPercent(load, 100);
}

function runNote({ harts, runs }) {
  const place = `on ${formatPlural(harts.length, "hart")}`;
  return runs > 1 ? `${place}, in ${formatPlural(runs, "run")}` : place;
}

function counterNote({ json, metrics, totals }, metric) {
  if (!json.counters.includes(metrics[metric]) || !totals[0]) return "";
  const rate = `${formatMean((1000 * totals[metric]) / totals[0])} per 1,000 instr.`;
  const count = json.unretired_events?.find(({ counter }) => counter === metrics[metric])?.count;
  return count ? [rate, element("br"), `+${formatCount(count)} never retired`] : rate;
}
