// The search for a threshold. A group takes one feature of one node, and reads its histogram through bin(code).
#pragma once

#include "grow_groups.cuh"

// search_numeric gives each thread a run of bins, and leaves the best threshold of its run in best.
// An empty bin is skipped: it only repeats the split before it.
template <class Group, class Bins>
__device__ inline void search_numeric(Grower& g, Node* node, int32_t feature, int codes, Bins bin, Split* best) {
  int each = (codes + Group::Size - 1) / Group::Size, from = Group::id() * each, to = min(from + each, codes);
  Sum missing = bin(0), own{}, total{};
  for (int code = from; code < to; code++) own = own.Plus(bin(code));
  Sum below = Group::before(own, &total).Minus(missing);
  // Each thread first finds its next bin that has rows, so that the lanes score their thresholds together.
  for (int code = from; code < to; code++) {
    Sum sum = bin(code);
    while (sum.IsZero() && ++code < to) sum = bin(code);
    if (code == to) break;
    below = below.Plus(sum);
    ConsiderThreshold(&g.Rules, node, g.Features, feature, code + 1, below, missing, best);
  }
}

// search_random_threshold tries one threshold. The threads agree on each figure by summing their parts of it.
template <class Group, class Bins>
__device__ inline void search_random_threshold(Grower& g, Node* node, int32_t feature, int codes, Bins bin, Split* best) {
  int each = (codes + Group::Size - 1) / Group::Size, from = max(Group::id() * each, 1), to = min((Group::id() + 1) * each, codes);
  int lowest = 0, highest = 0;
  for (int code = from; code < to; code++) {
    if (bin(code).IsZero()) continue;
    if (lowest == 0) lowest = code;
    highest = code;
  }
  // Only the first thread that has any rows gives its lowest code, and only the last its highest.
  Sum occupied{}, ends{}, own{}, below{};
  int64_t earlier = Group::before(Sum{lowest > 0, 0}, &occupied).G;
  if (occupied.G == 0) return;
  Group::before(Sum{earlier == 0 ? lowest : 0, earlier == occupied.G - 1 ? highest : 0}, &ends);
  int limit = RandomLimit(node, feature, int32_t(ends.G), int32_t(ends.H), bin(0));
  for (int code = from; code < min(to, limit); code++) own = own.Plus(bin(code));
  Group::before(own, &below);
  if (Group::id() == 0) ConsiderThreshold(&g.Rules, node, g.Features, feature, limit, below, bin(0), best);
}
