// One tree: its nodes, their relations, and which of them are unfolded.
import { extent } from "./lists.js";
import { yesIsLeft } from "./words.js";

export class Tree {
  /**
   * @param {number} index
   * @param {TreeColumns} columns
   */
  constructor(index, columns) {
    const size = columns.left.length;
    this.index = index;
    /** @type {TreeColumns} */
    this.columns = columns;
    /** The child for the answer "yes", which is drawn above the other; -1 in a leaf. */
    this.yes = new Int32Array(size).fill(-1);
    this.no = new Int32Array(size).fill(-1);
    this.parent = new Int32Array(size).fill(-1);
    /** -1 for the deleted nodes that XGBoost leaves in a pruned tree. */
    this.level = new Int32Array(size).fill(-1);
    this.leaves = new Int32Array(size);
    /** What a leaf adds (the largest entry of a vector), or the mean of that below a split. */
    this.value = new Float64Array(size);
    this.open = new Uint8Array(size);
    /** Parents before their children. */
    this.nodes = [0];
    this.level[0] = 0;
    for (const node of this.nodes) {
      if (this.isLeaf(node)) continue;
      const children = [columns.left[node], columns.right[node]];
      [this.yes[node], this.no[node]] = yesIsLeft(this.split(node)) ? children : children.reverse();
      for (const child of children) {
        this.parent[child] = node;
        this.level[child] = this.level[node] + 1;
        this.nodes.push(child);
      }
    }
    for (const node of [...this.nodes].reverse()) {
      const [yes, no] = [this.yes[node], this.no[node]];
      const yesShare = columns.cover[yes] / (columns.cover[yes] + columns.cover[no]) || 0.5;
      this.leaves[node] = yes < 0 ? 1 : this.leaves[yes] + this.leaves[no];
      this.value[node] =
        yes < 0
          ? this.adds(node).reduce((a, b) => (Math.abs(b) > Math.abs(a) ? b : a))
          : yesShare * this.value[yes] + (1 - yesShare) * this.value[no];
    }
    this.depth = extent(this.level)[1];
    this.largestLeaf = extent(this.value.map(Math.abs))[1];
  }

  /** @param {number} node */
  has(node) {
    return this.level[node] >= 0;
  }

  /** @param {number} node */
  isLeaf(node) {
    return this.columns.left[node] < 0;
  }

  /** @param {number} node @returns {Split} */
  split(node) {
    const c = this.columns;
    return {
      feature: c.feature[node],
      threshold: c.threshold[node],
      categorical: c.categorical[node] === 1,
      categories: c.categories.subarray(c.categoryStarts[node], c.categoryStarts[node + 1]),
      missingLeft: c.missingLeft[node] === 1,
    };
  }

  /**
   * What a leaf adds to the margins: one number, or one for each output.
   * @param {number} node
   */
  adds(node) {
    const { values, width, weight } = this.columns;
    return Array.from(values.subarray(node * width, (node + 1) * width), (value) => value * weight);
  }

  /**
   * The node's part of the root's cover, or NaN if the file holds no covers.
   * @param {number} node
   */
  share(node) {
    return this.columns.cover[node] / this.columns.cover[0];
  }

  /**
   * The nodes from the root to this one.
   * @param {number} node
   */
  lineage(node) {
    const nodes = [];
    for (let at = node; at >= 0; at = this.parent[at]) nodes.push(at);
    return nodes.reverse();
  }

  /**
   * The splits on the way to a node, and the side taken at each.
   * @param {number} node
   */
  steps(node) {
    return this.lineage(node)
      .slice(1)
      .map((child) => {
        const parent = this.parent[child];
        return { split: this.split(parent), yes: this.yes[parent] === child };
      });
  }

  /** @param {number} depth */
  unfoldTo(depth) {
    for (const node of this.nodes) this.open[node] = Number(this.level[node] < depth && !this.isLeaf(node));
  }

  /**
   * Unfolds what hides a node, and reports whether anything did.
   * @param {number} node
   */
  reveal(node) {
    const closed = this.lineage(this.parent[node]).filter((ancestor) => !this.open[ancestor]);
    for (const ancestor of closed) this.open[ancestor] = 1;
    return closed.length > 0;
  }

  /** The nodes that no fold hides, level by level and from top to bottom. */
  shown() {
    const nodes = [0];
    for (const node of nodes) if (this.open[node]) nodes.push(this.yes[node], this.no[node]);
    return nodes;
  }
}
