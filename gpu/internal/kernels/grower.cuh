// What the kernels that grow trees share. gpu/internal/abi/growabi describes the structs.
#pragma once

#include "growabi.cuh"
#include "warp.cuh"

using binningabi::SlabColumns;
using namespace growabi;
using namespace treemath;

// Each time that a block starts on a histogram, it must flush it afterwards. That costs as much as adding FLUSH_ROWS rows.
constexpr int FLUSH_ROWS = 1024;

// column_of returns a byte column. Index it by the row's number in the whole set, not in the page.
__device__ inline const uint8_t* column_of(const Codes& codes, int32_t column) {
  return codes.Bytes + (int64_t(column) * codes.Count - codes.First);
}

__device__ inline const uint16_t* wide_column_of(const Codes& codes, int32_t column) {
  return codes.Wide + (int64_t(column - FirstWide) * codes.Count - codes.First);
}

// code_at takes any Feature.Column.
__device__ inline int32_t code_at(const Codes& codes, int32_t column, int32_t row) {
  if (uint32_t(column) < FirstWide) return column_of(codes, column)[row];
  if (column >= FirstWide) return wide_column_of(codes, column)[row];
  return ListedCode(codes.Lists[~column], codes.ListRows, codes.ListCodes, int32_t(codes.Rows), row);
}

__device__ inline const Task* tasks_of(const Grower& g, int step) { return reinterpret_cast<const Task*>(g.Control + 1) + g.Control->StepStarts[step]; }
__device__ inline int task_count(const Grower& g, int step) { return g.Control->StepStarts[step + 1] - g.Control->StepStarts[step]; }

__device__ inline Span& span_of(const Grower& g, int32_t node) { return g.Spans[int64_t(node) * g.Pages + g.Page]; }
__device__ inline uint64_t& root_count(const Grower& g, int32_t tree) { return g.RootCounts[int64_t(tree) * g.Pages + g.Page]; }
__device__ inline int64_t index_start(const Grower& g, int32_t tree, int32_t depth) { return (2 * tree + depth % 2) * g.Codes.Rows; }
__device__ inline int32_t output_of(Grower& g, int32_t tree) { return OutputOf(&g.Rules, g.Control->FirstTree + tree, g.ParallelTrees); }

// kept_columns counts the byte and wide columns, whose histograms are kept in slots.
__device__ inline int kept_columns(const Grower& g) { return g.Columns + g.Wide.Columns; }

__device__ inline Sum* slot_of(const Grower& g, int32_t slot) { return g.Histograms + slot * g.SlotBins; }
__device__ inline Sum* wide_histogram_of(const Grower& g, int32_t slot) { return slot_of(g, slot) + g.Columns * ByteCodes; }

// histogram_of takes the Feature.Column of a byte or wide column.
__device__ inline Sum* histogram_of(const Grower& g, int32_t slot, int32_t column) {
  return column < FirstWide ? slot_of(g, slot) + column * ByteCodes : wide_histogram_of(g, slot) + g.Wide.Starts[column - FirstWide];
}

__device__ inline Sum* histogram_of(const ListBatch& batch, int place, int list) {
  const int64_t* starts = batch.Starts;
  return batch.Histograms + place * (starts[batch.First + batch.Count] - starts[batch.First]) + starts[list] - starts[batch.First];
}

__device__ inline void add_to(int64_t* total, int64_t value) { atomicAdd(reinterpret_cast<uint64_t*>(total), uint64_t(value)); }

__device__ inline Sum warp_total(Sum sum) { return Sum{warp_total(sum.G), warp_total(sum.H)}; }

// load_sum and store_sum move a bin in one access.
static_assert(sizeof(longlong2) == SumBytes, "a bin must be one longlong2");

__device__ inline Sum load_sum(const Sum* at) {
  longlong2 both = *reinterpret_cast<const longlong2*>(at);
  return Sum{both.x, both.y};
}

__device__ inline void store_sum(Sum* at, Sum sum) { *reinterpret_cast<longlong2*>(at) = make_longlong2(sum.G, sum.H); }

// clear_slot empties this block's part of the histograms in a slot.
__device__ inline void clear_slot(const Grower& g, int32_t slot, int64_t part, int64_t parts) {
  Sum* bins = slot_of(g, slot);
  for (int64_t bin = part * blockDim.x + threadIdx.x; bin < g.SlotBins; bin += parts * blockDim.x) store_sum(bins + bin, Sum{});
}
