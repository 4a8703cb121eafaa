// The kernel that divides the rows of each split node between its children.
#pragma once

#include "grow_chunks.cuh"

// partition_rows first empties the slots that the step's histograms go to.
KERNEL __launch_bounds__(ChunkThreads) partition_rows(Grower g, int32_t step) {
  follow();
  int tasks = task_count(g, step), chunks = g.Frontier->Chunks;
  int parts = max(int(gridDim.x) / tasks, 1);
  for (int item = blockIdx.x; item < tasks * parts && g.Page == 0; item += gridDim.x) {
    if (g.Partitions[item / parts].Node < 0) continue;
    Task task = tasks_of(g, step)[item / parts];
    clear_slot(g, task.Slot, item % parts, parts);
    if (task.OtherSlot != NoSlot) clear_slot(g, task.OtherSlot, item % parts, parts);
  }
  for (int chunk = blockIdx.x; chunk < chunks; chunk += gridDim.x) {
    Partition* partition = &g.Partitions[last_at_most(tasks, chunk, [&](int task) { return g.Partitions[task].FirstChunk; })];
    FlatNode flat = partition->Flat;
    int32_t count = partition->Count, first = (chunk - partition->FirstChunk) * ChunkRows;
    uint32_t* set = g.Sets + int64_t(partition->Node) * g.Rules.SetWords;
    const int32_t* in = g.RowIndex + partition->From;
    int32_t rows[CHUNK_STEPS];
    int sides[CHUNK_STEPS];
    // Separate loops, so that all loads of one kind are in flight together.
#pragma unroll
    for (int i = 0; i < CHUNK_STEPS; i++) rows[i] = in[min(first + chunk_place(i), count - 1)];
    if (flat.Column >= FirstWide) {
#pragma unroll
      for (int i = 0; i < CHUNK_STEPS; i++) sides[i] = wide_column_of(g.Codes, flat.Column)[rows[i]];
    } else if (flat.Column >= 0) {
#pragma unroll
      for (int i = 0; i < CHUNK_STEPS; i++) sides[i] = column_of(g.Codes, flat.Column)[rows[i]];
    } else {
#pragma unroll
      for (int i = 0; i < CHUNK_STEPS; i++) sides[i] = code_at(g.Codes, flat.Column, rows[i]);
    }
#pragma unroll
    for (int i = 0; i < CHUNK_STEPS; i++) sides[i] = first + chunk_place(i) < count ? Side(&flat, set, sides[i]) : NOWHERE;
    scatter_rows(rows, sides, &partition->Taken, g.RowIndex + partition->To, count);
  }
}
