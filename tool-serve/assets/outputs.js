// Outputs as tables and media.

import { isScalar } from "./api.js";
import { make } from "./dom.js";

/** A longer table makes the page slow, and the raw JSON has the rest. */
const MAX_ROWS = 500;

/**
 * @param {any} value
 * @returns {Node | string}
 */
function table(value) {
  if (isScalar(value)) return typeof value === "string" ? value : JSON.stringify(value);
  const all = Object.entries(value);
  if (all.length === 0) return make("span", { className: "hint" }, "none");
  const entries = all.slice(0, MAX_ROWS);
  const rest = all.length > MAX_ROWS ? make("caption", { className: "hint" }, `The first ${MAX_ROWS} of ${all.length}`) : "";
  const cell = (/** @type {unknown} */ inner) => make("td", {}, inner === undefined ? "" : table(inner));
  if (Array.isArray(value) && entries.every(([, row]) => !isScalar(row) && !Array.isArray(row))) {
    const columns = [...new Set(entries.flatMap(([, row]) => Object.keys(row)))];
    const heading = make("tr", {}, ...columns.map((name) => make("th", { scope: "col" }, name)));
    const rows = entries.map(([, row]) => make("tr", {}, ...columns.map((name) => cell(Object.hasOwn(row, name) ? row[name] : undefined))));
    return make("table", {}, rest, make("thead", {}, heading), make("tbody", {}, ...rows));
  }
  const rows = entries.map(([name, inner]) => make("tr", {}, Array.isArray(value) ? "" : make("th", { scope: "row" }, name), cell(inner)));
  return make("table", {}, rest, make("tbody", {}, ...rows));
}

/**
 * A lone list has the whole width, without its name beside it.
 * @param {Record<string, unknown>} outputs
 */
export function tables(outputs) {
  const values = Object.values(outputs);
  return values.length === 0 ? [] : [table(values.length === 1 && Array.isArray(values[0]) ? values[0] : outputs)];
}

/** @param {{type: string, text?: string, name?: string, mime_type?: string, data?: string}} block */
export function media({ type, text = "", name = "file", mime_type, data }) {
  const src = `data:${mime_type};base64,${data}`;
  if (type === "image") return make("img", { src, alt: "An image from the tool" });
  if (type === "audio") return make("audio", { src, controls: true });
  // Always saved and never opened, whatever type it claims.
  if (type === "file") return make("p", {}, make("a", { href: `data:application/octet-stream;base64,${data}`, download: name }, name));
  return make("p", { className: "text" }, text);
}
