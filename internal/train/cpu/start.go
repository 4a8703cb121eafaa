package cpu

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"

	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/sys/hugepage"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

// Start bins a job's rows and returns its trainer.
func (d Device) Start(ctx context.Context, job *engine.Job) (engine.Trainer, error) {
	b := &backend{kernels: fastestKernels(), job: job, rules: &job.Rules, pool: job.Pool}
	if d.Portable {
		b.kernels = portable{}
	}
	if err := b.start(ctx, d); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	capacity := job.CommonCapacity(engine.Capacity{Trees: job.JointTrees(), Slots: len(b.histograms), Speculation: 0.125})
	if b.pageBuffer != nil && job.Team == nil {
		// Each step reads all pages, so wasted splits cost less than extra steps.
		capacity.Speculation = 1
	}
	if b.soloCount > 0 {
		var growers []engine.Backend
		for i := range b.soloCount {
			b.solos = append(b.solos, b.newSolo())
			growers = append(growers, b.solos[i])
		}
		return engine.DriveSideBySide(job, b.layout, b, growers, capacity), nil
	}
	return engine.Drive(job, b.layout, b, capacity), nil
}

func (b *backend) start(ctx context.Context, d Device) (err error) {
	if b.job.MemoryLimit > 0 {
		b.pool.Narrow(int(b.job.MemoryLimit / limitPerThread))
	}
	binner := b.job.Binner()
	binner.Limit, binner.SmallPages = int(b.job.MemoryLimit), b.job.MemoryLimit > 0
	staged := 0
	binner.Scratch = func(bytes int) {
		b.meter.add("staging", bytes)
		if bytes > 0 {
			b.job.Observe(b.Usage())
		}
		staged = max(staged, bytes)
	}
	// Large temporary memory goes back to the system at once, or it would add to the peak.
	reclaim := func() {
		const large = 16 << 20
		if staged >= large {
			debug.FreeOSMemory()
		}
		staged = 0
	}
	b.layout, err = binner.Sketch(ctx, b.job.Sets[0].X)
	if err != nil {
		return fault.New("%s: %w", fault.Set(b.job.Sets[0].Name), err)
	}
	reclaim()
	b.job.UseLayout(b.layout)
	if d.BlockRows == 0 && d.PageRows == 0 {
		b.soloCount = b.wantedSolos()
		b.pool.Narrow(max(b.usefulThreads(), b.soloCount))
	}
	footprint, err := b.plan(binner)
	if err != nil {
		return err
	}
	b.histograms = make([][]treemath.Sum, max(cmp.Or(d.Slots, footprint.Slots), b.job.LeastSlots()))
	if size := cmp.Or(d.PageRows, footprint.PageRows) * b.layout.RowBytes(); size > 0 {
		b.pageBuffer = make([]uint8, size)
		b.meter.add("bins", size)
	}
	for i := range b.job.Sets {
		set := dataset{Set: &b.job.Sets[i]}
		set.codes, err = binner.Code(ctx, set.X, b.layout, b.pageBuffer)
		if err != nil {
			return fault.New("%s: %w", fault.Set(set.Name), err)
		}
		reclaim()
		set.blockRows = cmp.Or(d.BlockRows, evenBlockRows(min(set.codes.PageRows, set.codes.Rows), b.pool.Threads()))
		b.sets = append(b.sets, set)
		b.meter.add("bins", listEntryBytes*len(set.codes.ListRows))
		if !set.codes.Paged() {
			b.meter.add("bins", len(set.codes.Whole))
		}
		b.job.Observe(b.Usage())
	}
	b.allocate()
	return nil
}

// usefulThreads is how many threads a job can keep busy. On a small table, more would spend longer
// passing rows and histograms between their caches than they save.
func (b *backend) usefulThreads() int {
	const costPerThread, searchesPerLevel = 48 << 10, 8
	rows, cost := 0, 0
	for _, set := range b.job.Sets {
		rows += set.Rows()
	}
	for _, feature := range b.layout.Features {
		cost += rows + searchesPerLevel*int(feature.Codes)
	}
	return max(cost*b.job.JointTrees()/costPerThread, 2)
}

func (b *backend) allocate() {
	for i := range b.sets {
		set := &b.sets[i]
		set.margins = make([]float32, set.codes.Rows*b.job.Outputs())
		b.job.StartMargins(set.Set, set.margins)
		b.meter.add("margins", 4*len(set.margins))
	}
	for range b.pool.Threads() {
		b.threads = append(b.threads, &scratch{search: searcher{backend: b}})
	}
	b.makeSlabs()
	b.makeBlocks()
	b.makePartials()
	b.gradients, b.magnitudes = hugepage.Make[loss.Gradient](len(b.sets[0].margins), b.job.MemoryLimit == 0), make([]treemath.Magnitude, 2*b.job.Outputs())
	b.meter.add("gradients", 8*len(b.gradients))
}
