// The module for wide columns, whose codes take 16 bits. Only a run that has some loads it.
#include "grow_search.cuh"
#include "grow_shares.cuh"

static_assert(PartColumns * sizeof(uint16_t) == sizeof(uint4), "a thread loads a part in one access");

// make_wide_slabs stores the wide columns of each slab row after row.
KERNEL make_wide_slabs(Grower g) {
  follow();
  int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x, rows = g.Codes.Count;
  if (row >= rows) return;
  int parts = g.Wide.SlabParts, slab = blockIdx.y / parts;
  uint32_t words[PartColumns / 2] = {};
#pragma unroll
  for (int i = 0; i < PartColumns; i++) {
    int column = blockIdx.y * PartColumns + i;
    if (column < g.Wide.Columns) words[i / 2] |= uint32_t(g.Codes.Wide[column * rows + row]) << (i % 2 * 16);
  }
  g.Wide.Slabs[(slab * rows + row) * parts + blockIdx.y % parts] = make_uint4(words[0], words[1], words[2], words[3]);
}

// Window is the bins that a pass keeps in shared memory: their gradients, and then their Hessians.
struct Window {
  int32_t* shared;
  Sum* global;
  uint32_t bins;
};

// add_part adds a pair to the bins of a part's columns, if they are in the window. A thread takes the columns in the order
// i ^ turn, so that a code that most rows have meets itself in few lanes. starts has the first bin of each, in that order.
__device__ inline void add_part(Window window, uint4 codes, int2 pair, int turn, const int32_t* starts) {
  uint32_t words[4] = {codes.x, codes.y, codes.z, codes.w};
  reorder(words, turn / 2);
#pragma unroll
  for (int first = 0; first < PartColumns; first += 4) {
    uint32_t bins[4];
    int32_t grads[4] = {}, hessians[4] = {}, any = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      bins[i] = starts[first + i] + __byte_perm(words[(first + i) / 2], 0, (i ^ turn) & 1 ? 0x4432 : 0x4410);
      if (bins[i] >= window.bins) continue;
      grads[i] = atomicAdd(window.shared + bins[i], pair.x);
      hessians[i] = atomicAdd(window.shared + window.bins + bins[i], pair.y);
    }
#pragma unroll
    for (int i = 0; i < 4; i++) any |= wrapped(grads[i], pair.x) | wrapped(hessians[i], pair.y);
    if (any >= 0) continue;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      carry(&window.global[bins[i]].G, grads[i], pair.x);
      carry(&window.global[bins[i]].H, hessians[i], pair.y);
    }
  }
}

__device__ inline void add_wide_rows(const Grower& g, Window window, WidePass pass, const int32_t* rows, int count, const int2* pairs) {
  int parts = g.Wide.SlabParts, part = threadIdx.x % parts, at = threadIdx.x / parts, turn = at % PartColumns;
  int32_t starts[PartColumns];
#pragma unroll
  for (int i = 0; i < PartColumns; i++) {
    int column = (pass.Slab * parts + part) * PartColumns + (i ^ turn);
    // A slab is filled up with columns of zeros, which this puts outside the window.
    starts[i] = column < g.Wide.Columns ? g.Wide.Starts[column] - pass.FirstBin : -1;
  }
  const uint4* slab = g.Wide.Slabs + (int64_t(pass.Slab) * g.Codes.Count - g.Codes.First) * parts + part;
  each_row(rows, count, at, HistogramThreads / parts, slab, parts, pairs, [&](uint4 codes, int2 pair) { add_part(window, codes, pair, turn, starts); });
}

// flush_window empties shared memory into global.
__device__ inline void flush_window(Window window) {
  int part = threadIdx.x % 2;
#pragma unroll 4
  for (uint32_t bin = threadIdx.x / 2; bin < window.bins; bin += HistogramThreads / 2) {
    int32_t* word = window.shared + part * window.bins + bin;
    int32_t sum = *word;
    *word = 0;
    if (sum != 0) add_to(&window.global[bin].G + part, sum);
  }
}

KERNEL __launch_bounds__(HistogramThreads) build_wide_histograms(Grower g) {
  follow();
  DYNAMIC_SHARED(int32_t, shared);
  each_share(g, g.Wide.PassCount, shared, 2 * g.Wide.WindowBins, [&](int number, const OpenNode& open, int first, int count) {
    WidePass pass = g.Wide.Passes[number];
    Window window{shared, wide_histogram_of(g, open.Slot) + pass.FirstBin, uint32_t(pass.Bins)};
    add_wide_rows(g, window, pass, g.RowIndex + open.From + first, count, g.Pairs + open.Pairs);
    __syncthreads();
    flush_window(window);
  });
}

// search_wide gives a block each wide column of each node. It first makes, by subtraction, the histograms that were not built from rows.
KERNEL __launch_bounds__(WideSearchThreads, 2) search_wide(Grower g) {
  follow();
  constexpr int AT_ONCE = 4;
  Frontier frontier = *g.Frontier;
  for (int item = blockIdx.x; item < frontier.Count * g.Wide.Columns; item += gridDim.x) {
    Item own = item_of(item, frontier.Count, g.Wide.Columns);
    int32_t slot = g.OpenNodes[own.place].Slot, sibling = g.OpenNodes[own.place].SiblingSlot, feature = g.Wide.Features[own.column];
    if (slot == NoSlot) continue;
    Sum* bins = histogram_of(g, slot, FirstWide + own.column);
    if (sibling != NoSlot) {
      const Sum* others = histogram_of(g, sibling, FirstWide + own.column);
      int codes = g.Features[feature].Codes;
      for (int first = threadIdx.x; first < codes; first += AT_ONCE * WideSearchThreads) {
        Sum sums[AT_ONCE];
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
          int code = first + i * WideSearchThreads;
          if (code < codes) sums[i] = load_sum(bins + code).Minus(load_sum(others + code));
        }
#pragma unroll
        for (int i = 0; i < AT_ONCE; i++) {
          int code = first + i * WideSearchThreads;
          if (code < codes) store_sum(bins + code, sums[i]);
        }
      }
      __syncthreads();
    }
    search_feature<BlockGroup>(g, frontier.FirstNode + own.place, feature, [&](int code) { return load_sum(bins + code); },
                               &g.Candidates[own.place * kept_columns(g) + g.Columns + own.column]);
  }
}
