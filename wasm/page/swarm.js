// The SHAP values of the rows at hand, as one strip of dots for each feature.
import { button, card, datum, fill, h, name, note, svg } from "./dom.js";
import { count, number, signed } from "./format.js";
import { extent, range, ranked, sum } from "./lists.js";
import { reason } from "./messages.js";
import { rowOf } from "./rows.js";
import { valueText } from "./words.js";

/** @import { Session } from "./session.js" */

const [MOST_ROWS, SHOWN, HEIGHT] = [200, 9, 32];
/** Milliseconds: the work that is done unasked, since a large model takes seconds a row, and the time between drawings. */
const [PATIENCE, REDRAW] = [3000, 400];

/** @typedef {{index: number, row: Float32Array, contribs: Float64Array}} Explained */

/** Spreads whole numbers evenly between 0 and 1, by the golden ratio. @param {number} i */
const scattered = (i) => (i * 0.618034) % 1;

/** @param {Feature} feature @param {number} value @param {number[]} sorted The feature's values in all rows. */
function paint(feature, value, sorted) {
  if (feature.categorical || Number.isNaN(value)) return "var(--series-7)";
  const place = (sorted.indexOf(value) + sorted.lastIndexOf(value)) / 2;
  return `color-mix(in oklch, var(--up) ${Math.round((100 * place) / (sorted.length - 1 || 1))}%, var(--down))`;
}

/**
 * @param {Session} session
 * @param {Sample} sample
 * @returns {View}
 */
export function swarmCard(session, sample) {
  const { info, engine } = session;
  const width = info.features.length + 1;
  const total = Math.min(sample.numbers.length, MOST_ROWS);
  // In this order the rows so far come from all over the file, which may be sorted.
  const order = ranked(range(total).map(scattered)).map((i) => Math.floor((i * sample.numbers.length) / total));
  /** @type {Explained[]} */
  const done = [];
  const [body, status] = [h("div", {}, note("Computing…")), h("span")];
  const onward = button("Explain more", () => work(Infinity), { class: "link", hidden: true });
  const element = card("swarm", "SHAP values of these rows", h("div", { class: "picker" }, status, onward), body);
  let [working, spent] = [false, 0];

  /** @param {number} feature @param {number[]} contribs @param {(value: number) => string} toX */
  function strip(feature, contribs, toX) {
    const about = info.features[feature];
    const sorted = done.flatMap(({ row }) => (Number.isNaN(row[feature]) ? [] : [row[feature]])).sort((a, b) => a - b);
    const dots = done.map(({ index, row }, i) => {
      const cy = 5 + scattered(i) * (HEIGHT - 10);
      const open = () => session.set({ view: "whatif", row: index });
      const title = svg("title", {}, `Row ${sample.numbers[index]}: ${valueText(about, row[feature])}, ${signed(contribs[i])}`);
      return svg("circle", { cx: toX(contribs[i]), cy, r: 2.6, fill: paint(about, row[feature], sorted), click: open }, title);
    });
    return svg("svg", { height: HEIGHT, "aria-hidden": "true" }, svg("line", { x1: toX(0), x2: toX(0), y2: HEIGHT }), ...dots);
  }

  function draw() {
    const { output } = session.state;
    const columns = range(width - 1).map((feature) => done.map(({ contribs }) => contribs[output * width + feature]));
    const sizes = columns.map((column) => sum(column.map(Math.abs)) / done.length);
    const features = ranked(sizes).slice(0, SHOWN);
    const [low, high] = extent([0], ...features.map((feature) => columns[feature]));
    const toX = (/** @type {number} */ value) => `${2 + (96 * (value - low)) / (high - low || 1)}%`;
    const items = features.map((feature) =>
      h(
        "li",
        { "data-feature": feature },
        name(info.features[feature].name),
        strip(feature, columns[feature], toX),
        h("span", { class: "value" }, datum(sizes[feature], number(sizes[feature], 2))),
      ),
    );
    const ends = h("span", { class: "ends" }, h("span", {}, signed(low, 2)), h("span", {}, signed(high, 2)));
    fill(status, done.length < total ? `${count(done.length)} of ${count(total)} rows` : `${count(total)} rows`);
    fill(
      body,
      h("ul", { class: "bars" }, ...items, h("li", { class: "note" }, h("span"), ends, h("span", {}, "mean size"))),
      note(
        `Each dot is a row, placed by what the feature adds to its ${info.words.margin[output]}. Values run from `,
        h("b", { class: "down" }, "low"),
        " to ",
        h("b", { class: "up" }, "high"),
        "; categories and missing values are grey.",
      ),
    );
  }

  /** @param {number} index @returns {Promise<Explained | null>} Null if the reader left meanwhile. */
  async function explain(index) {
    const { row, start } = rowOf(info, sample, index);
    const contribs = new Float64Array(width * info.outputs.length);
    for (let part = 0, parts = 1; part < parts; part++) {
      if (!element.isConnected) return null;
      const answer = await engine.call("explain", { row, start, allRounds: false }, part);
      answer.contribs.forEach((value, i) => (contribs[i] += value));
      parts = answer.parts;
    }
    return { index, row, contribs };
  }

  /** @param {number} allowed Milliseconds in all. */
  async function work(allowed) {
    if (done.length > 0) draw();
    if (working) return;
    working = onward.hidden = true;
    let drawnAt = spent;
    try {
      await engine.unpacking;
      while (done.length < total && spent < allowed) {
        const start = performance.now();
        const explained = await explain(order[done.length]);
        if (!explained) break;
        done.push(explained);
        spent += performance.now() - start;
        if (spent < drawnAt + REDRAW) continue;
        drawnAt = spent;
        draw();
      }
      if (done.length > 0) draw();
      onward.hidden = done.length === total;
    } catch (problem) {
      fill(body, note(`They cannot be computed: ${reason(problem)}.`));
    }
    working = false;
  }

  return { element, refresh: () => void work(PATIENCE) };
}
