// The module for splits that several nodes make together: the level of a symmetric tree, or the outputs of a tree with
// vector leaves. Its kernels run after those that search single nodes have completed the histograms.
#include "grow_split_categorical.cuh"

constexpr int THREADS = BlockGroup::Size;
static_assert(THREADS == ChooseThreads, "both kernels take a block of one size");

__device__ inline int joint_count(const Grower& g) { return g.Rules.VectorSize > 0 ? g.Frontier->Count / g.Rules.VectorSize : g.Control->Trees; }

// Members are the nodes of one joint, in order.
struct Members {
  Grower& g;
  const ListBatch& batch;
  const uint16_t* places;
  int count;
  double leaf_scores;
  int64_t hess;

  __device__ int32_t id(int i) const { return g.Frontier->FirstNode + places[i]; }
  __device__ Node* node(int i) const { return &g.Nodes[id(i)]; }

  __device__ const Sum* bins(int i, int32_t column) const {
    return column >= 0 ? histogram_of(g, g.OpenNodes[places[i]].Slot, column) : histogram_of(batch, places[i], ~column);
  }

  __device__ Effect effect(int32_t column, int code) const {
    Effect effect{};
    for (int i = 0; i < count; i++) {
      Sum own = load_sum(bins(i, column) + code);
      if (!own.IsZero()) effect.Add(&g.Rules, node(i), own);
    }
    return effect;
  }
};

// members_of takes a whole block, and is valid until the block calls it again.
__device__ inline Members members_of(Grower& g, const ListBatch& batch, int joint) {
  __shared__ uint16_t places[MaxMembers];
  __shared__ double scores[THREADS];
  int joints = joint_count(g), size = g.Frontier->Count / joints;
  Members members{g, batch, places, 0, 0, 0};
  for (int first = 0; first < size; first += THREADS) {
    int at = first + threadIdx.x, place = g.Rules.VectorSize > 0 ? at * joints + joint : joint * size + at;
    Node* node = &g.Nodes[g.Frontier->FirstNode + (at < size ? place : 0)];
    bool joins = at < size && g.OpenNodes[place].Slot != NoSlot && Joins(&g.Rules, node);
    int earlier = members.count, among = block_before(int(joins), &members.count);
    block_before(joins ? node->Sum.H : int64_t(0), &members.hess);
    if (joins) {
      places[earlier + among] = uint16_t(place);
      scores[among] = LeafScore(&g.Rules, node);
    }
    __syncthreads();
    for (int i = 0; i < members.count - earlier; i++) members.leaf_scores += scores[i];
  }
  return members;
}

// Sides holds a candidate's gain and the Hessian of one of its sides, summed over the members: first without the missing values on that side, then with.
struct Sides {
  double gains[2];
  int64_t hess[2];
  bool has_missing;
};

// Reach says which bins are on the side of a thread's candidate: its own, or also those of the threads below it, or also those of earlier calls.
enum class Reach { OwnBin, FromThisTile, FromEarlierTiles };

// sum_sides takes a whole block. Each thread brings the bin of one code, or none with code 0. carries has room for a Sum for each member.
__device__ inline Sides sum_sides(const Members& members, const Feature& described, int code, Reach reach, bool scored, bool with_missing, Sum* carries) {
  Rules* rules = &members.g.Rules;
  Sides sides{};
  Sum next{}, next_missing{};
  auto fetch = [&](int i) {
    const Sum* bins = members.bins(i, described.Column);
    if (code > 0) next = load_sum(bins + code);
    if (with_missing) next_missing = load_sum(bins);
  };
  fetch(0);
  for (int i = 0; i < members.count; i++) {
    Sum side = next, missing = next_missing;
    if (i + 1 < members.count) fetch(i + 1);
    if (reach != Reach::OwnBin) {
      Sum carry = reach == Reach::FromEarlierTiles ? carries[i] : Sum{}, total = carry;
      side = side.Plus(carry).Plus(BlockGroup::before(side, &total));
      if (threadIdx.x == 0) carries[i] = total;
    }
    if (!scored) continue;
    double gain = NodeGain(rules, members.node(i), described.Monotone, side);
    sides.gains[0] += gain;
    sides.hess[0] += side.H;
    sides.gains[1] += missing.IsZero() ? gain : NodeGain(rules, members.node(i), described.Monotone, side.Plus(missing));
    sides.hess[1] += side.H + missing.H;
    sides.has_missing |= !missing.IsZero();
  }
  __syncthreads();
  return sides;
}

