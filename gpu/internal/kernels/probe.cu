// Small kernels whose answers are known. Tests run them on real GPUs and on the emulator, and so
// hold the driver binding and the emulator to the hardware's behaviour.
#include "common.cuh"

struct Affine {
  int32_t count;
  double scale;
  float shift;
};

KERNEL probe_affine(float* values, Affine affine, float extra) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < affine.count) values[i] = (float)(values[i] * affine.scale) + affine.shift + extra;
}

KERNEL probe_fill(uint32_t* values, int32_t count, uint32_t value) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) values[i] = value;
}

// Adds values to total, through shuffles, dynamic shared memory and one atomic per block.
KERNEL __launch_bounds__(256) probe_sum(const int64_t* values, int32_t count, uint64_t* total) {
  DYNAMIC_SHARED(int64_t, partial);
  int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  int threads = gridDim.x * gridDim.y * gridDim.z * blockDim.x;
  int64_t sum = 0;
  for (int i = block * blockDim.x + threadIdx.x; i < count; i += threads) sum += __ldg(values + i);
  for (int step = WARP / 2; step > 0; step /= 2) sum += __shfl_down_sync(FULL_MASK, sum, step);
  if (threadIdx.x % WARP == 0) partial[threadIdx.x / WARP] = sum;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < blockDim.x / WARP; warp++) sum += partial[warp];
  atomicAdd(total, (uint64_t)sum);
}

// Writes eight words per thread, each from another collective.
KERNEL probe_collectives(uint32_t* out) {
  __shared__ uint32_t mirror[64];
  uint32_t t = threadIdx.x;
  out += 8 * t;
  mirror[63 - t] = t;
  out[0] = __syncthreads_count(t % 3 == 0);
  out[1] = mirror[t];
  out[2] = __ballot_sync(FULL_MASK, t % 5 == 0);
  out[3] = __match_any_sync(FULL_MASK, t % 4);
  out[4] = __shfl_up_sync(FULL_MASK, t, 3, 8);
  out[5] = (uint32_t)__shfl_xor_sync(FULL_MASK, (double)t, 5);
  out[6] = __byte_perm(t, 0xa1b2c3d4u, 0x7054);
  out[7] = 0;
  if (t % 2 == 1) out[7] = __shfl_sync(0xaaaaaaaau, t, 7);
}
