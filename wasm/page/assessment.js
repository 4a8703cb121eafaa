// Finds the model's scores on the rows at hand, and says what they are worth.
import { button, datum, fill, h, menu, note } from "./dom.js";
import { number, percent, plural } from "./format.js";
import { latest, reason } from "./messages.js";
import { byImportance } from "./overview.js";

/** @import { Session } from "./session.js" */

/**
 * @typedef {object} Assessment
 * @property {string} name Of the rows.
 * @property {PerformanceReport | null} report
 * @property {string} problem Why there is no report, if the rows have labels.
 * @property {string[]} columns Those of a dropped file that could hold the labels.
 * @property {number} label The one that does, or -1.
 */

/** @type {WeakMap<object, Promise<Assessment>>} By the session's file, since two views ask. */
const assessments = new WeakMap();

/**
 * @param {Session} session
 * @param {number} [chosen] The label's column, where the model's own will not do.
 * @returns {Promise<Assessment>}
 */
async function assessFile({ engine, info, csv }, chosen) {
  const { names, recorded } = await engine.call("labelColumns");
  const label = chosen ?? recorded;
  const found = { name: csv?.name ?? "", report: null, problem: "", columns: names, label };
  if (label < 0) return found;
  try {
    while ((await engine.call("predictFile")) > 0);
    const features = Int32Array.from(byImportance(info).filter((feature) => info.use.splits[feature] > 0));
    return { ...found, report: await engine.call("performance", names[label], features) };
  } catch (problem) {
    return { ...found, problem: reason(problem) };
  }
}

/** @param {Session} session @returns {Promise<Assessment>} */
async function assess(session) {
  const { csv, performance: report } = session;
  if (!csv || !session.info.purpose.scored) {
    const problem = report?.problem ?? "";
    // Beside a dropped file, it must be clear that these scores are not of its rows.
    const name = session.scoredName || (csv ? "the page" : "");
    return { name, report: problem ? null : report, problem, columns: [], label: -1 };
  }
  const assessment = assessments.get(csv) ?? assessFile(session);
  assessments.set(csv, assessment);
  return assessment;
}

/**
 * A part of a view that is drawn from the assessment, and again when the reader names another label.
 * @param {Session} session
 * @param {(assessment: Assessment) => import("./dom.js").Child[]} draw
 * @returns {View}
 */
export function assessed(session, draw) {
  const element = h("div", { class: "stack" }, session.csv && note(`Scoring ${session.csv.name}…`));
  /** @type {Assessment | undefined} */
  let shown;
  const refresh = latest(element, async () => {
    const assessment = await assess(session);
    if (assessment.report !== shown?.report || assessment.label !== shown?.label) fill(element, ...draw(assessment));
    shown = assessment;
  });
  return { element, refresh };
}

/** @param {Session} session @param {Assessment} assessment */
export function labelMenu(session, { columns, label }) {
  if (columns.length === 0) return null;
  const choice = menu("Column of true values", ["Choose a column", ...columns], (i) => {
    if (session.csv) assessments.set(session.csv, assessFile(session, i - 1));
    session.set({});
  });
  choice.selectedIndex = label + 1;
  return h("label", { class: "picker true-values" }, "True values", choice);
}

/**
 * Says why there are no scores, and how to get some.
 * @param {Session} session
 * @param {Assessment} assessment
 * @param {() => void} chooseFile
 */
export function missingScores({ info, csv }, { name, problem, columns }, chooseFile) {
  if (!info.purpose.scored && problem) return note(`The rows of ${name || "the page"} cannot be scored: ${problem}.`);
  if (!info.purpose.scored) return note("A model of this kind is scored only on labelled rows that its page is exported with.");
  let text = "To see how well it does, drop a CSV file that has the true values. It stays on this computer.";
  if (problem) text = `The rows of ${name || "the page"} cannot be scored: ${problem}.`;
  else if (columns.length > 0) text = `To see how well it does on ${name}, choose the column that has the true values.`;
  else if (csv) text = `${name} has no column of true values, so it cannot tell how well the model does.`;
  return h("div", { class: "invite" }, note(text), button("Choose a CSV file", chooseFile));
}

const ORIGINS = {
  training: "The model was trained on these rows, so new rows will score worse.",
  resembling: "These look like rows that the model was trained on. If so, new rows will score worse.",
  watched: "The model was not trained on these rows, but they decided when training stopped.",
  held: "The model was not trained on these rows.",
  "": "The page cannot tell whether the model was trained on them. If it was, new rows will score worse.",
};

/** @param {string} name @param {PerformanceReport} report */
export function originNote(name, { rows, weighted, origin }) {
  const scored = `Scored on ${plural(rows, weighted ? "weighted row" : "row")}${name && ` of ${name}`}. `;
  const flattering = origin === "training" || origin === "resembling";
  return h("p", { class: `note origin${flattering ? " flattering" : ""}` }, scored, ORIGINS[origin]);
}

const SHARES = ["accuracy", "precision", "recall", "coverage"];

/** @param {string} name The score's. @param {number} value */
export function scoreValue(name, value) {
  if (Number.isNaN(value)) return "–";
  return datum(value, SHARES.includes(name) ? percent(value) : number(value, 3));
}

/** What the scores that most people know say, in the order in which they are shown. */
const MEANINGS = new Map([
  ["coverage", "Share of true values within the predicted range"],
  ["width", "Mean width of that range"],
  ["auc", "How well it ranks rows, from 0.5 by chance to 1"],
  ["accuracy", "Share of rows that get the right class"],
  ["mae", "Mean size of an error"],
  ["rmse", "Size of an error, with large ones counting more"],
  ["r2", "Share of the variance that it explains"],
  ["logloss", "Error of its probabilities; lower is better"],
  ["quantile", "Error of its quantiles; lower is better"],
  ["ndcg", "How near the best order it puts the rows of each query, up to 1"],
  ["map", "How early it puts the relevant rows of each query, up to 1"],
  ["cox-nloglik", "Error in the order of the events; lower is better"],
  ["aft-nloglik", "Error of its survival times; lower is better"],
]);

/** A metric's name without its settings, as in ndcg@10. @param {string} name */
const family = (name) => name.split("@")[0];

/** The places of a report's main scores. @param {PerformanceReport} report */
export function mainScores({ scores }) {
  const places = [...MEANINGS.keys()].map((name) => scores.findIndex((score) => family(score.name) === name));
  const known = places.filter((place) => place >= 0);
  return known.length > 0 ? known.slice(0, 3) : [0];
}

/** @param {PerformanceReport} report */
export function scoreTiles(report) {
  const tiles = mainScores(report).map((place) => {
    const { name, title, value, constant, better } = report.scores[place];
    const beaten = better !== 0 && better * (value - constant) <= 0;
    return h(
      "div",
      { "data-score": name },
      h("dt", {}, title),
      h(
        "dd",
        { class: "headline" },
        h("strong", {}, scoreValue(name, value)),
        h("span", { class: beaten ? "up" : undefined }, "a constant gets ", scoreValue(name, constant)),
      ),
      h("dd", { class: "note" }, MEANINGS.get(family(name)) ?? ""),
    );
  });
  return h("dl", { class: "tiles" }, ...tiles);
}
