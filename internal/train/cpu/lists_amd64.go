//go:build !purego

package cpu

import (
	"unsafe"

	"github.com/coppice-ml/coppice/internal/formula/treemath"
)

func (k avx2) sumOrKeep(hist []treemath.Sum, kept []listEntry, rows []int32, codes []uint16, pairs []pair, places []int16, summed int) int {
	// Lists lie one after the other, so the prefetching runs on into the next one.
	const ahead = 24
	whole, count := max(min(len(rows), cap(rows)-ahead), 0), 0
	if whole > 0 {
		bytes := sumOrKeepAVX2(&hist[0].G, &kept[:whole][0].pair.G, &rows[0], &rows[:cap(rows)][ahead], &codes[:whole][0], whole, &pairs[0].G, &places[0], summed)
		count = bytes / int(unsafe.Sizeof(listEntry{}))
	}
	return count + k.portable.sumOrKeep(hist, kept[count:], rows[whole:], codes[whole:], pairs, places, summed)
}
