// The shapes that come from Go: see wasm/internal/explore, and wasm/internal/content.

/**
 * @typedef {object} Feature
 * @property {string} name
 * @property {string} kind Such as "date" or "number". Empty if it is not known.
 * @property {boolean} categorical
 * @property {string[]} categories Empty when the codes have no names.
 * @property {number} partOf The feature from whose date this one is taken, or -1.
 */

/**
 * @typedef {object} Words What the model's numbers mean. Each list has an entry for each output.
 * @property {string[]} prediction
 * @property {string[]} margin
 * @property {string[]} leafMultiplies Empty where a leaf multiplies nothing.
 * @property {boolean} multiclass
 * @property {boolean} probabilities
 * @property {boolean} marginIsPrediction
 */

/**
 * @typedef {object} Summary
 * @property {string} objective
 * @property {Words} words
 * @property {Purpose} purpose
 * @property {Feature[]} features
 * @property {boolean} named Whether the features' names are the model's own.
 * @property {string[]} outputs
 * @property {string[]} classes
 * @property {Int32Array} roundEnds
 * @property {number} bestRounds
 * @property {number} leaves
 * @property {number} depth
 * @property {Float64Array} treeGain
 * @property {Int32Array} treeOutput -1 for a tree with vector leaves.
 * @property {Use} use That of the rounds that the model predicts from.
 * @property {boolean} decimalComma
 * @property {{classes: string[], threshold: number, stored: boolean}} decision Of two classes the second is chosen above the threshold.
 */

/** @typedef {Record<"splits" | "gain" | "cover" | "low" | "high" | "typical", Float64Array>} Use */

/**
 * @typedef {object} TreeColumns
 * @property {number} weight
 * @property {Int32Array} left
 * @property {Int32Array} right
 * @property {Int32Array} feature
 * @property {Float32Array} threshold
 * @property {Float32Array} gain
 * @property {Float32Array} cover
 * @property {Uint8Array} missingLeft
 * @property {Uint8Array} categorical
 * @property {Int32Array} categoryStarts
 * @property {Int32Array} categories
 * @property {number} width Values per node.
 * @property {Float32Array} values
 */

/**
 * @typedef {object} Split
 * @property {number} feature
 * @property {number} threshold
 * @property {boolean} categorical
 * @property {Int32Array} categories The codes that go right.
 * @property {boolean} missingLeft
 */

/**
 * @typedef {object} Splits
 * @property {number} count
 * @property {number} apart How many splits set the category apart.
 * @property {(Split & {tree: number, node: number, depth: number, gain: number, cover: number})[]} best
 * @property {Float32Array} points Each threshold or category code that is used, ascending.
 * @property {Float64Array} gains
 * @property {Int32Array} counts
 */

/**
 * @typedef {object} Prediction
 * @property {Float32Array} values
 * @property {Float32Array} margins
 * @property {number} class The one that a classifier chooses.
 * @property {Int32Array} leaves One for every tree of the model.
 * @property {Float32Array} running The margins before the first round and after each.
 */

/** @typedef {{name: string, kind: string, missing: boolean, onlyMissing: boolean, low: number, high: number, categories: string[], except: boolean}} Condition */
/** @typedef {{value: number, label: string}} Tick */
/** @typedef {{row: Float32Array, start: Float32Array, allRounds: boolean}} Query */
/** @typedef {{x: Float64Array, y: Float64Array, width: number, height: number}} Layout */

/**
 * @typedef {object} Sample
 * @property {string} name
 * @property {ArrayLike<number>} numbers Where each row is in its file, counting from 1.
 * @property {Float32Array} values
 * @property {Float32Array} starts Start margins, if the rows have them.
 * @property {string[]} labels
 * @property {string[]} unknown The names of the categories that the model does not know, and so reads as missing.
 * @property {Int32Array} unknownAt Their places in values.
 * @property {ArrayLike<number>} columns Each feature's column in the rows' source, or -1 if that lacks it.
 */

/**
 * @typedef {{name: string, file: Blob} | {name: string, cells: Uint8Array, width: number, numbers: ArrayLike<number>}} Source
 * Rows as their cells, which each model reads in its own way.
 */

