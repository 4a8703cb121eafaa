package trainer

import (
	"sort"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/memory"
	"github.com/coppice-ml/coppice/internal/bins"
	"github.com/coppice-ml/coppice/internal/engine"
)

// maxListCandidates bounds the pairs of a node and a list in one batch.
const maxListCandidates = 1 << 18

// lists searches the features that are stored as lists. Their histograms would be too large to
// keep, so each step builds them anew, for as many lists at a time as fit.
type lists struct {
	batch listBatch
	// starts holds where each list's bins begin, and where the last one's end.
	starts []int64
	// room is the number of bins in a batch's histograms.
	room int
	// longest is the most entries of a list.
	longest int
}

// plan returns the largest frontier for which every list fits by itself.
func (l *lists) plan(layout *bins.Layout, bytes int) int {
	widest := 0
	l.starts = make([]int64, len(layout.Lists)+1)
	for list, feature := range layout.Lists {
		codes := int(layout.Features[feature].Codes)
		l.starts[list+1], widest = l.starts[list]+int64(codes), max(widest, codes)
	}
	l.room = max(bytes/16, 2*widest)
	return l.room / widest
}

func (l *lists) candidates(frontier int) int {
	return min(frontier*max(len(l.starts)-1, 0), maxListCandidates)
}

func (l *lists) buffers(capacity engine.Capacity, rows int) []buffer {
	if l.starts == nil {
		return nil
	}
	return []buffer{
		filled(memory.Histograms, &l.batch.Starts, l.starts),
		{purpose: memory.Histograms, at: &l.batch.Histograms, bytes: 16 * min(l.room, capacity.Slots*int(l.starts[len(l.starts)-1]))},
		{purpose: memory.RowIndex, at: &l.batch.FrontierOf, bytes: 2 * rows * capacity.Trees},
	}
}

func (b *backend) enqueueLists(frontier int) {
	l, rows, trees := &b.lists, int(b.grower.Codes.Rows), int(b.queue.control.Trees)
	b.stream.Set8(l.batch.FrontierOf, 0xff, 2*rows*trees)
	grid := cuda.Dim{X: blocks(min(b.wave(rowThreads), blocks(rows, rowThreads)), frontier), Y: frontier}
	b.stream.Launch(b.markRows, grid, cuda.X(rowThreads), 0, b.grower, l.batch.FrontierOf)
	for first, total := 0, len(b.layout.Lists); first < total; {
		size := func(count int) int { return frontier * int(l.starts[first+count]-l.starts[first]) }
		count := sort.Search(min(total-first, maxListCandidates/frontier), func(count int) bool { return size(count+1) > l.room })
		batch := l.batch
		batch.First, batch.Count = int32(first), int32(count)
		b.stream.Zero(batch.Histograms, 16*size(count))
		grid := cuda.Dim{X: count, Y: max(min(blocks(l.longest, 4*rowThreads), blocks(4*b.wave(rowThreads), count)), 1), Z: trees}
		b.stream.Launch(b.buildListHistograms, grid, cuda.X(rowThreads), 0, b.grower, batch)
		b.stream.Launch(b.searchLists, cuda.Blocks(frontier*count, searchThreads/32), cuda.X(searchThreads), 0, b.grower, batch)
		first += count
		b.enqueueSettle(batch, first == total)
	}
}
