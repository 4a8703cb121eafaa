package cpu

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/train/bins"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

const (
	// These bound the bytes of all histograms together.
	minHistogramBytes, maxHistogramBytes = 64 << 20, 1 << 30
	// listEntryBytes is the size of a row number and a code.
	listEntryBytes = 4 + 2
	// A memory limit allows one thread for each limitPerThread bytes, so that their buffers stay a small part of it.
	limitPerThread = 4 << 20
	// searchBinBytes is what a thread needs for each bin of the widest feature: a tally, scores and a ranking.
	searchBinBytes = 36 + 16 + 32
)

// plan fits the run into its memory limit.
func (b *backend) plan(binner *bins.Binner) (engine.Footprint, error) {
	slotBytes := treemath.SumBytes * b.histogramSize()
	// With few rows, building a histogram again is cheaper than keeping it.
	budget := min(max(2*b.job.AllRows*b.layout.RowBytes(), minHistogramBytes), maxHistogramBytes)
	slots := budget / max(slotBytes, 1)
	if b.buildsWholeLists() {
		b.listPlan = b.job.PlanLists(b.layout, engine.SharedListBins)
		slots = min(slots, b.listPlan.Frontier)
	}
	slots = b.job.SlotsWanted(slots)
	peakWith, threadBytes := b.peak(binner, slotBytes)
	// Each row has its number in a block and its place for lists, and may have a residual.
	rows := b.job.Sets[0].Rows()
	soloBytes := slots*slotBytes + threadBytes + rows*(4+residualBytes) + b.job.UsualNodes()*b.nodeBytes(ceilDiv(rows, maxBlockRows))
	if b.soloCount*soloBytes > maxSoloBytes {
		b.soloCount = 0
	}
	peak := func(f engine.Footprint) int64 { return peakWith(f, b.pool.Threads()) + int64(b.soloCount*soloBytes) }
	if b.job.MemoryLimit > 0 {
		// Threads take only what the run can spare, so the least limit does not depend on them.
		spare := min(b.job.MemoryLimit-b.job.Least(func(f engine.Footprint) int64 { return peakWith(f, 1) }), b.job.MemoryLimit/2)
		spanBytes := 2 * b.job.UsualNodes() * b.job.JointTrees() * int(unsafe.Sizeof(span{}))
		b.pool.Narrow(1 + int(spare/2)/(threadBytes+spanBytes))
		budget = max(int(spare/4), 0)
	}
	b.mostPartials = min(partsPerThread*(b.pool.Threads()-1), budget/max(treemath.SumBytes*b.partialSize(), 1))
	footprint, err := b.job.Fit(slots, peak)
	if have := MachineMemory(); err == nil && have > 0 && peak(footprint) > have {
		err = fmt.Errorf("training needs about %d MiB, and this process can have %d MiB; set a memory limit, or use fewer rows or classes",
			peak(footprint)>>20, have>>20)
	}
	b.meter.estimate = max(peak(footprint), b.meter.peak)
	return footprint, err
}

// peak returns a function that estimates the peak memory of the run for any footprint and number of
// threads, and what each thread adds to that.
func (b *backend) peak(binner *bins.Binner, slotBytes int) (_ func(f engine.Footprint, threads int) int64, threadBytes int) {
	rows, outputs := b.job.Sets[0].Rows(), b.job.Outputs()
	coding := binner.LeastBytes(b.job.Sets[0].X)
	for _, set := range b.job.Sets[1:] {
		coding = max(coding, bins.CodingBytes(set.X))
	}
	lists, allRows := 0, 0
	// Each row has a gradient pair for each output, and its number in a block.
	fixed := rows*(8*outputs+2) + loss.HostBytes(b.job.Objective)
	widest := bytesInWord * treemath.ByteCodes
	for _, feature := range b.layout.Features {
		widest = max(widest, int(feature.Codes))
	}
	threadBytes = int(unsafe.Sizeof(scratch{})) + searchBinBytes*widest
	for i, set := range b.job.Sets {
		entries, longest := binner.ListEntries(b.layout, set.X)
		lists += listEntryBytes * entries
		if i == 0 && !b.buildsWholeLists() {
			threadBytes += 2 * int(unsafe.Sizeof(listEntry{})) * longest
		}
		allRows += set.Rows()
		fixed += 4 * (set.Rows()*outputs + len(set.Margins))
		for _, metric := range set.Metrics {
			fixed += loss.HostBytes(metric)
		}
	}
	if len(b.layout.Lists) > 0 {
		fixed += 2 * rows
		threadBytes += 2 * maxBlockRows
	}
	if b.job.Refit != nil {
		fixed += residualBytes * rows
		threadBytes += 8 * treemath.Digits * min(b.job.UsualNodes(), engine.RefitBatch)
	}
	if b.job.Team != nil {
		// Each histogram is also packed for sending, and the parameter server copies that.
		slotBytes *= 3
	}
	if b.buildsWholeLists() {
		fixed += treemath.SumBytes * min(b.listPlan.Room, b.listPlan.Bins(0, len(b.layout.Lists))*b.job.SlotsWanted(b.listPlan.Frontier))
	}
	columns, slabRow := b.layout.RowBytes(), 8*b.rowWords()
	partialBytes := treemath.SumBytes * b.partialSize()
	return func(f engine.Footprint, threads int) int64 {
		bytes, slabs := allRows*columns, rows*slabRow
		if f.PageRows > 0 {
			bytes, slabs = f.PageRows*columns, min(f.PageRows, rows)*slabRow
		}
		pageRows := max(min(cmp.Or(f.PageRows, rows), rows), 1)
		blocks := (rows/pageRows + 1) * (pageRows/evenBlockRows(pageRows, threads) + 1)
		table := b.job.UsualNodes() * b.job.JointTrees() * b.nodeBytes(blocks)
		ofThreads := threads*threadBytes + b.mostPartials*partialBytes
		total := int64(lists + bytes + max(coding, fixed+ofThreads+slabs+table+f.Slots*slotBytes))
		// A sixteenth more is for garbage, and for what the runtime keeps.
		return total + total/16
	}, threadBytes
}
