package cpu

import (
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/train/bins"
)

// partition moves the rows of the step's tasks into their children.
func (b *backend) partition(blocks []block) {
	if len(b.step.tasks) == 0 {
		return
	}
	b.pool.For(len(blocks), func(thread, i int) {
		w, k := b.threads[thread], &blocks[i]
		k.spans = append(k.spans, make([]span, len(b.nodes)-len(k.spans))...)
		for _, task := range b.step.byColumn {
			left := b.route(w, b.sets[0].codes, k.first, k.rowsOf(task.Node), &b.flatNodes[task.Node], b.setOf(b.codeSets, task.Node))
			whole := k.spans[task.Node]
			middle := whole.from + int32(left)
			k.spans[task.Left], k.spans[task.Left+1] = span{whole.from, middle}, span{middle, whole.to}
		}
		k.copySpans(b.step.tasks, len(b.step.byColumn))
	})
}

// route moves the rows that go left to the front, keeping the order on both sides, and counts them.
func (b *backend) route(w *scratch, codes *bins.Matrix, first int, rows []uint16, flat *treemath.FlatNode, set []uint32) int {
	if len(rows) == 0 || flat.Limit == treemath.PassLimit {
		return len(rows)
	}
	right := 0
	switch {
	case flat.Column < 0:
		right = b.divideWide(rows, w.lists.column(codes, ^flat.Column, first, rows), w.divider(flat, set), w.spare[:])
	case flat.Column >= treemath.FirstWide:
		right = b.divideWide(rows, codes.WideColumn(flat.Column - treemath.FirstWide)[first-codes.First:], w.divider(flat, set), w.spare[:])
	default:
		right = b.divide(rows, codes.Column(flat.Column)[first-codes.First:], w.divider(flat, set), w.spare[:])
	}
	copy(rows[len(rows)-right:], w.spare[:])
	return len(rows) - right
}

// divider is a split in which code 0, for missing values, is no special case.
type divider struct {
	// set holds the codes that go right. Without it, the count codes from first on go left.
	set          []uint32
	first, count uint32
}

func (w *scratch) divider(flat *treemath.FlatNode, set []uint32) divider {
	switch {
	case flat.Categorical && flat.MissingLeft:
		return divider{set: set}
	case flat.Categorical:
		w.set = append(w.set[:0], set...)
		w.set[0] |= 1
		return divider{set: w.set}
	case flat.MissingLeft:
		return divider{first: 0, count: uint32(flat.Limit)}
	}
	return divider{first: 1, count: uint32(flat.Limit) - 1}
}
