// The history as a flame chart: time runs to the right, and each task has a band of rows.
"use strict";

// The boxes of the slices between two moments, as a FlamePainter takes them.
class ChartLayout {
  constructor(rows, from, to, width) {
    Object.assign(this, { rows, from, to, width });
  }

  // Slices too narrow to draw share a box with their neighbours.
  row(index) {
    const NARROWEST = 3;
    const slices = this.rows[index] ?? [];
    const xOf = (moment) =>
      Math.max(0, Math.min(1, (moment - this.from) / (this.to - this.from))) * this.width;
    const boxes = [];
    for (let i = this.#firstShown(slices); slices[i]?.start <= this.to; i++) {
      const [node, last] = [slices[i], boxes.at(-1)];
      const [x, right] = [xOf(node.start), xOf(node.end)];
      const isNarrow = right - x < NARROWEST;
      if (isNarrow && last?.isNarrow && x - last.x - last.width < 1) {
        (last.rest ??= [last.node]).push(node);
        Object.assign(last, { node: null, width: right - last.x });
      } else {
        boxes.push({ node, x, width: right - x, isNarrow });
      }
    }
    return boxes;
  }

  boxAt(x, index) {
    return this.row(index).findLast((box) => box.x - 1 <= x && x <= box.x + box.width + 1) ?? null;
  }

