package cpu

import (
	"slices"

	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/train/bins"
	"github.com/coppice-ml/coppice/internal/train/team"
)

// listScratch is a thread's space for lists.
type listScratch struct {
	// ends holds where each node's entries end in sorted.
	ends    []int32
	entries []listEntry
	sorted  []listEntry
	// codes is a list laid out as a block's column.
	codes []uint16
}

// column lays out a list as the wide column of the block that begins at first. Only the given rows are sure to have their codes.
func (l *listScratch) column(matrix *bins.Matrix, list int32, first int, rows []uint16) []uint16 {
	stored, codes := matrix.List(list)
	if len(stored) == matrix.Rows {
		return codes[first:]
	}
	if l.codes == nil {
		l.codes = make([]uint16, maxBlockRows)
	}
	column, absent := (*[maxBlockRows]uint16)(l.codes), uint16(matrix.Lists[list].Absent)
	for _, row := range rows {
		column[row] = absent
	}
	from, _ := slices.BinarySearch(stored, int32(first))
	for at := from; at < len(stored) && int(stored[at])-first < maxBlockRows; at++ {
		column[int(stored[at])-first] = codes[at]
	}
	return column[:]
}

// listEntry is a stored value of a row. tools/trainasm knows the order of the fields.
type listEntry struct {
	pair pair
	// place is that of the row's node.
	place int16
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
		for place, node := range s.frontier[:len(s.frontier)/b.job.JointTrees()] {
			for _, row := range k.rowsOf(node) {
				places[row] = int16(place)
			}
		}
	})
	if b.buildsWholeLists() {
		b.searchWholeLists()
		return
	}
	largest := 0
	for place, node := range s.frontier {
		if b.nodes[node].Sum.H > b.nodes[s.frontier[largest]].Sum.H {
			largest = place
		}
	}
	b.pool.Ranges(lists, lists/(16*b.pool.Threads())+1, func(thread, from, to int) {
		w := b.threads[thread]
		w.lists.ends = zeroed(w.lists.ends, len(s.frontier))
		for list := from; list < to; list++ {
			b.searchList(w, int32(list), largest)
		}
	})
}

// buildsWholeLists reports whether the lists' histograms are summed over workers, or searched for joint splits.
func (b *backend) buildsWholeLists() bool {
	return b.job.Team != nil || treemath.SplitsJointly(b.rules)
}

// searchWholeLists builds the histograms in full, for a batch of lists at a time.
func (b *backend) searchWholeLists() {
	s, plan, matrix := &b.step, &b.listPlan, b.sets[0].codes
	for first, end := range plan.Batches(s.width) {
		stride := plan.Bins(first, end)
		s.listBins = zeroed(s.listBins, stride*len(s.frontier))
		b.pool.For(end-first, func(_, i int) {
			bins := s.listBins[plan.Bins(first, first+i):]
			rows, codes := matrix.List(int32(first + i))
			// frontierOf has the places in the first tree, which those of any others follow.
			for tree := range b.job.JointTrees() {
				own, pairs := bins[tree*len(s.frontier)/b.job.JointTrees()*stride:], b.pairsOf(int32(tree))
				for at, row := range rows {
					if place := s.frontierOf[row]; place >= 0 {
						bin := &own[int(place)*stride+int(codes[at])]
						*bin = bin.Plus(pairs[row].sum())
					}
				}
			}
		})
		b.job.Team.Sum(team.Words(s.listBins))
		binsOf := func(list, place int) []treemath.Sum {
			return s.listBins[place*stride+plan.Bins(first, list):][:plan.Bins(list, list+1)]
		}
		b.pool.For((end-first)*len(s.frontier), func(thread, i int) {
			list, place := first+i/len(s.frontier), i%len(s.frontier)
			bins := binsOf(list, place)
			absent := b.nodes[s.frontier[place]].Sum
			for _, bin := range bins {
				absent = absent.Minus(bin)
			}
			bins[matrix.Lists[list].Absent] = bins[matrix.Lists[list].Absent].Plus(absent)
			b.threads[thread].search.feature(place, b.layout.Lists[list], bins, nil)
		})
		if treemath.SplitsJointly(b.rules) {
			b.searchJoints(b.layout.Lists[first:end], func(i int) jointBins {
				return func(place int) []treemath.Sum { return binsOf(first+i, place) }
			})
		}
	}
}

