// The run from start to end: a track for each figure of a period, and its hottest function.
"use strict";

function showTimeline(report, section) {
  const unit = report.profile.latencyUnit;
  let end = 0;
  const periods = report.json.timeline.map((period) => {
    const start = end;
    end += period[unit];
    const owner = report.profile.functions[period.function] ?? null;
    return { ...period, start, end, owner, shares: [] };
  });
  for (const share of report.json.timeline_shares ?? []) {
    periods[share.period].shares.push({ ...lookOfShare(report, share), time: share.time });
  }
  if (!end) return;

  const depth = { title: "Call depth", value: (period) => period.max_depth, format: formatCount };
  const tracks = [...report.extras.tracks, depth];
  const { strip, legend } = hottestStrip(report, periods);
  const cursor = element("div.cursor", { hidden: true });
  const tasks = taskStrip(report, periods);
  const parts = [tasks, tracks.map((track) => trackChart(track, periods)), strip, cursor];
  const chart = element("div.timeline", { tabIndex: 0, role: "application" }, parts);
  chart.ariaLabel = "Timeline. Arrow keys move, and Enter opens the hottest function.";
  const selection = element("div.selection", { role: "status" });

  const position = (cost) => report.extras.formatTime(cost) ?? formatCount(cost);
  const select = (period) => {
    cursor.hidden = false;
    cursor.style.left = `${(100 * period.start) / end}%`;
    cursor.style.width = `${(100 * (period.end - period.start)) / end}%`;
    const facts = [
      [asTitle(unit), `${formatCount(period.start)}–${formatCount(period.end)}`],
      ["Starts at", report.extras.formatTime(period.start)],
      ...tracks.map(({ title, value, format }) => [title, format(value(period))]),
      ["Hottest", period.owner && report.link(period.owner)],
      ...period.shares.map(({ name, time }) => [name, formatPercent(time, period[unit])]),
    ];
    fill(selection, factList(facts));
  };
  followPeriods(chart, periods, select, ({ owner }) => owner && report.detail.open(owner));
  fill(selection, element("span.faint", {}, "Point at a period, or step with the arrow keys."));

  const marks = [0, 1, 2, 3, 4].map((quarter) => position((end * quarter) / 4));
  const caption = `${formatPlural(periods.length, "period")} over ${formatCount(end)} ${unit}`;
  section.querySelector("header").append(element("span.faint", {}, caption));
  section.append(chart, axis(marks), legend, selection);
  section.hidden = false;
}

function followPeriods(chart, periods, select, open) {
  let current = -1;
  const move = (index) => {
    current = Math.max(0, Math.min(index, periods.length - 1));
    select(periods[current]);
  };
  const point = ({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    const cost = ((clientX - left) / width) * periods.at(-1).end;
    move(periods.findLastIndex(({ start }) => start <= cost));
  };
  chart.onmousemove = point;
  chart.onclick = (event) => {
    point(event);
    open(periods[current]);
  };
  chart.onkeydown = (event) => {
    const targets = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity };
    if (event.key === "Enter" && current >= 0) open(periods[current]);
    else if (Object.hasOwn(targets, event.key)) move(targets[event.key]);
    else return;
    event.preventDefault();
  };
}

// A drawing one unit high that spans the periods. A shape is [colour, path], with x from 0 to 1000.
function drawing(className, shapes) {
  const make = (tag, attributes) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  };
  const svg = make("svg", { class: className, viewBox: "0 0 1000 1", preserveAspectRatio: "none" });
  return fill(
    svg,
    shapes.map(([colour, d]) => make("path", { d, style: `color: var(--${colour})` })),
  );
}

function horizontal(cost, periods) {
  return (1000 * cost) / periods.at(-1).end;
}

function trackChart({ title, value, format }, periods) {
  const peak = periods.reduce((most, period) => Math.max(most, value(period)), 0);
  const steps = periods.map(
    (period) => `V${1 - value(period) / (peak || 1)}H${horizontal(period.end, periods)}`,
  );
  const caption = element("h3", {}, title, element("span.faint", {}, ` 0 to ${format(peak)}`));
  return [caption, drawing("track", [["accent", `M0 1${steps.join("")}V1`]])];
}

function lookOfShare(report, { task, is_interrupts: isInterrupts, is_sleep: isSleep }) {
  if (task !== undefined) {
    return { name: report.json.task_instances[task].name, colour: report.taskColour(task) };
  }
  const name = isInterrupts ? "[interrupts]" : isSleep ? "[idle]" : "other tasks";
  return { name, colour: SHARE_COLOURS.get(name) ?? "pseudo" };
}

// Each period's time, stacked from interrupts at the bottom to idling at the top.
function taskStrip(report, periods) {
  const [interrupts, idle] = SHARE_COLOURS.values();
  const colours = [interrupts, ...TASK_COLOURS, "pseudo", idle];
  const layers = new Map(colours.map((colour) => [colour, { path: "", names: new Set() }]));
  for (const { start, end, shares } of periods) {
    const [left, right] = [horizontal(start, periods), horizontal(end, periods)];
    const whole = shares.reduce((sum, { time }) => sum + time, 0);
    let y = 1;
    shares.sort((a, b) => colours.indexOf(a.colour) - colours.indexOf(b.colour));
    for (const { name, colour, time } of whole ? shares : []) {
      layers.get(colour).path += `M${left} ${y}H${right}V${(y -= time / whole)}H${left}Z`;
      layers.get(colour).names.add(colour === "pseudo" ? "other tasks" : name);
    }
  }
  const used = [...layers].filter(([, { path }]) => path);
  if (!used.length) return null;
  const entries = used.map(([colour, { names }]) => [colour, [...names].join(", ")]);
  const shapes = used.map(([colour, { path }]) => [colour, path]);
  const legend = element("span.legend", {}, legendItems(entries));
  return [element("h3.with-legend", {}, "Tasks", legend), drawing("shares", shapes)];
}

// The functions that are hottest for longest get a colour each.
function hottestStrip(report, periods) {
  const COLOURS = 6;
  const lengths = new Map();
  for (const { owner, start, end } of periods) {
    if (owner) lengths.set(owner, (lengths.get(owner) ?? 0) + end - start);
  }
  const leaders = [...lengths.keys()].sort((a, b) => lengths.get(b) - lengths.get(a));
  const entries = leaders.slice(0, COLOURS).map((owner, rank) => [`series-${rank}`, owner]);
  const blocks = (owner) =>
    periods
      .filter((period) => period.owner === owner)
      .map(({ start, end }) => {
        const [left, right] = [horizontal(start, periods), horizontal(end, periods)];
        return `M${left} 0H${right}V1H${left}Z`;
      })
      .join("");
  const shapes = entries.map(([colour, owner]) => [colour, blocks(owner)]);
  const items = entries.map(([colour, owner]) => [colour, report.link(owner)]);
  if (leaders.length > COLOURS) items.push(["pseudo", "others"]);
  return {
    strip: [element("h3", {}, "Hottest function"), drawing("strip", shapes)],
    legend: element("div.legend", {}, legendItems(items)),
  };
}
