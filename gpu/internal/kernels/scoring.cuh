// Runs the stages of package lossmath, one kernel each, with one thread for each item.
// They are spread over several modules, because the driver compiles all of a module on first use.
#pragma once

#include "common.cuh"
#include "lossmath.cuh"

// A stage takes the job's address. A grid constant has one, where a plain argument would be
// copied to each thread's local memory.
#ifdef COPPICE_EMULATOR
#define JOB const lossmath::Job job
#else
#define JOB const __grid_constant__ lossmath::Job job
#endif

__device__ inline int64_t ItemNumber() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }

#define EACH(stage)                                                                                 \
  KERNEL stage(JOB, int64_t arg, int64_t items) {                                                   \
    if (ItemNumber() < items) lossmath::stage(const_cast<lossmath::Job*>(&job), arg, ItemNumber()); \
  }

// Total adds a stage's terms to the sums, which start at zero. Each lane has its own copy of the
// buckets, because most terms fall into the same few.
template <float (*stage)(lossmath::Job*, int64_t, int64_t)>
__device__ inline void Total(lossmath::Job* job, int64_t sums, int64_t items) {
  __shared__ unsigned long long buckets[lossmath::SumBuckets][WARP + 1];
  const int lane = threadIdx.x % WARP;
  for (int64_t sum = blockIdx.y; sum < sums; sum += gridDim.y) {
    for (int b = threadIdx.x / WARP; b < lossmath::SumBuckets; b += blockDim.x / WARP) buckets[b][lane] = 0;
    __syncthreads();
    const int64_t stride = int64_t(gridDim.x) * blockDim.x;
    for (int64_t item = ItemNumber(); item < items; item += stride) {
      const lossmath::Addend term = lossmath::Split(stage(job, sum, item));
      if (term.Value != 0) atomicAdd(&buckets[term.Bucket][lane], (unsigned long long)term.Value);
    }
    __syncthreads();
    if (threadIdx.x < lossmath::SumBuckets) {
      unsigned long long total = 0;
      for (int other = 0; other < WARP; other++) total += buckets[threadIdx.x][other];
      if (total != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&job->Scratch.Sums[sum].Buckets[threadIdx.x]), total);
    }
    __syncthreads();
  }
}

#define TOTAL(stage)                                                       \
  KERNEL stage(JOB, int64_t sums, int64_t items) {                         \
    Total<lossmath::stage>(const_cast<lossmath::Job*>(&job), sums, items); \
  }
