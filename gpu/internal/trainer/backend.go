// Package trainer is the engine's backend on a GPU. The rows, margins, histograms and growing trees
// stay on the device; the host sends the tasks of a tree and reads its nodes.
package trainer

import (
	"context"
	"errors"
	"fmt"

	"github.com/coppice-ml/coppice/gpu/internal/abi/binningabi"
	"github.com/coppice-ml/coppice/gpu/internal/abi/growabi"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/internal/scoring"
	"github.com/coppice-ml/coppice/gpu/memory"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/train/bins"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

// Tuning overrides sizes, so that tests reach with little data what otherwise takes much.
// None of it changes the model, and zero means the default.
type Tuning struct {
	HistogramBytes, ListBytes, StripBytes, SortBytes, Nodes, WindowBins int
	// PageRows forces pages, of which KeptPages stay on the device.
	PageRows, KeptPages, PinnedBytes int
	// HostBinning bins dense rows on the host too.
	HostBinning bool
}

type backend struct {
	functions
	tuning Tuning
	device *device.Device
	work   *device.Work
	stream *cuda.Stream
	job    *engine.Job
	layout *bins.Layout

	capacity engine.Capacity
	// free is the device memory that the run may count on, and room as much of that as its limit allows.
	free, room int64
	// pageRows is 0 when the columns are not cut into pages.
	pageRows    int
	pager       pager
	estimate    int64
	widePasses  []growabi.WidePass
	grower      growabi.Grower
	sets        []dataset
	lists       lists
	table       table
	queue       queue
	sharing     sharing
	importances importances
	refit       refit
	// carries is where the search for joint splits keeps its running sums.
	carries cuda.Ptr
	// objective is nil for a custom one, which runs on the host.
	objective *scoring.Objective
	// roundTrees locates each tree of a round, while it grows.
	roundTrees cuda.Ptr
}

type dataset struct {
	*engine.Set
	codes growabi.Codes
	// paged has the columns if they are cut into pages, and homes a place for each page.
	paged       *bins.Matrix
	homes       []home
	listEntries int
	margins     cuda.Ptr
	// metrics holds nil for each custom metric.
	metrics []*scoring.Metric
}

var advice = map[memory.Purpose]string{
	memory.Bins:       "set a memory limit (Options.MemoryLimit, --memory-limit) that leaves room for the GPU's other users",
	memory.Gradients:  "use fewer rows or classes, or train on the CPU",
	memory.Histograms: "set a memory limit (Options.MemoryLimit, --memory-limit), or lower max_depth",
	memory.Model:      "set max_depth or max_leaves",
	memory.RowIndex:   "use fewer rows, or train on the CPU",
	memory.Staging:    "set a memory limit (Options.MemoryLimit, --memory-limit)",
	margins:           "use fewer rows or eval sets, or train on the CPU",
}

// Start bins a job's rows and returns its trainer.
func Start(ctx context.Context, d *device.Device, job *engine.Job, tuning Tuning) (engine.Trainer, error) {
	work, err := d.NewWork(memory.Options{Allocator: bySize{d.Memory.Caching(), d.Memory.Plain()}, Advice: advice, Limit: job.MemoryLimit})
	if err != nil {
		return nil, err
	}
	b := &backend{tuning: tuning, device: d, work: work, stream: work.Stream, job: job}
	if err := b.start(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return engine.Drive(job, b.layout, b, b.capacity), nil
}

func (b *backend) start(ctx context.Context) (err error) {
	if err := b.load(b.device.Context); err != nil {
		return err
	}
	if b.buildHistograms.MaxShared < growabi.HistogramSharedBytes {
		return fmt.Errorf("%v has %d bytes of shared memory a block, and training needs %d", b.device, b.buildHistograms.MaxShared, growabi.HistogramSharedBytes)
	}
	if err := b.measureRoom(); err != nil {
		return err
	}
	b.work.Job.SetPhase("binning")
	if err := b.bin(ctx); err != nil {
		return err
	}
	if err := b.loadFor(b.device.Context, b.job, b.layout); err != nil {
		return err
	}
	b.job.UseLayout(b.layout)
	b.capacity = b.job.CommonCapacity(b.capacity)
	b.work.Job.SetPhase("boosting")
	if err := b.allocate(); err != nil {
		return err
	}
	if err := b.bindScoring(); err != nil {
		return err
	}
	b.queue.copied, err = b.device.Context.NewEvent()
	if err != nil {
		return err
	}
	b.queue.scored, err = b.device.Context.NewEvent()
	if err != nil {
		return err
	}
	if b.pageRows == 0 {
		b.enqueueSlabs()
	} else if err := b.housePages(); err != nil {
		return err
	}
	b.resetMargins()
	return b.stream.Sync()
}

func (b *backend) bindScoring() (err error) {
	if loss.PlanOf(b.job.Objective) != nil {
		b.objective, err = scoring.NewObjective(b.device, b.work, b.job.Objective, b.grower.Control.Add(roundOffset))
		if err != nil {
			return err
		}
	}
	for i := range b.sets {
		set := &b.sets[i]
		set.metrics = make([]*scoring.Metric, len(set.Metrics))
		for j, metric := range set.Metrics {
			if loss.PlanOf(metric) == nil {
				continue
			}
			set.metrics[j], err = scoring.NewMetric(b.device, b.work, metric)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", metric.Name(), set.Name, err)
			}
		}
	}
	return nil
}

func (b *backend) Usage() engine.Usage {
	usage := b.work.Job.Usage()
	bytes := make(map[string]int64, len(usage.ByPurpose))
	for purpose, level := range usage.ByPurpose {
		if level.Live > 0 {
			bytes[string(purpose)] = level.Live
		}
	}
	return engine.Usage{OnDevice: true, Bytes: bytes, Peak: usage.Peak, Estimate: b.estimate}
}

func (b *backend) Close() error {
	b.queue.dropGraphs(b.stream)
	err := errors.Join(b.queue.copied.Close(), b.queue.scored.Close(), b.pager.close())
	for _, set := range b.sets {
		err = errors.Join(err, set.paged.Close())
	}
	return errors.Join(err, b.work.Close())
}

func blocks(items, each int) int { return (items + each - 1) / each }

func (b *backend) slabs() int { return blocks(len(b.layout.Columns), binningabi.SlabColumns) }

// wave is how many blocks of so many threads the device runs at once.
func (b *backend) wave(threads int) int { return b.device.Context.Processors * (2048 / threads) }
