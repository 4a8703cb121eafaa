package cpu

import (
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

// pair is a loss.Gradient rounded to integers. It has the same size, and overwrites it.
type pair struct{ G, H int32 }

// lookahead is what a pass over one chunk prefetches of the next. After each run of so many rows as
// every says, it takes one of rows, and prefetches what gather will read of that.
type lookahead struct {
	rows          []uint32
	every         int
	words         []uint64
	pairs         []pair
	stride, width int
}

// kernels are the inner loops. All implementations give the same trees.
type kernels interface {
	jointKernels
	listKernels
	samplingKernels
	// accumulate adds pairs[i] to one bin in each of the 1 to 8 columns of hist. Byte c of cells[i],
	// counted from the lowest, is the bin in column c. cells has one more word than there are pairs.
	accumulate(hist []treemath.Sum, cells []uint64, pairs []pair, ahead *lookahead)
	// accumulateWide is accumulate for one column, whose bins are in a lane of 16 bits.
	accumulateWide(hist []treemath.Sum, cells []uint64, lane int, pairs []pair, ahead *lookahead)
	// gather sets cells[c][i] to words[rows[i]*stride+c], and gathered[i] to pairs[rows[i]].
	gather(cells []cellRun, gathered []pair, words []uint64, stride int, pairs []pair, rows []uint32)
	// interleave packs each row of the columns into out[row*stride], column 0 in the lowest byte.
	interleave(out []uint64, stride int, columns *[8][]uint8)
	// widen sets out[i] to first+rows[i].
	widen(out []uint32, rows []uint16, first int)
	// divide moves the rows that go left to the front, and those that go right to spare, both in
	// order. It returns how many go right.
	divide(rows []uint16, column []uint8, by divider, spare []uint16) int
	divideWide(rows, column []uint16, by divider, spare []uint16) int
	add(into, other []treemath.Sum)
	subtract(into, other []treemath.Sum)
	// measure adds the gradients to into[0], and the Hessians to into[1].
	measure(gradients []loss.Gradient, into *[2]treemath.Magnitude)
	// quantize turns gradients into pairs in place, and sums them.
	quantize(gradients []loss.Gradient, gradMultiplier, hessMultiplier float64) treemath.Sum
	// roughScores sets scores[i] for the split whose left child is start plus the bins up to i. It
	// scores 0 if a child is too light. It returns the highest score, or 0.
	roughScores(hist []treemath.Sum, start treemath.Sum, node *roughNode, scores []float64) float64
	// anyClears reports whether one of the splits of roughScores, but for the last, clears a hurdle.
	// The bins add up to the node's sum. A split that barely does may get either answer.
	anyClears(hist []treemath.Sum, start treemath.Sum, h *hurdle) bool
	// firstReaching is the first index at which a or b is at least so high, or else their length.
	firstReaching(a, b []float64, least float64) int
}

// portable has the kernels in plain Go.
type portable struct{}

func (portable) accumulate(hist []treemath.Sum, cells []uint64, pairs []pair, _ *lookahead) {
	cells = cells[:len(pairs)]
	shift := uint(0)
	for ; len(hist) >= 4*treemath.ByteCodes; shift += 32 {
		columns := (*[4 * treemath.ByteCodes]treemath.Sum)(hist)
		for i, cell := range cells {
			g, h, codes := int64(pairs[i].G), int64(pairs[i].H), cell>>(shift%64)
			a, b := &columns[codes&255], &columns[256+codes>>8&255]
			c, d := &columns[512+codes>>16&255], &columns[768+codes>>24&255]
			a.G += g
			a.H += h
			b.G += g
			b.H += h
			c.G += g
			c.H += h
			d.G += g
			d.H += h
		}
		hist = hist[len(columns):]
	}
	for ; len(hist) > 0; hist, shift = hist[treemath.ByteCodes:], shift+8 {
		accumulateColumn(hist, cells, shift, 0xff, pairs)
	}
}

func (portable) accumulateWide(hist []treemath.Sum, cells []uint64, lane int, pairs []pair, _ *lookahead) {
	accumulateColumn(hist, cells, 16*uint(lane), 0xffff, pairs)
}

func accumulateColumn(hist []treemath.Sum, cells []uint64, shift uint, mask uint64, pairs []pair) {
	for i, cell := range cells[:len(pairs)] {
		bin := &hist[cell>>(shift%64)&mask]
		*bin = bin.Plus(pairs[i].sum())
	}
}

func (portable) gather(cells []cellRun, gathered []pair, words []uint64, stride int, pairs []pair, rows []uint32) {
	for i, row := range rows {
		gathered[i] = pairs[row]
		for c, word := range words[int(row)*stride:][:len(cells)] {
			cells[c][i] = word
		}
	}
}

func (portable) interleave(out []uint64, stride int, columns *[8][]uint8) {
	for row := range columns[0] {
		word := uint64(0)
		for i := range columns {
			word |= uint64(columns[i][row]) << (8 * i)
		}
		out[row*stride] = word
	}
}

func (portable) widen(out []uint32, rows []uint16, first int) {
	for i, row := range rows {
		out[i] = uint32(first) + uint32(row)
	}
}

func (portable) divide(rows []uint16, column []uint8, by divider, spare []uint16) int {
	return divideRows(rows, column, by, spare)
}

func (portable) divideWide(rows, column []uint16, by divider, spare []uint16) int {
	return divideRows(rows, column, by, spare)
}

func divideRows[Code uint8 | uint16](rows []uint16, column []Code, by divider, spare []uint16) (right int) {
	if by.set != nil {
		for i, row := range rows {
			rows[i-right], spare[right] = row, row
			code := column[row]
			right += int(by.set[code/32] >> (code % 32) & 1)
		}
		return right
	}
	for i, row := range rows {
		rows[i-right], spare[right] = row, row
		right += oneIf(uint32(column[row])-by.first >= by.count)
	}
	return right
}

func (portable) add(into, other []treemath.Sum) {
	for i, sum := range other {
		into[i] = into[i].Plus(sum)
	}
}

func (portable) subtract(into, other []treemath.Sum) {
	for i, sum := range other {
		into[i] = into[i].Minus(sum)
	}
}

func (portable) measure(gradients []loss.Gradient, into *[2]treemath.Magnitude) {
	for _, gradient := range gradients {
		into[0].Add(gradient.G)
		into[1].Add(gradient.H)
	}
}

func (portable) quantize(gradients []loss.Gradient, gradMultiplier, hessMultiplier float64) (sum treemath.Sum) {
	pairs := recast[pair](gradients)
	for i, gradient := range gradients {
		pairs[i] = pair{treemath.Quantize(gradient.G, gradMultiplier), treemath.QuantizeHessian(gradient.H, hessMultiplier)}
		sum = sum.Plus(pairs[i].sum())
	}
	return sum
}

func (portable) roughScores(hist []treemath.Sum, left treemath.Sum, node *roughNode, scores []float64) float64 {
	highest := 0.0
	scores = scores[:len(hist)]
	for i, bin := range hist {
		left = left.Plus(bin)
		right := node.sum.Minus(left)
		leftGrad, leftCurve := float64(left.G), float64(left.H)+node.lambda
		rightGrad, rightCurve := float64(right.G), float64(right.H)+node.lambda
		score := (float64(leftGrad*leftGrad*rightCurve) + float64(rightGrad*rightGrad*leftCurve)) / (leftCurve * rightCurve)
		if min(left.H, right.H) < node.minHess {
			score = 0
		}
		scores[i] = score
		if score > highest {
			highest = score
		}
	}
	return highest
}

func (portable) anyClears(hist []treemath.Sum, left treemath.Sum, h *hurdle) bool {
	for _, bin := range hist[:len(hist)-1] {
		left = left.Plus(bin)
		if h.clearedBy(left) {
			return true
		}
	}
	return false
}

func (portable) firstReaching(a, b []float64, least float64) int {
	for i, score := range b[:len(a)] {
		if a[i] >= least || score >= least {
			return i
		}
	}
	return len(a)
}

func (p pair) sum() treemath.Sum { return treemath.Sum{G: int64(p.G), H: int64(p.H)} }