/** @typedef {{startColumns: string[], compared: boolean}} ReadOptions */
/** @typedef {Pick<Sample, "starts" | "labels" | "unknown" | "unknownAt" | "columns"> & {rows: number, sample: Float32Array, notes: string[]}} Read */

/**
 * @typedef {object} Run
 * @property {string} device
 * @property {number} firstRound
 * @property {number} seconds
 * @property {{dataset: string, metric: string, values: (number | null)[]}[]} curves
 * @property {boolean} onDevice
 * @property {number} peak
 * @property {{seconds: number, rounds: number, phase: string, bytes?: Record<string, number>}[]} memory
 */

/**
 * @typedef {object} Content
 * @property {string} title
 * @property {Run | null} run
 * @property {object | null} performance A PerformanceReport, with null for NaN.
 * @property {{name: string, numbers: number[], values: string, starts: string, labels: string[], startColumns: string[], unknown: string[], unknownAt: number[]} | null} rows
 */

/**
 * @typedef {object} Commands
 * @property {(name: string, file: Uint8Array) => TrainingFile} openTable The trainer's, like the next four.
 * @property {(settings: string) => void} startRun
 * @property {() => TrainingProgress} advance
 * @property {() => TrainingProgress} stopRun
 * @property {() => TrainingOutcome} outcome
 * @property {(file: File) => Summary} load
 * @property {(piece: Uint8Array) => void} addPiece
 * @property {() => void} loadPieces
 * @property {() => Summary} summary
 * @property {(feature: number, output: number) => Trend} trend
 * @property {() => {names: string[], recorded: number}} labelColumns
 * @property {() => number} predictFile
 * @property {(label: string, features: Int32Array) => PerformanceReport} performance
 * @property {(index: number) => TreeColumns} tree
 * @property {(tree: number, node: number) => Condition[]} rule
 * @property {(upper: Int32Array, lower: Int32Array, widths: Float32Array, heights: Float32Array, nodeGap: number, levelGap: number) => Layout} layout
 * @property {(query: Query) => Prediction} predict
 * @property {(query: Query, part: number) => {contribs: Float32Array, parts: number}} explain
 * @property {(query: Query, feature: number, points: Float32Array) => {values: Float32Array, margins: Float32Array}} sweep
 * @property {(query: {feature: number, category: number, onlyApart: boolean, output: number, allRounds: boolean, limit: number}) => Splits} splits
 * @property {(output: number) => Use} use
 * @property {(row: Float32Array) => Float32Array} fillParts
 * @property {(feature: number, values: Float32Array) => void} spell
 * @property {(feature: number, text: string, plain: boolean) => {value: number, valid: boolean}} parse
 * @property {(feature: number, low: number, high: number, count: number) => Tick[]} ticks
 * @property {(file: Uint8Array, options: ReadOptions) => Read} readCSV
 * @property {(cells: Uint8Array, width: number, options: ReadOptions) => Read} readCells
 * @property {(rows: Pick<Sample, "values" | "starts" | "unknown" | "unknownAt"> & {startColumns: string[]}) => Uint8Array} writeCells
 * @property {(first: number, allRounds: boolean, contribs: boolean) => {text: Uint8Array, next: number}} scoreCSV
 */

/**
 * @typedef {object} State
 * @property {string} view
 * @property {number} tree
 * @property {number} node -1 for none, as in the next three.
 * @property {number} row
 * @property {number} feature
 * @property {number} category
 * @property {Map<number, number>} edits The values that differ from the row's, by feature.
 * @property {Map<number, string>} unknown For an edit to a category that the model does not know, its name.
 * @property {Map<number, number>} otherEdits The edits to features that only the second model has, by its numbering.
 * @property {Set<number>} locked The features that the search for changes leaves alone.
 * @property {number} only The output to whose trees the views are limited, or -1.
 * @property {number} output
 * @property {boolean} followBest Whether the output follows the most likely class, until the user picks one.
 * @property {boolean} allRounds
 * @property {boolean} path Whether the tree shows the row's path.
 */

/** @typedef {{element: HTMLElement, refresh: () => void}} View */
