package trainer

import "github.com/coppice-ml/coppice/gpu/internal/cuda"

// enqueue launches the kernels of a program.
func (b *backend) enqueue(p program) {
	if p.gradients {
		b.enqueueGradients()
	}
	if p.plant {
		chunks := min(blocks(int(b.grower.Codes.Rows), chunkRows), b.wave(chunkThreads))
		// With few rows, emptying the roots' histograms is the larger part.
		grid := cuda.Dim{X: max(chunks, min(int(b.grower.Columns), b.wave(chunkThreads))), Y: b.capacity.Trees}
		b.stream.Launch(b.sampleRows, grid, cuda.X(chunkThreads), 0, b.grower)
		b.stream.Launch(b.plantRoots, cuda.X(1), cuda.X(planThreads), 0, b.grower)
		b.enqueueSearch(int(b.queue.control.Trees))
	}
	for step := range int32(p.steps) {
		b.stream.Launch(b.openTasks, cuda.X(1), cuda.X(planThreads), 0, b.grower, step)
		if p.searched>>step&1 == 0 {
			continue
		}
		b.stream.Launch(b.partitionRows, cuda.X(b.wave(chunkThreads)/2), cuda.X(chunkThreads), 0, b.grower, step)
		b.stream.Launch(b.planHistograms, cuda.X(1), cuda.X(planThreads), 0, b.grower, step)
		starts := &b.queue.control.StepStarts
		b.enqueueSearch(2 * int(starts[step+1]-starts[step]))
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
	b.stream.Zero(b.grower.Spreads, b.spreadBytes())
	grid := cuda.Dim{X: min(blocks(int(b.grower.Codes.Rows), 4*rowThreads), blocks(b.wave(rowThreads), outputs)), Y: outputs}
	b.stream.Launch(b.measureGradients, grid, cuda.X(rowThreads), 0, b.grower)
	b.stream.Launch(b.quantizeGradients, grid, cuda.X(rowThreads), 0, b.grower)
}

// enqueueSearch builds the frontier's histograms and settles its splits.
func (b *backend) enqueueSearch(frontier int) {
	if columns := int(b.grower.Columns); columns > 0 {
		b.stream.Launch(b.buildHistograms, cuda.X(b.device.Context.Processors), cuda.X(histogramThreads), histogramShared, b.grower)
		grid := min(blocks(b.capacity.Slots*columns, searchThreads/32), b.wave(searchThreads)/2)
		b.stream.Launch(b.searchColumns, cuda.X(grid), cuda.X(searchThreads), 0, b.grower)
		b.enqueueSettle(listBatch{}, len(b.layout.Lists) == 0)
	}
	if len(b.layout.Lists) > 0 {
		b.enqueueLists(frontier)
	}
}

func (b *backend) enqueueSettle(batch listBatch, last bool) {
	flag := int32(0)
	if last {
		flag = 1
	}
	b.stream.Launch(b.settleNodes, cuda.X(min(b.capacity.Slots, b.wave(settleThreads)/2)), cuda.X(settleThreads), 0, b.grower, batch, flag)
}
