// The kernel that sums the histograms of byte columns.
#pragma once

#include "grow_shares.cuh"

static_assert(SlabColumns == WARP && SlabColumns == 2 * sizeof(uint4), "a lane takes a column, and a thread half a row");

// Two threads share a row, each with 16 of a slab's 32 columns.
constexpr int ROWS_AT_ONCE = HistogramThreads / 2;

// add_half_row adds a pair to the bins of half a slab's columns. Each lane goes through its columns in
// another order, so that at any moment a warp's lanes are on 32 different columns, and so banks.
__device__ inline void add_half_row(int32_t* shared, uint4 codes, int2 pair, Sum* global, int columns) {
  int turn = lane_id() / 2, own = lane_id() % 2 * (SlabColumns / 2) + turn;
  uint32_t words[4] = {codes.x, codes.y, codes.z, codes.w};
  reorder(words, turn / 4);
#pragma unroll
  for (int word = 0; word < 4; word++) {
    uint32_t ordered = __byte_perm(words[word], 0, 0x3210 ^ (turn & 3) * 0x1111), offsets[4];
    int32_t grads[4], hessians[4], any = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      // The code becomes the second byte of the offset, and the column the first.
      offsets[i] = __byte_perm(ordered, (own ^ (4 * word + i)) * 4, 0x5504 | i << 4);
      int32_t* bin = reinterpret_cast<int32_t*>(reinterpret_cast<char*>(shared) + offsets[i]);
      grads[i] = atomicAdd(bin, pair.x);
      hessians[i] = atomicAdd(bin + SlabColumns, pair.y);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) any |= wrapped(grads[i], pair.x) | wrapped(hessians[i], pair.y);
    if (any >= 0) continue;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int column = offsets[i] % 256 / 4;
      if (column >= columns) continue;
      Sum* bin = global + column * ByteCodes + offsets[i] / 256;
      carry(&bin->G, grads[i], pair.x);
      carry(&bin->H, hessians[i], pair.y);
    }
  }
}

// flush empties shared memory into global. Four lanes fill one 32-byte sector, which has two bins of a column.
// They read four columns in different orders, so as to be on different banks.
__device__ inline void flush(int32_t* shared, Sum* global, int columns) {
  int turn = lane_id() % 4, first = lane_id() - turn;
#pragma unroll
  for (int at = 2 * warp_id(); at < ByteCodes; at += 2 * HistogramThreads / WARP) {
    // Blocks start at different codes, so that they do not queue for the same bins.
    int code = (at + 2 * 37 * blockIdx.x) % ByteCodes;
    uint32_t sums[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int32_t* word = shared + code * CodeWords + turn * SlabColumns + first + (i ^ turn);
      sums[i] = *word;
      *word = 0;
    }
    reorder(sums, turn);
#pragma unroll
    for (int i = 0; i < 4; i++) {
      if (sums[i] != 0 && first + i < columns) add_to(&global[(first + i) * ByteCodes + code].G + turn, int32_t(sums[i]));
    }
  }
}

// build_histograms makes a pass for each slab.
KERNEL __launch_bounds__(HistogramThreads) build_histograms(Grower g) {
  follow();
  DYNAMIC_SHARED(int32_t, shared);
  int slabs = (g.Columns + SlabColumns - 1) / SlabColumns;
  each_share(g, slabs, shared, ByteCodes * CodeWords, [&](int slab, const OpenNode& open, int first, int count) {
    Sum* global = slot_of(g, open.Slot) + slab * SlabColumns * ByteCodes;
    int columns = g.Columns - slab * SlabColumns;
    const uint4* halves = g.Slabs + 2 * (int64_t(slab) * g.Codes.Count - g.Codes.First) + threadIdx.x % 2;
    each_row(g.RowIndex + open.From + first, count, threadIdx.x / 2, ROWS_AT_ONCE, halves, 2, g.Pairs + open.Pairs,
             [&](uint4 codes, int2 pair) { add_half_row(shared, codes, pair, global, columns); });
    __syncthreads();
    flush(shared, global, columns);
  });
}
