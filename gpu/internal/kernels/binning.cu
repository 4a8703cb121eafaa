// Binning of dense columns, with the same results as internal/bins.
// values is a strip of the matrix: all rows, row after row, of width neighbouring columns.
#include "warp.cuh"

constexpr uint32_t MISSING_KEY = ~0u;
constexpr int CODES = 256;

struct Boundary {
  uint32_t key, below;
};

__device__ inline uint32_t key_of(float value) {
  uint32_t bits = __float_as_uint(value), magnitude = bits & 0x7fffffffu;
  if (magnitude > 0x7f800000u) return MISSING_KEY;
  return bits == magnitude ? 0x80000000u + magnitude : 0x80000000u - magnitude;
}

// A thread takes one row of up to 32 columns, so it uses the whole of each sector that it loads.
KERNEL extract_keys(const float* values, int32_t rows, int32_t width, int32_t columns, uint32_t* keys) {
  int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  for (int column = blockIdx.y * 32; column < min(columns, int(blockIdx.y + 1) * 32); column++) {
    keys[int64_t(column) * rows + row] = key_of(values[row * width + column]);
  }
}

// A summary is a header, with its length as key and the count of present values as below, and then
// room for twice probes boundaries.
__device__ inline Boundary* summary_of(Boundary* summaries, int32_t probes) { return summaries + int64_t(blockIdx.y) * (2 * probes + 1); }

// list_distinct lists a column's values in any order, and gives up once there are more than probes.
KERNEL list_distinct(const uint32_t* sorted, int32_t rows, int32_t probes, Boundary* summaries) {
  Boundary* summary = summary_of(summaries, probes);
  sorted += int64_t(blockIdx.y) * rows;
  for (int64_t rank = blockIdx.x * blockDim.x + threadIdx.x; rank < rows; rank += gridDim.x * blockDim.x) {
    uint32_t key = sorted[rank];
    if (key == MISSING_KEY || (rank > 0 && sorted[rank - 1] == key)) continue;
    uint32_t place = atomicAdd(&summary->key, 1u);
    if (place >= uint32_t(probes)) return;
    summary[1 + place] = Boundary{key, uint32_t(rank)};
  }
}

__device__ inline uint32_t count_below(const uint32_t* sorted, int32_t rows, uint32_t key) {
  return sorted[0] >= key ? 0 : 1 + last_at_most(rows, key - 1, [&](int rank) { return sorted[rank]; });
}

// One block a column.
KERNEL probe_ranks(const uint32_t* sorted, int32_t rows, int32_t probes, Boundary* summaries) {
  Boundary* summary = summary_of(summaries, probes);
  sorted += int64_t(blockIdx.y) * rows;
  uint32_t present = count_below(sorted, rows, MISSING_KEY), distinct = summary->key;
  __syncthreads();
  bool listed = distinct <= uint32_t(probes);
  if (threadIdx.x == 0) *summary = Boundary{listed ? distinct : 2 * probes, present};
  if (listed) return;
  for (int64_t probe = threadIdx.x; probe < probes; probe += blockDim.x) {
    uint32_t key = sorted[probe * present / probes], end = count_below(sorted, rows, key + 1);
    Boundary hit{key, count_below(sorted, rows, key)};
    Boundary next = end < present ? Boundary{sorted[end], end} : hit;
    bool repeat = probe > 0 && sorted[(probe - 1) * present / probes] == key;
    summary[1 + 2 * probe] = repeat ? next : hit;
    summary[2 + 2 * probe] = next;
  }
}

// A column's table holds the lowest key of each code from 2 on. Its first entry is instead the
// number of categories plus one, or 0 for a numeric column.
KERNEL code_columns(const float* values, int32_t rows, int32_t width, const uint32_t* tables, uint8_t* codes, uint32_t* unusable) {
  int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  for (int column = blockIdx.y * 32; column < min(width, int(blockIdx.y + 1) * 32); column++) {
    const uint32_t* table = tables + column * CODES;
    float value = values[row * width + column];
    uint32_t key = key_of(value), code = 0;
    bool usable = true;
    if (key == MISSING_KEY) {
    } else if (table[0] > 0) {
      usable = value >= 0 && value < float(table[0] - 1) && value == float(int(value));
      code = usable ? int(value) + 1 : 0;
    } else {
      usable = (__float_as_uint(value) & 0x7fffffffu) != 0x7f800000u;
#pragma unroll
      for (int step = CODES / 2; step > 0; step /= 2) code += table[code + step] <= key ? step : 0;
    }
    if (!usable) *unusable = 1;
    codes[int64_t(column) * rows + row] = code;
  }
}

// make_slabs stores each 32 byte columns row after row.
KERNEL make_slabs(const uint8_t* codes, int32_t rows, int32_t columns, uint4* slabs) {
  int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  for (int slab = blockIdx.y; slab * 32 < columns; slab += gridDim.y) {
    uint32_t words[8] = {};
#pragma unroll
    for (int i = 0; i < 32; i++) {
      int64_t column = slab * 32 + i;
      if (column < columns) words[i / 4] |= uint32_t(codes[column * rows + row]) << (i % 4 * 8);
    }
    uint4* out = slabs + 2 * (int64_t(slab) * rows + row);
    out[0] = make_uint4(words[0], words[1], words[2], words[3]);
    out[1] = make_uint4(words[4], words[5], words[6], words[7]);
  }
}
