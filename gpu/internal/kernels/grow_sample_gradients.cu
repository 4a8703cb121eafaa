// The module for sampling by gradient, which works on the gradients before they become integers. blockIdx.y is the output.
#include "grower.cuh"

__device__ inline double hessian_share(const Grower& g) {
  __shared__ double share;
  if (threadIdx.x == 0) share = HessianShare(&g.Magnitudes[2 * blockIdx.y], &g.Magnitudes[2 * blockIdx.y + 1]);
  __syncthreads();
  return share;
}

// Shared memory adds 32 bits at a time quickly. So a block takes at most ImportanceRows rows, and sums BucketBits in two halves.
KERNEL tally_importances(Grower g, Bucket* buckets) {
  follow();
  constexpr int HALF = 11;
  __shared__ uint32_t counts[Buckets], low[Buckets], high[Buckets];
  for (int i = threadIdx.x; i < Buckets; i += blockDim.x) counts[i] = low[i] = high[i] = 0;
  double share = hessian_share(g);
  const float2* gradients = reinterpret_cast<const float2*>(g.Pairs) + blockIdx.y * g.Codes.Rows;
  for (int64_t row = blockIdx.x * blockDim.x + threadIdx.x; row < g.Codes.Rows; row += gridDim.x * blockDim.x) {
    float importance = Importance(gradients[row].x, gradients[row].y, share);
    uint32_t bucket = BucketOf(importance), bits = uint32_t(BucketBits(importance));
    atomicAdd(&counts[bucket], 1u);
    atomicAdd(&low[bucket], bits % (1 << HALF));
    atomicAdd(&high[bucket], bits >> HALF);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < Buckets; i += blockDim.x) {
    if (counts[i] == 0) continue;
    add_to(&buckets[blockIdx.y * Buckets + i].Count, counts[i]);
    add_to(&buckets[blockIdx.y * Buckets + i].Bits, (int64_t(high[i]) << HALF) + low[i]);
  }
}

// find_thresholds runs as one block for each output, whose first thread reads the buckets in order.
KERNEL find_thresholds(Grower g, const Bucket* buckets, double* thresholds) {
  follow();
  __shared__ Bucket staged[Buckets];
  for (int i = threadIdx.x; i < Buckets; i += blockDim.x) staged[i] = buckets[blockIdx.y * Buckets + i];
  __syncthreads();
  if (threadIdx.x == 0) thresholds[blockIdx.y] = SampleThreshold(&g.Rules, staged);
}

KERNEL reweight_gradients(Grower g, const double* thresholds) {
  follow();
  double share = hessian_share(g), threshold = thresholds[blockIdx.y];
  uint64_t key = RowsKey(TreeKey(&g.Rules, g.Control->Round, blockIdx.y));
  float2* gradients = reinterpret_cast<float2*>(g.Pairs) + blockIdx.y * g.Codes.Rows;
  for (int64_t row = blockIdx.x * blockDim.x + threadIdx.x; row < g.Codes.Rows; row += gridDim.x * blockDim.x) {
    float2 gradient = gradients[row];
    float factor = SampleFactor(&g.Rules, key, row, Importance(gradient.x, gradient.y, share), threshold);
    gradient.x *= factor;
    gradient.y *= factor;
    gradients[row] = gradient;
  }
}
