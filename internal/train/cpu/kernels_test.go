package cpu

import (
	"math"
	"testing"

	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/testing/twins"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

func TestKernelsEqualTheirTwins(t *testing.T) {
	kernel := func(routine string, run func(*twins.Case, kernels)) twins.Kernel {
		return twins.Kernel{Routines: []string{routine}, Run: func(c *twins.Case) {
			run(c, twins.Pick[kernels](c, fastestKernels(), portable{}))
		}}
	}
	twins.Test(t, fastestKernels() != portable{},
		kernel("accumulate", accumulateTwins),
		kernel("accumulateWide", accumulateWideTwins),
		kernel("gather", gatherTwins),
		kernel("sumOrKeep", sumOrKeepTwins),
		kernel("interleave", interleaveTwins),
		kernel("widen", widenTwins),
		kernel("divide", func(c *twins.Case, k kernels) { divideTwins(c, 256, k.divide) }),
		kernel("divideWide", func(c *twins.Case, k kernels) { divideTwins(c, 1<<16, k.divideWide) }),
		kernel("anyClears", anyClearsTwins),
		kernel("skipLow", firstReachingTwins),
		kernel("add", func(c *twins.Case, k kernels) { k.add(twoHistograms(c)) }),
		kernel("subtract", func(c *twins.Case, k kernels) { k.subtract(twoHistograms(c)) }),
		kernel("measure", measureTwins),
		kernel("quantize", quantizeTwins),
		kernel("importances", importancesTwins),
		kernel("reweight", reweightTwins),
		kernel("addGains", addGainsTwins),
		kernel("roughScores", roughScoresTwins),
	)
}

// below returns count guarded numbers that are less than limit.
func below[T uint8 | uint16 | uint32](c *twins.Case, count, limit int) []T {
	return twins.Buffer(c, count, func() T { return T(c.IntN(limit)) })
}

func guardedHistogram(c *twins.Case, bins int) []treemath.Sum {
	return twins.Buffer(c, bins, func() treemath.Sum {
		return treemath.Sum{G: int64(c.Uint64()) >> 2, H: c.Int64() >> 2}
	})
}

// twoHistograms have whole vectors, which is all that add and subtract take.
func twoHistograms(c *twins.Case) (into, other []treemath.Sum) {
	return guardedHistogram(c, vectorBins*c.Length), guardedHistogram(c, vectorBins*c.Length)
}

func anyPairs(c *twins.Case, count int) []pair {
	return twins.Buffer(c, count, func() pair { return pair{int32(c.Uint32()), int32(c.Uint32())} })
}

func anyLookahead(c *twins.Case) *lookahead {
	const rows = 50
	every := 1 + c.IntN(9)
	return &lookahead{below[uint32](c, c.Length/every, rows), every, make([]uint64, 3*rows), make([]pair, rows), 3, 2}
}

func accumulateTwins(c *twins.Case, k kernels) {
	// The second mask sends neighbouring rows to the same bin.
	mask := []uint64{math.MaxUint64, 0x8181818181818181}[c.IntN(2)]
	cells := twins.Buffer(c, c.Length+1, func() uint64 { return c.Uint64() & mask })
	k.accumulate(guardedHistogram(c, (1+c.IntN(bytesInWord))*treemath.ByteCodes), cells, anyPairs(c, c.Length), anyLookahead(c))
}

func accumulateWideTwins(c *twins.Case, k kernels) {
	// A column whose codes use the top bit is slow to fill.
	bins, lane := uint64(2<<c.IntN(9)), c.IntN(widesInWord)
	if c.Length == 33 {
		bins = 1 << 16
	}
	cells := twins.Buffer(c, c.Length+1, func() uint64 { return c.Uint64() &^ ((1<<16 - bins) << (16 * lane)) })
	k.accumulateWide(guardedHistogram(c, int(bins)), cells, lane, anyPairs(c, c.Length), anyLookahead(c))
}

func gatherTwins(c *twins.Case, k kernels) {
	const rows = 70
	width := 1 + c.IntN(slabWords)
	stride := width + c.IntN(3)
	words := twins.Buffer(c, (rows-1)*stride+width, c.Uint64)
	k.gather(twins.Buffer[cellRun](c, width, nil), twins.Buffer[pair](c, c.Length, nil), words, stride, anyPairs(c, rows), below[uint32](c, c.Length, rows))
}

func sumOrKeepTwins(c *twins.Case, k kernels) {
	const rows, nodes = 70, 3
	bins := 2 << c.IntN(9)
	if c.Length == 33 {
		bins = 1 << 16
	}
	// Another list may follow this one.
	stored := twins.Buffer(c, c.Length+c.IntN(40), func() int32 { return c.Int32N(rows) })[:c.Length]
	places := twins.Buffer(c, rows, func() int16 { return int16(c.IntN(nodes+1) - 1) })
	kept := twins.Buffer[listEntry](c, c.Length, nil)
	count := k.sumOrKeep(guardedHistogram(c, bins), kept, stored, below[uint16](c, c.Length, bins), anyPairs(c, rows), places, c.IntN(nodes+1))
	clear(kept[count:])
	c.Result(count)
}

func interleaveTwins(c *twins.Case, k kernels) {
	var columns [8][]uint8
	for i := range columns {
		columns[i] = below[uint8](c, c.Length, 256)
	}
	stride := 1 + c.IntN(5)
	k.interleave(twins.Buffer[uint64](c, (c.Length-1)*stride+1, nil), stride, &columns)
}

func widenTwins(c *twins.Case, k kernels) {
	k.widen(twins.Buffer[uint32](c, c.Length, nil), below[uint16](c, c.Length, 1<<16), c.IntN(math.MaxInt32-1<<16))
}

func divideTwins[Code uint8 | uint16](c *twins.Case, codes int, divide func([]uint16, []Code, divider, []uint16) int) {
	// A full block has rows whose top bit is set, but is slow to fill.
	blockRows := 300
	if c.Length == 33 {
		blockRows = 1 << 16
	}
	codes = []int{3, codes}[c.IntN(2)]
	by := divider{first: c.Uint32N(2), count: c.Uint32N(uint32(codes))}
	if c.IntN(2) == 0 {
		by = divider{set: twins.Buffer(c, ceilDiv(codes, 32), c.Uint32)}
	}
	rows, spare := below[uint16](c, c.Length, blockRows), twins.Buffer[uint16](c, c.Length, nil)
	right := divide(rows, below[Code](c, blockRows, codes), by, spare)
	c.Result(right)
	// What follows the rows of each side is scratch.
	clear(rows[len(rows)-right:])
	clear(spare[right:])
}

func measureTwins(c *twins.Case, k kernels) {
	value := func() float32 {
		return math.Float32frombits(c.Uint32() & []uint32{math.MaxUint32, 0x80000001, 0xbfffffff}[c.IntN(3)])
	}
	var magnitudes [2]treemath.Magnitude
	magnitudes[0].Add(0.25)
	k.measure(twins.Buffer(c, c.Length, func() loss.Gradient { return loss.Gradient{G: value(), H: value()} }), &magnitudes)
	c.Result(magnitudes)
}

func quantizeTwins(c *twins.Case, k kernels) {
	gradMultiplier, hessMultiplier := math.Ldexp(1, c.IntN(160)-80), math.Ldexp(1, c.IntN(160)-80)
	// Once multiplied, a value is 0, halfway between integers, too small to round to 1, or up to the largest int32.
	value := func(multiplier float64) float32 {
		sizes := []float64{0, float64(c.IntN(9)) + 0.5, 1e-3, 1000 * c.Float64(), 1<<31 - 128}
		return float32(sizes[c.IntN(len(sizes))] * float64(1-2*c.IntN(2)) / multiplier)
	}
	gradients := twins.Buffer(c, c.Length, func() loss.Gradient {
		return loss.Gradient{G: value(gradMultiplier), H: value(hessMultiplier)}
	})
	c.Result(k.quantize(gradients, gradMultiplier, hessMultiplier))
}

func roughScoresTwins(c *twins.Case, k kernels) {
	bins := c.Length * []int{1, 4}[c.IntN(2)]
	node := roughNode{lambda: []float64{0, 0.3, 1 << 20}[c.IntN(3)], minHess: 1 << c.IntN(45), narrow: c.IntN(4) > 0}
	largest := int64(1) << 60 / int64(bins)
	if node.narrow {
		largest >>= 9 + c.IntN(30)
	}
	hist := twins.Buffer(c, bins, func() (bin treemath.Sum) {
		// Without lambda, an empty bin at either end divides 0 by 0.
		if c.IntN(3) > 0 {
			bin = treemath.Sum{G: c.Int64N(2*largest) - largest, H: c.Int64N(largest)}
		}
		node.sum = node.sum.Plus(bin)
		return bin
	})
	var start treemath.Sum
	if c.IntN(2) == 0 {
		start = start.Minus(hist[0])
	}
	c.Result(k.roughScores(hist, start, &node, twins.Buffer[float64](c, bins, nil)))
}

// anyClearsTwins puts the bar just under the highest score, and just over it.
func anyClearsTwins(c *twins.Case, k kernels) {
	var node treemath.Node
	largest := int64(1) << (2 + c.IntN(36))
	hist := twins.Buffer(c, (1+c.Length)*[]int{1, 4}[c.IntN(2)], func() (bin treemath.Sum) {
		if node.Sum.IsZero() || c.IntN(3) > 0 {
			bin = treemath.Sum{G: c.Int64N(2*largest) - largest, H: 1 + c.Int64N(largest)}
		}
		node.Sum = node.Sum.Plus(bin)
		return bin
	})
	var start treemath.Sum
	if c.IntN(2) == 0 {
		start = start.Minus(hist[0])
	}
	node.Scale = treemath.Scale{GradUnit: 1, HessUnit: 1}
	rough := newRoughNode(&treemath.Rules{Lambda: float64(1 + c.Int64N(largest))}, &node, true)
	highest := portable{}.roughScores(hist[:len(hist)-1], start, &rough, make([]float64, len(hist)))
	var h hurdle
	h.set(&rough, highest)
	under := k.anyClears(hist, start, &h)
	h.set(&rough, 1.001*highest+1)
	if over := k.anyClears(hist, start, &h); !under || over {
		// The two kernels then differ, even if they are wrong alike.
		c.Result([]bool{under, over, c.Assembly})
	}
}

func firstReachingTwins(c *twins.Case, k kernels) {
	score := func() float64 { return []float64{math.NaN(), float64(c.IntN(100))}[min(c.IntN(9), 1)] }
	c.Result(k.firstReaching(twins.Buffer(c, c.Length, score), twins.Buffer(c, c.Length, score), float64(90+c.IntN(12))))
}
