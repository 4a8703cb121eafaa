package model

import (
	"iter"
	"slices"
)

// GoesLeft reports whether a split sends a value to its left child. NaN is missing. A category
// code is rounded down, and one that is negative or not listed goes left.
func (n *Node) GoesLeft(value float32) bool {
	switch {
	case isMissing(value):
		return n.MissingLeft
	case !n.Categorical:
		return value < n.Threshold
	case value < 0 || value >= maxCategories:
		return true
	}
	_, listed := slices.BinarySearch(n.Categories, int32(value))
	return !listed
}

// isMissing is true of NaN, the only value that differs from itself.
func isMissing(value float32) bool { return value != value }

func (n *Node) child(row []float32) int {
	if n.GoesLeft(row[n.Feature]) {
		return int(n.Left)
	}
	return int(n.Right)
}

// Leaf is the node that a row reaches. The row has one value for each feature of the model.
func (t *Tree) Leaf(row []float32) int {
	id := 0
	for !t.Nodes[id].IsLeaf() {
		id = t.Nodes[id].child(row)
	}
	return id
}

// Path lists the nodes that a row visits, from the root to its leaf.
func (t *Tree) Path(row []float32) []int {
	path := []int{0}
	for id := 0; !t.Nodes[id].IsLeaf(); {
		id = t.Nodes[id].child(row)
		path = append(path, id)
	}
	return path
}

// PathTo lists the nodes from the root to the given one. It is nil if the tree has no such node.
func (t *Tree) PathTo(node int) []int {
	var path []int
	for id, depth := range t.Walk() {
		path = append(path[:depth], id)
		if id == node {
			return path
		}
	}
	return nil
}

// Walk yields the index and depth of each node: a split, then all on its left, then all on its
// right. The root has depth 0.
func (t *Tree) Walk() iter.Seq2[int, int] {
	return func(yield func(id, depth int) bool) {
		type visit struct{ id, depth int32 }
		pending := make([]visit, min(1, len(t.Nodes)), 32)
		for len(pending) > 0 {
			v := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if !yield(int(v.id), int(v.depth)) {
				return
			}
			if n := &t.Nodes[v.id]; !n.IsLeaf() {
				pending = append(pending, visit{n.Right, v.depth + 1}, visit{n.Left, v.depth + 1})
			}
		}
	}
}

// HasVectorLeaves reports whether each leaf holds one value for each output.
func (t *Tree) HasVectorLeaves() bool {
	id := 0
	for !t.Nodes[id].IsLeaf() {
		id = int(t.Nodes[id].Left)
	}
	return len(t.Nodes[id].Vector) > 0
}

// LeafValue is what a leaf adds to the margin of an output, with the tree's weight applied.
func (t *Tree) LeafValue(leaf, output int) float32 {
	switch n := &t.Nodes[leaf]; {
	case len(n.Vector) > 0:
		return float32(n.Vector[output] * t.Weight)
	case output == t.Output:
		return float32(n.Value * t.Weight)
	}
	return 0
}

// breadthFirst appends the indices of the nodes to order, level by level and with siblings side
// by side.
func (t *Tree) breadthFirst(order []int32) []int32 {
	first := len(order)
	order = append(order, 0)
	for at := first; at < len(order); at++ {
		if n := &t.Nodes[order[at]]; !n.IsLeaf() {
			order = append(order, n.Left, n.Right)
		}
	}
	return order
}
