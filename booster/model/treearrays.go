package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/coppice-ml/coppice/booster/model/internal/document"
)

// noNode is XGBoost's parent of a root, and its feature of a deleted node.
const noNode = math.MaxInt32

// treeArrays is a tree as the file holds it: one array for each property of a node. Its memory
// serves one tree after another.
type treeArrays struct {
	id, nodes, deleted, vectorSize           int64
	left, right, parents, features           []int64
	missingLeft, categorical                 []int64
	conditions, baseWeights, leafWeights     []float32
	gains, covers                            []float32
	codes, codeNodes, codeStarts, codeCounts []int64

	shape         shapeChecker
	sawCategories bool
}

// arrayField ties a key to one of the arrays. The fields are in the order of the file.
type arrayField struct {
	key    string
	floats *[]float32
	ints   *[]int64
	kind   document.IntType
}

func (a *treeArrays) fields() [15]arrayField {
	return [...]arrayField{
		{key: "base_weights", floats: &a.baseWeights},
		{key: "categories", ints: &a.codes, kind: document.Int32},
		{key: "categories_nodes", ints: &a.codeNodes, kind: document.Int32},
		{key: "categories_segments", ints: &a.codeStarts, kind: document.Int64},
		{key: "categories_sizes", ints: &a.codeCounts, kind: document.Int64},
		{key: "default_left", ints: &a.missingLeft, kind: document.Uint8},
		{key: "leaf_weights", floats: &a.leafWeights},
		{key: "left_children", ints: &a.left, kind: document.Int32},
		{key: "loss_changes", floats: &a.gains},
		{key: "parents", ints: &a.parents, kind: document.Int32},
		{key: "right_children", ints: &a.right, kind: document.Int32},
		{key: "split_conditions", floats: &a.conditions},
		{key: "split_indices", ints: &a.features, kind: document.Int32},
		{key: "split_type", ints: &a.categorical, kind: document.Uint8},
		{key: "sum_hessian", floats: &a.covers},
	}
}

func (a *treeArrays) reset() {
	for _, field := range a.fields() {
		if field.floats != nil {
			*field.floats = (*field.floats)[:0]
		} else {
			*field.ints = (*field.ints)[:0]
		}
	}
	a.id, a.nodes, a.deleted, a.vectorSize = -1, -1, 0, 1
}

func (a *treeArrays) read(d document.Decoder) {
	a.reset()
	fields := a.fields()
	d.Object(func(key string) {
		at := slices.IndexFunc(fields[:], func(f arrayField) bool { return f.key == key })
		switch {
		case key == "id":
			a.id = d.Int()
		case key == "tree_param":
			a.readSizes(d)
		case at < 0:
			d.Skip()
		case fields[at].floats != nil:
			*fields[at].floats = d.Floats(*fields[at].floats)
		default:
			*fields[at].ints = d.Ints(*fields[at].ints)
		}
	})
}

func (a *treeArrays) readSizes(d document.Decoder) {
	d.Object(func(key string) {
		size := &a.nodes
		if key == "size_leaf_vector" {
			size = &a.vectorSize
		} else if key != "num_nodes" {
			d.Skip()
			return
		}
		text := d.String()
		var err error
		if *size, err = strconv.ParseInt(text, 10, 32); err != nil || *size < 0 {
			d.Fail(fmt.Errorf("a tree's %s is %.40q, which is not a possible count", key, text))
		}
	})
}

// narrow converts an index from a file so that one beyond int32 stays out of range.
func narrow(index int64) int32 { return int32(max(math.MinInt32, min(index, math.MaxInt32))) }

func (a *treeArrays) checkLengths() error {
	count := len(a.left)
	if count > maxTreeNodes {
		return overLimit("nodes", count, maxTreeNodes)
	}
	if a.nodes >= 0 && a.nodes != int64(count) {
		return fmt.Errorf("num_nodes is %d, but left_children has %d entries", a.nodes, count)
	}
	for _, err := range [...]error{
		exactLength("right_children", len(a.right), count),
		exactLength("split_indices", len(a.features), count),
		exactLength("split_conditions", len(a.conditions), count),
		exactLength("default_left", len(a.missingLeft), count),
		optionalLength("split_type", len(a.categorical), count),
		optionalLength("loss_changes", len(a.gains), count),
		optionalLength("sum_hessian", len(a.covers), count),
		exactLength("categories_segments", len(a.codeStarts), len(a.codeNodes)),
		exactLength("categories_sizes", len(a.codeCounts), len(a.codeNodes)),
	} {
		if err != nil {
			return err
		}
	}
	if a.vectorSize <= 1 {
		return optionalLength("base_weights", len(a.baseWeights), count)
	}
	return nil
}

