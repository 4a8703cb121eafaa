package trainer

import (
	"cmp"
	"errors"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/scoring"
	"github.com/coppice-ml/coppice/gpu/memory"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/treemath"
)

const margins memory.Purpose = "margins"

const (
	// The budgets shrink on a device with little free memory.
	histogramBudget = 2 << 30
	listBudget      = 256 << 20
	rowIndexBudget  = 1 << 30
	// cachedBelow is the size from which rounding up to a power of two wastes too much.
	cachedBelow = 1 << 20
)

// bySize takes small allocations from the cache, and large ones from the driver.
type bySize struct {
	memory.Allocator
	large memory.Allocator
}

func (a bySize) choose(bytes int64) memory.Allocator {
	if bytes > cachedBelow {
		return a.large
	}
	return a.Allocator
}

func (a bySize) Size(bytes int64) int64 { return a.choose(bytes).Size(bytes) }

func (a bySize) Alloc(size int64, stream memory.Stream) (memory.Ptr, error) {
	return a.choose(size).Alloc(size, stream)
}

func (a bySize) Free(p memory.Ptr, size int64, stream memory.Stream) error {
	return a.choose(size).Free(p, size, stream)
}

// buffer is device memory that is planned first, so that its size is known before it is taken.
type buffer struct {
	purpose memory.Purpose
	at      *cuda.Ptr
	bytes   int
	// content, unless nil, is uploaded.
	content []byte
}

func filled[T any](purpose memory.Purpose, at *cuda.Ptr, values []T) buffer {
	content := cuda.Bytes(values)
	return buffer{purpose, at, len(content), content}
}

func aligned(bytes int) int { return (bytes + 255) &^ 255 }

// byPurpose adds up buffers, since those of one purpose share an allocation.
func byPurpose(buffers []buffer) (purposes []memory.Purpose, sizes map[memory.Purpose]int) {
	sizes = map[memory.Purpose]int{}
	for _, buf := range buffers {
		if _, seen := sizes[buf.purpose]; !seen {
			purposes = append(purposes, buf.purpose)
		}
		sizes[buf.purpose] += aligned(buf.bytes)
	}
	return purposes, sizes
}

func (b *backend) logged(bytes int64) int64 {
	if bytes == 0 {
		return 0
	}
	return bySize{b.device.Memory.Caching(), b.device.Memory.Plain()}.Size(bytes)
}

// sizeOf is what take adds to the log.
func (b *backend) sizeOf(buffers []buffer) (total int64) {
	_, sizes := byPurpose(buffers)
	for _, bytes := range sizes {
		total += b.logged(int64(bytes))
	}
	return total
}

// held is buffers that can be freed before the run ends.
type held []*memory.Vector[byte]

func (h held) free() (err error) {
	for _, vector := range h {
		err = errors.Join(err, vector.Free())
	}
	return err
}

