// Prediction, with the arithmetic of booster/model in the same order, and so with the same bits.
// The structs mirror those of gpu/internal/predict. A batch lies input after input, stride values apart.
#include "common.cuh"
#include "fmath.cuh"

enum Kind { kLeaf, kVectorLeaf, kNumeric, kCategoryBits, kCategoryList };

// The children of a split lie side by side. Trees are stored level by level.
struct __align__(16) Node {
  // The bits of a threshold or leaf value, or where the categories or the vector begin in Forest::words.
  uint32_t value;
  int32_t input;
  // The left child, counted from the tree's root. In a leaf, its index in the model.
  int32_t link;
  // Bit 0 sends missing values right, bits 1 to 3 are the Kind, and the rest count the words of the categories.
  uint32_t flags;

  __device__ uint32_t kind() const { return flags >> 1 & 7; }
  __device__ bool is_leaf() const { return kind() <= kVectorLeaf; }
};

struct Tree {
  int32_t index, root, nodes;
};

struct Forest {
  const Node* nodes;
  const uint32_t* words;
  // List k, from list_starts[k] on, has the trees that add to output k. A last list has all trees.
  const Tree* lists;
  const int32_t* list_starts;
  const float* base;
  int32_t inputs, outputs;
};

struct Batch {
  const float* values;
  // If not null, each row's margins before the first tree.
  const float* start;
  int32_t rows, stride, trees, unused;
};

__device__ inline bool is_listed(const Node& split, float value, const uint32_t* words) {
  if (value < 0 || value >= 16777216.0f) return false;
  uint32_t code = uint32_t(value), count = split.flags >> 4;
  words += split.value;
  if (split.kind() == kCategoryBits) return code / 32 < count && (words[code / 32] >> code % 32 & 1);
  uint32_t low = 0;
  for (; count > 1; count -= count / 2) {
    if (words[low + count / 2] <= code) low += count / 2;
  }
  return words[low] == code;
}

__device__ inline bool goes_right(const Node& split, float value, const uint32_t* words) {
  if (value != value) return split.flags & 1;
  if (split.kind() == kNumeric) return value >= __uint_as_float(split.value);
  return is_listed(split, value, words);
}

__device__ inline float leaf_value(const Node& leaf, int output, const uint32_t* words) {
  return __uint_as_float(leaf.kind() == kVectorLeaf ? words[leaf.value + output] : leaf.value);
}

__device__ inline float start_margin(const Forest& forest, const Batch& batch, int64_t row, int output) {
  return batch.start ? batch.start[row * forest.outputs + output] : forest.base[output];
}

// Transposes tiles of 32 by 32, in blocks of 32 by 8, so that both reads and writes are coalesced.
// With kAlongRows, neighbouring threads read neighbouring rows; without, they write them.
template <bool kAlongRows, class Read, class Write>
__device__ inline void transpose(int rows, int cols, Read read, Write write) {
  __shared__ float tile[32][33];
  int64_t first_row = int64_t(blockIdx.x) * 32;
  for (int first_col = blockIdx.y * 32; first_col < cols; first_col += gridDim.y * 32) {
    for (int i = threadIdx.y; i < 32; i += blockDim.y) {
      int r = kAlongRows ? threadIdx.x : i, c = kAlongRows ? i : threadIdx.x;
      if (first_row + r < rows && first_col + c < cols) tile[r][c] = read(first_row + r, first_col + c);
    }
    __syncthreads();
    for (int i = threadIdx.y; i < 32; i += blockDim.y) {
      int r = kAlongRows ? i : threadIdx.x, c = kAlongRows ? threadIdx.x : i;
      if (first_row + r < rows && first_col + c < cols) write(first_row + r, first_col + c, tile[r][c]);
    }
    __syncthreads();
  }
}

// Makes a batch from rows that are pitch values apart. Input i is in column columns[i], or in column i if that is null.
KERNEL predict_gather(const float* matrix, int64_t pitch, const int32_t* columns, int32_t inputs, int32_t rows, int32_t stride, float* values) {
  transpose<false>(
      rows, inputs, [&](int64_t row, int input) { return matrix[row * pitch + (columns ? columns[input] : input)]; },
      [&](int64_t row, int input, float value) { values[int64_t(input) * stride + row] = value; });
}

