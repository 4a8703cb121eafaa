// The kernel that searches the byte columns.
#pragma once

#include "grow_search.cuh"

// search_columns gives a warp each column of each node. It first makes, by subtraction, the histograms that were not built from rows.
KERNEL __launch_bounds__(SearchThreads) search_columns(Grower g) {
  follow();
  // A gap after every eight bins spreads the lanes' runs over the banks.
  __shared__ longlong2 staged[SearchThreads / WARP][ByteCodes + ByteCodes / 8];
  auto stage = [&](int code) { return reinterpret_cast<Sum*>(&staged[warp_id()][code + code / 8]); };
  Frontier frontier = *g.Frontier;
  int warps = gridDim.x * (SearchThreads / WARP);
  for (int item = blockIdx.x * (SearchThreads / WARP) + warp_id(); item < frontier.Count * g.Columns; item += warps) {
    auto [place, column] = item_of(item, frontier.Count, g.Columns);
    int32_t slot = g.OpenNodes[place].Slot, sibling = g.OpenNodes[place].SiblingSlot;
    if (slot == NoSlot) continue;
    Sum* bins = slot_of(g, slot) + column * ByteCodes;
    Sum sums[ByteCodes / WARP];
#pragma unroll
    for (int i = 0; i < ByteCodes / WARP; i++) sums[i] = load_sum(bins + i * WARP + lane_id());
    if (sibling != NoSlot) {
#pragma unroll
      for (int i = 0; i < ByteCodes / WARP; i++) sums[i] = sums[i].Minus(load_sum(slot_of(g, sibling) + column * ByteCodes + i * WARP + lane_id()));
#pragma unroll
      for (int i = 0; i < ByteCodes / WARP; i++) store_sum(bins + i * WARP + lane_id(), sums[i]);
    }
    __syncwarp();
#pragma unroll
    for (int i = 0; i < ByteCodes / WARP; i++) store_sum(stage(i * WARP + lane_id()), sums[i]);
    __syncwarp();
    search_feature<WarpGroup>(g, frontier.FirstNode + place, g.ColumnFeatures[column], [&](int code) { return load_sum(stage(code)); },
                              &g.Candidates[place * kept_columns(g) + column]);
  }
}
