// The view in which a row is edited, and the model answers.
import { changesCard } from "./changes.js";
import { color, showChart } from "./chart.js";
import { NEXT, PREVIOUS, button, card, fill, h, iconButton, menu, name, note } from "./dom.js";
import { count, number, plural, signed } from "./format.js";
import { clamp, range, ranked } from "./lists.js";
import { latest } from "./messages.js";
import { outcome } from "./outcome.js";
import { rowForm } from "./rowform.js";
import { scoreCard } from "./score.js";
import { treeName } from "./strip.js";
import { Tree } from "./tree.js";
import { waterfall } from "./waterfall.js";
import { question, valueText } from "./words.js";

/** @import { Session } from "./session.js" */

/**
 * @param {Session} session
 * @param {Prediction} prediction
 * @returns {import("./chart.js").Chart}
 */
function runningMargin(session, { running }) {
  const { info, state } = session;
  const rounds = range(info.roundEnds.length + 1);
  const y = rounds.map((round) => running[round * info.outputs.length + state.output]);
  const round = session.roundOf(state.tree);
  return {
    label: `The ${info.words.margin[state.output]} after each round. Enter shows the path in that round's tree.`,
    x: rounds,
    xTitle: "round",
    wholeX: true,
    series: [{ name: info.words.margin[state.output], color: color(state.output), kind: "line", y }],
    mark: { x: round, y: y[round], label: `round ${round}` },
    describe: (i) => (i === 0 ? ["Start", number(y[0])] : [`Round ${i}`, `${number(y[i])} (${signed(y[i] - y[i - 1])})`]),
    pick: (i) => session.set({ tree: session.treeOfRound(Math.max(i, 1)), node: -1 }),
  };
}

/** @param {Session} session @param {Tree} tree @param {Float32Array} row @param {number} leaf */
function pathSteps({ info, state }, tree, row, leaf) {
  const steps = tree.steps(leaf).map(({ split, yes }) => {
    const feature = info.features[split.feature];
    const asked = h("span", { class: "named" }, name(feature.name), name(`${question(info, split, 4, row[split.feature])}?`));
    return h(
      "li",
      {},
      asked,
      h("span", { class: "answer" }, name(valueText(feature, row[split.feature])), h("b", {}, yes ? "yes" : "no")),
    );
  });
  const adds = tree.adds(leaf);
  const added = adds[adds.length > 1 ? state.output : 0];
  const end = h(
    "li",
    { "data-leaf": leaf },
    h("span", {}, `Leaf ${leaf} adds`),
    h("b", { class: added < 0 ? "down" : "up" }, signed(added, 4)),
  );
  return h("ol", { class: "path" }, ...steps, end);
}

/**
 * @param {Session} session
 * @param {() => void} chooseFile
 * @returns {View}
 */
export function whatIf(session, chooseFile) {
  const { info, engine } = session;
  const trees = info.treeGain.length;
  const form = rowForm(session);
  const shap = waterfall(session);
  const changes = changesCard(session);
  const [result, margin, path] = [h("div", { "aria-live": "polite" }), h("div"), h("div")];
  const stoppedEarly = info.bestRounds > 0 && info.bestRounds < info.roundEnds.length;
  const choices = [`Best ${plural(info.bestRounds, "round")}`, `All ${count(info.roundEnds.length)} rounds`];
  const rounds = menu("Rounds to use", choices, (i) => session.set({ allRounds: i === 1 }), {
    id: "rounds",
    hidden: !stoppedEarly,
  });
  const outputs = session.outputMenu("explained-output");
  const step = (/** @type {number} */ by) => session.set({ tree: clamp(session.state.tree + by, 0, trees - 1), node: -1 });
  const pathControls = h(
    "div",
    { class: "picker" },
    button("Show in the tree", () => session.openTree(session.state.tree, -1, true), { id: "show-path", class: "link" }),
    iconButton(PREVIOUS, "Previous tree", () => step(-1)),
    iconButton(NEXT, "Next tree", () => step(1)),
  );
  const predictionCard = card("prediction", "Prediction", h("div", { class: "picker" }, outputs, rounds), result);
  const element = h(
    "div",
    { class: "sided whatif" },
    form.element,
    h(
      "div",
      { class: "stack" },
      session.csv && scoreCard(session, chooseFile),
      predictionCard,
      shap.element,
      changes.element,
      trees > 0 &&
        h(
          "div",
          { class: "pairs" },
          card("running", "Running margin", "Click a round for its path", margin),
          card("path", "Path", pathControls, path),
        ),
      !session.csv && scoreCard(session, chooseFile),
    ),
  );

  /** @type {Tree | undefined} */
  let tree;
  /** @type {{subject: string, prediction: Prediction} | undefined} The last one without edits, which spares each edit a second. */
  let unedited;
  const predict = latest(predictionCard, async () => {
    const { state } = session;
    const query = session.query();
    const subject = [state.row, state.allRounds].join();
    const known = unedited?.subject === subject ? unedited.prediction : undefined;
    const [prediction, before] = await Promise.all([
      engine.call("predict", query),
      state.edits.size > 0 ? (known ?? engine.call("predict", { ...query, row: session.uneditedRow() })) : undefined,
    ]);
    unedited = { subject, prediction: before ?? prediction };
    const best = ranked(prediction.margins)[0];
    if (info.words.multiclass && state === session.state && state.followBest && best !== state.output)
      session.chooseOutput(best, true);
    fill(result, ...outcome(info, prediction, { before, output: state.output, pick: (output) => session.chooseOutput(output) }));
    if (trees === 0) return;
    showChart(margin, runningMargin(session, prediction));
    if (tree?.index !== state.tree) tree = new Tree(state.tree, await engine.call("tree", state.tree));
    fill(path, note(treeName(session, state.tree)), pathSteps(session, tree, query.row, prediction.leaves[state.tree]));
  });

  let explained = "";
  function refresh() {
    const { row, edits, output, allRounds } = session.state;
    outputs.selectedIndex = output;
    rounds.selectedIndex = Number(allRounds);
    form.refresh();
    changes.refresh();
    void predict();
    const subject = [row, output, allRounds, ...edits].join();
    if (subject !== explained || shap.element.querySelector("progress:not([hidden])")) shap.refresh();
    explained = subject;
  }
  return { element, refresh };
}
