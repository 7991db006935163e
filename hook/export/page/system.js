// The tables of tasks, harts, trap handlers and ecalls.
"use strict";

function showSystem(report) {
  const { json, profile, extras } = report;
  const count = (title, field) => ({ title, value: (row) => row[field] });
  const usage = [
    ...report.costColumns(),
    ...extras.columns((row) => profile.metrics.map((name) => row.cost[name])),
    ...(json.has_stack_use ? [stackColumn("Peak stack", (row) => row.peak_stack)] : []),
  ];

  const switches = [count("Starts", "starts"), count("Resumes", "resumes")];
  showPart("tasks", json.tasks, "Share", [report.mentionColumn("Entry"), ...switches, ...usage]);

  const hart = { title: "Hart", text: true, value: (row) => String(row.id) };
  const ended = json.harts.some((row) => row.last_stack.length);
  showPart("harts", json.harts, "Hart", [hart, ...usage, ...(ended ? endColumns(report) : [])]);

  const latencies = LATENCY_FIGURES.map(([title, field]) => ({
    title,
    value: (row) => row[field],
    cell: (row) => latencyText(report, row[field]),
  }));
  const handler = [report.mentionColumn("Handler"), count("Count", "count")];
  showPart("traps", json.handlers, "Count", [...handler, ...latencies]);
  fill(byId("trap-unit"), `Latency from a trap to its return, in ${profile.latencyUnit}`);

  const number = { title: "Number", text: true, value: (row) => row.number?.toString() ?? null };
  const made = [number, report.mentionColumn("Made by"), count("Count", "calls")];
  showPart("ecalls", json.ecalls, "Number", [...made, ...report.costColumns()]);
}

function showPart(id, rows, sortBy, columns) {
  const section = byId(id);
  const table = new Table({ label: section.dataset.link, columns, rows, sortBy });
  fill(section, section.querySelector("header"), table.element).hidden = !rows.length;
}

// Where each hart was when the profile was written.
function endColumns(report) {
  const lastPc = {
    title: "Last pc",
    text: true,
    value: (hart) => BigInt(hart.last_pc).toString(),
    cell: (hart) => element("span.code", {}, hart.last_pc),
  };
  const value = (hart) => hart.last_stack.at(-1)?.name ?? null;
  const cell = (hart) => lastStack(report, hart.last_stack);
  return [lastPc, { title: "Last stack", text: true, value, cell }];
}

// Of a deep stack, only the two ends show until the rest is asked for.
function lastStack(report, frames) {
  const ENDS = 5;
  const link = (frame) => element("li", {}, report.link(report.profile.functions[frame.function]));
  const list = element("ol.stack");
  const showAll = () => fill(list, frames.map(link));
  if (frames.length <= 2 * ENDS + 1) return showAll();
  const label = `${formatCount(frames.length - 2 * ENDS)} more`;
  const more = element("li", {}, element("button.name.faint", { onclick: showAll }, label));
  return fill(list, frames.slice(0, ENDS).map(link), more, frames.slice(-ENDS).map(link));
}
