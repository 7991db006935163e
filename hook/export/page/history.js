// Turns the history's events into slices of time, laid out as hook/export/pftrace.c does.
"use strict";

const OPENING_EVENTS = new Set(["start", "find", "loss", "call", "tail_call", "trap"]);

// The slices of one task, or of one hart's interrupts. A slice is {symbol, start, end, band}, with
// `isCut` if it lasts beyond the history. Each row is in the order of time.
class Band {
  rows = [];
  open = [];
  turns = []; // When the task runs, without its interrupts. A hart has those of all its tasks.

  constructor(name, order, colour = null) {
    Object.assign(this, { name, order, running: colour && { name, colour } });
  }

  begin(symbol, start, isCut = false) {
    const slice = { symbol, start, end: start, isCut, band: this };
    (this.rows[this.open.length] ??= []).push(slice);
    this.open.push(slice);
  }

  end(end, isCut = false) {
    const slice = this.open.pop();
    slice.end = end;
    slice.isCut ||= isCut;
    // A handler that a task was parked in seems to begin again as it ends.
    if (!this.running && slice.start === end) this.rows[this.open.length].pop();
  }
}

class CallHistory {
  bands = [];
  start = Infinity;
  end = 0;
  #lanes = [];
  #harts = [];
  #freeBands = new Map(); // By task. Tasks that share a row may have stacks at once.
  #calls = new Map(); // By function: its slices, by their starts.

  // `colourOf(task)` names a task's colour.
  constructor(profile, colourOf) {
    Object.assign(this, { profile, colourOf });
    for (const event of profile.json.history ?? []) this.#add(...event);
    profile.json.history = null;
    const isShown = ({ running, turns, rows }) => turns.length || (!running && rows[0]?.length);
    this.bands = this.bands.filter(isShown).sort((a, b) => a.order - b.order);
    for (const slice of this.bands.flatMap(({ rows }) => rows.flat())) {
      if (!this.#calls.has(slice.symbol)) this.#calls.set(slice.symbol, new Map());
      const calls = this.#calls.get(slice.symbol);
      if (!slice.isCut && !calls.has(slice.start)) calls.set(slice.start, slice);
    }
  }

  // The whole call of a function that began then, or null.
  callAt(owner, moment) {
    return this.#calls.get(owner)?.get(moment) ?? null;
  }

  covers(start, end) {
    return this.start <= start && end <= this.end;
  }

  #add(moment, kind, id, task, hartIndex, laneIndex) {
    this.start = Math.min(this.start, moment);
    this.end = Math.max(this.end, moment);
    const opens = OPENING_EVENTS.has(kind);
    if (opens) this.#lanes[laneIndex] ??= { task, band: this.#takeBand(task), inInterrupt: [] };
    const lane = this.#lanes[laneIndex];
    if (!lane) return;
    const hart = (this.#harts[hartIndex] ??= this.#newHart(hartIndex));
    // The frames of a parked task are closed without its running.
    if (kind !== "unwind" && kind !== "leave" && hart.lane !== lane) {
      if (lane.hart) this.#turn(lane.hart, null, moment);
      this.#turn(hart, lane, moment);
    }
    if (opens) this.#open(lane, this.profile.functions[id], moment, kind === "find");
    else if (kind !== "switch") this.#close(lane, moment, kind === "leave");
    if (lane.band.open.length || lane.inInterrupt.length) {
      this.#setRunning(lane, Boolean(lane.hart) && !lane.inInterrupt.length, moment);
      return;
    }
    if (lane.hart) this.#turn(lane.hart, null, moment);
    this.#freeBands.get(lane.task).push(lane.band);
    this.#lanes[laneIndex] = null;
  }

  #open(lane, owner, moment, isCut) {
    const isInterrupt = lane.inInterrupt.length || (!owner.isFunction && owner.name === "[trap]");
    if (isInterrupt) lane.inInterrupt.push(owner);
    (isInterrupt ? lane.hart.band : lane.band).begin(owner, moment, isCut);
  }

  #close(lane, moment, isCut) {
    (lane.inInterrupt.pop() ? lane.hart?.band : lane.band)?.end(moment, isCut);
  }

  // A handler that switches tasks ends on the other task's stack. The frames that both have go on.
  #turn(hart, lane, moment) {
    const { band } = hart;
    const wanted = lane?.inInterrupt ?? [];
    let common = 0;
    while (common < wanted.length && band.open[common]?.symbol === wanted[common]) common++;
    while (band.open.length > common) band.end(moment);
    for (const owner of wanted.slice(common)) band.begin(owner, moment);
    if (hart.lane) {
      this.#setRunning(hart.lane, false, moment);
      hart.lane.hart = null;
    }
    hart.lane = lane;
    if (lane) lane.hart = hart;
  }

  #setRunning(lane, isRunning, moment) {
    const { band } = lane;
    if (isRunning && !lane.turn) {
      lane.turn = { symbol: band.running, start: moment, end: moment, band };
    } else if (!isRunning && lane.turn) {
      lane.turn.end = moment;
      if (lane.turn.start < moment) [band, lane.hart.band].forEach((b) => b.turns.push(lane.turn));
      lane.turn = null;
    }
  }

  #newHart(index) {
    const { harts } = this.profile.json;
    this.bands.push(new Band(`[hart ${harts[index].id}]`, index - harts.length));
    return { band: this.bands.at(-1), lane: null };
  }

  #takeBand(task) {
    if (!this.#freeBands.has(task)) this.#freeBands.set(task, []);
    if (this.#freeBands.get(task).length) return this.#freeBands.get(task).pop();
    const name = task === null ? "[unknown task]" : this.profile.json.task_instances[task].name;
    this.bands.push(new Band(name, task ?? Number.MAX_SAFE_INTEGER, this.colourOf(task)));
    return this.bands.at(-1);
  }
}
