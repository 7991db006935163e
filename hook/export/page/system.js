// The tables of tasks, harts, traps and ecalls.
"use strict";

function showSystem(report) {
  const { json, profile, extras } = report;
  const usage = [
    ...report.costColumns(),
    ...extras.columns((row) => profile.metrics.map((name) => row.cost[name])),
    ...(json.has_stack_use ? [stackColumn("Peak stack", (row) => row.peak_stack ?? null)] : []),
  ];
  showTasks(report, [countColumn("Starts", "starts"), countColumn("Resumes", "resumes"), ...usage]);

  const hart = { title: "Hart", text: true, value: (row) => String(row.id) };
  const ended = json.harts.some((row) => row.last_stack.length);
  showPart("harts", json.harts, "Hart", [hart, ...usage, ...(ended ? endColumns(report) : [])]);

  const durations = [countColumn("Count", "count"), ...spreadColumns(report)];
  showPart("traps", json.handlers, "Count", [report.mentionColumn("Handler"), ...durations]);
  const cause = { title: "Cause", text: true, value: causeText };
  showPart("causes", json.trap_causes ?? [], "Count", [cause, ...durations]);
  for (const unit of document.querySelectorAll(".unit")) fill(unit, profile.latencyUnit);

  const number = { title: "Number", text: true, value: (row) => row.number?.toString() ?? null };
  const made = [number, report.mentionColumn("Made by"), countColumn("Count", "calls")];
  const frame = { title: "Call", text: true, value: (row) => row.frame };
  const areNamed = json.ecalls.some((row) => row.frame.startsWith("[syscall"));
  const ecallColumns = [...(areNamed ? [frame] : []), ...made, ...report.costColumns()];
  showPart("ecalls", json.ecalls, areNamed ? "Share" : "Number", ecallColumns);
}

// Release 1 knew tasks only by their entry functions.
function showTasks(report, figures) {
  const { json } = report;
  const columns = [report.mentionColumn("Entry"), ...figures];
  if (!json.task_instances) return showPart("tasks", json.tasks, "Share", columns);
  const shares = json.task_shares
    .filter(({ cost }) => cost[report.profile.latencyUnit])
    .map((share) => ({ ...json.task_instances[share.task], ...share }));
  const cell = ({ name, task, is_idle: isIdle }) => [
    swatch(task === null ? (SHARE_COLOURS.get(name) ?? "pseudo") : report.taskColour(task)),
    element("span.name.code", { title: name }, name),
    isIdle && task !== null ? element("span.tag", {}, "idle") : null,
  ];
  const name = { title: "Task", text: true, value: (row) => row.name, cell };
  const rows = shares.length > 1 || json.tasks.length ? shares : [];
  showPart("tasks", rows, "Share", [name, ...columns]);
}

function causeText({ is_interrupt: isInterrupt, cause, name }) {
  return `${isInterrupt ? "interrupt" : "exception"} ${cause}${name ? `: ${name}` : ""}`;
}

function countColumn(title, field) {
  return { title, value: (row) => row[field] ?? null };
}

function showPart(id, rows, sortBy, columns) {
  const section = byId(id);
  const table = new Table({ label: section.dataset.link ?? section.ariaLabel, columns, rows, sortBy });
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
  const cell = (hart) => stackList(report, hart.last_stack);
  return [lastPc, { title: "Last stack", text: true, value, cell }];
}

// Of a deep stack, only the two ends show until the rest is asked for.
function stackList(report, frames) {
  const ENDS = 5;
  const link = (frame) => element("li", {}, report.link(report.profile.functions[frame.function]));
  const list = element("ol.stack");
  const showAll = () => fill(list, frames.map(link));
  if (frames.length <= 2 * ENDS + 1) return showAll();
  const label = `${formatCount(frames.length - 2 * ENDS)} more`;
  const more = element("li", {}, element("button.name.faint", { onclick: showAll }, label));
  return fill(list, frames.slice(0, ENDS).map(link), more, frames.slice(-ENDS).map(link));
}
