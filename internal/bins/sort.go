package bins

import "slices"

const (
	digitBits = 11
	digits    = 1 << digitBits
)

// sorter sorts one feature at a time, and keeps its buffers between them.
type sorter struct {
	spare   []uint32
	summary []Boundary
}

// edges finds the bin edges of a feature from its keys, which it scrambles, and its unstored zeros.
func (s *sorter) edges(keys []uint32, zeros, maxBin int) []float32 {
	column := newSortedColumn(s.sort(keys), zeros)
	s.summary = column.summarize(s.summary[:0], Probes(maxBin))
	return Edges(s.summary, column.size(), maxBin)
}

// sort returns the keys in order, in their own storage or in the sorter's.
func (s *sorter) sort(keys []uint32) []uint32 {
	if len(keys) < digits/8 {
		slices.Sort(keys)
		return keys
	}
	var counts [3][digits]uint32
	for _, key := range keys {
		counts[0][key%digits]++
		counts[1][key>>digitBits%digits]++
		counts[2][key>>(2*digitBits)]++
	}
	s.spare = slices.Grow(s.spare[:0], len(keys))
	from, to := keys, s.spare[:len(keys)]
	for pass := range counts {
		shift := uint(pass*digitBits) % 32
		starts := &counts[pass]
		if int(starts[from[0]>>shift%digits]) == len(keys) {
			continue
		}
		total := uint32(0)
		for digit, count := range starts {
			starts[digit] = total
			total += count
		}
		for _, key := range from {
			digit := key >> shift % digits
			to[starts[digit]] = key
			starts[digit]++
		}
		from, to = to, from
	}
	return from
}
