// The features that matter most, each with the direction of its effect.
import { button, card, fill, h, name, note, svg } from "./dom.js";
import { percent } from "./format.js";
import { extent, ranked, sum } from "./lists.js";
import { latest } from "./messages.js";
import { byImportance, importance } from "./overview.js";
import { valueText } from "./words.js";

/** @import { Session } from "./session.js" */

const SHOWN = 6;
const [WIDTH, HEIGHT] = [96, 30];
/** The correlation or net share, as below, from which a trend has one direction. */
const STEADY = 0.75;

/** The change from end to end, as a share of all ups and downs. It is 1 for one steep step too. @param {Float64Array} margins */
function netShare(margins) {
  const steps = margins.subarray(1).map((margin, i) => margin - margins[i]);
  return sum(steps) / sum(steps.map(Math.abs));
}

/** Between the order of the points and their margins. @param {Float64Array} margins */
function correlation(margins) {
  const [middle, mean] = [(margins.length - 1) / 2, sum(margins) / margins.length];
  const [steps, gaps] = [margins.map((_, i) => i - middle), margins.map((margin) => margin - mean)];
  return sum(steps.map((step, i) => step * gaps[i])) / (Math.hypot(...steps) * Math.hypot(...gaps));
}

/** @param {Feature} feature @param {Trend} trend @returns {[string, string]} The words, and their class. */
function direction(feature, { points, margins }) {
  const order = ranked(margins);
  const [top, bottom] = [order[0], order[order.length - 1]];
  const among = feature.categories.length > points.length ? `of the ${points.length} most used, ` : "";
  if (!(margins[top] > margins[bottom])) return [among ? `${among}all are alike` : "no effect of its values on average", ""];
  const text = (/** @type {number} */ i) => valueText(feature, points[i]);
  if (feature.categorical) return [`${among}highest for ${text(top)}, lowest for ${text(bottom)}`, ""];
  const steadiness = [correlation(margins), netShare(margins)];
  const cause = { boolean: "true", date: "a later date", time: "a later time" }[feature.kind] ?? "a higher value";
  if (Math.max(...steadiness) >= STEADY) return [`↑ ${cause} raises it`, "up"];
  if (Math.min(...steadiness) <= -STEADY) return [`↓ ${cause} lowers it`, "down"];
  return [`both ways; highest ${top > 0 ? `near ${text(top)}` : `below ${text(1)}`}`, ""];
}

/** @param {Feature} feature @param {Float64Array} margins */
function sparkline(feature, margins) {
  const values = feature.categorical ? margins.toSorted() : margins;
  const [low, high] = extent(values);
  const step = WIDTH / values.length;
  const levels = Array.from(values, (value) => (HEIGHT - 3 - ((HEIGHT - 6) * (value - low)) / (high - low || 1)).toFixed(1));
  const d = levels.map((y, i) => {
    if (feature.categorical) return `M${(i + 0.5) * step} ${HEIGHT}V${y}`;
    return `${i > 0 ? "V" : "M0 "}${y}H${(i + 1) * step}`;
  });
  const bars = feature.categorical && { stroke: "var(--series-7)", "stroke-width": Math.min(0.7 * step, 20) };
  return svg("svg", { width: WIDTH, height: HEIGHT, "aria-hidden": "true" }, svg("path", { d: d.join(""), ...bars }));
}

/**
 * @param {Session} session
 * @returns {View}
 */
export function trendsCard(session) {
  const { info, engine } = session;
  const { shares } = importance(info, 0);
  const features = byImportance(info)
    .filter((feature) => info.use.splits[feature] > 0)
    .slice(0, SHOWN);
  const rows = features.map((feature) => {
    const open = () => session.set({ view: "splits", feature, category: -1 });
    const [words, picture] = [h("span"), h("span")];
    const label = h("div", {}, button(name(info.features[feature].name), open, { class: "plain" }), words);
    return { words, picture, item: h("li", {}, label, picture, h("span", {}, percent(shares[feature]))) };
  });
  const outputs = session.outputMenu("trends-output");
  const meaning = note();
  const list = h("ul", { class: "trends" }, ...rows.map((row) => row.item));
  const element = card("trends", "What matters most", outputs, meaning, list);
  /** The features that are drawn for this output. */
  let [output, drawn] = [-1, 0];

  const refresh = latest(list, async (stale) => {
    if (output !== session.state.output) [output, drawn] = [session.state.output, 0];
    outputs.selectedIndex = output;
    const explained = `What each does to the ${info.words.prediction[output]} on average, and its share of the gain.`;
    fill(meaning, features.length > 0 ? explained : "No tree has a split.");
    // The worker is left free for the view that the reader goes to.
    for (; drawn < features.length && element.isConnected && !stale(); drawn++) {
      const feature = info.features[features[drawn]];
      const trend =
        (output === 0 && session.trends.get(features[drawn])) || (await engine.call("trend", features[drawn], output));
      const [text, tone] = direction(feature, trend);
      fill(rows[drawn].words, text).className = `note ${tone}`;
      fill(rows[drawn].picture, sparkline(feature, trend.margins)).className = tone;
    }
  });
  return { element, refresh };
}
