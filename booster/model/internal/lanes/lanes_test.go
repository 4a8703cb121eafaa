package lanes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// TestChosenKernelsEqualThePortableOnes runs a random tree and random bits through both.
func TestChosenKernelsEqualThePortableOnes(t *testing.T) {
	const width, groups, fence = 3, 4, 0x5a5a5a5a
	inputs := []Input{{0, 4, 8, 0}, {1, 12, 16, 0}, {2, 20, 24, 28}}
	const groupSize = 8 * Count
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		number := func() float32 { return math.Float32frombits(rng.Uint32() & (0xffc00001 << rng.IntN(2))) }
		rows := make([]float32, groups*Count*width)
		for i := range rows {
			rows[i] = number()
		}
		keys, wantKeys := slices.Repeat([]int32{fence}, groups*groupSize+1), slices.Repeat([]int32{fence}, groups*groupSize+1)
		for g := range groups {
			StoreGroup(inputs, keys[g*groupSize:], rows[g*Count*width:][:Count*width], width)
			storeGroup(inputs, wantKeys[g*groupSize:], rows[g*Count*width:][:Count*width], width)
		}
		if !slices.Equal(keys, wantKeys) {
			t.Fatalf("seed %d: the keys differ", seed)
		}

		nodes, tree := NewNodes(1000), Tree{}
		depths := []int32{0}
		for at := 0; at < len(depths); at++ {
			tree.Depth = depths[at]
			threshold, left := number(), uint32(len(depths))
			switch {
			case left > 900 || rng.IntN(3) == 0 || math.IsNaN(float64(threshold)):
				nodes.AddLeaf()
				continue
			case seed%3 == 0 && rng.IntN(3) == 0:
				tree.HasSets = nodes.AddSet(left, 28, []int32{0, 2, 64 + rng.Int32N(99)}, rng.IntN(2) == 0, 1<<20)
			default:
				nodes.AddThreshold(left, 4+4*rng.Uint32N(6), threshold)
			}
			depths = append(depths, depths[at]+1, depths[at]+1)
		}
		tree.CheckFrom = rng.Int32N(tree.Depth + 1)
		nodes.Finish(&tree)
		leaves, want := slices.Repeat([]uint32{fence}, groups*Count+1), slices.Repeat([]uint32{fence}, groups*Count+1)
		nodes.DescendRows(&tree, leaves[:groups*Count], keys, groupSize)
		nodes.descendRows(&tree, want[:groups*Count], keys, groupSize)
		if !slices.Equal(leaves, want) {
			t.Fatalf("seed %d: got leaves %v, want %v", seed, leaves, want)
		}

		row, roots := make([]int32, 8), make([]uint32, 2*Count)
		StoreRow(inputs, row, rows)
		nodes.DescendTrees(roots, row, tree.CheckFrom)
		if !slices.Equal(roots, slices.Repeat(want[:1], 2*Count)) {
			t.Fatalf("seed %d: one row reached %v, want %d", seed, roots, want[0])
		}
	}
}
