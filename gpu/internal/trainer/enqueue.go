package trainer

import (
	"github.com/coppice-ml/coppice/gpu/internal/abi/growabi"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
)

// enqueue launches the kernels of a program.
func (b *backend) enqueue(p program) {
	if p.gradients {
		b.enqueueGradients()
	}
	if p.roots {
		b.enqueueSampling()
		b.enqueueRoots()
	}
	for step := range int32(p.steps) {
		openTasks := func() {
			b.stream.Launch(b.openTasks, cuda.X(1+blocks(b.device.Context.Processors, 4)), cuda.X(growabi.PlanThreads), 0, b.grower, step)
		}
		if !p.searched[step] {
			openTasks()
			continue
		}
		starts := &b.queue.control.StepStarts
		b.enqueueFrontier(2*int(starts[step+1]-starts[step]), func() {
			openTasks()
			b.stream.Launch(b.partitionRows, cuda.X(b.wave(growabi.ChunkThreads)/2), cuda.X(growabi.ChunkThreads), 0, b.grower, step)
			b.stream.Launch(b.planHistograms, cuda.X(1), cuda.X(growabi.PlanThreads), 0, b.grower, step)
		})
	}
	if p.scores {
		b.enqueueScores()
	}
}

func (b *backend) enqueueGradients() {
	if b.objective != nil {
		b.objective.Enqueue(b.stream, b.sets[0].margins, b.grower.Pairs)
	}
	outputs := b.job.Outputs()
	grid := cuda.Dim{X: min(blocks(int(b.grower.Codes.Rows), 4*rowThreads), blocks(b.wave(rowThreads), outputs)), Y: outputs}
	b.enqueueMeasuring(grid)
	if b.job.Rules.ByGradient {
		b.enqueueGradientSampling(grid)
		b.enqueueMeasuring(grid)
	}
	b.stream.Launch(b.quantizeGradients, grid, cuda.X(rowThreads), 0, b.grower)
	if b.job.Rules.RandomStrength > 0 {
		b.stream.Zero(b.grower.Spreads, outputs*cuda.SizeOf[treemath.Spread]())
		b.stream.Launch(b.measureSpreads, grid, cuda.X(rowThreads), 0, b.grower)
	}
}

func (b *backend) enqueueMeasuring(grid cuda.Dim) {
	b.stream.Zero(b.grower.Magnitudes, b.magnitudeBytes())
	b.stream.Launch(b.measureGradients, grid, cuda.X(rowThreads), 0, b.grower)
	b.shareMagnitudes()
}

func (b *backend) enqueueRoots() {
	b.enqueueFrontier(int(b.queue.control.Trees), func() { b.stream.Launch(b.initRoots, cuda.X(1), cuda.X(growabi.PlanThreads), 0, b.grower) })
}

// enqueueFrontier finds the splits of a frontier of so many nodes. For each page, plan enqueues the
// kernels that give those nodes their rows.
func (b *backend) enqueueFrontier(frontier int, plan func()) {
	b.enqueueHistograms(frontier, plan)
	searchable := b.shareHistograms(frontier)
	if searchable {
		b.enqueueSearch(frontier)
	}
}

// enqueueHistograms adds the frontier's rows to its histograms, page after page.
func (b *backend) enqueueHistograms(frontier int, plan func()) {
	for page := range b.pages() {
		b.selectPage(page)
		if b.pageRows > 0 {
			b.loadPage(&b.sets[0], page)
			b.grower.Codes = b.sets[0].codes
			b.enqueueSlabs()
		}
		plan()
		if b.grower.Columns > 0 {
			b.stream.Launch(b.buildHistograms, cuda.X(b.device.Context.Processors), cuda.X(growabi.HistogramThreads), growabi.HistogramSharedBytes, b.grower)
		}
		if len(b.layout.Wides) > 0 {
			b.enqueueWideHistograms()
		}
		if len(b.layout.Lists) > 0 {
			b.enqueueMarks(frontier)
		}
	}
}

// enqueueSearch finds the best split of each feature at each node, and chooses among them.
func (b *backend) enqueueSearch(frontier int) {
	columns, lists := int(b.grower.Columns), len(b.layout.Lists) > 0
	if columns > 0 {
		grid := min(blocks(b.capacity.Slots*columns, growabi.SearchThreads/cuda.WarpThreads), b.wave(growabi.SearchThreads)/2)
		b.stream.Launch(b.searchColumns, cuda.X(grid), cuda.X(growabi.SearchThreads), 0, b.grower)
	}
	if len(b.layout.Wides) > 0 {
		b.enqueueWideSearch()
	}
	if b.keptColumns() > 0 {
		b.enqueueChoice(growabi.ListBatch{}, !lists)
	}
	if lists {
		b.enqueueLists(frontier)
	}
}
