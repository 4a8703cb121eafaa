// The view of how well the model does: all its scores, its curves, and its scores by segment.
import { assessed, labelMenu, mainScores, missingScores, originNote, scoreValue } from "./assessment.js";
import { classCard, thresholdCard } from "./confusion.js";
import { card, fill, h, menu, name, note, table } from "./dom.js";
import { count, number, percent } from "./format.js";
import { curveCardsOf } from "./scorecharts.js";

/** @import { Session } from "./session.js" */

/** @param {PerformanceReport} report */
function scoreTable({ scores }) {
  const rows = scores.map((score) => [
    h("span", { "data-score": score.name }, score.title),
    scoreValue(score.name, score.value),
    scoreValue(score.name, score.constant),
  ]);
  return table(["Score", "This model", "A constant"], rows);
}

/** @param {Session} session @param {PerformanceReport} report */
function segmentsCard({ info }, report) {
  const { breakdowns, classes, scores } = report;
  const body = h("div");
  const main = mainScores(report);
  const hasMeans = classes.length === 0 || report.cuts.length > 0;
  const meanHeads = classes.length > 0 ? [`Share of ${classes[1].name}`, "Predicted"] : ["Mean", "Predicted"];
  const mean = (/** @type {number} */ value) => (classes.length > 0 ? percent(value) : number(value));
  /** @param {number} chosen */
  function show(chosen) {
    const rows = breakdowns[chosen].segments.map((segment) => [
      name(segment.name),
      count(segment.rows),
      ...(hasMeans ? [mean(segment.observed), mean(segment.predicted)] : []),
      ...main.map((place) => scoreValue(scores[place].name, segment.scores[place])),
    ]);
    fill(body, table(["Segment", "Rows", ...(hasMeans ? meanHeads : []), ...main.map((place) => scores[place].title)], rows));
  }
  show(0);
  const names = breakdowns.map(({ feature }) => info.features[feature].name);
  return card(
    "segments",
    "Scores by segment",
    menu("Divide the rows by", names, show),
    body,
    note("The smallest segments are pooled, as are all of fewer than 10 rows."),
  );
}

/**
 * @param {Session} session
 * @param {() => void} chooseFile
 * @returns {View}
 */
export function performanceView(session, chooseFile) {
  return assessed(session, (assessment) => {
    const { report } = assessment;
    const label = labelMenu(session, assessment);
    if (!report) return [card("scores", "Scores", label, missingScores(session, assessment, chooseFile))];
    const constant = note("A constant is the best prediction that is the same for all these rows.");
    const scores = card("scores", "Scores", label, originNote(assessment.name, report), scoreTable(report), constant);
    const decisions = report.cuts.length > 0 ? [thresholdCard(report)] : report.classes.length > 0 ? [classCard(report)] : [];
    return [
      h("div", { class: "pairs" }, scores, ...decisions, ...curveCardsOf(report)),
      report.breakdowns.length > 0 && segmentsCard(session, report),
    ];
  });
}