// A thread takes one row through the trees of one output (blockIdx.y), or through all trees for
// their leaves. Shared memory holds the first staged_nodes of the tree, and the block's rows if kStaged.
template <bool kStaged>
__device__ inline void walk(const Forest& forest, const Batch& batch, bool leaves, int staged_nodes, float* out) {
  DYNAMIC_SHARED(Node, top);
  float* staged = reinterpret_cast<float*>(top + staged_nodes) + threadIdx.x;
  int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  bool active = row < batch.rows;
  int output = blockIdx.y, list = leaves ? forest.outputs : output;
  if (kStaged && active) {
    for (int i = 0; i < forest.inputs; i++) staged[i * blockDim.x] = batch.values[int64_t(i) * batch.stride + row];
  }
  float margin = active && !leaves ? start_margin(forest, batch, row, output) : 0;
  for (int at = forest.list_starts[list], end = forest.list_starts[list + 1]; at < end; at++) {
    Tree tree = forest.lists[at];
    if (tree.index >= batch.trees) break;
    const Node* nodes = forest.nodes + tree.root;
    __syncthreads();
    for (int i = threadIdx.x; i < min(tree.nodes, staged_nodes); i += blockDim.x) top[i] = nodes[i];
    __syncthreads();
    if (!active) continue;
    Node node = top[0];
    while (!node.is_leaf()) {
      float value = kStaged ? staged[node.input * blockDim.x] : batch.values[int64_t(node.input) * batch.stride + row];
      int next = node.link + goes_right(node, value, forest.words);
      if (next < staged_nodes) {
        node = top[next];
      } else {
        node = nodes[next];
      }
    }
    if (leaves) {
      out[row * batch.trees + tree.index] = float(node.link);
    } else {
      margin += leaf_value(node, output, forest.words);
    }
  }
  if (active && !leaves) out[row * forest.outputs + output] = margin;
}

KERNEL __launch_bounds__(512) predict_staged(Forest forest, Batch batch, bool leaves, int32_t staged_nodes, float* out) {
  walk<true>(forest, batch, leaves, staged_nodes, out);
}

KERNEL __launch_bounds__(512) predict_direct(Forest forest, Batch batch, bool leaves, int32_t staged_nodes, float* out) {
  walk<false>(forest, batch, leaves, staged_nodes, out);
}

enum Link { kIdentity, kSigmoid, kExp, kStep, kSoftmax, kArgmax, kSorted, kExpectiles };

// Turns each row's margins into predictions, in place; only kArgmax writes to classes.
KERNEL predict_link(float* margins, int32_t rows, int32_t outputs, int32_t link, float* classes) {
  int64_t row = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float* m = margins + row * outputs;
  int best = 0;
  if (link == kSoftmax || link == kArgmax) {
    for (int i = 1; i < outputs; i++) best = m[i] > m[best] ? i : best;
  }
  if (link == kArgmax) {
    classes[row] = float(best);
    return;
  }
  double top = m[best], sum = 0;
  for (int i = 0; i < outputs; i++) {
    float margin = m[i];
    switch (link) {
      case kSigmoid: m[i] = float(fmath::Sigmoid(margin)); break;
      case kExp: m[i] = float(fmath::Exp(margin)); break;
      case kStep: m[i] = margin > 0 ? 1.0f : 0.0f; break;
      case kSoftmax: sum += m[i] = float(fmath::Exp(margin - top)); break;
      case kExpectiles:
        if (i > 0) m[i] = float(m[i - 1] + fmath::Softplus(margin));
        break;
      case kSorted: {
        int at = i;
        for (; at > 0 && m[at - 1] > margin; at--) m[at] = m[at - 1];
        m[at] = margin;
      }
    }
  }
  if (link == kSoftmax) {
    for (int i = 0; i < outputs; i++) m[i] = float(m[i] / sum);
  }
}

