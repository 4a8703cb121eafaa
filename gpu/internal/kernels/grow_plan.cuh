// The kernels that make nodes and share out the work of a step. They run
// once for each page: the nodes come out the same each time.
#pragma once

#include "grow_sample_rows.cuh"

__device__ inline void place_node(Grower& g, int32_t id, Node node) {
  g.Nodes[id] = node;
  FlatNode leaf{};
  leaf.Value = LeafValue(&node, g.Control->Eta);
  g.FlatNodes[id] = leaf;
}

// store_open_nodes has each thread store its node, from place first of the frontier on, and adds their cost to work.
__device__ inline void store_open_nodes(Grower& g, int first, int count, OpenNode open, int64_t* work) {
  int place = first + threadIdx.x;
  bool built = place < count && open.Slot != NoSlot && open.SiblingSlot == NoSlot;
  int64_t before = *work;
  open.WorkBefore = before + block_before(int64_t(built ? open.Count + FLUSH_ROWS : 0), work);
  if (place < count) g.OpenNodes[place] = open;
}

KERNEL __launch_bounds__(PlanThreads) init_roots(Grower g) {
  follow();
  int trees = g.Control->Trees;
  int64_t work = 0;
  for (int first = 0; first < trees; first += PlanThreads) {
    int32_t tree = first + threadIdx.x;
    OpenNode open{};
    if (tree < trees) {
      int32_t output = output_of(g, tree);
      int32_t count = sampled_count(g, tree);
      Scale scale = NewScale(&g.Rules, g.Magnitudes[2 * output].Multiplier(), HessMultiplier(&g.Rules, g.Magnitudes, output));
      double strength = NoiseStrength(&g.Rules, g.Control->Round, g.Control->Eta, g.ParallelTrees);
      if (strength > 0) scale.Noise = Noise(&scale, g.Spreads[output], strength);
      place_node(g, tree, Root(&g.Rules, scale, g.RootSums[tree], TreeKey(&g.Rules, g.Control->Round, g.Control->FirstTree + tree), tree));
      span_of(g, tree) = Span{g.Codes.First, count};
      open = OpenNode{0, index_start(g, tree, 0) + g.Codes.First, output * g.Codes.Rows, count, tree, NoSlot, tree};
    }
    store_open_nodes(g, first, trees, open, &work);
  }
  if (threadIdx.x == 0) *g.Frontier = Frontier{work, 0, trees};
}

__device__ inline void lay_out_partitions(Grower& g, int32_t step) {
  int count = task_count(g, step), chunks = 0;
  for (int first = 0; first < count; first += PlanThreads) {
    int place = first + threadIdx.x;
    Partition partition{};
    partition.Node = -1;
    Task task = tasks_of(g, step)[min(place, count - 1)];
    Node* parent = &g.Nodes[task.Node];
    if (place < count && task.Slot != NoSlot && parent->Best.Kind != NoSplit) {
      Span span = span_of(g, task.Node);
      partition.Flat = NewFlatNode(g.Features, parent, task.Left);
      partition.From = index_start(g, parent->Tree, parent->Depth) + span.Begin;
      partition.To = index_start(g, parent->Tree, parent->Depth + 1) + span.Begin;
      partition.Node = task.Node;
      partition.Count = span.Count;
    }
    int before = chunks;
    partition.FirstChunk = before + block_before((partition.Count + ChunkRows - 1) / ChunkRows, &chunks);
    if (place < count) g.Partitions[place] = partition;
  }
  if (threadIdx.x == 0) g.Frontier->Chunks = chunks;
}

// open_tasks lays out the partitioning in block 0. The other blocks take turns at making the children, since one
// processor would be slow to store them all.
KERNEL __launch_bounds__(PlanThreads) open_tasks(Grower g, int32_t step) {
  follow();
  if (blockIdx.x == 0) return lay_out_partitions(g, step);
  int makers = gridDim.x - 1;
  for (int place = threadIdx.x * makers + blockIdx.x - 1; place < 2 * task_count(g, step); place += PlanThreads * makers) {
    Task task = tasks_of(g, step)[place / 2];
    Node parent = g.Nodes[task.Node];
    int side = place % 2;
    bool splits = parent.Best.Kind != NoSplit;
    place_node(g, task.Left + side, splits ? Child(&g.Rules, g.Features, &parent, task.Node, side) : Node{});
    if (splits && side == 0) g.FlatNodes[task.Node] = NewFlatNode(g.Features, &parent, task.Left);
  }
}

// plan_histograms gives the children their rows and slots, and lays out the histograms.
KERNEL __launch_bounds__(PlanThreads) plan_histograms(Grower g, int32_t step) {
  follow();
  int count = 2 * task_count(g, step);
  int64_t work = 0;
  for (int first = 0; first < count; first += PlanThreads) {
    int place = first + threadIdx.x, side = place % 2;
    OpenNode open{};
    open.Slot = NoSlot;
    if (place < count && g.Partitions[place / 2].Node >= 0) {
      Task task = tasks_of(g, step)[place / 2];
      Partition partition = g.Partitions[place / 2];
      int32_t left = int32_t(partition.Taken), skipped = side * left, tree = g.Nodes[task.Node].Tree;
      open = OpenNode{0, partition.To + skipped, output_of(g, tree) * g.Codes.Rows, side ? partition.Count - left : left, task.Slot, NoSlot, tree};
      int smaller_side = g.SeesAllRows ? left > partition.Count - left : LighterSide(&g.Nodes[task.Node]);
      if (side != smaller_side) {
        // The larger child subtracts its sibling from the parent's histogram. If that was given up, it has a slot to build its own in.
        open.Slot = task.OtherSlot != NoSlot ? task.OtherSlot : g.Nodes[task.Node].Slot;
        open.SiblingSlot = task.OtherSlot != NoSlot ? NoSlot : task.Slot;
      }
      g.Nodes[task.Left + side].Slot = open.Slot;
      span_of(g, task.Left + side) = Span{span_of(g, task.Node).Begin + skipped, open.Count};
    }
    store_open_nodes(g, first, count, open, &work);
  }
  if (threadIdx.x == 0) *g.Frontier = Frontier{work, tasks_of(g, step)->Left, count};
}
