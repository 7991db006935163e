// A table that sorts, and shows one page of its rows at a time.
"use strict";

// A column is {title, value(row), cell(row), text, hint}. `value` is what it sorts by; `cell` is
// what it shows, by default the value as a count; `text` is set if it does not hold numbers.
class Table {
  #page = 0;

  constructor({ label, columns, rows, sortBy, pageSize = 10, onRowClick = null }) {
    Object.assign(this, { columns, pageSize, onRowClick });
    this.sortIndex = columns.findIndex(({ title }) => title === sortBy);
    this.descending = !columns[this.sortIndex].text;
    this.headings = columns.map((column, index) => this.#heading(column, index));
    this.body = element("tbody");
    this.range = element("span", { role: "status" });
    this.previous = element("button", { onclick: () => this.#turn(-1) }, "Previous");
    this.next = element("button", { onclick: () => this.#turn(1) }, "Next");
    this.pager = element("div.pager", {}, this.range, this.previous, this.next);
    const head = element("thead", {}, element("tr", {}, this.headings));
    const table = element("table", { ariaLabel: label }, head, this.body);
    this.element = element("div", {}, element("div.scroller", {}, table), this.pager);
    this.setRows(rows);
  }

  setRows(rows) {
    this.rows = rows;
    this.#sort();
  }

  // Swaps in columns of the same titles, as when the metric changes.
  setColumns(columns) {
    this.columns = columns;
    this.#sort();
  }

  #heading({ title, text, hint = "" }, index) {
    const onclick = () => {
      this.descending = index === this.sortIndex ? !this.descending : !text;
      this.sortIndex = index;
      this.#sort();
    };
    const button = element("button", { onclick, title: hint }, title);
    return element(text ? "th" : "th.number", { scope: "col" }, button);
  }

  // What is not known comes last in either direction.
  #sort() {
    const { value, text } = this.columns[this.sortIndex];
    const compare = text ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    const sign = this.descending ? -1 : 1;
    const keyed = this.rows.map((row) => ({ row, key: value(row) }));
    keyed.sort(({ key: a }, { key: b }) =>
      a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b),
    );
    this.sorted = keyed.map(({ row }) => row);
    const order = this.descending ? "descending" : "ascending";
    this.headings.forEach((th, index) => (th.ariaSort = index === this.sortIndex ? order : null));
    this.#page = 0;
    this.#show();
  }

  #turn(step) {
    this.#page += step;
    this.#show();
  }

  #show() {
    const count = this.sorted.length;
    const first = this.#page * this.pageSize;
    const end = Math.min(first + this.pageSize, count);
    const rows = this.sorted.slice(first, end).map((row) => this.#row(row));
    const none = element("td.empty", { colSpan: this.columns.length }, "None");
    fill(this.body, count ? rows : element("tr", {}, none));
    fill(this.range, `${formatCount(first + 1)}–${formatCount(end)} of ${formatCount(count)}`);
    this.previous.disabled = first === 0;
    this.next.disabled = end === count;
    this.pager.hidden = count <= this.pageSize;
  }

  #row(row) {
    const cells = this.columns.map(({ value, cell, text }) => {
      const content = cell ? cell(row) : text ? value(row) : formatCount(value(row));
      return element(text ? "td" : "td.number", {}, content ?? element("span.faint", {}, "–"));
    });
    if (!this.onRowClick) return element("tr", {}, cells);
    const onclick = (event) => event.target.closest("button") || this.onRowClick(row);
    return element("tr.clickable", { onclick }, cells);
  }
}

// A column of each row's share of `whole`, over a bar.
function shareColumn(title, value, whole) {
  const cell = (row) => {
    const style = `--share: ${whole ? (100 * value(row)) / whole : 0}%`;
    return element("span.share", { style }, formatPercent(value(row), whole));
  };
  return { title, value, cell };
}

// A column of the source file and line of rows that are functions.
function sourceColumn() {
  const value = ({ file, line }) => formatPlace(baseName(file), line) || null;
  const cell = (row) => value(row) && element("span.faint", { title: row.file }, value(row));
  return { title: "Source", text: true, value, cell };
}

function filterBox(oninput) {
  const placeholder = "Filter by name or file";
  return element("input", { type: "search", placeholder, ariaLabel: placeholder, oninput });
}
