//go:build !purego

package cpu

import (
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

func fastestKernels() kernels {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasFMA {
		return avx2{}
	}
	return portable{}
}

// avx2 has the kernels in assembly. What does not fill a vector is left to the portable ones.
type avx2 struct{ portable }

func (avx2) accumulate(hist []treemath.Sum, cells []uint64, pairs []pair, ahead *lookahead) {
	_ = cells[len(pairs)]
	accumulateAVX2(&hist[0].G, len(hist)/treemath.ByteCodes, &cells[0], &pairs[0].G, len(pairs),
		unsafe.SliceData(ahead.rows), ahead.every, &ahead.words[0], &ahead.pairs[0].G, 8*ahead.stride, 8*ahead.width-1)
}

func (avx2) accumulateWide(hist []treemath.Sum, cells []uint64, lane int, pairs []pair, ahead *lookahead) {
	_ = cells[len(pairs)]
	accumulateWideAVX2(&hist[0].G, &recast[uint16](cells)[lane], &pairs[0].G, len(pairs),
		unsafe.SliceData(ahead.rows), ahead.every, &ahead.words[0], &ahead.pairs[0].G, 8*ahead.stride, 8*ahead.width-1)
}

func (avx2) gather(cells []cellRun, gathered []pair, words []uint64, stride int, pairs []pair, rows []uint32) {
	_, _ = cells[0][len(rows)-1], gathered[len(rows)-1]
	gatherAVX2(&cells[0][0], len(cells), &gathered[0].G, &words[0], 8*stride, &pairs[0].G, &rows[0], len(rows))
}

func (k avx2) interleave(out []uint64, stride int, columns *[8][]uint8) {
	whole := len(columns[0]) &^ 15
	var starts [8]*uint8
	var rest [8][]uint8
	for i, column := range columns {
		starts[i], rest[i] = &column[0], column[whole:]
	}
	if whole > 0 {
		_ = out[(whole-1)*stride]
		interleaveAVX2(&out[0], stride, &starts, whole)
	}
	if len(rest[0]) > 0 {
		k.portable.interleave(out[whole*stride:], stride, &rest)
	}
}

func (k avx2) widen(out []uint32, rows []uint16, first int) {
	whole := len(rows) &^ 7
	if whole > 0 {
		widenAVX2(&out[:whole][0], &rows[0], whole, uint64(first))
	}
	k.portable.widen(out[whole:], rows[whole:], first)
}

// packRows holds, for each mask of 8 rows, the shuffle of bytes that moves those rows to the front.
var packRows = func() (shuffles [256][16]uint8) {
	for mask := range shuffles {
		shuffle := shuffles[mask][:0]
		for row := range uint8(8) {
			if mask>>row&1 != 0 {
				shuffle = append(shuffle, 2*row, 2*row+1)
			}
		}
	}
	return shuffles
}()

func (avx2) divide(rows []uint16, column []uint8, by divider, spare []uint16) int {
	_ = spare[len(rows)-1]
	return divideAVX2(&rows[0], len(rows), &column[0], unsafe.SliceData(by.set), by.first, by.count, &spare[0], &packRows)
}

func (avx2) divideWide(rows, column []uint16, by divider, spare []uint16) int {
	_ = spare[len(rows)-1]
	return divideWideAVX2(&rows[0], len(rows), &column[0], unsafe.SliceData(by.set), by.first, by.count, &spare[0], &packRows)
}

func (avx2) add(into, other []treemath.Sum) { addAVX2(&into[0].G, &other[0].G, 2*len(other)) }

func (avx2) subtract(into, other []treemath.Sum) { subtractAVX2(&into[0].G, &other[0].G, 2*len(other)) }

func (k avx2) measure(gradients []loss.Gradient, into *[2]treemath.Magnitude) {
	whole := len(gradients) &^ 3
	if whole > 0 {
		var lanes [3][8]uint32
		measureAVX2(&gradients[0].G, whole, &lanes)
		for lane := range 8 {
			into[lane%2].Merge(treemath.Magnitude{
				Largest: uint64(lanes[0][lane]), Exponents: uint64(lanes[1][lane]), Count: uint64(lanes[2][lane]),
			})
		}
	}
	k.portable.measure(gradients[whole:], into)
}

func (k avx2) quantize(gradients []loss.Gradient, gradMultiplier, hessMultiplier float64) treemath.Sum {
	whole := len(gradients) &^ 3
	var sums [4]int64
	if whole > 0 {
		quantizeAVX2(&gradients[0].G, whole, &[2]float32{float32(gradMultiplier), float32(hessMultiplier)}, &sums)
	}
	rest := k.portable.quantize(gradients[whole:], gradMultiplier, hessMultiplier)
	return rest.Plus(treemath.Sum{G: sums[0] + sums[2], H: sums[1] + sums[3]})
}

func (k avx2) roughScores(hist []treemath.Sum, start treemath.Sum, node *roughNode, scores []float64) float64 {
	if !node.narrow || len(hist)%4 != 0 {
		return k.portable.roughScores(hist, start, node, scores)
	}
	_ = scores[len(hist)-1]
	terms := [4]float64{float64(node.sum.G), float64(node.sum.H), node.lambda, float64(node.minHess)}
	return roughScoresAVX2(&hist[0].G, len(hist), &[2]int64{start.G, start.H}, &terms, &scores[0])
}

func (k avx2) anyClears(hist []treemath.Sum, start treemath.Sum, h *hurdle) bool {
	if len(hist)%vectorBins != 0 {
		return k.portable.anyClears(hist, start, h)
	}
	return anyClearsAVX2(&hist[0].G, len(hist), start.G, start.H, &h.lambda)
}

func (k avx2) firstReaching(a, b []float64, least float64) int {
	// Scores that reach come in runs, and the next of a run is not worth a call.
	if len(a) < 4 || a[0] >= least {
		return k.portable.firstReaching(a, b, least)
	}
	skipped := skipLowAVX2(&a[0], &b[:len(a)][0], len(a)&^3, least)
	return skipped + k.portable.firstReaching(a[skipped:], b[skipped:], least)
}
