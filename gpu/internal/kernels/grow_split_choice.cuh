// The step that chooses among the candidate splits of a node.
#pragma once

#include "grow_split_categorical.cuh"

// choose_splits keeps the best of each node's candidates. It runs once for the columns, with an empty
// batch, and once for each batch of lists. The last of these runs decides whether the node splits.
KERNEL __launch_bounds__(ChooseThreads) choose_splits(Grower g, ListBatch batch, bool last) {
  follow();
  Frontier frontier = *g.Frontier;
  int count = batch.Count > 0 ? batch.Count : kept_columns(g);
  for (int place = blockIdx.x; place < frontier.Count; place += gridDim.x) {
    if (g.OpenNodes[place].Slot == NoSlot) continue;
    int32_t id = frontier.FirstNode + place;
    Split earlier = g.Nodes[id].Best;
    Candidate best = best_candidate(g.Candidates + place * count, count);
    if (!Better(&best.Split, &earlier)) {
      best.Split = earlier;
    } else if (best.Split.Kind != Threshold) {
      int32_t column = g.Features[best.Split.Feature].Column;
      const Sum* bins = column >= 0 ? histogram_of(g, g.OpenNodes[place].Slot, column) : histogram_of(batch, place, ~column);
      write_set(g, id, best, [&](int code) { return load_sum(bins + code); });
    }
    if (threadIdx.x != 0) continue;
    g.Nodes[id].Best = best.Split;
    if (last) AcceptSplit(&g.Rules, &g.Nodes[id], &best.Split);
  }
}
