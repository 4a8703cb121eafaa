// One open model, and what the user has chosen in it. The views read it, and change it through set.
import { menu } from "./dom.js";
import { decodeState } from "./fragment.js";

/** @import { Model } from "./engine.js" */

export class Session {
  /** @type {Model | null} The model to compare with. */
  other = null;
  /** @type {{name: string, rows: number, notes: string[]} | null} The CSV file that awaits scoring. */
  csv = null;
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
    this.state = decodeState(fragment, model.info, sample);
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    const before = this.state;
    this.state = { ...before, ...changes };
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
    const width = this.info.features.length;
    return (
      this.sample?.values.slice(this.state.row * width, (this.state.row + 1) * width) ?? Float32Array.from(this.info.use.typical)
    );
  }

  /** @returns {Query} */
  query() {
    const { row: index, edits, allRounds } = this.state;
    const row = this.uneditedRow();
    for (const [feature, value] of edits) row[feature] = value;
    const outputs = this.info.outputs.length;
    return { row, start: this.sample?.starts.slice(index * outputs, (index + 1) * outputs) ?? new Float32Array(), allRounds };
  }

  /** @param {number} feature @param {number} value */
  edit(feature, value) {
    const edits = new Map(this.state.edits);
    if (Object.is(Math.fround(value), this.uneditedRow()[feature])) edits.delete(feature);
    else edits.set(feature, Math.fround(value));
    this.set({ edits });
  }

  rowName() {
    const row = this.sample ? `row ${this.sample.numbers[this.state.row]}` : "a made-up row";
    return this.state.edits.size > 0 ? `${row}, edited` : row;
  }

  /** @param {string} id */
  outputMenu(id) {
    return menu("Output", this.info.outputs, (output) => this.chooseOutput(output), { id, hidden: this.info.outputs.length < 2 });
  }
}
