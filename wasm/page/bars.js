// Lists of labelled horizontal bars.
import { button, h, styled } from "./dom.js";
import { count } from "./format.js";
import { extent } from "./lists.js";

/**
 * @typedef {object} Bar
 * @property {Node} label
 * @property {{from: number, to: number, color: string}[]} spans
 * @property {Node | string} value
 * @property {() => void} [pick]
 * @property {string} [kind] A class for the row.
 */

/**
 * @param {Bar[]} rows
 * @param {number[]} bounds The values at the two ends of the track.
 */
export function bars(rows, bounds = extent(rows.flatMap((row) => row.spans.flatMap((span) => [span.from, span.to])))) {
  const [low, high] = bounds;
  const share = (/** @type {number} */ length) => `${(100 * length) / (high - low || 1)}%`;
  const items = rows.map((row) => {
    const spans = row.spans.map(({ from, to, color }) =>
      styled(h("i"), { marginLeft: share(Math.min(from, to) - low), width: share(Math.abs(to - from)), background: color }),
    );
    const label = row.pick ? button(row.label, row.pick, { class: "label plain" }) : h("span", { class: "label" }, row.label);
    return h(
      "li",
      { class: row.kind },
      label,
      h("span", { class: "track", click: row.pick }, ...spans),
      h("span", { class: "value" }, row.value),
    );
  });
  return h("ul", { class: "bars" }, ...items);
}

/**
 * A button that lengthens a list, or nothing if it is whole.
 * @param {number} shown
 * @param {number} total
 * @param {(limit: number) => void} show
 */
export function more(shown, total, show) {
  const limit = Math.min(total, shown + 200);
  const text = limit === total ? `Show all ${count(total)}` : `Show ${count(limit)} of ${count(total)}`;
  return shown < total && button(text, () => show(limit), { class: "link more" });
}