  #firstShown(slices) {
    let [low, high] = [0, slices.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (slices[middle].end <= this.from) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

class FlameChart {
  static MOST_ROWS = 34; // Taller charts scroll.
  // What a FlamePainter asks.
  matches = null;
  selected = null;
  zoomed = {};
  colourOf = ({ symbol }) => symbol.colour;

  constructor(report, section) {
    Object.assign(this, { report, section, history: report.history, rows: [] });
    const titles = this.history.bands.map((band) => this.#addBand(band));
    this.canvas = element("canvas");
    this.marker = element("div.cursor", { hidden: true });
    this.sheet = element("div.sheet", {}, this.canvas, this.marker);
    this.sheet.style.height = `${this.rows.length * FLAME_ROW}px`;
    const parts = [element("div.bands", {}, titles), this.sheet];
    this.element = element("div.flame.chart", { tabIndex: 0, role: "application" }, parts);
    this.element.ariaLabel = "History. Plus and minus zoom, arrow keys pan and Escape resets.";
    this.element.style.height = `${Math.min(this.rows.length, FlameChart.MOST_ROWS) * FLAME_ROW}px`;
    this.axis = element("div.chart-axis");
    this.selection = element("div.selection", { role: "status" });

    const button = (label, onclick) => element("button", { onclick }, label);
    const tools = [
      button("Zoom in", () => this.#scale(1 / 2)),
      button("Zoom out", () => this.#scale(2)),
      button("Reset zoom", () => this.reset()),
    ];
    this.caption = element("output.faint");
    const keys = "Click or Ctrl+wheel zooms · drag or arrows pan · Esc resets";
    section.querySelector("header").append(this.caption, element("div.toolbar", {}, tools));
    const help = element("div.legend", {}, element("span.help", {}, keys));
    section.append(this.element, this.axis, this.selection, help);
    section.hidden = false;
    this.#listen();
    this.reset();
  }

  reset() {
    this.#select(null);
    this.#showRange(this.history.start, this.history.end);
  }

  // Brings a slice, or any {start, end}, into view with some time around it.
  reveal(span) {
    const margin = Math.max(1, (span.end - span.start) / 8);
    this.#select(span);
    this.#showRange(span.start - margin, span.end + margin);
  }

  // The same from elsewhere on the page.
  goTo(span) {
    this.reveal(span);
    // A stretch has no row, so go to the task that then runs. Its own row of turns comes last.
    const overlaps = ({ symbol, band, start, end }) =>
      symbol === band.running && start <= span.start && span.start < end;
    const row = this.rows.findLastIndex((slices) =>
      span.symbol ? slices.includes(span) : slices.some(overlaps),
    );
    this.element.scrollTop = row * FLAME_ROW - this.element.clientHeight / 3;
    this.section.scrollIntoView({ block: "center" });
    this.element.focus({ preventScroll: true });
  }

  #addBand({ name, turns, rows }) {
    const first = this.rows.length;
    this.rows = this.rows.concat([turns], rows.filter(({ length }) => length), [[]]);
    const style = `height: ${(this.rows.length - first) * FLAME_ROW}px`;
    return element("div", { style }, element("span.name.code", { title: name }, name));
  }

  #listen() {
    const { canvas } = this;
    let dragged = 0;
    this.element.onscroll = () => this.#paint();
    this.element.onkeydown = (event) => this.#press(event);
    canvas.onpointerdown = ({ pointerId }) => {
      dragged = 0;
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!event.buttons) return this.#hover(event);
      dragged += Math.abs(event.movementX);
      this.#pan(-event.movementX / canvas.clientWidth);
    };
    canvas.onmouseleave = hideTooltip;
    canvas.onclick = (event) => {
      const box = dragged < 4 && this.#boxUnder(event);
      if (box) this.reveal(box.node ?? { start: box.rest[0].start, end: box.rest.at(-1).end });
    };
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#scale(2 ** (event.deltaY / 200), event.offsetX / canvas.clientWidth);
    };
    new ResizeObserver(() => this.#paint()).observe(this.element);
    addEventListener("themechange", () => this.#paint());
  }

  #press(event) {
    const actions = {
      "+": () => this.#scale(1 / 2),
      "=": () => this.#scale(1 / 2),
      "-": () => this.#scale(2),
      ArrowLeft: () => this.#pan(-1 / 4),
      ArrowRight: () => this.#pan(1 / 4),
      Escape: () => this.reset(),
    };
    if (event.ctrlKey || event.metaKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  // `pivot` is the share of the width at which the moment stays.
  #scale(factor, pivot = 1 / 2) {
    const SHORTEST = 4;
    const length = Math.max(SHORTEST, (this.to - this.from) * factor);
    const from = this.from + pivot * (this.to - this.from - length);
    this.#showRange(from, from + length);
  }

  #pan(widths) {
    const shift = widths * (this.to - this.from);
    this.#showRange(this.from + shift, this.to + shift);
  }

  #showRange(from, to) {
    const { start, end } = this.history;
    const length = Math.max(1, Math.min(to - from, end - start));
    this.from = Math.max(start, Math.min(from, end - length));
    this.to = this.from + length;
    const marks = [0, 1, 2, 3, 4].map((quarter) => formatCount(this.from + (length * quarter) / 4));
    fill(this.axis, axis(marks));
    const unit = this.report.profile.latencyUnit;
    fill(this.caption, `${asTitle(unit)} ${formatCount(this.from)}–${formatCount(this.to)}`);
    hideTooltip();
    this.#paint();
  }

  #paint() {
    const { clientHeight, scrollTop } = this.element;
    const width = this.sheet.clientWidth;
    this.layout = new ChartLayout(this.rows, this.from, this.to, width);
    new FlamePainter(this.canvas, width, clientHeight, this).paint(this.layout, scrollTop);
    const marked = this.selected && !this.selected.symbol ? [this.selected] : [];
    const [box] = new ChartLayout([marked], this.from, this.to, width).row(0);
    this.marker.hidden = !box;
    if (box) this.marker.style.cssText = `left: ${box.x}px; width: ${box.width}px`;
  }

  #boxUnder({ offsetX, offsetY }) {
    return this.layout.boxAt(offsetX, Math.floor((offsetY + this.element.scrollTop) / FLAME_ROW));
  }

  #hover(event) {
    const box = this.#boxUnder(event);
    this.canvas.style.cursor = box ? "pointer" : "";
    if (!box) hideTooltip();
    else if (box.node) showTooltip(event, this.#describe(box.node));
    else showTooltip(event, `${formatPlural(box.rest.length, "slice")} too narrow to draw`);
  }

  #describe({ symbol, band, start, end, isCut }) {
    const facts = [
      ["In", band?.name ?? null],
      [isCut ? "Seen from" : "Began", formatCount(start)],
      ["Elapsed", `${isCut ? "at least " : ""}${formatCount(end - start)}`],
      ["Time", this.report.extras.formatTime(end - start)],
    ];
    return [symbol ? element("strong.code", {}, symbol.name) : null, factList(facts)];
  }

  #select(span) {
    this.selected = span;
    const onclick = () => this.report.detail.open(span.symbol);
    const details = span?.symbol?.isFunction ? element("button", { onclick }, "Details") : null;
    const hint = element("span.faint", {}, "Click a call to zoom to it.");
    fill(this.selection, span ? this.#describe(span) : hint, details);
  }
}