// SHAP values by quadrature; booster/model/shap.go derives the method.
//
// Every row visits every edge, so all threads run one program, with three steps for each split:
// enter it, cross from its left subtree to its right one, and leave it. A thread carries one value
// for each of four points of the rule: going down it is reach, and coming up the sum over the leaves
// below. Each level of its stack holds the split's reach, and after the crossing the left sum.

enum Move { kEnter, kCross, kLeave };

struct Split {
  // The feature's share of the cover before this split, and the shares of the children.
  double share, sides[2];
  int32_t node, depth;
  // Twice the depth of the last split above on the same feature, plus the side taken there, or -1.
  int32_t earlier, unused;
};

// Pass is one walk of a tree, for four points of its rule.
struct Pass {
  double points[4], weights[4];
  // What the tree adds to the bias. It is 0 after the tree's first pass.
  double expected;
  int32_t tree, root, first_step, end_step;
};

struct Program {
  const Split* splits;
  // Four times the split, plus the Move.
  const uint32_t* steps;
  const Pass* passes;
  const int32_t* pass_starts;
};

struct __align__(16) Quad {
  double at[4];
};

// Step is a step made ready. The cases are those of a row that left the path at an earlier split on
// the same feature, of one that leaves it here, and of one that stays.
struct Step {
  Quad factor[3], change[3];
  Node split;
  int32_t move, depth, earlier, unused;
};

constexpr int kExplainThreads = 128, kTile = kExplainThreads / 4;

// Four threads, one for each point, make a step ready for the whole block.
__device__ inline void prepare(Step& step, int point, uint32_t code, const Forest& forest, const Program& program, const Pass& pass, int output) {
  const Split& split = program.splits[code >> 2];
  Node node = forest.nodes[pass.root + split.node];
  int move = code & 3;
  if (point == 0) step.split = node, step.move = move, step.depth = split.depth, step.earlier = split.earlier;
  double t = pass.points[point], miss = 1 - t, inverse = 1, credit = 0;
  if (split.earlier >= 0) {
    inverse = 1 / (miss * split.share + t);
    credit = inverse * (1 - split.share);
  }
  if (move != kLeave) {
    double side = split.sides[move], missed = miss * (split.share * side);
    Node child = forest.nodes[pass.root + node.link + move];
    double value = child.is_leaf() ? leaf_value(child, output, forest.words) : 1;
    step.factor[0].at[point] = side * value;
    step.factor[1].at[point] = missed * inverse * value;
    step.factor[2].at[point] = (missed + t) * inverse * value;
  }
  if (move != kEnter) {
    double share = split.share * split.sides[move - 1];
    step.change[0].at[point] = 0;
    step.change[1].at[point] = -1 / miss - credit;
    step.change[2].at[point] = 1 / (miss * share + t) * (1 - share) - credit;
  }
}

// Stack is one thread's part of levels that many threads interleave.
struct Stack {
  double* values;
  // Two bits for the case of each side.
  uint8_t* cases;
  int64_t threads;

  __device__ Stack(void* memory, int levels, int64_t count, int64_t thread)
      : values(static_cast<double*>(memory) + thread), cases(static_cast<uint8_t*>(memory) + 32 * levels * count + thread), threads(count) {}
  __device__ double& value(int level, int point) const { return values[(4 * level + point) * threads]; }
  __device__ uint8_t& sides(int level) const { return cases[level * threads]; }
};

__device__ __forceinline__ void take(const Step& step, const Stack& stack, int level, bool follows, bool right, Quad& carried, double* total) {
  int sides;
  if (step.move == kEnter) {
    stack.sides(level) = sides = !follows ? 0 : right ? 1 | 2 << 2 : 2 | 1 << 2;
    Quad factor = step.factor[sides & 3];
    for (int p = 0; p < 4; p++) stack.value(level, p) = carried.at[p], carried.at[p] *= factor.at[p];
    return;
  }
  sides = stack.sides(level);
  Quad change = step.change[step.move == kCross ? sides & 3 : sides >> 2];
  double credit = (carried.at[0] * change.at[0] + carried.at[1] * change.at[1]) + (carried.at[2] * change.at[2] + carried.at[3] * change.at[3]);
  // Only this thread adds to total, so the order is fixed. An atomic does not wait for the old value.
  if (credit != 0) atomicAdd(total, credit);
  if (step.move == kLeave) {
    for (int p = 0; p < 4; p++) carried.at[p] += stack.value(level, p);
    return;
  }
  Quad factor = step.factor[sides >> 2];
  for (int p = 0; p < 4; p++) {
    double reach = stack.value(level, p);
    stack.value(level, p) = carried.at[p];
    carried.at[p] = reach * factor.at[p];
  }
}

