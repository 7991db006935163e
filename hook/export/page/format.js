// Numbers as text, the same in every locale. What is not known (null) stays null.
"use strict";

const wholeNumbers = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const tenths = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 });

function formatCount(count) {
  return count === null ? null : wholeNumbers.format(count);
}

function formatMean(mean) {
  return mean === null ? null : tenths.format(mean);
}

function formatBytes(bytes) {
  return bytes === null ? null : `${formatCount(bytes)} B`;
}

function formatPercent(part, whole) {
  const percent = whole ? (100 * part) / whole : 0;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

function formatShare(part, whole) {
  return `${formatCount(part)} (${formatPercent(part, whole)})`;
}

function formatPlural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

// A plain word gets a capital. An identifier, such as l1_misses, stays as the user wrote it.
function asTitle(name) {
  return /^[a-z]+$/.test(name) ? name[0].toUpperCase() + name.slice(1) : name;
}

function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

// "main.c:12", or as much of it as is known.
function formatPlace(file, line) {
  return file && line ? `${file}:${line}` : file;
}

// A test of names, in either case: for plain text, or for a /regular expression/. Null if the query
// is empty or the expression is not valid.
function nameMatcher(query) {
  const text = query.trim();
  const expression = /^\/(.+)\/$/.exec(text)?.[1];
  if (!expression) return text ? (name) => name.toLowerCase().includes(text.toLowerCase()) : null;
  try {
    const pattern = new RegExp(expression, "i");
    return (name) => pattern.test(name);
  } catch {
    return null;
  }
}

// Quoted so that a shell takes it as it is.
function shellWord(text) {
  return /^[\w.:=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