// take allocates buffers, sets their addresses and uploads their contents.
func (b *backend) take(buffers []buffer) (held, error) {
	var vectors held
	purposes, sizes := byPurpose(buffers)
	next := map[memory.Purpose]cuda.Ptr{}
	for _, purpose := range purposes {
		vector, err := memory.NewVector[byte](b.work.Job, purpose, sizes[purpose])
		if err != nil {
			return nil, err
		}
		vectors, next[purpose] = append(vectors, vector), vector.Ptr()
	}
	for _, buf := range buffers {
		*buf.at = next[buf.purpose]
		next[buf.purpose] = buf.at.Add(aligned(buf.bytes))
		if err := b.device.Ring.UploadBytes(b.stream, *buf.at, buf.content); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// plan chooses how much to take on at once, and estimates the peak from the memory that binning
// will keep and will need for a while. It needs only the shape of the layout.
func (b *backend) plan(kept, staging []buffer) error {
	free, _, err := b.device.Memory.Capacity()
	if err != nil {
		return err
	}
	share := int(max(free-b.sizeOf(kept), 0) / 4)
	slots := cmp.Or(b.tuning.HistogramBytes, min(histogramBudget, share)) / max(b.slotBytes(), 1)
	if len(b.layout.Lists) > 0 {
		slots = min(slots, b.lists.plan(b.layout, cmp.Or(b.tuning.ListBytes, min(listBudget, share))))
	}
	slots = min(max(slots, 2), 2*engine.MaxTasks)
	each := b.job.SlotsWanted(slots)
	trees := min(b.job.TreesPerRound(), min(slots, engine.MaxTasks)/each, min(rowIndexBudget, share)/(8*b.job.Sets[0].Rows()))
	trees = max(trees, 1)
	b.capacity = engine.Capacity{Trees: trees, Slots: trees * each, Eagerness: 1}

	training := b.sizeOf(b.trainingBuffers()) + b.sizeOf(b.table.buffers(&b.grower, b.firstTableSize(), int(b.layout.SetWords())))
	training += b.logged(scoring.Bytes(b.job.Objective))
	for _, set := range b.job.Sets {
		for _, metric := range set.Metrics {
			training += b.logged(scoring.Bytes(metric))
		}
	}
	b.estimate = b.sizeOf(kept) + max(b.sizeOf(staging), training)
	return nil
}

func (b *backend) slotBytes() int {
	return len(b.layout.Columns) * treemath.ByteCodes * cuda.SizeOf[treemath.Sum]()
}

func (b *backend) trainingBuffers() []buffer {
	g, rows, outputs := &b.grower, b.job.Sets[0].Rows(), b.job.Outputs()
	roundTrees := make([]engine.ForestTree, b.job.TreesPerRound())
	for tree := range roundTrees {
		roundTrees[tree] = engine.ForestTree{Root: int32(tree % b.capacity.Trees), Output: int32(tree / b.job.ParallelTrees)}
	}
	buffers := []buffer{
		{purpose: memory.Bins, at: &g.Slabs, bytes: b.slabs() * slabColumns * rows},
		filled(memory.Bins, &g.Features, b.layout.Features),
		filled(memory.Bins, &g.ColumnFeatures, b.layout.Columns),
		filled(memory.Bins, &g.ListFeatures, b.layout.Lists),
		filled(memory.Bins, &g.Groups, b.job.Groups),
		{purpose: memory.Gradients, at: &g.Pairs, bytes: 8 * rows * outputs},
		{purpose: memory.Gradients, at: &g.Spreads, bytes: b.spreadBytes()},
		filled(memory.Gradients, &g.Samples, make([]byte, sampleBytes*b.capacity.Trees)),
		{purpose: memory.RowIndex, at: &g.RowIndex, bytes: 2 * 4 * rows * b.capacity.Trees},
		{purpose: memory.Histograms, at: &g.Histograms, bytes: b.capacity.Slots * b.slotBytes()},
		{purpose: memory.Histograms, at: &g.Candidates, bytes: candidateBytes * max(b.capacity.Slots*len(b.layout.Columns), b.lists.candidates(b.capacity.Slots))},
		{purpose: memory.Model, at: &g.Control, bytes: controlBytes},
		{purpose: memory.Model, at: &g.Frontier, bytes: frontierBytes},
		{purpose: memory.Model, at: &g.Moves, bytes: moveBytes * b.capacity.Slots},
		{purpose: memory.Model, at: &g.Open, bytes: openBytes * b.capacity.Slots},
		filled(memory.Model, &b.roundTrees, roundTrees),
	}
	for i := range b.sets {
		buffers = append(buffers, buffer{purpose: margins, at: &b.sets[i].margins, bytes: 4 * b.sets[i].Rows() * outputs})
	}
	return append(buffers, b.lists.buffers(b.capacity, rows)...)
}

func (b *backend) spreadBytes() int { return 2 * cuda.SizeOf[treemath.Spread]() * b.job.Outputs() }

func (b *backend) allocate() error {
	g := &b.grower
	g.Rules, g.Codes = b.job.Rules, b.sets[0].codes
	g.Columns, g.ParallelTrees = int32(len(b.layout.Columns)), int32(b.job.ParallelTrees)
	if _, err := b.take(b.trainingBuffers()); err != nil {
		return err
	}
	b.table.host = memory.NewPinned(b.work.Job)
	if err := b.growTable(b.firstTableSize()); err != nil {
		return err
	}
	staged, err := memory.NewPinned(b.work.Job).Bytes(controlBytes)
	if err == nil {
		b.queue.stage(staged)
	}
	return err
}
