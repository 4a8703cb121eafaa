// The first view: what the model predicts and how well, which features matter, and then how it was trained.
import { assessed, labelMenu, missingScores, originNote, scoreTiles } from "./assessment.js";
import { bars, more } from "./bars.js";
import { chart, color } from "./chart.js";
import { button, card, facts, fill, h, menu, name, note, table } from "./dom.js";
import { compact, count, number, percent, plural } from "./format.js";
import { range, ranked, sum } from "./lists.js";
import { latest } from "./messages.js";
import { curveCards, memoryCard } from "./run.js";
import { gainStrip } from "./strip.js";
import { swarmCard } from "./swarm.js";
import { trendsCard } from "./trends.js";

/** @import { Session } from "./session.js" */

export const MEASURES = ["Total gain", "Gain per split", "Splits", "Total cover", "Cover per split"];

/**
 * Each feature's share of one of the MEASURES.
 * @param {Summary} info
 * @param {number} measure
 */
export function importance({ use }, measure) {
  const perSplit = (/** @type {Float64Array} */ totals) => totals.map((total, i) => total / (use.splits[i] || 1));
  const values = [use.gain, perSplit(use.gain), use.splits, use.cover, perSplit(use.cover)][measure];
  const total = sum(values) || 1;
  return { values, shares: values.map((value) => value / total) };
}

/**
 * The features, most important first.
 * @param {Summary} info
 */
export function byImportance({ use }) {
  return range(use.gain.length).sort((a, b) => use.gain[b] - use.gain[a] || use.splits[b] - use.splits[a]);
}

/** @param {Summary} info @returns {[string, string][]} */
export function sizeFacts(info) {
  const best = info.bestRounds > 0 && info.bestRounds < info.roundEnds.length ? ` (best ${count(info.bestRounds)})` : "";
  return [
    ["Objective", info.objective],
    ["Rounds", count(info.roundEnds.length) + best],
    ["Trees", count(info.treeGain.length)],
    ["Leaves", count(info.leaves)],
    ["Depth", String(info.depth)],
    ["Features", count(info.features.length)],
  ];
}

/** @param {Session} session @returns {View} */
function importanceCard(session) {
  const { features } = session.info;
  const list = h("div");
  const measure = menu("Measure of importance", MEASURES, () => show(12));
  const classes = session.classMenu("importance-class");
  let [use, only] = [session.info.use, -1];
  /** @param {number} limit */
  function show(limit) {
    const { values, shares } = importance({ ...session.info, use }, measure.selectedIndex);
    const order = ranked(values).filter((feature) => use.splits[feature] > 0);
    const rows = order.slice(0, limit).map((feature) => ({
      label: name(features[feature].name),
      spans: [{ from: 0, to: shares[feature], color: color(0) }],
      value: h("data", { value: values[feature], title: compact(values[feature]) }, percent(shares[feature])),
      pick: () => session.set({ view: "splits", feature, category: -1 }),
    }));
    fill(list, order.length > 0 ? bars(rows) : note("No tree has a split."), more(limit, order.length, show));
  }
  show(12);
  const refresh = latest(list, async () => {
    if (only === session.state.only) return;
    only = session.state.only;
    classes.selectedIndex = only + 1;
    use = only < 0 ? session.info.use : await session.engine.call("use", only);
    show(12);
  });
  return { element: card("importance", "Importance", h("div", { class: "picker" }, measure, classes), list), refresh };
}

/** @param {Session} session */
function featuresCard(session) {
  const { features, use } = session.info;
  const list = h("div");
  /** @param {number} feature */
  function describe(feature) {
    const { categorical, categories, kind } = features[feature];
    if (categorical) return categories.length > 0 ? plural(categories.length, "category", "categories") : "category codes";
    // The thresholds of dates and the like mean nothing as plain numbers.
    if (!["", "number", "currency"].includes(kind)) return kind;
    if (!(use.low[feature] <= use.high[feature])) return "number";
    return `number, split ${use.low[feature] < use.high[feature] ? `from ${number(use.low[feature])} to` : "at"} ${number(use.high[feature])}`;
  }
  /** @param {number} limit */
  function show(limit) {
    const rows = features
      .slice(0, limit)
      .map((f, feature) => [
        button(name(f.name), () => session.set({ view: "splits", feature, category: -1 }), { class: "plain" }),
        describe(feature),
        count(use.splits[feature]),
      ]);
    fill(list, table(["Name", "Kind", "Splits"], rows), more(limit, features.length, show));
  }
  show(11);
  const unused = use.splits.filter((splits) => splits === 0).length;
  return card("features", "Features", unused > 0 && `${count(unused)} unused`, list);
}

/** @param {Summary} info */
function purposeSentence(info) {
  const { purpose, features, use } = info;
  const leading = byImportance(info).filter((feature) => use.splits[feature] > 0);
  const named = (features.length <= 3 ? range(features.length) : leading.slice(0, 3)).map((feature) => features[feature].name);
  const list = named.flatMap((text, i) => [i === 0 ? "" : i === named.length - 1 ? " and " : ", ", h("b", {}, text)]);
  const from = features.length <= 3 ? "" : plural(features.length, "feature") + (named.length > 0 ? ", above all " : "");
  const subject = [purpose.before, h("b", {}, purpose.subject), purpose.after];
  return h("p", { class: "sentence" }, "This model predicts ", ...subject, ", from ", from, ...list, ".");
}

/** @param {Session} session @param {() => void} chooseFile */
function headlineScores(session, chooseFile) {
  return assessed(session, (assessment) => {
    const { report } = assessment;
    if (!report) return [missingScores(session, assessment, chooseFile), labelMenu(session, assessment)];
    const all = button("All scores and curves", () => session.set({ view: "performance" }), {
      class: "link",
      hidden: !session.info.purpose.scored,
    });
    return [scoreTiles(report), h("div", { class: "invite" }, originNote(assessment.name, report), all)];
  });
}

/** @param {Session} session */
function runDetails(session) {
  const { info, run } = session;
  const summary = sizeFacts(info);
  if (info.outputs.length > 1) summary.push([info.words.multiclass ? "Classes" : "Outputs", count(info.outputs.length)]);
  if (run?.device) summary.push([`Trained on ${run.device}`, `${number(run.seconds, 3)} s`]);
  const strip = chart({ ...gainStrip(session), height: 110, xTitle: "tree" });
  return [
    h("h2", { class: "section-title" }, run ? "The model and its training" : "The model"),
    h("section", { id: "summary", class: "card", "aria-label": "Summary" }, facts(summary)),
    run && h("div", { class: "pairs" }, ...curveCards(session, run), run.memory.length > 0 && memoryCard(session, run)),
    info.treeGain.length > 0 && card("strip", "Trees by gain", "Square-root scale. Click a tree to open it", strip),
  ];
}

/**
 * @param {Session} session
 * @param {() => void} chooseFile
 * @returns {View}
 */
export function overview(session, chooseFile) {
  const { info, sample } = session;
  const [scores, trends, ranking] = [headlineScores(session, chooseFile), trendsCard(session), importanceCard(session)];
  const swarm = sample && swarmCard(session, sample);
  const cards = [trends.element, swarm?.element, ranking.element, featuresCard(session)].filter((element) => !!element);
  const element = h(
    "div",
    { class: "stack" },
    h("section", { id: "purpose", class: "card", "aria-label": "What the model does" }, purposeSentence(info), scores.element),
    h("div", { class: "pairs" }, ...cards),
    ...runDetails(session),
  );
  return { element, refresh: () => [scores, trends, ranking, swarm].forEach((part) => part?.refresh()) };
}