// A thread explains one output (blockIdx.y) of one row. totals is zero, and has for each output the
// rows of each input and then of the bias. The first near_levels of the stacks are in shared memory, and the rest in spill.
KERNEL __launch_bounds__(kExplainThreads, 4)
predict_explain(Forest forest, Program program, Batch batch, int32_t near_levels, int32_t far_levels, void* spill, double* totals) {
  DYNAMIC_SHARED(Step, tile);
  int64_t row = int64_t(blockIdx.x) * kExplainThreads + threadIdx.x, stride = batch.stride;
  bool active = row < batch.rows;
  int output = blockIdx.y;
  Stack near(tile + kTile, near_levels, kExplainThreads, threadIdx.x), far(spill, far_levels, forest.outputs * stride, output * stride + row);
  totals += output * (forest.inputs + 1) * stride + row;
  double expected = 0;
  for (int at = program.pass_starts[output], end = program.pass_starts[output + 1]; at < end; at++) {
    const Pass& pass = program.passes[at];
    if (pass.tree >= batch.trees) break;
    expected += pass.expected;
    Quad carried = {{pass.weights[0], pass.weights[1], pass.weights[2], pass.weights[3]}};
    for (int first = pass.first_step; first < pass.end_step; first += kTile) {
      int count = min(pass.end_step - first, int(kTile)), mine = threadIdx.x / 4;
      __syncthreads();
      if (mine < count) prepare(tile[mine], threadIdx.x % 4, program.steps[first + mine], forest, program, pass, output);
      __syncthreads();
      if (!active) continue;
      // Eight loads are in flight at a time.
      uint32_t rights = 0;
      for (int group = 0; group < count; group += 8) {
        float values[8];
#pragma unroll
        for (int i = 0; i < 8; i++) {
          const Step& step = tile[group + i];
          values[i] = group + i < count && step.move == kEnter ? batch.values[step.split.input * stride + row] : 0;
        }
#pragma unroll
        for (int i = 0; i < 8; i++) {
          const Step& step = tile[group + i];
          if (group + i < count && step.move == kEnter) rights |= uint32_t(goes_right(step.split, values[i], forest.words)) << (group + i);
        }
      }
      for (int i = 0; i < count; i++, rights >>= 1) {
        const Step& step = tile[i];
        bool follows = true;
        if (step.move == kEnter && step.earlier >= 0) {
          int level = step.earlier / 2;
          int sides = level < near_levels ? near.sides(level) : far.sides(level - near_levels);
          follows = (sides >> step.earlier % 2 * 2 & 3) == 2;
        }
        double* total = totals + step.split.input * stride;
        if (step.depth < near_levels) {
          take(step, near, step.depth, follows, rights & 1, carried, total);
        } else {
          take(step, far, step.depth - near_levels, follows, rights & 1, carried, total);
        }
      }
    }
  }
  if (active) totals[forest.inputs * stride] = start_margin(forest, batch, row, output) + expected;
}

// Writes totals out row by row. input_of has the input of each feature, or -1, and then that of the bias.
KERNEL predict_contributions(const double* totals, const int32_t* input_of, int32_t terms, int32_t inputs, int32_t outputs, int32_t rows,
                             int32_t stride, float* out) {
  int cols = outputs * terms;
  transpose<true>(
      rows, cols,
      [&](int64_t row, int col) {
        int input = input_of[col % terms];
        return input < 0 ? 0.0f : float(totals[(int64_t(col / terms) * (inputs + 1) + input) * stride + row]);
      },
      [&](int64_t row, int col, float value) { out[row * cols + col] = value; });
}
