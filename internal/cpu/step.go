package cpu

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/coppice-ml/coppice/internal/treemath"
)

// minPartRows keeps a part's own work well above the cost of merging it.
const minPartRows = 4096

// step is the search for the best splits of a frontier.
type step struct {
	tasks    []treemath.Task
	frontier []frontierNode
	builds   []build
	merges   []merge
	parts    []part
	// frontierOf holds each row's place in frontier, or -1, when there are lists.
	frontierOf []int16
}

type frontierNode struct {
	node int32
	rows int
}

// build is a histogram that is summed from rows. Its fields are places in the frontier; sibling,
// unless it is -1, gets its histogram by subtraction.
type build struct{ own, sibling int }

// merge joins the parts of one slab of a build.
type merge struct {
	waiting atomic.Int32
	shared  bool
	groups  [slabColumns / groupColumns]struct {
		sync.Mutex
		started bool
	}
}

// part is some blocks of one slab of a build.
type part struct {
	build, slab int
	from, to    int
	cost        int
}

func (s *step) reset() { s.frontier, s.builds = s.frontier[:0], s.builds[:0] }

func (s *step) build(node int32, rows int, sibling int32, siblingRows int) {
	next := build{own: len(s.frontier), sibling: -1}
	s.frontier = append(s.frontier, frontierNode{node, rows})
	if sibling >= 0 {
		next.sibling = len(s.frontier)
		s.frontier = append(s.frontier, frontierNode{sibling, siblingRows})
	}
	s.builds = append(s.builds, next)
}

// searchStep builds the step's histograms and settles the splits of its frontier.
func (b *backend) searchStep() {
	s := &b.step
	if len(s.frontier) == 0 {
		return
	}
	for _, w := range b.workers {
		w.search.reset(len(s.frontier))
	}
	b.planParts()
	b.pool.Queue(len(s.parts), func(worker, i int) { b.runPart(b.workers[worker], s.parts[i]) })
	b.searchLists()
	for place, open := range s.frontier {
		best := &b.workers[0].search.found[place]
		for _, w := range b.workers[1:] {
			if other := &w.search.found[place]; treemath.Better(&other.Split, &best.Split) {
				best = other
			}
		}
		node := &b.nodes[open.node]
		treemath.Settle(b.rules, node, &best.Split)
		if node.Best.Kind > treemath.Threshold {
			set := b.setOf(b.codeSets, open.node)
			for _, code := range best.codes {
				set[code/32] |= 1 << (code % 32)
			}
		}
	}
}

// planParts cuts the builds into parts that keep all threads busy to the end, the largest first.
func (b *backend) planParts() {
	s := &b.step
	total := 0
	for _, build := range s.builds {
		open := s.frontier[build.own]
		total += open.rows * len(b.layout.Columns)
		if slot := &b.histograms[b.nodes[open.node].Slot]; *slot == nil {
			*slot = make([]treemath.Sum, b.histogramSize())
			b.meter.add("histograms", 16*len(*slot))
		}
	}
	s.parts, s.merges = s.parts[:0], zeroed(s.merges, len(s.builds)*len(b.slabs))
	share := total/(2*b.pool.Threads()) + 1
	for i, build := range s.builds {
		rows := s.frontier[build.own].rows
		for j := range b.slabs {
			cost, count := rows*b.slabs[j].columns, 1
			if b.pool.Threads() > 1 {
				count = max(min((cost+share-1)/share, rows/minPartRows, len(b.blocks)), 1)
			}
			m := &s.merges[i*len(b.slabs)+j]
			m.shared = count > 1
			m.waiting.Store(int32(count))
			for k := range count {
				s.parts = append(s.parts, part{i, j, k * len(b.blocks) / count, (k + 1) * len(b.blocks) / count, cost / count})
			}
		}
	}
	slices.SortFunc(s.parts, func(x, y part) int { return cmp.Compare(y.cost, x.cost) })
}

// runPart sums a part. Whoever finishes a histogram searches it, while it is in the cache.
func (b *backend) runPart(w *worker, p part) {
	build, s := b.step.builds[p.build], &b.slabs[p.slab]
	histogramAt := func(place int) []treemath.Sum {
		return s.histogram(b.histograms[b.nodes[b.step.frontier[place].node].Slot])
	}
	node, hist := b.step.frontier[build.own].node, histogramAt(build.own)
	if m := &b.step.merges[p.build*len(b.slabs)+p.slab]; m.shared {
		w.chunk.partial = slices.Grow(w.chunk.partial[:0], len(hist))[:len(hist)]
		b.buildHistogram(&w.chunk, w.chunk.partial, s, node, b.blocks[p.from:p.to])
		b.mergePart(m, hist, w.chunk.partial, p.from)
		if m.waiting.Add(-1) > 0 {
			return
		}
	} else {
		b.buildHistogram(&w.chunk, hist, s, node, b.blocks)
	}
	for column := range s.columns {
		feature := b.layout.Columns[s.first+column]
		// A multiple of four bins suits the vector kernels; the extra ones are empty.
		from := column * treemath.ByteCodes
		to := from + int(b.layout.Features[feature].Codes+3)&^3
		w.search.feature(build.own, feature, hist[from:to], nil)
		if build.sibling >= 0 {
			other := histogramAt(build.sibling)[from:to]
			b.subtract(other, hist[from:to])
			w.search.feature(build.sibling, feature, other, nil)
		}
	}
}

// mergePart adds a part group by group, starting at its own offset so that workers rarely meet.
func (b *backend) mergePart(m *merge, hist, partial []treemath.Sum, offset int) {
	groups := (len(hist) + groupSize - 1) / groupSize
	for turn := range groups {
		group := (turn + offset) % groups
		from, to := group*groupSize, min((group+1)*groupSize, len(hist))
		state := &m.groups[group]
		state.Lock()
		if state.started {
			b.add(hist[from:to], partial[from:to])
		} else {
			copy(hist[from:to], partial[from:to])
		}
		state.started = true
		state.Unlock()
	}
}
