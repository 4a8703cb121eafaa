package engine

import (
	"fmt"
	"sort"

	"github.com/coppice-ml/coppice/internal/text/bytesize"
)

const (
	minPageRows = 1 << 10
	// With fewer than fewSlots histograms, so many are rebuilt that paging the rows is faster.
	fewSlots = 8
)

// Footprint holds the two choices that decide how much memory a trainer takes.
type Footprint struct {
	Slots int
	// PageRows is 0 when the byte columns stay in memory.
	PageRows int
}

// Least is the lowest memory limit that Fit accepts.
func (j *Job) Least(peak func(Footprint) int64) int64 {
	return min(peak(Footprint{j.LeastSlots(), 0}), peak(Footprint{j.LeastSlots(), minPageRows}))
}

// Fit chooses the fastest footprint within the job's memory limit, with at most so many slots. peak
// is the backend's estimate for a footprint.
func (j *Job) Fit(slots int, peak func(Footprint) int64) (Footprint, error) {
	limit, least := j.MemoryLimit, j.LeastSlots()
	// largest is the greatest number from low to high that fits, given that low does.
	largest := func(low, high int, fits func(int) bool) int {
		return low + sort.Search(high-low, func(i int) bool { return !fits(low + i + 1) })
	}
	paged := peak(Footprint{least, minPageRows})
	enoughSlotsFit := peak(Footprint{max(min(slots, fewSlots), least), 0}) <= limit
	switch {
	case limit == 0:
		return Footprint{slots, 0}, nil
	case j.Least(peak) > limit:
		return Footprint{}, fmt.Errorf("the memory limit of %s is too low: this run needs at least %s",
			bytesize.Floor(limit), bytesize.Ceil(j.Least(peak)))
	case paged > limit || enoughSlotsFit:
		return Footprint{largest(least, slots, func(n int) bool { return peak(Footprint{n, 0}) <= limit }), 0}, nil
	}
	rows := minPageRows
	for _, set := range j.Sets {
		rows = max(rows, set.Rows())
	}
	// Each page has its own record of where the nodes' rows are, so the smallest pages need not take the least memory.
	lean := minPageRows
	for size := 2 * minPageRows; size <= rows; size *= 2 {
		if bytes := peak(Footprint{least, size}); bytes < paged {
			lean, paged = size, bytes
		}
	}
	// Histograms may take half of the memory that is to spare, and the page takes the rest.
	halfway := (paged + limit) / 2
	slots = largest(least, slots, func(n int) bool { return peak(Footprint{n, lean}) <= halfway })
	return Footprint{slots, largest(lean, rows, func(n int) bool { return peak(Footprint{slots, n}) <= limit })}, nil
}
