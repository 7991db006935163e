// The latencies of a function's calls or a handler's traps: percentiles and a histogram.
"use strict";

const LATENCY_FIGURES = [
  ["Min", "min_latency"],
  ["p50", "p50_latency"],
  ["Mean", "mean_latency"],
  ["p95", "p95_latency"],
  ["p99", "p99_latency"],
  ["Max", "max_latency"],
];

// With its time beneath it, if there is a clock.
function latencyText(report, latency) {
  const time = report.extras.formatTime(latency);
  return time ? [formatMean(latency), element("div.faint", {}, time)] : formatMean(latency);
}

function timeColumn(report, title, field) {
  return { title, value: (row) => row[field], cell: (row) => latencyText(report, row[field]) };
}

function spreadColumns(report) {
  return LATENCY_FIGURES.map(([title, field]) => timeColumn(report, title, field));
}

function latencySummary(report, row) {
  if (!row.completed_calls) return null;
  const { latencyUnit } = report.profile;
  const caption = `${formatCount(row.completed_calls)} completed, in ${latencyUnit}`;
  const varies = row.min_latency < row.max_latency;
  return element(
    "div.latency",
    {},
    element("p.faint", {}, caption),
    factList(LATENCY_FIGURES.map(([term, field]) => [term, latencyText(report, row[field])])),
    varies && histogram(row, latencyUnit),
  );
}

// Bins are {start, count}. They are whole buckets, so a bin holds exactly the latencies from its
// start up to the next one's. Buckets widen with their values, so a wide range has a log scale.
function latencyBins(row) {
  const MOST_BINS = 40;
  const widthAt = (value) => 2 ** Math.max(0, value.toString(2).length - 6);
  const buckets = latencyBuckets(row);
  const starts = [];
  for (let start = buckets[0][0]; start <= buckets.at(-1)[0]; start += widthAt(start)) {
    starts.push(start);
  }
  const step = Math.ceil(starts.length / MOST_BINS);
  const bins = starts.filter((_, i) => i % step === 0).map((start) => ({ start, count: 0 }));
  for (const [start, count] of buckets) bins.findLast((bin) => bin.start <= start).count += count;
  bins[0].start = row.min_latency;
  return bins;
}

function histogram(row, unit) {
  const bins = latencyBins(row);
  const tallest = Math.max(...bins.map(({ count }) => count));
  const bars = bins.map(({ start, count }, index) => {
    const last = index + 1 < bins.length ? bins[index + 1].start - 1 : row.max_latency;
    const range = formatCount(start) + (start === last ? "" : `–${formatCount(last)}`);
    // The rare slow call matters most, so no bar is too low to see.
    const style = count ? `--height: max(2px, ${(100 * count) / tallest}%)` : "";
    const text = `${range} ${unit}: ${formatShare(count, row.completed_calls)}`;
    const onmousemove = (event) => showTooltip(event, text);
    return element("div", { style, role: "img", ariaLabel: text, onmousemove });
  });
  const logarithmic = row.max_latency >= 2 * Math.max(64, row.min_latency);
  const middle = logarithmic ? [`${formatCount(bins[bins.length >> 1].start)} (log scale)`] : [];
  const marks = [formatCount(row.min_latency), ...middle, formatCount(row.max_latency)];
  return [element("div.histogram", { onmouseleave: hideTooltip }, bars), axis(marks)];
}
