// The step that chooses the rows that a tree learns from.
#pragma once

#include "grow_chunks.cuh"

__device__ inline bool keeps_all_rows(const Rules& rules) { return rules.SampleBelow >> 32 != 0; }

// sampled_count is how many rows of the page sample_rows has kept for a tree.
__device__ inline int32_t sampled_count(const Grower& g, int32_t tree) {
  return int32_t(keeps_all_rows(g.Rules) ? g.Codes.Count : root_count(g, tree));
}

// sample_rows lists the page's rows that tree blockIdx.y learns from, and sums their pairs. It also
// empties the slot of the root's histogram.
KERNEL __launch_bounds__(ChunkThreads) sample_rows(Grower g) {
  follow();
  int32_t tree = blockIdx.y, count = g.Codes.Count, end = g.Codes.First + count;
  if (tree >= g.Control->Trees) return;
  if (g.Page == 0) clear_slot(g, tree, blockIdx.x, gridDim.x);
  uint64_t key = RowsKey(TreeKey(&g.Rules, g.Control->Round, g.Control->FirstTree + tree));
  const int2* pairs = g.Pairs + output_of(g, tree) * g.Codes.Rows;
  int32_t* out = g.RowIndex + index_start(g, tree, 0);
  bool all = keeps_all_rows(g.Rules);
  Sum sum{};
  for (int64_t first = blockIdx.x * ChunkRows; first < count; first += gridDim.x * ChunkRows) {
    int32_t rows[CHUNK_STEPS];
    int sides[CHUNK_STEPS];
#pragma unroll
    for (int step = 0; step < CHUNK_STEPS; step++) {
      rows[step] = g.Codes.First + int32_t(first) + chunk_place(step);
      sides[step] = rows[step] < end && (all || g.Rules.ByGradient || RowSampled(&g.Rules, key, rows[step])) ? 0 : NOWHERE;
      int2 pair = sides[step] == 0 ? pairs[rows[step]] : make_int2(0, 0);
      // Sampling by gradient has made the pairs of the rows that it leaves out 0.
      if (g.Rules.ByGradient && (pair.x | pair.y) == 0) sides[step] = NOWHERE;
      sum = sum.Plus(Sum{pair.x, pair.y});
    }
    if (!all) {
      scatter_rows(rows, sides, &root_count(g, tree), out + g.Codes.First, count);
      continue;
    }
#pragma unroll
    for (int step = 0; step < CHUNK_STEPS; step++) {
      if (sides[step] == 0) out[rows[step]] = rows[step];
    }
  }
  Sum total{};
  block_before(sum.G, &total.G);
  block_before(sum.H, &total.H);
  if (threadIdx.x == 0) {
    add_to(&g.RootSums[tree].G, total.G);
    add_to(&g.RootSums[tree].H, total.H);
  }
}
