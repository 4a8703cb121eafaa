// The kernels that sum histograms.
#pragma once

#include "grower.cuh"

constexpr int HISTOGRAM_THREADS = 1024;
// Two threads share a row, each with 16 of a slab's 32 columns.
constexpr int ROWS_AT_ONCE = HISTOGRAM_THREADS / 2;
// Shared memory holds, for each code, the 32 columns' gradients and then their Hessians: 64 KiB.
// So a column has a bank to itself.
constexpr int CODE_WORDS = 64;
constexpr int MIN_SHARE = 2 * FLUSH_ROWS;

// carry makes up in global memory for a 32-bit sum in shared memory that wrapped around. The two
// always add up to the true sum, so no count of rows can overflow.
__device__ inline int32_t wrapped(int32_t before, int32_t value) {
  int32_t after = int32_t(uint32_t(before) + uint32_t(value));
  return (before ^ after) & (value ^ after);
}

__device__ inline void carry(int64_t* total, int32_t before, int32_t value) {
  if (wrapped(before, value) < 0) add_to(total, value < 0 ? -(int64_t(1) << 32) : int64_t(1) << 32);
}

__device__ inline void swap_if(bool swap, uint32_t& a, uint32_t& b) {
  uint32_t first = swap ? b : a;
  b = swap ? a : b;
  a = first;
}

// add_half_row takes its columns in an order of its own, so that a warp's lanes are always on
// 32 different ones.
__device__ inline void add_half_row(int32_t* shared, uint4 codes, int2 pair, Sum* global, int columns) {
  int turn = lane_id() / 2, own = lane_id() % 2 * 16 + turn;
  uint32_t words[4] = {codes.x, codes.y, codes.z, codes.w};
  swap_if(turn & 4, words[0], words[1]);
  swap_if(turn & 4, words[2], words[3]);
  swap_if(turn & 8, words[0], words[2]);
  swap_if(turn & 8, words[1], words[3]);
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
      hessians[i] = atomicAdd(bin + 32, pair.y);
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

// add_rows loads a row one turn before it adds it, and its number two turns before.
__device__ inline void add_rows(int32_t* shared, const int32_t* rows, int count, const uint4* slab, const int2* pairs, Sum* global, int columns) {
  int at = threadIdx.x / 2, last = count - 1;
  if (at >= count) return;
  slab += threadIdx.x % 2;
  int64_t row = rows[at];
  uint4 codes = slab[2 * row];
  int2 pair = pairs[row];
  row = rows[min(at + ROWS_AT_ONCE, last)];
  for (; at < count; at += ROWS_AT_ONCE) {
    uint4 next_codes = slab[2 * row];
    int2 next_pair = pairs[row];
    row = rows[min(at + 2 * ROWS_AT_ONCE, last)];
    add_half_row(shared, codes, pair, global, columns);
    codes = next_codes;
    pair = next_pair;
  }
}

// flush empties shared memory into global. Four lanes fill one 32-byte sector.
__device__ inline void flush(int32_t* shared, Sum* global, int columns) {
  int part = threadIdx.x % 2, column = threadIdx.x / 4 % 32;
#pragma unroll 4
  for (int code = threadIdx.x / 128 * 2 + threadIdx.x / 2 % 2; code < ByteCodes; code += HISTOGRAM_THREADS / 64) {
    int32_t* word = shared + code * CODE_WORDS + part * 32 + column;
    int32_t sum = *word;
    *word = 0;
    if (sum != 0 && column < columns) add_to(&global[column * ByteCodes + code].G + part, sum);
  }
}

// build_histograms lines up the rows of all nodes, slab after slab, and gives each block as many.
KERNEL __launch_bounds__(HISTOGRAM_THREADS) build_histograms(Grower g) {
  DYNAMIC_SHARED(int32_t, shared);
  Frontier frontier = *g.frontier;
  int64_t total = frontier.work * ((g.columns + 31) / 32), share = max((total + gridDim.x - 1) / gridDim.x, int64_t(MIN_SHARE));
  int64_t at = blockIdx.x * share, end = min(at + share, total);
  if (at >= end) return;
  for (int word = threadIdx.x; word < ByteCodes * CODE_WORDS; word += HISTOGRAM_THREADS) shared[word] = 0;
  while (at < end) {
    int slab = int(at / frontier.work);
    int64_t within = at - slab * frontier.work;
    Open open = g.open[last_at_most(frontier.count, within, [&](int place) { return g.open[place].work_before; })];
    int64_t from = within - open.work_before, to = min(from + end - at, int64_t(open.count) + FLUSH_ROWS);
    at += to - from;
    int first = int(max(from - FLUSH_ROWS, int64_t(0))), count = int(to - FLUSH_ROWS) - first;
    if (count <= 0) continue;
    Sum* global = g.histogram(open.slot, slab * 32);
    __syncthreads();
    const uint4* codes = g.slabs + 2 * (int64_t(slab) * g.codes.count - g.codes.first);
    add_rows(shared, g.row_index + open.from + first, count, codes, g.pairs + open.pairs, global, g.columns - slab * 32);
    __syncthreads();
    flush(shared, global, g.columns - slab * 32);
  }
}

// ListBatch is neighbouring lists, whose histograms are built for the whole frontier and not kept.
struct ListBatch {
  // starts holds where each list's bins begin, counted over all lists.
  const int64_t* starts;
  Sum* histograms;
  // frontier_of holds each row's place in the frontier, or -1, tree after tree.
  int16_t* frontier_of;
  int32_t first, count;

  __device__ Sum* histogram(int place, int list) const {
    return histograms + place * (starts[first + count] - starts[first]) + starts[list] - starts[first];
  }
};

// blockIdx.y is the place in the frontier.
KERNEL mark_rows(Grower g, int16_t* frontier_of) {
  Open open = g.open[blockIdx.y];
  if (open.slot == NoSlot) return;
  for (int64_t at = blockIdx.x * blockDim.x + threadIdx.x; at < open.count; at += gridDim.x * blockDim.x) {
    frontier_of[open.tree * g.codes.rows + g.row_index[open.from + at]] = int16_t(blockIdx.y);
  }
}

// blockIdx.x is the list in the batch, and blockIdx.z the tree.
KERNEL build_list_histograms(Grower g, ListBatch batch) {
  int number = batch.first + blockIdx.x;
  List list = g.codes.lists[number];
  const int2* pairs = g.pairs + g.output_of(blockIdx.z) * g.codes.rows;
  for (int64_t at = blockIdx.y * blockDim.x + threadIdx.x; at < list.Count; at += gridDim.y * blockDim.x) {
    int32_t row = g.codes.list_rows[list.Start + at], place = batch.frontier_of[blockIdx.z * g.codes.rows + row];
    if (place < 0) continue;
    Sum* bin = batch.histogram(place, number) + g.codes.list_codes[list.Start + at];
    add_to(&bin->G, pairs[row].x);
    add_to(&bin->H, pairs[row].y);
  }
}
