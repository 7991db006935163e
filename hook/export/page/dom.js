// Builds elements. Text only ever enters the page as text nodes, so no name can become markup.
"use strict";

// `shape` is a tag and its classes: "td.number". Children that are null or false are left out.
function element(shape, properties = {}, ...children) {
  const [tag, ...classes] = shape.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  if (classes.length) made.classList.add(...classes);
  return fill(made, children);
}

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== false) parent.append(child);
  }
  return parent;
}

function byId(id) {
  return document.getElementById(id);
}

// `colour` names a custom property of theme.css.
function swatch(colour) {
  return element("span.swatch", { style: `background: var(--${colour})` });
}

// `entries` are [colour, label] pairs.
function legendItems(entries) {
  return entries.map(([colour, label]) => element("span", {}, swatch(colour), label));
}

// `facts` are [term, value] pairs. One whose value is null is not known, and is left out.
function factList(facts) {
  const known = facts.filter(([, value]) => value !== null);
  const item = ([term, value]) =>
    element("div", {}, element("dt", {}, term), element("dd", {}, value));
  return element("dl.facts", {}, known.map(item));
}

// A drop-down list that passes the chosen index to `onChoose`.
function chooser(label, names, chosen, onChoose) {
  const options = names.map((name, index) => new Option(name, index, false, index === chosen));
  const select = element("select", { ariaLabel: label }, options);
  select.onchange = () => onChoose(select.selectedIndex);
  return element("label", { hidden: names.length < 2 }, label, select);
}

function showTooltip(event, ...content) {
  const tooltip = fill(byId("tooltip"), content);
  const gap = 14;
  tooltip.hidden = false;
  const left = Math.min(event.clientX + gap, innerWidth - tooltip.offsetWidth - gap);
  const fitsBelow = event.clientY + gap + tooltip.offsetHeight < innerHeight;
  const top = event.clientY + (fitsBelow ? gap : -gap - tooltip.offsetHeight);
  tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

function inlinedTag({ inlined }) {
  return inlined ? element("span.tag", {}, "inlined") : null;
}

// Labels spread evenly under a chart.
function axis(labels) {
  const marks = labels.map((label) => element("span", {}, label));
  return element("div.axis", {}, marks);
}
