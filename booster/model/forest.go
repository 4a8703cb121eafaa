package model

import (
	"math"
	"slices"
)

// forest is the trees in a layout through which rows move without a branch.
//
// A row is first turned into keys: unsigned integers that compare as its values do. A numeric
// feature has up to two keys, in which a missing value is the lowest or the highest, so that each
// split reads the one that sends missing values its way. A place in a row's keys is a slot.
//
// The nodes of all trees lie in one sequence, with siblings side by side. A node's step holds the
// index of its left child in the upper half and 2³² minus its threshold in the lower. Adding a key
// carries into the upper half exactly when the row goes right:
//
//	next = (steps[node] + keys[slots[node]]) >> 32
//
// A leaf leads to itself, so rows that arrive early just wait for the others.
type forest struct {
	trees []flatTree
	steps []uint64
	// slots holds the byte offset of each node's key within a row. It is 0 only for leaves.
	slots []uint32
	// values holds the weighted value of each scalar leaf.
	values []float32
	// ids holds each node's index in Tree.Nodes.
	ids []int32
	// sets holds, for a split by category, the position of its bits in the upper half and its
	// highest key in the lower: bit min(key, highest) says whether the row goes right. For other
	// nodes it is 0, and bit 0 is clear. It is nil if the model has no such split.
	sets []uint64
	bits []uint64

	// inputs lists the features that the trees use, and inputOf has the position there of every
	// feature, or -1.
	inputs    []input
	inputOf   []int32
	slotCount int
}

type flatTree struct {
	root  uint32
	depth int32
	// checkFrom is the depth from which it pays to check whether all rows are at leaves.
	checkFrom int32
	output    int32
	kind      treeKind
	vector    bool
}

type treeKind uint8

const (
	numericTree treeKind = iota
	categoricalTree
	// searchedTree has category codes so large that it would take too many bits to list them.
	searchedTree
)

// input says which slots hold the keys of a feature. Those that nothing reads are slot 0.
type input struct {
	feature                 int32
	missingLow, missingHigh uint32
	code                    uint32
}

// maxSetBits bounds the memory for the sets of categories.
const maxSetBits = 1 << 30

// orderedKey maps the numbers, in order, to integers above 0 and below the largest.
func orderedKey(value float32) uint32 {
	bits := math.Float32bits(value)
	negative := uint32(int32(bits) >> 31)
	// Negating the magnitude gives both zeros the same key.
	return 1<<31 + (bits&^(1<<31) ^ negative - negative)
}

// numberKeys returns the two keys of a numeric value.
func numberKeys(value float32) (missingLow, missingHigh uint32) {
	const infinity = 0x7f800000
	isNaN := uint32(int32(infinity-math.Float32bits(value)&^(1<<31)) >> 31)
	key := orderedKey(value)
	return key &^ isNaN, key | isNaN
}

// codeKey is 0 for a missing category, the code plus 1, or a key beyond all for what is no code.
func codeKey(value float32) uint32 {
	switch {
	case value >= 0 && value < maxCategories:
		return uint32(value) + 1
	case isMissing(value):
		return 0
	}
	return maxCategories + 1
}

func newForest(m *Model, setBits int) *forest {
	nodes := 0
	for i := range m.Trees {
		nodes += len(m.Trees[i].Nodes)
	}
	f := &forest{
		trees: make([]flatTree, len(m.Trees)),
		steps: make([]uint64, 0, nodes), slots: make([]uint32, 0, nodes),
		values: make([]float32, 0, nodes), ids: make([]int32, 0, nodes),
		inputOf: slices.Repeat([]int32{-1}, len(m.Features)), slotCount: 1,
	}
	for i := range m.Trees {
		f.trees[i] = f.addTree(&m.Trees[i], setBits)
	}
	// Rows are read fastest from left to right.
	slices.SortFunc(f.inputs, func(a, b input) int { return int(a.feature - b.feature) })
	for at, in := range f.inputs {
		f.inputOf[in.feature] = int32(at)
	}
	return f
}

func (f *forest) addTree(t *Tree, setBits int) flatTree {
	root := len(f.ids)
	flat := flatTree{root: uint32(root), output: int32(t.Output), vector: t.HasVectorLeaves()}
	f.ids = t.breadthFirst(f.ids)
	nextChild, levelEnd := root+1, root+1
	cover := 0.0
	for at := root; at < len(f.ids); at++ {
		if at == levelEnd {
			flat.depth, levelEnd = flat.depth+1, nextChild
			if cover <= 0.6*float64(t.Nodes[0].Cover) {
				flat.checkFrom = flat.depth
			}
		}
		n := &t.Nodes[f.ids[at]]
		if n.IsLeaf() {
			cover += float64(n.Cover)
			f.steps, f.slots = append(f.steps, uint64(at)<<32), append(f.slots, 0)
			f.values = append(f.values, float32(n.Value*t.Weight))
			continue
		}
		step := uint64(nextChild) << 32
		if nextChild += 2; !n.Categorical {
			step += uint64(-orderedKey(n.Threshold))
		} else if flat.kind != searchedTree {
			flat.kind = f.addSet(at, n, setBits)
		}
		f.steps, f.slots, f.values = append(f.steps, step), append(f.slots, 4*f.slotFor(n)), append(f.values, 0)
	}
	if cover == 0 {
		flat.checkFrom = min(flat.depth, 8)
	}
	return flat
}

func (f *forest) slotFor(split *Node) uint32 {
	if f.inputOf[split.Feature] < 0 {
		f.inputOf[split.Feature] = int32(len(f.inputs))
		f.inputs = append(f.inputs, input{feature: split.Feature})
	}
	in := &f.inputs[f.inputOf[split.Feature]]
	slot := &in.missingHigh
	if split.Categorical {
		slot = &in.code
	} else if split.MissingLeft {
		slot = &in.missingLow
	}
	if *slot == 0 {
		*slot = uint32(f.slotCount)
		f.slotCount++
	}
	return *slot
}

func (f *forest) addSet(node int, split *Node, setBits int) treeKind {
	if f.sets == nil {
		f.sets, f.bits = make([]uint64, cap(f.steps)), []uint64{0}
	}
	first, highest := 64*len(f.bits), 1
	if count := len(split.Categories); count > 0 {
		highest = int(split.Categories[count-1]) + 2
	}
	if first+highest > setBits {
		return searchedTree
	}
	f.sets[node] = uint64(first)<<32 | uint64(highest)
	f.bits = append(f.bits, make([]uint64, highest/64+1)...)
	set := f.bits[first/64:]
	if !split.MissingLeft {
		set[0] = 1
	}
	for _, code := range split.Categories {
		set[(code+1)/64] |= 1 << ((code + 1) % 64)
	}
	return categoricalTree
}

// next is one step of one row, in a tree of any kind.
func (f *forest) next(t *Tree, node, key uint32) uint32 {
	next := uint32((f.steps[node] + uint64(key)) >> 32)
	if split := &t.Nodes[f.ids[node]]; split.Categorical && !split.IsLeaf() {
		value := missing
		if key > 0 {
			value = float32(key - 1)
		}
		next += uint32(flag(!split.GoesLeft(value)))
	}
	return next
}
