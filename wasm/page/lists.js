// Small helpers for lists that may be too long to spread into a call.

/** @param {number} length */
export function range(length) {
  return Array.from({ length }, (_, i) => i);
}

/**
 * The positions of values, largest first.
 * @param {ArrayLike<number>} values
 */
export function ranked(values) {
  return range(values.length).sort((a, b) => values[b] - values[a]);
}

/** @param {Iterable<number>} values */
export function sum(values) {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/**
 * The least and greatest of the finite values, or two zeros.
 * @param {Iterable<number>[]} lists
 */
export function extent(...lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of lists) {
    for (const value of values) {
      if (!Number.isFinite(value)) continue;
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return low <= high ? [low, high] : [0, 0];
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(high, value));
}
