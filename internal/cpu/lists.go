package cpu

import (
	"math/bits"
	"slices"

	"github.com/coppice-ml/coppice/internal/team"
	"github.com/coppice-ml/coppice/internal/treemath"
)

// listScratch is a worker's space for searching lists.
type listScratch struct {
	// ends holds, for each node of the frontier, where its entries end in sorted.
	ends    []int32
	touched []int32
	entries []listEntry
	sorted  []listEntry
	// sums and used hold one node's histogram, and which of its codes occur.
	sums  []treemath.Sum
	used  []uint64
	hist  []treemath.Sum
	codes []int32
}

type listEntry struct {
	pair  pair
	place uint16
	code  uint16
}

// searchLists searches the features that are stored as lists. Their histograms would be huge and
// mostly empty, so none is kept: each step reads each list once, for the whole frontier.
func (b *backend) searchLists() {
	s, lists := &b.step, len(b.layout.Lists)
	if lists == 0 {
		return
	}
	if s.frontierOf == nil {
		s.frontierOf = make([]int16, b.sets[0].codes.Rows)
		b.meter.add("row index", 2*len(s.frontierOf))
	}
	b.pool.For(len(b.blocks), func(_, i int) {
		k := &b.blocks[i]
		places := s.frontierOf[k.first:][:len(k.rows)]
		for row := range places {
			places[row] = -1
		}
		for place, node := range s.frontier {
			for _, row := range k.rowsOf(node) {
				places[row] = int16(place)
			}
		}
	})
	if b.job.Team != nil {
		b.searchSharedLists()
		return
	}
	b.pool.Ranges(lists, lists/(16*b.pool.Threads())+1, func(worker, from, to int) {
		w := b.workers[worker]
		w.lists.ends = zeroed(w.lists.ends, len(s.frontier))
		for list := from; list < to; list++ {
			b.searchList(w, int32(list))
		}
	})
}

// searchSharedLists builds whole histograms after all, since the workers have to sum them.
func (b *backend) searchSharedLists() {
	s, plan, matrix := &b.step, &b.listPlan, b.sets[0].codes
	for first, end := range plan.Batches(s.width) {
		stride := plan.Bins(first, end)
		s.listBins = zeroed(s.listBins, stride*len(s.frontier))
		b.pool.For(end-first, func(_, i int) {
			bins := s.listBins[plan.Bins(first, first+i):]
			rows, codes := matrix.List(int32(first + i))
			for at, row := range rows {
				if place := s.frontierOf[row]; place >= 0 {
					bin := &bins[int(place)*stride+int(codes[at])]
					*bin = bin.Plus(b.pairs[row].sum())
				}
			}
		})
		b.job.Team.Sum(team.Words(s.listBins))
		b.pool.For((end-first)*len(s.frontier), func(worker, i int) {
			list, place := first+i/len(s.frontier), i%len(s.frontier)
			bins := s.listBins[place*stride+plan.Bins(first, list):][:plan.Bins(list, list+1)]
			absent := b.nodes[s.frontier[place]].Sum
			for _, bin := range bins {
				absent = absent.Minus(bin)
			}
			bins[matrix.Lists[list].Absent] = bins[matrix.Lists[list].Absent].Plus(absent)
			b.workers[worker].search.feature(place, b.layout.Lists[list], bins, nil)
		})
	}
}

// searchList groups a list's entries by node, and searches each group.
func (b *backend) searchList(w *worker, list int32) {
	l := &w.lists
	rows, codes := b.sets[0].codes.List(list)
	l.entries, l.touched = slices.Grow(l.entries[:0], len(rows)), l.touched[:0]
	for i, row := range rows {
		if place := b.step.frontierOf[row]; place >= 0 {
			l.entries = append(l.entries, listEntry{b.pairs[row], uint16(place), codes[i]})
		}
	}
	for _, entry := range l.entries {
		if l.ends[entry.place]++; l.ends[entry.place] == 1 {
			l.touched = append(l.touched, int32(entry.place))
		}
	}
	total := int32(0)
	for _, place := range l.touched {
		l.ends[place], total = total, total+l.ends[place]
	}
	l.sorted = slices.Grow(l.sorted[:0], len(l.entries))[:len(l.entries)]
	for _, entry := range l.entries {
		l.sorted[l.ends[entry.place]] = entry
		l.ends[entry.place]++
	}
	feature, from := b.layout.Lists[list], int32(0)
	for _, place := range l.touched {
		node := &b.nodes[b.step.frontier[place]]
		l.summarize(l.sorted[from:l.ends[place]], b.layout.Features[feature].Codes, b.sets[0].codes.Lists[list].Absent, node.Sum)
		w.search.feature(int(place), feature, l.hist, l.codes)
		from, l.ends[place] = l.ends[place], 0
	}
}

// summarize makes the histogram of the codes that occur, and of the missing one.
func (l *listScratch) summarize(entries []listEntry, codes, absent int32, total treemath.Sum) {
	if len(l.sums) < int(codes) {
		l.sums, l.used = make([]treemath.Sum, 2*codes), make([]uint64, codes/32+1)
	}
	for _, entry := range entries {
		sum := entry.pair.sum()
		l.sums[entry.code] = l.sums[entry.code].Plus(sum)
		l.used[entry.code/64] |= 1 << (entry.code % 64)
		total = total.Minus(sum)
	}
	l.sums[absent] = l.sums[absent].Plus(total)
	l.used[absent/64] |= 1 << (absent % 64)
	l.used[0] |= 1
	l.hist, l.codes = l.hist[:0], l.codes[:0]
	for word := range (codes + 63) / 64 {
		for rest := l.used[word]; rest != 0; rest &= rest - 1 {
			code := 64*word + int32(bits.TrailingZeros64(rest))
			l.hist, l.codes = append(l.hist, l.sums[code]), append(l.codes, code)
			l.sums[code] = treemath.Sum{}
		}
		l.used[word] = 0
	}
	// Empty bins fill the last vector.
	for len(l.hist)%4 != 0 {
		l.hist = append(l.hist, treemath.Sum{})
	}
}
