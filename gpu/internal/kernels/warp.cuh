// Sums and scans over a warp or a block. All threads of the warp or block must take part.
#pragma once

#include "common.cuh"

__device__ inline int lane_id() { return threadIdx.x % WARP; }
__device__ inline int warp_id() { return threadIdx.x / WARP; }
__device__ inline uint32_t lanes_below() { return (1u << lane_id()) - 1; }

// warp_total gives every lane the sum of all.
template <class T>
__device__ inline T warp_total(T value) {
  for (int step = WARP / 2; step > 0; step /= 2) value += __shfl_xor_sync(FULL_MASK, value, step);
  return value;
}

// warp_before gives each lane the sum of the lanes below it.
template <class T>
__device__ inline T warp_before(T value) {
  T sum = value;
  for (int step = 1; step < WARP; step *= 2) {
    T other = __shfl_up_sync(FULL_MASK, sum, step);
    if (lane_id() >= step) sum += other;
  }
  return sum - value;
}

// block_before gives each thread the sum of the threads below it, and adds the sum of all to total.
template <class T>
__device__ inline T block_before(T value, T* total) {
  __shared__ T warps[WARP];
  T before = warp_before(value);
  if (lane_id() == WARP - 1) warps[warp_id()] = before + value;
  __syncthreads();
  T own = lane_id() < int(blockDim.x / WARP) ? warps[lane_id()] : T(0);
  __syncthreads();
  T warps_before = warp_before(own);
  *total += __shfl_sync(FULL_MASK, warps_before + own, WARP - 1);
  return before + __shfl_sync(FULL_MASK, warps_before, warp_id());
}

// last_at_most is the last of count indices whose key is at most value. The first one's must be.
template <class Key, class T>
__device__ inline int last_at_most(int count, T value, Key key) {
  int low = 0;
  while (count > 1) {
    int half = count / 2;
    if (key(low + half) <= value) low += half;
    count -= half;
  }
  return low;
}