func entry[T any](values []T, i int) (value T) {
	if i < len(values) {
		value = values[i]
	}
	return value
}

func (a *treeArrays) tree() (Tree, error) {
	if err := a.checkLengths(); err != nil {
		return Tree{}, err
	}
	t := Tree{Weight: 1, Nodes: make([]Node, len(a.left))}
	for i := range t.Nodes {
		n := &t.Nodes[i]
		n.Cover = entry(a.covers, i)
		if a.left[i] == -1 {
			n.Left, n.Right, n.Value = -1, -1, a.conditions[i]
			continue
		}
		n.Left, n.Right, n.Feature = narrow(a.left[i]), narrow(a.right[i]), narrow(a.features[i])
		n.MissingLeft, n.Value, n.Gain = a.missingLeft[i] != 0, entry(a.baseWeights, i), entry(a.gains, i)
		if n.Categorical = entry(a.categorical, i) == 1; !n.Categorical {
			n.Threshold = a.conditions[i]
		}
	}
	if err := a.shape.check(&t); err != nil {
		return t, err
	}
	if err := errors.Join(a.attachCategories(t.Nodes), a.attachVectors(t.Nodes)); err != nil {
		return t, err
	}
	for id, reached := range a.shape.reached {
		if !reached {
			t.Nodes[id] = Node{Left: -1, Right: -1}
		}
	}
	return t, nil
}

func (a *treeArrays) attachCategories(nodes []Node) error {
	codes := make([]int32, 0, len(a.codes))
	for i, id := range a.codeNodes {
		start, count := a.codeStarts[i], a.codeCounts[i]
		if id < 0 || id >= int64(len(nodes)) {
			return fmt.Errorf("categories_nodes: node index %d is out of range for %d nodes", id, len(nodes))
		}
		// Lists may not overlap, or a small file could fill the memory.
		if start < 0 || count < 0 || count > int64(cap(codes)-len(codes)) || start > int64(len(a.codes))-count {
			return fmt.Errorf("node %d: its list of categories is out of range for %d codes", id, len(a.codes))
		}
		if n := &nodes[id]; n.Categorical && count > 0 {
			first := len(codes)
			for _, code := range a.codes[start : start+count] {
				codes = append(codes, narrow(code))
			}
			slices.Sort(codes[first:])
			n.Categories = slices.Clip(slices.Compact(codes[first:]))
			a.sawCategories = true
		}
	}
	for _, id := range a.shape.order {
		if n := &nodes[id]; n.Categorical && n.Categories == nil {
			return fmt.Errorf("node %d splits by category but lists none", id)
		}
	}
	return nil
}

func (a *treeArrays) attachVectors(nodes []Node) error {
	size := a.vectorSize
	if size <= 1 {
		return nil
	}
	base, leaves := slices.Clone(a.baseWeights), slices.Clone(a.leafWeights)
	for _, id := range a.shape.order {
		n, source, row := &nodes[id], base, int64(id)
		if n.IsLeaf() && len(leaves) > 0 {
			source, row = leaves, a.right[id]
		}
		if n.Value = 0; row >= 0 && row < int64(len(source))/size {
			n.Vector = source[row*size : (row+1)*size : (row+1)*size]
		} else if n.IsLeaf() {
			return fmt.Errorf("node %d: leaf index %d is out of range for %d vectors", id, row, int64(len(source))/size)
		}
	}
	// Leaves that share vectors would let a small file take minutes to check.
	if len(leaves) > 0 && int64(len(a.shape.order)+1)/2 > int64(len(leaves))/size {
		return errors.New("leaf_weights has fewer vectors than the tree has leaves")
	}
	return nil
}

// restoreCategoricalSplits marks the features that a tree splits by category, which files without
// feature_types leave unsaid, and undoes what fill does to a split that lists no category.
func restoreCategoricalSplits(t *Tree, features []Feature) {
	for i := range t.Nodes {
		n := &t.Nodes[i]
		if n.IsLeaf() || n.Feature < 0 || int(n.Feature) >= len(features) {
			continue
		}
		if f := &features[n.Feature]; n.Categorical {
			f.Categorical = true
		} else if f.Categorical && n.Threshold == math.MaxFloat32 {
			n.Categorical, n.Threshold = true, 0
		}
	}
}

