// Reads profile.json, which docs/profile-json.md describes.
"use strict";

const NONE = -1;

class Profile {
  #packed;

  static async read(script) {
    return new Profile(script, await unpack(script));
  }

  constructor(script, { text, samples: packed }) {
    const json = JSON.parse(text);
    Object.assign(this, { script, json });
    this.#packed = packed;

    // A metric is known by its index in `metrics`. The last built-in one measures latencies.
    const isBuiltIn = (name) => json.totals[name] !== null && !json.counters.includes(name);
    const builtIn = Object.keys(json.totals).filter(isBuiltIn);
    this.metrics = [...builtIn, ...json.counters];
    this.latencyUnit = builtIn.at(-1);
    this.firstMetric = this.metrics.indexOf(script.dataset.metric);
    this.totals = this.metrics.map((name) => json.totals[name]);

    const causeNames = script.dataset.causeNames?.split(";");
    json.trap_causes?.forEach((row, index) => (row.name = causeNames?.[index]));

    // By id. These also serve as the flame graph's symbols.
    const prepare = (rows, kind) =>
      rows.map((row) => {
        row.self = this.metrics.map((name) => row[`self_${name}`]);
        row.total = this.metrics.map((name) => row[`total_${name}`]);
        row.inlined = kind === "inlined";
        row.isFunction = kind !== "pseudo";
        row.colour = row.isFunction ? row.category : "pseudo";
        return row;
      });
    this.functions = [
      ...prepare(json.functions, "out of line"),
      ...prepare(json.inlined_functions, "inlined"),
      ...prepare(json.pseudo_functions, "pseudo"),
    ];

    this.#qualifyNames();

    this.lines = json.lines.map(([file, number, id, outer]) => {
      return { file: json.files[file], number, owner: this.functions[id], outer: outer ?? NONE };
    });
    this.locations = json.locations.map(([address, word, line, instructionClass]) => {
      return { address, word, line, instructionClass };
    });
    this.contexts = json.contexts.map(([parent, id, callSite, hart, calls, samples]) => {
      return { parent: parent ?? NONE, id, callSite: callSite ?? NONE, hart, calls, samples };
    });
    json.lines = json.locations = json.contexts = null;

    let start = 0;
    for (const context of packed ? this.contexts : []) {
      context.samples = start;
      start = packed.after(start, this.metrics.length);
    }
  }

  // As hook/profile/elf_names.c does: `qualifier` is its ELF's name, if another ELF has a namesake.
  #qualifyNames() {
    const { elfs, mixes_elfs: isMixed } = this.json;
    const names = elfs.map(({ path, loaded }) => (isMixed && !loaded ? null : baseName(path)));
    const holders = new Map();
    for (const owner of this.functions) {
      owner.elfName = names[owner.elf] ?? null;
      if (owner.elfName) addToGroup(holders, owner.name, owner.elfName);
    }
    for (const owner of this.functions) {
      const { name, elfName } = owner;
      const isShared = elfName && holders.get(name).some((other) => other !== elfName);
      owner.qualifier = isShared ? elfName : null;
    }
  }

  // profile.json in pieces, with the one escape that html.c adds to plain text undone.
  async original() {
    const { text, samples } = await unpack(this.script);
    if (samples) return samples.restore(text, this.contexts, this.metrics.length);
    return [text.replace(/\\\\|\\u003c/g, (escape) => (escape === "\\u003c" ? "<" : escape))];
  }

  // Calls visit(location, costs) for each of a context's samples. `costs` is reused.
  eachSample({ samples }, visit) {
    if (this.#packed) return this.#packed.each(samples, this.metrics.length, visit);
    const [SPACE, COMMA, DASH, ZERO] = [32, 44, 45, 48];
    const costs = [];
    let location = NONE;
    let field = 0;
    let number = 0;
    for (let at = 0; samples && at <= samples.length; at++) {
      const code = at < samples.length ? samples.charCodeAt(at) : COMMA;
      if (code !== SPACE && code !== COMMA) {
        number = code === DASH ? NONE : number * 10 + (code - ZERO);
        continue;
      }
      if (field === 0) location = number;
      else costs[field - 1] = number;
      number = 0;
      field = code === COMMA ? 0 : field + 1;
      if (code === COMMA) visit(location, costs);
    }
  }

  // A location's lines, from the one in its out-of-line function to the innermost inlined one.
  linesAt(index) {
    const innermost = this.lines[this.locations[index].line];
    if (!innermost.path) {
      innermost.path = [];
      for (let line = innermost; line; line = line.outer !== NONE && this.lines[line.outer]) {
        innermost.path.push(line);
      }
      innermost.path.reverse();
    }
    return innermost.path;
  }

  // The innermost line of source. Under --mnemonics, one more line follows it, for the mnemonic.
  sourceLineAt(index) {
    return this.linesAt(index).findLast(({ owner }) => owner.isFunction) ?? null;
  }

  mnemonicAt(index) {
    const [, ...inner] = this.linesAt(index);
    return inner.find(({ owner }) => !owner.isFunction)?.owner.name ?? null;
  }

  // The cost of each location that holds a function's code, as a Map. NONE stands for those that
  // were not kept. `all` is its cost in every metric.
  costsByLocation(owner, metric) {
    const owns = (location) =>
      location !== NONE && this.linesAt(location).some((line) => line.owner === owner);
    const found = new Map();
    const add = (location, costs) => {
      if (owner.inlined && !owns(location)) return;
      if (!found.has(location))
        found.set(location, { cost: 0, instructions: 0, all: costs.map(() => 0) });
      found.get(location).cost += costs[metric];
      found.get(location).instructions += costs[0];
      costs.forEach((cost, index) => (found.get(location).all[index] += cost));
    };
    for (const context of this.contexts) {
      if (owner.inlined || context.id === owner.id) this.eachSample(context, add);
    }
    return found;
  }
}

// `groups` is a Map of arrays.
function addToGroup(groups, key, item) {
  if (!groups.has(key)) groups.set(key, []);
  groups.get(key).push(item);
}

// The [least value, count] pairs of a function's or a handler's latencies.
function latencyBuckets({ latency_buckets: packed }) {
  return packed ? packed.split(",").map((bucket) => bucket.split(" ").map(Number)) : [];
}

// A profile may list a function at no cost, such as one that is only on a last stack.
function hasRun({ calls, total }) {
  return calls > 0 || total.some((cost) => cost > 0);
}

// Whether a nameMatcher accepts a function's name or one of its aliases.
function answersTo(symbol, matcher) {
  return [symbol.name, symbol.short_name, shownName(symbol), ...(symbol.aliases ?? [])].some((name) => name && matcher(name));
}

// A C++ function's name as people write it, where that is enough to tell which it is, and
// its ELF's where that is needed.
function shownName(symbol) {
  const name = symbol.short_name ?? symbol.name;
  return symbol.qualifier ? `${name} (${symbol.qualifier})` : name;
}
