// The kernels that turn gradients and Hessians into integers.
#pragma once

#include "grower.cuh"

__device__ inline void merge_magnitude(Magnitude own, Magnitude* total) {
  __shared__ Magnitude warps[WARP];
  for (int step = WARP / 2; step > 0; step /= 2) {
    own.Merge(Magnitude{__shfl_xor_sync(FULL_MASK, own.Largest, step), __shfl_xor_sync(FULL_MASK, own.Exponents, step),
                     __shfl_xor_sync(FULL_MASK, own.Count, step)});
  }
  if (lane_id() == 0) warps[warp_id()] = own;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < int(blockDim.x / WARP); warp++) own.Merge(warps[warp]);
    atomicMax(&total->Largest, own.Largest);
    atomicAdd(&total->Exponents, own.Exponents);
    atomicAdd(&total->Count, own.Count);
  }
  __syncthreads();
}

// measure_gradients finds the magnitudes that set the scale of the integers. blockIdx.y is the output.
KERNEL measure_gradients(Grower g) {
  follow();
  const float2* gradients = reinterpret_cast<const float2*>(g.Pairs) + blockIdx.y * g.Codes.Rows;
  Magnitude grads{}, hessians{};
#pragma unroll 4
  for (int64_t row = blockIdx.x * blockDim.x + threadIdx.x; row < g.Codes.Rows; row += gridDim.x * blockDim.x) {
    float2 gradient = gradients[row];
    grads.Add(gradient.x);
    hessians.Add(gradient.y);
  }
  merge_magnitude(grads, &g.Magnitudes[2 * blockIdx.y]);
  merge_magnitude(hessians, &g.Magnitudes[2 * blockIdx.y + 1]);
}

KERNEL quantize_gradients(Grower g) {
  follow();
  __shared__ double multipliers[2];
  if (threadIdx.x == 0) multipliers[0] = g.Magnitudes[2 * blockIdx.y].Multiplier();
  if (threadIdx.x == WARP) multipliers[1] = HessMultiplier(&g.Rules, g.Magnitudes, blockIdx.y);
  __syncthreads();
  int2* pairs = g.Pairs + blockIdx.y * g.Codes.Rows;
  for (int64_t row = blockIdx.x * blockDim.x + threadIdx.x; row < g.Codes.Rows; row += gridDim.x * blockDim.x) {
    int2 bits = pairs[row];
    int32_t hess = QuantizeHessian(__int_as_float(bits.y), multipliers[1]);
    pairs[row] = make_int2(Quantize(__int_as_float(bits.x), multipliers[0]), g.Rules.MinRows > 0 ? Counted(&g.Rules, hess) : hess);
  }
}

// measure_spreads finds the size of the integer gradients, for the noise on the scores.
KERNEL measure_spreads(Grower g) {
  follow();
  const int2* pairs = g.Pairs + blockIdx.y * g.Codes.Rows;
  Spread own{}, total{};
  for (int64_t row = blockIdx.x * blockDim.x + threadIdx.x; row < g.Codes.Rows; row += gridDim.x * blockDim.x) own.Add(pairs[row].x, pairs[row].y);
  block_before(own.High, &total.High);
  block_before(own.Low, &total.Low);
  block_before(own.Hess, &total.Hess);
  if (threadIdx.x != 0) return;
  add_to(&g.Spreads[blockIdx.y].High, total.High);
  add_to(&g.Spreads[blockIdx.y].Low, total.Low);
  add_to(&g.Spreads[blockIdx.y].Hess, total.Hess);
}
