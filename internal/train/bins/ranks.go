package bins

import "slices"

// sortedColumn finds the values of a feature by rank. A key takes as many ranks as it has mass.
type sortedColumn struct {
	keys []uint32
	// firstRanks has the first rank of each key, then the end of the last. If it is nil, key i has rank i.
	firstRanks []uint32
	// zeros is the mass of the zeros that a sparse matrix did not store. Their ranks begin at zeroAt.
	zeros, zeroAt int
	// size counts all ranks.
	size int
}

// newSortedColumn takes over the storage of a column that is in order.
func newSortedColumn(c column) sortedColumn {
	present, _ := slices.BinarySearch(c.keys, MissingKey)
	sorted := sortedColumn{keys: c.keys[:present], zeros: c.zeros}
	if c.masses != nil {
		sorted.firstRanks = c.masses[:present+1]
		rank := uint32(0)
		for i, mass := range sorted.firstRanks {
			sorted.firstRanks[i] = rank
			rank += mass
		}
	}
	sorted.zeroAt, sorted.size = sorted.below(Key(0)), sorted.below(MissingKey)
	return sorted
}

// at is the key at a rank.
func (c *sortedColumn) at(rank int) uint32 {
	switch {
	case rank >= c.zeroAt+c.zeros:
		rank -= c.zeros
	case rank >= c.zeroAt:
		return Key(0)
	}
	if c.firstRanks == nil {
		return c.keys[rank]
	}
	after, _ := slices.BinarySearch(c.firstRanks, uint32(rank)+1)
	return c.keys[after-1]
}

// below counts the ranks of all smaller keys.
func (c *sortedColumn) below(key uint32) int {
	count, _ := slices.BinarySearch(c.keys, key)
	if c.firstRanks != nil {
		count = int(c.firstRanks[count])
	}
	if key > Key(0) {
		count += c.zeros
	}
	return count
}

// first is the lowest rank of the value at rank.
func (c *sortedColumn) first(rank int) int {
	if key := c.at(rank); rank > 0 && c.at(rank-1) == key {
		return c.below(key)
	}
	return rank
}

// next is the rank of the first value above the one at rank.
func (c *sortedColumn) next(rank int) int {
	if key := c.at(rank); rank+1 < c.size && c.at(rank+1) == key {
		return c.below(key + 1)
	}
	return rank + 1
}

// summarize appends the summary that Probes describes.
func (c *sortedColumn) summarize(summary []Boundary, probes int) []Boundary {
	start, rank := len(summary), 0
	for ; rank < c.size && len(summary)-start < probes; rank = c.next(rank) {
		summary = append(summary, Boundary{c.at(rank), uint32(rank)})
	}
	if rank == c.size {
		return summary
	}
	summary, rank = summary[:start], 0
	for probe := range int64(probes) {
		at := int(probe * int64(c.size) / int64(probes))
		if at < rank {
			continue
		}
		summary = append(summary, Boundary{c.at(at), uint32(c.first(at))})
		rank = c.next(at)
		if rank < c.size {
			summary = append(summary, Boundary{c.at(rank), uint32(rank)})
		}
	}
	return summary
}
