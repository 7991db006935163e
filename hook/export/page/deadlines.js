// The longest calls, stretches with interrupts off and interrupt latencies, and when each began.
"use strict";

function showDeadlines(report) {
  const { json } = report;
  const began = (field, cell) => ({ title: "Began", value: (row) => row[field] ?? null, cell });
  const stack = (title) => ({
    title,
    text: true,
    value: (row) => row.stack?.at(-1)?.name ?? null,
    cell: (row) => (row.stack?.length ? stackList(report, row.stack) : null),
  });

  // Under an operating system, every call that waits is held up.
  if (json.process_shares) delete byId("held-up").dataset.link;
  const heldUp = json.functions.filter((owner) => owner.max_elapsed > owner.max_latency);
  showPart("held-up", heldUp, "Longest elapsed", [
    report.mentionColumn("Function", "id"),
    timeColumn(report, "Longest on its own", "max_latency"),
    timeColumn(report, "Longest elapsed", "max_elapsed"),
    began("max_elapsed_at", (owner) => elapsedMoment(report, owner)),
  ]);

  showPart("masking", json.interrupts_off ?? [], "Longest", [
    report.mentionColumn("Masked by"),
    countColumn("Count", "count"),
    timeColumn(report, "Total", "total"),
    timeColumn(report, "Longest", "longest"),
    began("longest_at", (row) => stretchMoment(report, row.longest_at, row.longest)),
    stack("Stack"),
  ]);

  showPart("requests", json.interrupt_latency ?? [], "Max", [
    { title: "Line", text: true, value: (row) => String(row.line) },
    countColumn("Count", "completed_calls"),
    ...spreadColumns(report),
    began("max_latency_at", (row) => stretchMoment(report, row.max_latency_at, row.max_latency)),
    report.mentionColumn("Masked by"),
    stack("While running"),
  ]);
}

// A link to a span of the history, or else the options that would keep it.
function momentText(report, moment, span, options) {
  if (moment === null || moment === undefined) return null;
  const onclick = () => report.showMoment(span);
  const title = "Show it in the history";
  if (span) return element("button.name.moment", { onclick, title }, formatCount(moment));
  const rerun = ["To keep it: ", element("code", {}, options)];
  return [formatCount(moment), element("div.faint.rerun", {}, rerun)];
}

// An instruction seldom makes more than two events. Nothing is said if `enough` would hold them.
function roomFor(length, enough = 10_000) {
  const MOST_EVENTS = 10_000_000;
  return 2 * length > enough ? ` --max-events=${Math.min(2 * length, MOST_EVENTS)}` : "";
}

// With a margin, since what touches the edge of a region is not timed.
function boundsOf(start, length) {
  const MARGIN = 100;
  const [from, to] = [Math.max(0, start - MARGIN), start + length + MARGIN];
  return `--from=${from} --to=${to}${roomFor(to - from)}`;
}

function stretchMoment(report, start, length) {
  const span = report.history.covers(start, start + length) ? { start, end: start + length } : null;
  return momentText(report, start, span, boundsOf(start, length));
}

function elapsedMoment(report, owner) {
  const call = report.history.callAt(owner, owner.max_elapsed_at);
  const end = owner.max_elapsed_at + owner.max_elapsed;
  const lacksOnlyItsStart = report.history.covers(end, end);
  const options = shellWord(`--history=slowest:${owner.symbol || owner.name}`);
  const room = lacksOnlyItsStart ? roomFor(owner.max_elapsed, 0) : "";
  return momentText(report, owner.max_elapsed_at, call, options + room);
}

// For a function's details. No call takes longer than the longest elapsed time.
function longestCalls(report, owner) {
  const { max_latency_at: at, max_elapsed: elapsed } = owner;
  if (!owner.completed_calls || !elapsed) return null;
  const own = momentText(report, at, report.history.callAt(owner, at), boundsOf(at, elapsed));
  return factList([
    ["Longest on its own", latencyText(report, owner.max_latency)],
    ["Began", own],
    ["Longest elapsed", latencyText(report, elapsed)],
    ["Began", elapsedMoment(report, owner)],
  ]);
}
