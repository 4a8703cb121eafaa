package cpu

import (
	"cmp"
	"slices"

	"github.com/coppice-ml/coppice/internal/bins"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/treemath"
)

func (b *backend) Expand(tasks []treemath.Task) {
	b.reserve(int(tasks[len(tasks)-1].Left) + 2)
	live := b.step.tasks[:0]
	for _, task := range tasks {
		parent := &b.nodes[task.Node]
		if parent.Best.Kind == treemath.NoSplit {
			continue
		}
		live = append(live, task)
		b.forks[task.Node] = treemath.NewFork(b.layout.Features, parent, task.Left)
		for side := range int32(2) {
			b.place(task.Left+side, treemath.Child(b.rules, b.layout.Features, parent, task.Node, side))
		}
	}
	b.step.tasks = live
	if len(live) == 0 {
		return
	}
	// Splits on one column follow each other, so that a block loads it once.
	slices.SortFunc(live, func(x, y treemath.Task) int { return cmp.Compare(b.forks[x.Node].Column, b.forks[y.Node].Column) })
	b.pool.For(len(b.blocks), func(worker, i int) { b.partition(b.workers[worker], &b.blocks[i], live) })

	b.step.reset()
	for _, task := range live {
		if task.Slot != treemath.NoSlot {
			b.planChildren(task)
		}
	}
	b.searchStep()
}

func (b *backend) partition(w *worker, k *block, tasks []treemath.Task) {
	k.spans = append(k.spans, make([]span, len(b.nodes)-len(k.spans))...)
	for _, task := range tasks {
		left := b.route(w, b.sets[0].codes, k.first, k.rowsOf(task.Node), &b.forks[task.Node], b.setOf(b.codeSets, task.Node))
		whole := k.spans[task.Node]
		middle := whole.from + int32(left)
		k.spans[task.Left], k.spans[task.Left+1] = span{whole.from, middle}, span{middle, whole.to}
	}
}

func (b *backend) planChildren(task treemath.Task) {
	small, large := task.Left, task.Left+1
	smallRows, largeRows := b.countRows(small), b.countRows(large)
	if smallRows > largeRows {
		small, large, smallRows, largeRows = large, small, largeRows, smallRows
	}
	b.nodes[small].Slot = task.Slot
	if task.OtherSlot == treemath.NoSlot {
		b.nodes[large].Slot = b.nodes[task.Node].Slot
		b.step.build(small, smallRows, large, largeRows)
		return
	}
	b.nodes[large].Slot = task.OtherSlot
	b.step.build(small, smallRows, -1, 0)
	b.step.build(large, largeRows, -1, 0)
}

// step0to1 is 256 zeros and 256 ones. A window on it gives the sides of any threshold.
var step0to1 = [512]uint8(append(make([]uint8, 256), slices.Repeat([]uint8{1}, 256)...))

// route moves the rows that go left to the front, keeping the order on both sides, and counts them.
func (b *backend) route(w *worker, codes *bins.Matrix, first int, rows []uint16, fork *treemath.Fork, set []uint32) int {
	if len(rows) == 0 {
		return 0
	}
	right := 0
	if fork.Column < 0 {
		for i, row := range rows {
			rows[i-right], w.spare[right] = row, row
			right += int(treemath.Side(fork, set, codes.Code(fork.Column, first+int(row))))
		}
	} else {
		if fork.Categorical {
			for code := range b.layout.Features[b.layout.Columns[fork.Column]].Codes {
				w.sides[code] = uint8(treemath.Side(fork, set, code))
			}
		} else {
			w.sides = [256]uint8(step0to1[256-fork.Limit:])
			w.sides[0] = uint8(treemath.Side(fork, set, 0))
		}
		right = b.divide(rows, codes.Column(fork.Column)[first:], &w.sides, w.spare)
	}
	copy(rows[len(rows)-right:], w.spare)
	return len(rows) - right
}

func (b *backend) Finish(values []float32) {
	for node, value := range values {
		b.forks[node].Value = value
	}
	tree := &engine.Forest{Forks: b.forks, Sets: b.codeSets, Trees: []engine.ForestTree{{Output: int32(b.output)}}}
	train := &b.sets[0]
	b.pool.For(len(b.blocks), func(worker, i int) {
		k := &b.blocks[i]
		margins := train.margins[b.output*train.codes.Rows+k.first:]
		for node := range int32(len(k.spans)) {
			if fork := &b.forks[node]; fork.Left == 0 {
				addValue(margins, k.rowsOf(node), fork.Value)
			}
		}
		b.descend(b.workers[worker], train.codes, k.first, k.rows[k.spans[0].to:], tree, 0, margins)
	})
	for i := 1; i < len(b.sets); i++ {
		b.addForest(&b.sets[i], tree)
	}
}

func (b *backend) Replay(forest *engine.Forest) error {
	for i := range b.sets {
		b.job.StartMargins(b.sets[i].Set, b.sets[i].margins)
		b.addForest(&b.sets[i], forest)
	}
	return nil
}

func (b *backend) addForest(set *dataset, forest *engine.Forest) {
	b.pool.Ranges(set.codes.Rows, set.blockRows, func(worker, from, to int) {
		w := b.workers[worker]
		rows := w.rows[:to-from]
		for _, tree := range forest.Trees {
			copy(rows, everyRow[:])
			b.descend(w, set.codes, from, rows, forest, tree.Root, set.margins[int(tree.Output)*set.codes.Rows+from:])
		}
	})
}

// descend takes rows down from a node together, and adds the values of their leaves.
func (b *backend) descend(w *worker, codes *bins.Matrix, first int, rows []uint16, forest *engine.Forest, node int32, margins []float32) {
	for len(rows) > 0 {
		fork := &forest.Forks[node]
		if fork.Left == 0 {
			addValue(margins, rows, fork.Value)
			return
		}
		left := b.route(w, codes, first, rows, fork, b.setOf(forest.Sets, node))
		b.descend(w, codes, first, rows[:left], forest, fork.Left, margins)
		rows, node = rows[left:], fork.Left+1
	}
}

func addValue(margins []float32, rows []uint16, value float32) {
	for _, row := range rows {
		margins[row] += value
	}
}
