package engine

import (
	"testing"

	"github.com/coppice-ml/coppice/internal/table/matrix"
)

type manyRows struct{ matrix.Any }

func (manyRows) Dims() (rows, cols int) { return 1 << 20, 1 }

// With too few histograms a level takes several steps, and each of those reads all pages.
func TestTheRecordsOfTinyPagesDoNotCrowdOutHistograms(t *testing.T) {
	const rows, slots = 1 << 20, 128
	peak := func(f Footprint) int64 {
		if f.PageRows == 0 {
			return int64(100*f.Slots + rows)
		}
		return int64(100*f.Slots + f.PageRows + 64*rows/f.PageRows)
	}
	// Pages of 1,024 rows take 66,560 bytes, and those of 8,192 only 16,384.
	job := &Job{Sets: []Set{{X: manyRows{}}}, MemoryLimit: 70_000}
	got, err := job.Fit(slots, peak)
	if err != nil || got.Slots != slots || got.PageRows < 50_000 || peak(got) > job.MemoryLimit {
		t.Errorf("got %+v, %v; want all %d slots, and the rest of the limit for a page", got, err, slots)
	}
}
