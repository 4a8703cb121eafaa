// The view that finds splits by feature or category.
import { bars, more } from "./bars.js";
import { color, showChart } from "./chart.js";
import { button, card, fill, h, name, note, table } from "./dom.js";
import { axisRange, axisTicks, showEffect } from "./effect.js";
import { compact, count, number, plural } from "./format.js";
import { ranked } from "./lists.js";
import { latest } from "./messages.js";
import { byImportance } from "./overview.js";
import { matching } from "./search.js";
import { belowText, missingAnswer, question, valueText } from "./words.js";

/** @import { Session } from "./session.js" */

const MAX_MATCHES = 200;
const SPLITS_AT_FIRST = 12;
const CATEGORIES_AT_FIRST = 8;

/**
 * Features whose name holds the text, and then categories that do.
 * @param {Summary} info
 * @param {number[]} order
 * @param {string} text
 */
function search({ features }, order, text) {
  const names = order.map((feature) => features[feature].name);
  const matches = matching(names, text).map((at) => ({ feature: order[at], category: -1 }));
  for (const feature of text.trim() === "" ? [] : order) {
    for (const category of matching(features[feature].categories, text)) matches.push({ feature, category });
  }
  return matches;
}

/** @param {Session} session @param {number[]} order */
function finder(session, order) {
  const { info } = session;
  const input = h("input", {
    id: "search",
    type: "search",
    placeholder: "Feature or category",
    "aria-label": "Search features and categories",
    input: list,
  });
  const classes = session.classMenu("splits-class");
  let [use, useOf] = [info.use, -1];
  const results = h("div", { id: "matches", class: "matches" });
  /** @type {{feature: number, category: number, element: HTMLElement}[]} */
  let shown = [];
  function list() {
    const matches = search(info, useOf < 0 ? order : byImportance({ ...info, use }), input.value);
    shown = matches.slice(0, MAX_MATCHES).map((match) => {
      const feature = info.features[match.feature];
      const [main, aside] =
        match.category < 0
          ? [feature.name, count(use.splits[match.feature])]
          : [feature.categories[match.category], feature.name];
      return { ...match, element: h("button", { type: "button", click: () => session.set(match) }, name(main), name(aside)) };
    });
    const beyond = matches.length - shown.length;
    fill(
      results,
      ...shown.map((match) => match.element),
      matches.length === 0 && note("Nothing matches."),
      beyond > 0 && note(`Search to narrow down ${count(beyond)} more.`),
    );
    mark();
  }
  function mark() {
    const { feature, category } = session.state;
    for (const match of shown)
      match.element.setAttribute(
        "aria-pressed",
        String(match.feature === (feature < 0 ? order[0] : feature) && match.category === category),
      );
  }
  const recount = latest(results, async () => {
    const { only } = session.state;
    [use, useOf] = [only < 0 ? info.use : await session.engine.call("use", only), only];
    list();
  });
  function refresh() {
    classes.selectedIndex = session.state.only + 1;
    if (useOf !== session.state.only) void recount();
    mark();
  }
  input.addEventListener("keydown", (event) => event.key === "Enter" && shown[0]?.element.click());
  list();
  return { element: card("finder", "Find splits", classes, input, results), refresh };
}

/** @param {HTMLElement} host @param {Session} session @param {number} feature @param {Splits} splits */
async function showPoints(host, session, feature, { points, gains, counts }) {
  const described = session.info.features[feature];
  if (points.length === 0) {
    fill(host, note("No tree splits on a value of this feature."));
  } else if (described.categorical) {
    const sought = (/** @type {number} */ i) => Number(points[i] === session.state.category);
    const order = ranked(gains);
    // The category that was searched for must not fall off the end of the list.
    if (order.findIndex(sought) >= CATEGORIES_AT_FIRST) order.sort((a, b) => sought(b) - sought(a));
    const rows = order.map((i) => ({
      label: name(valueText(described, points[i])),
      spans: [{ from: 0, to: gains[i], color: color(0) }],
      value: plural(counts[i], "split"),
      pick: described.categories.length > 0 ? () => session.set({ feature, category: points[i] }) : undefined,
      kind: sought(i) ? "chosen" : undefined,
    }));
    /** @param {number} limit */
    const show = (limit) => fill(host, bars(rows.slice(0, limit)), more(limit, rows.length, show));
    show(CATEGORIES_AT_FIRST);
  } else {
    const xRange = axisRange(described.kind === "boolean" ? Float32Array.of(0, 1) : points, session.query().row[feature]);
    showChart(host, {
      label: "Total gain at each threshold",
      x: [...points],
      xRange,
      xTicks: await axisTicks(session, feature, xRange),
      xTitle: described.name,
      height: 130,
      series: [{ name: "total gain", color: color(0), kind: "bars", y: [...gains] }],
      describe: (i) => [belowText(described.kind, points[i]), `${plural(counts[i], "split")}, gain ${compact(gains[i])}`],
    });
  }
}

