// One open model, and what the user has chosen in it. The views read it, and change it through set.
import { partsOf } from "./dateparts.js";
import { menu } from "./dom.js";
import { decodeState, stampOf } from "./fragment.js";
import { rowOf } from "./rows.js";

/** @import { Model } from "./engine.js" */
/** @import { Pairing } from "./rows.js" */

export class Session {
  /** @type {(Model & Pairing) | null} The model to compare with. */
  other = null;
  /** @type {{name: string, rows: number, notes: string[]} | null} The CSV file that awaits scoring. */
  csv = null;
  /** @type {Source | null} The cells of the sample, unless that came with the model. */
  source = null;
  /** @type {string[]} The columns that gave the page's own rows their start margins. */
  startColumns = [];
  /** @type {PerformanceReport | null} The scores that came with the model. */
  performance = null;
  /** Names the rows of those scores, which a dropped file may have replaced since. */
  scoredName = "";
  /** @type {Map<number, Trend>} The first output's trends that came with the page, by feature. */
  trends = new Map();
  /** Counts the times that a row was chosen afresh. */
  fresh = 0;
  /** @type {(before: State) => void} */
  changed = () => {};

  /**
   * @param {Model} model
   * @param {Sample | null} sample
   * @param {Run | null} run
   * @param {string} fragment
   */
  constructor(model, sample, run, fragment) {
    this.name = model.name;
    this.engine = model.engine;
    this.info = model.info;
    this.sample = sample;
    this.run = run;
    this.stamp = stampOf(model.info, sample);
    const { state, misfit } = decodeState(fragment, this);
    this.state = state;
    /** What of the link did not fit, in a sentence. */
    this.misfit = misfit;
  }

  /** @param {string} fragment */
  follow(fragment) {
    ({ state: this.state, misfit: this.misfit } = decodeState(fragment, this));
    this.fresh++;
  }

  /**
   * Puts other rows in place of the sample.
   * @param {Source} source
   * @param {{sample: Sample, rows: number, notes: string[]}} read
   */
  takeRows(source, { sample, rows, notes }) {
    this.source = source;
    this.sample = sample;
    this.csv = "file" in source ? { name: source.name, rows, notes } : null;
    this.stamp = stampOf(this.info, sample);
    this.state = { ...this.state, ...this.#unedited(), row: 0 };
  }

  #unedited() {
    this.fresh++;
    return { edits: new Map(), unknown: new Map(), otherEdits: new Map() };
  }

  /** @param {Partial<State>} changes Choosing a row, even the same, undoes all edits. */
  set(changes) {
    const before = this.state;
    this.state = { ...before, ...("row" in changes && this.#unedited()), ...changes };
    this.changed(before);
  }

  /** @param {number} tree */
  openTree(tree, node = -1, path = this.state.path) {
    this.set({ view: "tree", tree, node, path });
  }

  /** @param {number} round Counted from 1. */
  firstTree(round) {
    const ends = this.info.roundEnds;
    return ends[Math.min(round, ends.length) - 2] ?? 0;
  }

  /** @param {number} tree */
  roundOf(tree) {
    return this.info.roundEnds.findIndex((end) => end > tree) + 1;
  }

  /**
   * The first of a round's trees that adds to an output.
   * @param {number} round
   */
  treeOfRound(round, output = this.state.output) {
    const first = this.firstTree(round);
    return Math.max(first, this.info.treeOutput.indexOf(output, first));
  }

  /** @param {number} output */
  chooseOutput(output, followBest = false) {
    this.set({ output, followBest, tree: this.treeOfRound(this.roundOf(this.state.tree), output), node: -1 });
  }

  /** The chosen row before any edit. Without a sample it is made up from the thresholds. */
  uneditedRow() {
    return this.sample ? rowOf(this.info, this.sample, this.state.row).row : Float32Array.from(this.info.use.typical);
  }

  /** @returns {Query} */
  query() {
    const { row: index, edits, allRounds } = this.state;
    const row = this.uneditedRow();
    for (const [feature, value] of edits) row[feature] = value;
    return { row, start: this.sample ? rowOf(this.info, this.sample, index).start : new Float32Array(), allRounds };
  }

  /**
   * The row's category, before any edit, if the model does not know it.
   * @param {number} feature
   */
  unknownCategory(feature) {
    return this.sample?.unknown[this.sample.unknownAt.indexOf(this.state.row * this.info.features.length + feature)];
  }

  /**
   * @param {number} feature
   * @param {number} value
   * @param {string} [category] The name of a category that the model does not know.
   */
  edit(feature, value, category) {
    const parts = partsOf(this.info, feature);
    if (this.info.features[feature].partOf >= 0) return;
    if (parts.length === 0) return this.#write([[feature, value]], category);
    const { row } = this.query();
    row[feature] = value;
    document.body.setAttribute("aria-busy", "true");
    void this.engine.call("fillParts", row).then((filled) => {
      this.#write([feature, ...parts].map((changed) => [changed, filled[changed]]));
      document.body.removeAttribute("aria-busy");
    });
  }

  /** @param {number[][]} changes Each is a feature and its value. @param {string} [category] */
  #write(changes, category) {
    const [edits, unknown] = [new Map(this.state.edits), new Map(this.state.unknown)];
    for (const [feature, value] of changes) {
      edits.delete(feature);
      unknown.delete(feature);
      if (Object.is(Math.fround(value), this.uneditedRow()[feature]) && category === this.unknownCategory(feature)) continue;
      edits.set(feature, Math.fround(value));
      if (category !== undefined) unknown.set(feature, category);
    }
    this.set({ edits, unknown });
  }

  rowName() {
    const row = this.sample ? `row ${this.sample.numbers[this.state.row]}` : "a made-up row";
    return this.state.edits.size > 0 ? `${row}, edited` : row;
  }

  /** @param {string} id */
  outputMenu(id) {
    return menu("Output", this.info.outputs, (output) => this.chooseOutput(output), { id, hidden: this.info.outputs.length < 2 });
  }

  /**
   * A menu that limits a view to the trees of one class. Set its selectedIndex to state.only + 1.
   * @param {string} id
   */
  classMenu(id) {
    const { outputs, treeOutput, words } = this.info;
    const choose = (/** @type {number} */ only) => {
      if (only < 0) return this.set({ only });
      this.set({ only, output: only, followBest: false, tree: this.treeOfRound(this.roundOf(this.state.tree), only), node: -1 });
    };
    const options = [words.multiclass ? "All classes" : "All outputs", ...outputs];
    return menu("Show only the trees of", options, (i) => choose(i - 1), { id, hidden: outputs.length < 2 || treeOutput[0] < 0 });
  }
}