// fill sets the arrays from a valid tree.
func (a *treeArrays) fill(t *Tree, outputs int) {
	a.reset()
	_ = a.shape.check(t)
	nodes, reached := t.Nodes, a.shape.reached
	if slices.ContainsFunc(a.shape.order, func(id int32) bool { return !nodes[id].IsLeaf() && nodes[id].Right != nodes[id].Left+1 }) {
		nodes, reached = withAdjacentChildren(nodes, a.shape.order), nil
	}
	a.nodes = int64(len(nodes))
	a.parents = append(a.parents, make([]int64, len(nodes))...)
	if a.parents[0] = noNode; t.HasVectorLeaves() && outputs > 1 {
		a.vectorSize, a.parents[0] = int64(outputs), -1
	}
	for id := range nodes {
		if reached == nil || reached[id] {
			a.appendNode(int64(id), &nodes[id])
			continue
		}
		a.appendNode(int64(id), &Node{Left: -1, Right: -1})
		a.features[id], a.missingLeft[id] = noNode, 1
		a.deleted++
	}
}

// withAdjacentChildren renumbers nodes in breadth-first order, because XGBoost takes the node
// after the left child for the right one.
func withAdjacentChildren(nodes []Node, order []int32) []Node {
	renumbered, next := make([]Node, len(order)), int32(1)
	for i, id := range order {
		if renumbered[i] = nodes[id]; !nodes[id].IsLeaf() {
			renumbered[i].Left, renumbered[i].Right = next, next+1
			next += 2
		}
	}
	return renumbered
}

func flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func (a *treeArrays) appendNode(id int64, n *Node) {
	const filler = math.SmallestNonzeroFloat32
	value, condition, right := n.Value, n.Threshold, int64(n.Right)
	if len(n.Vector) == 1 {
		value = n.Vector[0]
	}
	split, listed := !n.IsLeaf(), !n.IsLeaf() && n.Categorical && len(n.Categories) > 0
	switch {
	case !split:
		condition = value
	case listed:
		condition = filler
		a.codeNodes, a.codeStarts = append(a.codeNodes, id), append(a.codeStarts, int64(len(a.codes)))
		a.codeCounts = append(a.codeCounts, int64(len(n.Categories)))
		for _, code := range n.Categories {
			a.codes = append(a.codes, int64(code))
		}
	case n.Categorical:
		// XGBoost refuses an empty list. This threshold too sends all but missing values left.
		condition = math.MaxFloat32
	}
	if split {
		a.parents[n.Left], a.parents[n.Right] = id, id
	}
	if a.vectorSize == 1 {
		a.baseWeights = append(a.baseWeights, value)
	} else {
		vector := n.Vector
		if int64(len(vector)) != a.vectorSize {
			vector = make([]float32, a.vectorSize)
		}
		if a.baseWeights = append(a.baseWeights, vector...); !split {
			condition, right = filler, int64(len(a.leafWeights))/a.vectorSize
			a.leafWeights = append(a.leafWeights, vector...)
		}
	}
	a.left, a.right = append(a.left, int64(n.Left)), append(a.right, right)
	a.features = append(a.features, flag(split)*int64(n.Feature))
	a.missingLeft, a.categorical = append(a.missingLeft, flag(split && n.MissingLeft)), append(a.categorical, flag(listed))
	a.conditions, a.covers = append(a.conditions, condition), append(a.covers, n.Cover)
	if a.gains = append(a.gains, 0); split {
		a.gains[id] = n.Gain
	}
}

func (a *treeArrays) write(e *document.Encoder, id, features int) {
	e.Object(func() {
		for _, field := range a.fields() {
			if field.key == "leaf_weights" {
				if e.Key("id").Int(int64(id)); a.vectorSize == 1 {
					continue
				}
			}
			if field.floats != nil {
				e.Key(field.key).Floats(*field.floats)
			} else {
				e.Key(field.key).Ints(field.kind, *field.ints)
			}
		}
		e.Key("tree_param").Object(func() {
			writeCount(e, "num_deleted", int(a.deleted))
			writeCount(e, "num_feature", features)
			writeCount(e, "num_nodes", int(a.nodes))
			writeCount(e, "size_leaf_vector", int(a.vectorSize))
		})
	})
}
