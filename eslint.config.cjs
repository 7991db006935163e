// ESLint's recommended rules. The scripts of a page share one scope, so each may use the top-level
// names of the others.
"use strict";
const fs = require("fs");
const path = require("path");
const { builtinRules } = require("eslint/use-at-your-own-risk");

const PAGE = "hook/export/page";
const BROWSER = `Blob DecompressionStream Event Option ResizeObserver Response URL addEventListener
  atob devicePixelRatio dispatchEvent document getComputedStyle innerHeight innerWidth location
  matchMedia setTimeout`;
const NODE = "Buffer __dirname console module process require setTimeout";

const readable = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, false]));

function topLevelNames(file) {
  const text = fs.readFileSync(path.join(__dirname, PAGE, file), "utf8");
  const declaration = /^(?:async )?(const|let|class|function\*?) (\w+|\[.*?\])/gm;
  return [...text.matchAll(declaration)].flatMap(([, keyword, names]) =>
    names.match(/\w+/g).map((name) => [name, keyword === "let"]),
  );
}

const scripts = fs.readdirSync(path.join(__dirname, PAGE)).filter((file) => file.endsWith(".js"));
const recommended = [...builtinRules].filter(([, rule]) => rule.meta.docs.recommended);

module.exports = [
  {
    languageOptions: { sourceType: "script" },
    rules: { ...Object.fromEntries(recommended.map(([name]) => [name, "error"])), eqeqeq: "error" },
  },
  { ignores: [`${PAGE}/*`], languageOptions: { globals: readable(NODE) } },
  ...scripts.map((script) => {
    const shared = scripts.filter((other) => other !== script).flatMap(topLevelNames);
    return {
      files: [`${PAGE}/${script}`],
      languageOptions: { globals: { ...readable(BROWSER), ...Object.fromEntries(shared) } },
      rules: { "no-unused-vars": ["error", { vars: "local" }] },
    };
  }),
];
