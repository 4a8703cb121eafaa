// The module for features that are stored as lists. Only a run that has some loads it.
#include "grow_search.cuh"

// mark_rows notes each row's place in the frontier, which is blockIdx.y.
KERNEL mark_rows(Grower g, int16_t* frontier_of) {
  follow();
  OpenNode open = g.OpenNodes[blockIdx.y];
  if (open.Slot == NoSlot) return;
  for (int64_t at = blockIdx.x * blockDim.x + threadIdx.x; at < open.Count; at += gridDim.x * blockDim.x) {
    frontier_of[open.Tree * g.Codes.Rows + g.RowIndex[open.From + at]] = int16_t(blockIdx.y);
  }
}

// blockIdx.x is the list in the batch, and blockIdx.z the tree. Two neighbouring threads take an entry's gradient
// and its Hessian, so that both additions travel in one request.
KERNEL build_list_histograms(Grower g, ListBatch batch) {
  follow();
  int number = batch.First + blockIdx.x;
  List list = g.Codes.Lists[number];
  const int2* pairs = g.Pairs + output_of(g, blockIdx.z) * g.Codes.Rows;
  int part = threadIdx.x % 2;
  for (int64_t at = (blockIdx.y * blockDim.x + threadIdx.x) / 2; at < list.Count; at += gridDim.y * blockDim.x / 2) {
    int32_t row = g.Codes.ListRows[list.Start + at], place = batch.FrontierOf[blockIdx.z * g.Codes.Rows + row];
    if (place < 0) continue;
    Sum* bin = histogram_of(batch, place, number) + g.Codes.ListCodes[list.Start + at];
    add_to(&bin->G + part, part ? pairs[row].y : pairs[row].x);
  }
}

// search_lists searches a batch of lists. It first adds the rows that a list leaves out to the bin of their code.
KERNEL __launch_bounds__(SearchThreads) search_lists(Grower g, ListBatch batch) {
  follow();
  Frontier frontier = *g.Frontier;
  int item = blockIdx.x * (SearchThreads / WARP) + warp_id(), place = item / batch.Count, list = batch.First + item % batch.Count;
  if (place >= frontier.Count || g.OpenNodes[place].Slot == NoSlot) return;
  int32_t id = frontier.FirstNode + place, feature = g.ListFeatures[list];
  Sum* bins = histogram_of(batch, place, list);
  Sum listed{};
  for (int code = lane_id(); code < g.Features[feature].Codes; code += WARP) listed = listed.Plus(load_sum(bins + code));
  Sum absent = g.Nodes[id].Sum.Minus(warp_total(listed));
  __syncwarp();
  if (lane_id() == 0) bins[g.Codes.Lists[list].Absent] = bins[g.Codes.Lists[list].Absent].Plus(absent);
  __syncwarp();
  search_feature<WarpGroup>(g, id, feature, [&](int code) { return load_sum(bins + code); }, &g.Candidates[item]);
}
