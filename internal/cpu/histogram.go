package cpu

import (
	"encoding/binary"

	"github.com/coppice-ml/coppice/internal/treemath"
)

const (
	// slabColumns fill a cache line with one row.
	slabColumns = 64
	// groupColumns have histograms that fit the L1 cache together.
	groupColumns = 8
	groupSize    = groupColumns * treemath.ByteCodes
	// chunkRows pass through one group before the next group is loaded.
	chunkRows = 2048
)

// slab holds neighbouring byte columns row after row, so that a row costs one trip to memory.
type slab struct {
	first, columns int
	// groups is the number of words in a row; each holds the codes of one group.
	groups int
	words  []uint64
}

// histogram is the slab's part of a node's histogram, padded to half a group.
func (s *slab) histogram(whole []treemath.Sum) []treemath.Sum {
	return whole[s.first*treemath.ByteCodes:][:(s.columns+3)&^3*treemath.ByteCodes]
}

func (b *backend) histogramSize() int { return (len(b.layout.Columns) + 3) &^ 3 * treemath.ByteCodes }

func (b *backend) makeSlabs() {
	codes := b.sets[0].codes
	for first := 0; first < len(b.layout.Columns); first += slabColumns {
		s := slab{first: first, columns: min(slabColumns, len(b.layout.Columns)-first)}
		s.groups = (s.columns + groupColumns - 1) / groupColumns
		s.words = make([]uint64, codes.Rows*s.groups)
		bytes, stride := recast[uint8](s.words), 8*s.groups
		b.pool.Ranges(codes.Rows, 512, func(_, from, to int) {
			for column := range s.columns {
				out := bytes[from*stride+(column^byteOrder):]
				for row, code := range codes.Column(int32(first + column))[from:to] {
					out[row*stride] = code
				}
			}
		})
		b.slabs = append(b.slabs, s)
		b.meter.add("bins", len(bytes))
	}
}

// byteOrder turns the significance of a byte within a word into its address, by exclusive or.
var byteOrder = int(binary.NativeEndian.Uint16([]byte{0, 7}) & 7)

// chunk is a worker's space for building histograms.
type chunk struct {
	rows  [2][chunkRows]uint32
	cells [slabColumns / groupColumns][chunkRows]uint64
	pairs [chunkRows]uint64
	// partial is for a histogram that several workers share.
	partial []treemath.Sum
}

// rowReader reads a node's rows across blocks.
type rowReader struct {
	node   int32
	blocks []block
	first  int
	rest   []uint16
}

func (r *rowReader) read(k kernels, out []uint32) []uint32 {
	count := 0
	for count < len(out) && len(r.rest)+len(r.blocks) > 0 {
		if len(r.rest) == 0 {
			r.first, r.rest, r.blocks = r.blocks[0].first, r.blocks[0].rowsOf(r.node), r.blocks[1:]
		}
		taken := min(len(r.rest), len(out)-count)
		k.widen(out[count:], r.rest[:taken], r.first)
		r.rest, count = r.rest[taken:], count+taken
	}
	return out[:count]
}

// buildHistogram sums a node's rows in some blocks, for one slab.
func (b *backend) buildHistogram(c *chunk, hist []treemath.Sum, s *slab, node int32, blocks []block) {
	clear(hist)
	reader := rowReader{node: node, blocks: blocks}
	pairs := recast[uint64](b.pairs)
	rows := reader.read(b.kernels, c.rows[0][:])
	for turn := 1; len(rows) > 0; turn ^= 1 {
		next := reader.read(b.kernels, c.rows[turn][:])
		b.gather(c.pairs[:], pairs, 1, rows)
		for group := range s.groups {
			b.gather(c.cells[group][:], s.words[group:], s.groups, rows)
		}
		for group := range s.groups {
			ahead := lookahead{base: &recast[byte](s.words)[0], rows: c.rows[turn][:]}
			switch {
			case len(next) == 0:
			case group == 0:
				ahead.size = 8 * s.groups
			case group == 1:
				ahead.base, ahead.size = &recast[byte](pairs)[0], 8
			case group == 2 && s.groups != 4 && s.groups != 8:
				// These rows may end in another cache line.
				ahead.base, ahead.size = &recast[byte](s.words)[8*s.groups-1], 8*s.groups
			}
			own := hist[group*groupSize : min((group+1)*groupSize, len(hist))]
			b.accumulate(own, c.cells[group][:len(rows)], recast[pair](c.pairs[:]), ahead)
		}
		rows = next
	}
}
