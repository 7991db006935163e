// What surrounds both pages: the theme, the warnings, the cards and the saving of a profile.
"use strict";

// The theme follows the system's until the button is pressed. Canvases listen for "themechange".
function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const apply = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
    dispatchEvent(new Event("themechange"));
  };
  system.onchange = () => apply(system.matches);
  byId("theme").onclick = () => apply(root.dataset.theme !== "dark");
  apply(system.matches);
}

// The words are those of hook/profile/ending.c.
const ENDING_NOTES = {
  limit: "max-instructions stopped the run",
  signal: "the run was stopped before its end",
  snapshot: "the run was still going, or was killed",
  failed: "the simulator crashed, aborted or returned an error",
};

// A run that did not finish says so first.
function warningsOf({ ending, warnings }) {
  const note = ENDING_NOTES[ending];
  return note ? [`ending: ${ending} (${note})`, ...warnings] : warnings;
}

function showWarnings(warnings) {
  if (!warnings.length) return;
  const title = formatPlural(warnings.length, "warning");
  const items = warnings.map((warning) => element("li", {}, warning));
  fill(byId("warnings"), element("h2", {}, title), element("ul", {}, items)).hidden = false;
  fill(byId("warning-badge"), title).hidden = false;
}

// A card is {title, value, note}. One whose value is null is left out.
function showCards(cards) {
  const card = ({ title, value, note = "" }) =>
    element(
      "div.card",
      {},
      element("dt", {}, title),
      element("dd.value", {}, value),
      element("dd.note", {}, note),
    );
  fill(byId("cards"), cards.filter(({ value }) => value !== null).map(card));
}

// `labels` are [key, value] pairs.
function labelChips(labels) {
  return labels.map(([key, value]) => element("span.chip", {}, element("b", {}, key), value));
}

// Runs `show`, which may be async, and then tells assistive tools that the page is complete.
function startPage(show) {
  addEventListener("DOMContentLoaded", async () => {
    startTheme();
    try {
      await show();
    } finally {
      document.querySelector("main").ariaBusy = null;
    }
  });
}

async function saveProfile(profile) {
  const href = URL.createObjectURL(new Blob(await profile.original(), { type: "application/json" }));
  element("a", { href, download: "profile.json" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