// search_jointly leaves in best the best split of a feature that this thread has scored.
__device__ inline void search_jointly(const Members& members, Joint* joint, int32_t feature, Sum* carries, Candidate* best) {
  Grower& g = members.g;
  Feature described = g.Features[feature];
  auto consider = [&](const Sides& sides, int side, int32_t kind, int32_t at, bool missing_left) {
    ConsiderJoint(joint, Split{JointGain(&g.Rules, joint, sides.gains[side], sides.hess[side]), Sum{}, feature, kind, at, missing_left}, &best->Split);
  };
  if (described.Categories == 0) {
    int drawn = g.Rules.RandomThresholds ? RandomJointLimit(joint, described.Codes) : 0;
    for (int first = 0; first < described.Codes - 1; first += THREADS) {
      int code = first + threadIdx.x, limit = code + 1;
      bool exists = limit < described.Codes, scored = exists && (drawn == 0 || limit == drawn);
      Sides sides = sum_sides(members, described, exists ? code : 0, first == 0 ? Reach::FromThisTile : Reach::FromEarlierTiles, scored, true, carries);
      consider(sides, 0, Threshold, limit, false);
      consider(sides, 1, Threshold, limit, true);
    }
  } else if (described.Categories < g.Rules.OneHotBelow) {
    for (int first = 1; first <= described.Categories; first += THREADS) {
      int code = first + threadIdx.x;
      bool exists = code <= described.Categories;
      Sides sides = sum_sides(members, described, exists ? code : 0, Reach::OwnBin, exists, true, carries);
      consider(sides, 0, OneCategory, code, true);
      if (sides.has_missing) consider(sides, 1, OneCategory, code, false);
    }
  } else {
    auto effect = [&](int code) { return members.effect(described.Column, code); };
    each_run<BlockGroup>(g, members.node(0), described.Codes, effect, best, [&](int32_t kind, int size, int code, bool starts) {
      Sides sides = sum_sides(members, described, code, starts ? Reach::FromThisTile : Reach::FromEarlierTiles, code > 0, false, carries);
      consider(sides, 0, kind, size, true);
    });
  }
}

// search_joints gives a block each feature of each joint: the columns if the batch is empty, and otherwise its lists.
// carries has stride Sums for each block.
KERNEL __launch_bounds__(THREADS) search_joints(Grower g, ListBatch batch, Sum* carries, int32_t stride) {
  follow();
  int features = batch.Count > 0 ? batch.Count : kept_columns(g);
  for (int item = blockIdx.x; item < joint_count(g) * features; item += gridDim.x) {
    int at = item % features;
    int32_t feature = batch.Count > 0 ? g.ListFeatures[batch.First + at] : at < g.Columns ? g.ColumnFeatures[at] : g.Wide.Features[at - g.Columns];
    Members members = members_of(g, batch, item / features);
    Candidate best{};
    Joint joint{};
    if (members.count > 0 && FeatureAllowed(&g.Rules, g.Groups, g.Nodes, members.id(0), feature)) {
      joint = NewJoint(&g.Rules, members.node(0), members.leaf_scores, members.hess, feature);
      search_jointly(members, &joint, feature, carries + int64_t(blockIdx.x) * stride, &best);
    }
    if (!BlockGroup::has_best(best.Split)) continue;
    RedrawNoise(&joint, &best.Split);
    g.Candidates[item] = best;
  }
}

// hand_out makes a split the best so far of all members, while its histograms are at hand. A warp takes one member.
__device__ inline void hand_out(const Members& members, const Candidate& best) {
  Grower& g = members.g;
  Feature described = g.Features[best.Split.Feature];
  uint32_t* set = g.Sets + int64_t(members.id(0)) * g.Rules.SetWords;
  FlatNode flat{0, described.Column, 0, uint16_t(best.Split.At), best.Split.MissingLeft, best.Split.Kind != Threshold};
  if (flat.Categorical) write_set(g, members.id(0), best, [&](int code) { return members.effect(described.Column, code); });
  __syncthreads();
  for (int i = warp_id(); i < members.count; i += THREADS / WARP) {
    const Sum* bins = members.bins(i, described.Column);
    Split own = best.Split;
    for (int code = lane_id(); code < described.Codes; code += WARP) {
      if (Side(&flat, set, code) == 0) own.Left = own.Left.Plus(load_sum(bins + code));
    }
    own.Left = warp_total(own.Left);
    if (lane_id() == 0) members.node(i)->Best = own;
    if (!flat.Categorical || i == 0) continue;
    for (int word = lane_id(); word < g.Rules.SetWords; word += WARP) g.Sets[int64_t(members.id(i)) * g.Rules.SetWords + word] = set[word];
  }
  __syncthreads();
}

// choose_joint_splits is choose_splits for joints.
KERNEL __launch_bounds__(THREADS) choose_joint_splits(Grower g, ListBatch batch, bool last) {
  follow();
  int features = batch.Count > 0 ? batch.Count : kept_columns(g);
  for (int joint = blockIdx.x; joint < joint_count(g); joint += gridDim.x) {
    Members members = members_of(g, batch, joint);
    if (members.count == 0) continue;
    Split earlier = members.node(0)->Best;
    Candidate best = best_candidate(g.Candidates + joint * features, features);
    if (Better(&best.Split, &earlier)) hand_out(members, best);
    for (int i = threadIdx.x; i < members.count && last; i += THREADS) {
      Node* node = members.node(i);
      if (node->Best.Kind != NoSplit) AcceptJointSplit(&g.Rules, g.Features, node, node->Best, node->Best.Left);
    }
  }
}
