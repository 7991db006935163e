// The page that compares two profiles.
"use strict";

const [OLD, NEW] = [0, 1];
const SIDE_NAMES = ["Old", "New"];

// What only two timed runs have. html.c adds a script that replaces this, as it does for a report.
let diffExtras = () => ({ show: () => null, columns: [] });

function formatChange(old, now) {
  return `${now > old ? "+" : now < old ? "−" : ""}${formatCount(Math.abs(now - old))}`;
}

// Null where there is no old cost to measure against.
function formatGrowth(old, now) {
  if (!old) return null;
  const size = formatPercent(Math.abs(now - old), old);
  return `${now > old ? "+" : now < old ? "−" : ""}${size}`;
}

function tinted(old, now, text) {
  return text && element(`span.${now > old ? "worse" : now < old ? "better" : "faint"}`, {}, text);
}

function changeText(old, now) {
  const growth = formatGrowth(old, now);
  return tinted(old, now, formatChange(old, now) + (growth && old !== now ? ` (${growth})` : ""));
}

// html.c writes each figure that changed as a data element, with both sides in hundredths.
function showTimings(section) {
  const rows = [...document.querySelectorAll(`data.${section.id}`)].map(({ textContent, value }) => ({
    name: textContent,
    sides: value.split(" ").map((hundredths) => hundredths / 100),
  }));
  const side = (title, index) => {
    const value = ({ sides }) => sides[index];
    return { title, value, cell: (row) => formatMean(value(row)) };
  };
  const growth = {
    title: "Change",
    value: ({ sides: [old, now] }) => (old ? Math.abs(now - old) / old : null),
    cell: ({ sides }) => tinted(...sides, formatGrowth(...sides)),
  };
  const figure = { title: "Figure", text: true, value: ({ name }) => name };
  const columns = [figure, ...SIDE_NAMES.map(side), growth];
  const label = section.querySelector("h2").textContent;
  section.append(new Table({ label, columns, rows, sortBy: "Change", pageSize: 25 }).element);
  section.hidden = !rows.length;
}

// Costs are kept by column: both sides of the first metric that the two share, then of the next.
class Comparison {
  widths = NEW;

  constructor(profiles) {
    const scripts = profiles.map(({ script }) => script);
    this.titles = scripts.map(({ dataset }) => dataset.title);
    this.profiles = profiles;
    const [old, now] = this.profiles;
    this.metrics = now.metrics.filter((name) => old.metrics.includes(name));
    this.metric = this.metrics.indexOf(now.metrics[now.firstMetric]);
    this.extras = diffExtras(this.profiles);
    this.pairs = new Map();
    const sources = scripts.map(({ dataset }, side) => this.#pairUp(side, dataset.matches));
    this.tree = new CallTree(2 * this.metrics.length, sources);
  }

  // The old and new cost in the chosen metric.
  sidesOf(costs) {
    return costs.slice(2 * this.metric, 2 * this.metric + 2);
  }

  show() {
    const subject = this.titles.join(" → ");
    fill(byId("subject"), subject);
    document.title = `${subject} · rvprof`;
    const ofSide = ({ json }, side) => warningsOf(json).map((w) => `${SIDE_NAMES[side]}: ${w}`);
    showWarnings(this.profiles.flatMap(ofSide));
    fill(byId("sides"), [this.#identity(OLD), this.#identity(NEW)]);
    const table = new ChangeTable(this, byId("functions"));
    showCards([...this.metrics.map((name) => this.#totalCard(name)), ...table.cards()]);
    this.flame = this.#flamePanel();
    this.extras.show();
    for (const id of ["parts", "timings", "data"]) showTimings(byId(id));
    const metrics = chooser("Metric", this.metrics, this.metric, (metric) => {
      this.metric = metric;
      this.flame.setColumn(2 * metric + this.widths);
      table.refresh();
    });
    fill(byId("metric"), metrics);
  }

  // Adds a side's figures to the pairs, each of which is one function in both profiles.
  #pairUp(side, matches) {
    const profile = this.profiles[side];
    const columns = profile.metrics.map((name) =>
      this.metrics.includes(name) ? 2 * this.metrics.indexOf(name) + side : NONE,
    );
    const zeros = () => new Array(2 * this.metrics.length).fill(0);
    const symbols = JSON.parse(matches).map((id, index) => {
      const owner = profile.functions[index];
      const pair = this.pairs.get(id) ?? { self: zeros(), total: zeros(), calls: [0, 0], ran: [] };
      const { name, file, line, inlined, isFunction } = owner;
      this.pairs.set(id, Object.assign(pair, { name, file, line, inlined, isFunction }));
      pair.short_name = owner.short_name;
      pair.qualifier ??= owner.qualifier;
      pair.aliases = [...(pair.aliases ?? []), ...(owner.aliases ?? [])];
      (pair.owners ??= [[], []])[side].push(owner);
      pair.calls[side] += owner.calls;
      pair.ran[side] ||= hasRun(owner);
      columns.forEach((column, metric) => {
        if (column === NONE) return;
        pair.self[column] += owner.self[metric];
        pair.total[column] += owner.total[metric];
      });
      return pair;
    });
    return { profile, symbols, columns };
  }

  #identity(side) {
    const { labels, runs } = this.profiles[side].json;
    const facts = [[SIDE_NAMES[side], this.titles[side]], ...Object.entries(labels)];
    if (runs > 1) facts.push(["runs", formatCount(runs)]);
    return element("div.chips", {}, labelChips(facts));
  }

  #totalCard(name) {
    const [old, now] = this.profiles.map(({ json }) => json.totals[name]);
    const value = tinted(old, now, formatGrowth(old, now) ?? formatChange(old, now));
    return { title: asTitle(name), value, note: `${formatCount(old)} → ${formatCount(now)}` };
  }

  #flamePanel() {
    // The square root gives the first shade to a change of 3%, and the last from 70%.
    const colourOf = ({ total }) => {
      const [old, now] = this.sidesOf(total);
      const change = (now - old) / Math.max(old, now);
      return scaleColour(Math.sign(change) * Math.sqrt(Math.abs(change)));
    };
    const legend = () => [
      [scaleColour(-1), "costs less"],
      [scaleColour(0), "within 3%"],
      [scaleColour(1), "costs more"],
    ];
    const factsOf = ({ total, self }) => [
      ...this.sidesOf(total).map((cost, side) => [SIDE_NAMES[side], formatCount(cost)]),
      ["Change", changeText(...this.sidesOf(total))],
      ["Self change", self && changeText(...this.sidesOf(self))],
    ];
    this.widthChooser = chooser("Widths", SIDE_NAMES, this.widths, (side) => {
      this.widths = side;
      this.flame.setColumn(2 * this.metric + side);
    });
    return new FlamePanel(byId("flame"), {
      tree: this.tree,
      column: 2 * this.metric + this.widths,
      schemes: [{ name: "Change", colourOf, legend }],
      factsOf,
      controls: [this.widthChooser],
    });
  }

  // A vanished function has a width only in the old profile, and a new one only in the new.
  highlight(pair) {
    if (!pair.ran[this.widths]) {
      this.widthChooser.control.selectedIndex = 1 - this.widths;
      this.widthChooser.control.onchange();
    }
    this.flame.highlight(pair);
  }
}

startPage(async () => {
  new Comparison(await Promise.all([byId("old"), byId("new")].map(Profile.read))).show();
});