/** @param {Session} session @param {Splits} splits @param {number} category */
function splitTable(session, { best }, category) {
  const rows = best.map((split) => [
    button(name(question(session.info, split, 6, category)), () => session.openTree(split.tree, split.node), { class: "link" }),
    category < 0 ? missingAnswer(split) : split.categories.includes(category) ? "yes" : "no",
    String(split.tree),
    String(split.depth),
    number(split.cover),
    number(split.gain),
  ]);
  return table(["Question", category < 0 ? "Missing" : "Its answer", "Tree", "Depth", "Cover", "Gain"], rows);
}

/**
 * @param {Session} session
 * @returns {View}
 */
export function splitsView(session) {
  const { info, engine } = session;
  const order = byImportance(info);
  const side = finder(session, order);
  const [effect, points, list] = [h("div"), h("div"), h("div")];
  const [effectTitle, pointsTitle, listTitle] = [h("span"), h("span"), h("span")];
  const outputs = session.outputMenu("effect-output");
  const editRow = button("Edit the row", () => session.set({ view: "whatif" }), { class: "link" });
  const onlyApart = h("input", { id: "only-apart", type: "checkbox", change: () => update() });
  const apartText = h("span");
  const apart = h("div", { class: "actions" }, h("label", {}, onlyApart, apartText));
  const main = h(
    "div",
    { class: "stack" },
    card("effect", effectTitle, h("div", { class: "picker" }, editRow, outputs), effect),
    card("thresholds", pointsTitle, null, points),
    card("split-list", listTitle, "Highest gain first. Click one to see it in its tree", apart, list),
  );
  let listed = { subject: "", limit: SPLITS_AT_FIRST };

  const update = latest(main, async () => {
    const { category, only, allRounds } = session.state;
    const feature = session.state.feature < 0 ? order[0] : session.state.feature;
    const described = info.features[feature];
    const subject = `${feature} ${category}`;
    if (listed.subject !== subject) listed = { subject, limit: SPLITS_AT_FIRST };
    const query = { feature, category, onlyApart: onlyApart.checked, output: only, allRounds, limit: listed.limit };
    const splits = await engine.call("splits", query);
    // The prediction depends on the trees of all classes.
    await showEffect(effect, session, feature, only < 0 ? splits : await engine.call("splits", { ...query, output: -1 }));
    effectTitle.textContent = `Effect of ${described.name} on ${session.rowName()}`;
    pointsTitle.textContent = described.categorical
      ? "Categories, by the gain of the splits that set them apart"
      : plural(splits.points.length, "threshold");
    listTitle.textContent = [
      `${plural(splits.count, "split")} on ${described.name}`,
      category >= 0 && ` with ${described.categories[category]}`,
      only >= 0 && `, for ${info.outputs[only]}`,
      !allRounds &&
        info.bestRounds > 0 &&
        info.bestRounds < info.roundEnds.length &&
        `, in the best ${plural(info.bestRounds, "round")}`,
    ]
      .filter(Boolean)
      .join("");
    apart.hidden = category < 0 || (splits.apart === splits.count && !onlyApart.checked);
    apartText.textContent = `Only the ${count(splits.apart)} where it is on the side with fewer categories`;
    await showPoints(points, session, feature, splits);
    /** @param {number} limit */
    const lengthen = (limit) => {
      listed.limit = limit;
      void update();
    };
    fill(list, splits.count > 0 && splitTable(session, splits, category), more(splits.best.length, splits.count, lengthen));
  });

  function refresh() {
    outputs.selectedIndex = session.state.output;
    side.refresh();
    if (order.length > 0) void update();
  }
  return { element: h("div", { class: "sided" }, side.element, main), refresh };
}
