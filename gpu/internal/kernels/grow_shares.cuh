// What the kernels that sum histograms in shared memory have in common.
#pragma once

#include "grower.cuh"

// MIN_SHARE is the least work, in rows, that is worth a block.
constexpr int MIN_SHARE = FLUSH_ROWS;

// wrapped is negative if adding value to before overflows.
__device__ inline int32_t wrapped(int32_t before, int32_t value) {
  int32_t after = int32_t(uint32_t(before) + uint32_t(value));
  return (before ^ after) & (value ^ after);
}

// carry makes up in global memory for a 32-bit sum in shared memory that wrapped around. The two
// always add up to the true sum, so no count of rows can overflow.
__device__ inline void carry(int64_t* total, int32_t before, int32_t value) {
  if (wrapped(before, value) < 0) add_to(total, value < 0 ? -(int64_t(1) << 32) : int64_t(1) << 32);
}

__device__ inline void swap_if(bool swap, uint32_t& a, uint32_t& b) {
  uint32_t first = swap ? b : a;
  b = swap ? a : b;
  a = first;
}

// reorder moves word i to place i ^ turn, for a turn below 4. Indexing by turn would put the words in slow memory.
__device__ inline void reorder(uint32_t (&words)[4], int turn) {
  swap_if(turn & 1, words[0], words[1]);
  swap_if(turn & 1, words[2], words[3]);
  swap_if(turn & 2, words[0], words[2]);
  swap_if(turn & 2, words[1], words[3]);
}

// each_row calls add with the codes and the pair of every step-th row from at on. A row of the slab has so many parts.
// It hides the wait for memory: while it adds one row, it loads the next, and the number of the one after.
template <class Add>
__device__ inline void each_row(const int32_t* rows, int count, int at, int step, const uint4* slab, int parts, const int2* pairs, Add add) {
  int last = count - 1;
  if (at >= count) return;
  int64_t row = rows[at];
  uint4 codes = slab[parts * row];
  int2 pair = pairs[row];
  row = rows[min(at + step, last)];
  for (; at < count; at += step) {
    uint4 next_codes = slab[parts * row];
    int2 next_pair = pairs[row];
    row = rows[min(at + 2 * step, last)];
    add(codes, pair);
    codes = next_codes;
    pair = next_pair;
  }
}

// each_share lines up the rows of all nodes, pass after pass, and gives each block an equal share of them. It calls
// sum(pass, node, first, count) for each run of a node's rows. That finds so many words of shared memory zero, and leaves them so.
template <class SumRows>
__device__ inline void each_share(const Grower& g, int passes, int32_t* shared, int words, SumRows sum) {
  Frontier frontier = *g.Frontier;
  int64_t total = frontier.Work * passes, share = max((total + gridDim.x - 1) / gridDim.x, int64_t(MIN_SHARE));
  int64_t at = blockIdx.x * share, end = min(at + share, total);
  if (at >= end) return;
  for (int word = threadIdx.x; word < words; word += HistogramThreads) shared[word] = 0;
  while (at < end) {
    int pass = int(at / frontier.Work);
    int64_t within = at - pass * frontier.Work;
    OpenNode open = g.OpenNodes[last_at_most(frontier.Count, within, [&](int place) { return g.OpenNodes[place].WorkBefore; })];
    int64_t from = within - open.WorkBefore, to = min(from + end - at, int64_t(open.Count) + FLUSH_ROWS);
    at += to - from;
    int first = int(max(from - FLUSH_ROWS, int64_t(0))), count = int(to - FLUSH_ROWS) - first;
    if (count <= 0) continue;
    __syncthreads();
    sum(pass, open, first, count);
  }
}