// searchList searches a list for each node of the frontier. A split on a rare feature takes few rows
// from a node, so the largest one usually has most entries. Those are summed at once, and only the
// others are grouped by node.
func (b *backend) searchList(w *scratch, list int32, largest int) {
	l, matrix, feature := &w.lists, b.sets[0].codes, b.layout.Lists[list]
	rows, codes := matrix.List(list)
	bins, absent := b.binsOf(feature), matrix.Lists[list].Absent
	if !b.inTree[feature] {
		return
	}
	if len(l.entries) < len(rows) {
		l.entries, l.sorted = make([]listEntry, len(rows)), make([]listEntry, len(rows))
	}
	if sparseRatio*len(rows) <= bins {
		largest = len(b.step.frontier)
	}
	w.tally.reserve(bins)
	hist := w.tally.sums[:bins]
	entries := l.entries[:b.sumOrKeep(hist, l.entries, rows, codes, b.pairs, b.step.frontierOf, largest)]
	if largest < len(b.step.frontier) {
		hist[absent] = hist[absent].Plus(b.nodes[b.step.frontier[largest]].Sum.Minus(total(hist)))
		w.search.feature(largest, feature, hist, nil)
		clear(hist)
	}
	ends, sorted := l.ends, l.sorted
	clear(ends)
	for i := range entries {
		ends[entries[i].place]++
	}
	start := int32(0)
	for place, count := range ends {
		ends[place], start = start, start+count
	}
	for _, entry := range entries {
		sorted[ends[entry.place]] = entry
		ends[entry.place]++
	}
	start = 0
	for place, node := range b.step.frontier {
		if own := sorted[start:ends[place]]; len(own) > 0 {
			hist, codes := w.tally.summarize(own, bins, absent, b.nodes[node].Sum)
			w.search.feature(place, feature, hist, codes)
		}
		start = ends[place]
	}
}

// listKernels is the inner loop of lists.
type listKernels interface {
	// sumOrKeep adds to hist the entries of the node at the place summed. It writes those of the frontier's other
	// nodes to kept, whose rest it may overwrite, and counts them.
	sumOrKeep(hist []treemath.Sum, kept []listEntry, rows []int32, codes []uint16, pairs []pair, places []int16, summed int) int
}

func (portable) sumOrKeep(hist []treemath.Sum, kept []listEntry, rows []int32, codes []uint16, pairs []pair, places []int16, summed int) int {
	// The first loop does nothing else, so that many of its scattered loads are under way at once.
	kept, codes = kept[:len(rows)], codes[:len(rows)]
	for i, row := range rows {
		kept[i] = listEntry{pairs[row], places[row], codes[i]}
	}
	count := 0
	for _, entry := range kept {
		own, bin := oneIf(int(entry.place) == summed), &hist[entry.code]
		bin.G += int64(entry.pair.G) & -int64(own)
		bin.H += int64(entry.pair.H) & -int64(own)
		kept[count] = entry
		count += oneIf(entry.place >= 0) - own
	}
	return count
}

// summarize returns the bins that one node's entries use, as takeUsed does. The node's rows add up to
// total, and those without an entry have the code absent.
func (t *tally) summarize(entries []listEntry, bins int, absent int32, total treemath.Sum) (hist []treemath.Sum, codes []int32) {
	t.reserve(bins)
	sums, used := t.sums, t.used
	for _, entry := range entries {
		sum := entry.pair.sum()
		sums[entry.code] = sums[entry.code].Plus(sum)
		used[entry.code/64] |= 1 << (entry.code % 64)
		total = total.Minus(sum)
	}
	sums[absent] = sums[absent].Plus(total)
	used[absent/64] |= 1 << (absent % 64)
	return t.takeUsed(0, bins)
}
