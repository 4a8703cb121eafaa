// Package cpu trains on the host's cores.
//
// The rows are cut into blocks, and each block keeps its own rows ordered by node. So partitioning
// and margin updates stay within one core's cache, and need no coordination.
package cpu

//go:generate go -C ../../tools run ./trainasm -out ../internal/cpu/avx2_amd64.s -stubs ../internal/cpu/avx2_amd64.go -pkg cpu

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/coppice-ml/coppice/internal/bins"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/loss"
	"github.com/coppice-ml/coppice/internal/parallel"
	"github.com/coppice-ml/coppice/internal/treemath"
)

const (
	// maxBlockRows lets a block number its rows with 16 bits.
	maxBlockRows = 1 << 16
	minBlockRows = 1 << 11
	// histogramBudget bounds the bytes of all histograms together.
	histogramBudget = 1 << 30
)

// Device is the CPU. Tests set its fields; none of them changes the model.
type Device struct {
	// Portable turns the assembly off.
	Portable bool
	// BlockRows and Slots replace the block size and the number of histograms.
	BlockRows, Slots int
}

// Name describes the device.
func (Device) Name() string { return "CPU" }

type backend struct {
	kernels
	job    *engine.Job
	rules  *treemath.Rules
	pool   *parallel.Pool
	layout *bins.Layout
	meter  meter
	// err is the first failure of a call that has no result.
	err error

	sets    []dataset
	slabs   []slab
	blocks  []block
	workers []*worker

	round     int
	eta       float64
	gradients []loss.Gradient

	// The tree that is growing.
	output int
	pairs  []pair
	scale  treemath.Scale
	// largest bounds the magnitudes in pairs.
	largest    float64
	nodes      []treemath.Node
	forks      []treemath.Fork
	codeSets   []uint32
	histograms [][]treemath.Sum
	step       step
}

type dataset struct {
	*engine.Set
	codes     *bins.Matrix
	margins   []float32
	blockRows int
}

// worker holds what one thread reuses.
type worker struct {
	rows, spare []uint16
	sides       [256]uint8
	chunk       chunk
	search      searcher
	lists       listScratch
}

// Start bins a job's rows and returns its trainer.
func (d Device) Start(ctx context.Context, job *engine.Job) (engine.Trainer, error) {
	b := &backend{kernels: fastestKernels(), job: job, rules: &job.Rules, pool: job.Pool}
	if d.Portable {
		b.kernels = portable{}
	}
	if err := b.bin(ctx, d.BlockRows); err != nil {
		return nil, err
	}
	b.makeSlabs()
	b.makeBlocks()
	b.gradients = make([]loss.Gradient, len(b.sets[0].margins))
	b.meter.add("gradients", 8*len(b.gradients))
	for range b.pool.Threads() {
		b.workers = append(b.workers, &worker{
			rows: make([]uint16, maxBlockRows), spare: make([]uint16, maxBlockRows), search: searcher{backend: b},
		})
	}
	slots := job.SlotsWanted(histogramBudget / max(16*b.histogramSize(), 1))
	if d.Slots > 0 {
		slots = d.Slots
	}
	b.histograms = make([][]treemath.Sum, slots)
	return engine.Drive(job, b.layout, b, engine.Capacity{Trees: 1, Slots: slots, Eagerness: 0.125}), nil
}

func (b *backend) bin(ctx context.Context, blockRows int) error {
	binner := b.job.Binner()
	binner.Scratch = func(bytes int) {
		b.meter.add("staging", bytes)
		b.job.Observe(b.Usage())
	}
	for i := range b.job.Sets {
		set := dataset{Set: &b.job.Sets[i], blockRows: blockRows}
		var err error
		if i == 0 {
			b.layout, set.codes, err = binner.Fit(ctx, set.X)
		} else {
			set.codes, err = binner.Code(ctx, set.X, b.layout)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", set.Name, err)
		}
		if blockRows == 0 {
			set.blockRows = evenBlocks(set.codes.Rows, b.pool.Threads())
		}
		set.margins = make([]float32, set.codes.Rows*b.job.Outputs())
		b.job.StartMargins(set.Set, set.margins)
		b.sets = append(b.sets, set)
		b.meter.add("bins", set.codes.Size())
		b.meter.add("margins", 4*len(set.margins))
	}
	b.job.Adopt(b.layout)
	return nil
}

// evenBlocks is the block size that gives each thread as many blocks, and at least two.
func evenBlocks(rows, threads int) int {
	each := max((rows+threads*maxBlockRows-1)/(threads*maxBlockRows), 2)
	return max((rows+each*threads-1)/(each*threads), minBlockRows)
}

func (b *backend) Gradients(round int, eta float64) {
	b.round, b.eta = round, eta
	b.output = -1
	if b.err == nil {
		b.err = b.job.Objective.Gradients(b.pool, round, b.sets[0].margins, b.gradients)
	}
}

func (b *backend) Read(count int) (engine.Table, error) {
	return engine.Table{Nodes: b.nodes[:count], Sets: b.codeSets}, b.err
}

func (b *backend) Scores() ([]float64, error) {
	var scores []float64
	for _, set := range b.sets {
		for _, metric := range set.Metrics {
			score, err := metric.Score(b.pool, set.margins)
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", metric.Name(), set.Name, err)
			}
			scores = append(scores, score)
		}
	}
	return scores, nil
}

func (b *backend) Usage() engine.Usage { return b.meter.usage() }

func (b *backend) Close() error { return nil }

// recast views a slice as one of another pointer-free type, of no stricter alignment.
func recast[To, From any](from []From) []To {
	var oneFrom From
	var oneTo To
	size := len(from) * int(unsafe.Sizeof(oneFrom)) / int(unsafe.Sizeof(oneTo))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size)
}

// zeroed returns size zeros, in the storage of old if that is large enough.
func zeroed[T any](old []T, size int) []T { return append(old[:0], make([]T, size)...) }
