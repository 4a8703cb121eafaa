package parquet

import (
	"errors"

	"github.com/parquet-go/bitpack/unsafecast"
	pq "github.com/parquet-go/parquet-go"

	"github.com/coppice-ml/coppice/internal/sys/hugepage"
	"github.com/coppice-ml/coppice/internal/table"
)

// runRows is the most rows that are decoded at a time, so that a thread's scratch stays in its cache.
const runRows = 1 << 11

// scratch is the memory of one thread.
type scratch struct {
	packed, unpacked, levels []byte
	present, codes           [runRows]int32
	numbers                  [runRows]int64
	// spare is what is left of the latest block of allocate, and allocated the size of all.
	spare     []byte
	allocated int
	hugePages bool
}

// allocate cuts memory from blocks that grow to huge pages. With small ones, a wide table takes a fifth longer.
func (s *scratch) allocate(size int) []byte {
	const maxBlock = 8 << 20
	size = (size + size/16 + 7) &^ 7 // The next row group is often a little larger.
	if size > len(s.spare) {
		s.spare = hugepage.Make[byte](max(size, min(s.allocated, maxBlock)), s.hugePages)
		s.allocated += len(s.spare)
	}
	cut := s.spare[:size:size]
	s.spare = s.spare[size:]
	return cut
}

// column is a field on its way into the table or, if field is nil, the key of a folder.
type column struct {
	valueType
	pages
	field *field
	key   string
	// newCodes says that the strip has yet to learn of the chunk's dictionary.
	newCodes bool
}

// fill reads the next rows of a row group, or its first.
func (c *column) fill(strip *table.Strip, rows int, group *rowGroup, first bool, own *scratch) (err error) {
	defer recoverDamage(&err)
	c.scratch = own
	if c.field == nil {
		c.fillKey(strip, rows)
		return nil
	}
	if first {
		c.newCodes = true
		err = c.open(&group.Chunks[c.field.chunk].Chunk, group.Rows)
	}
	for rows > 0 && err == nil {
		if c.left == 0 {
			err = c.advance()
			continue
		}
		run := min(rows, c.left, runRows)
		err = c.readRun(strip, run)
		rows, c.left = rows-run, c.left-run
	}
	return err
}

func (c *column) fillKey(strip *table.Strip, rows int) {
	clear(c.scratch.codes[:])
	strip.NewCodes(1)
	for ; rows > 0; rows -= runRows {
		strip.Run(min(rows, runRows), nil)
		strip.Coded(c.scratch.codes[:min(rows, runRows)], func(block *table.Block, _ int) { block.String(0, c.key) })
	}
}

// readRun moves rows of the current page to the strip.
func (c *column) readRun(strip *table.Strip, rows int) error {
	if len(c.spilled) > 0 {
		if err := c.loadRun(rows); err != nil {
			return err
		}
	}
	present, err := c.readPresent(rows)
	if err != nil {
		return err
	}
	first := c.position
	if present != nil {
		c.position += len(present)
	} else {
		c.position += rows
	}
	var codes []int32
	if c.coded {
		codes = unsafecast.Slice[int32](c.stored.data)[first:c.position]
	}
	strip.Run(rows, present)
	switch {
	case c.physical.Kind() == pq.Boolean:
		c.setBooleans(strip, first, codes)
	case c.plain && strip.TakesNumbers():
		c.setNumbers(strip, first, codes)
	case c.perSecond != 0 && strip.TakesMoments():
		strip.Moments(gather[int64](c, first, codes), c.perSecond)
	case c.coded && (c.plain || c.perSecond != 0) && strip.Rows() < runRows: // The few rows that settle a column are not worth a table of its codes.
		strip.Cells(func(block *table.Block, at int) { c.set(block, 0, c.dictionary.at(int(codes[at]))) })
	case c.coded:
		c.setCoded(strip, codes, &c.dictionary)
	default:
		strip.Cells(func(block *table.Block, at int) { c.set(block, 0, c.stored.at(first+at)) })
	}
	return nil
}

// readPresent lists those of the next rows that are not null, or returns nil if the page has no nulls.
func (c *column) readPresent(rows int) ([]int32, error) {
	if c.levels == nil {
		return nil, nil
	}
	levels, present, count := c.levels[:rows], &c.scratch.present, uint(0)
	c.levels = c.levels[rows:]
	full, highest := byte(c.level), byte(0)
	for row, level := range levels {
		present[count%runRows], highest = int32(row), max(highest, level)
		if level == full {
			count++
		}
	}
	if highest > full {
		return nil, errors.New("the marks of its missing values are damaged")
	}
	return present[:count], nil
}

func (c *column) setCoded(strip *table.Strip, codes []int32, dictionary *values) {
	if c.newCodes {
		strip.NewCodes(dictionary.count())
		c.newCodes = false
	}
	strip.Coded(codes, func(block *table.Block, code int) { c.set(block, 0, dictionary.at(code)) })
}

var booleans = values{data: []byte{0, 1}, width: 1}

// setBooleans is setCoded for the bits that the codes stand for, or else those of the page from first on.
func (c *column) setBooleans(strip *table.Strip, first int, codes []int32) {
	flags, bits := c.scratch.codes[:c.position-first], c.stored.data
	if c.coded {
		for at, code := range codes {
			flags[at] = bitAt(c.dictionary.data, uint(code))
		}
	} else {
		for at := range flags {
			flags[at] = bitAt(bits, uint(first+at))
		}
	}
	c.setCoded(strip, flags, &booleans)
}

func bitAt(bits []byte, index uint) int32 { return int32(bits[index/8] >> (index % 8) & 1) }

func (c *column) setNumbers(strip *table.Strip, first int, codes []int32) {
	switch c.physical.Kind() {
	case pq.Float:
		table.Numbers(strip, gather[float32](c, first, codes))
	case pq.Double:
		table.Numbers(strip, gather[float64](c, first, codes))
	case pq.Int32:
		table.Numbers(strip, gather[int32](c, first, codes))
	default:
		table.Numbers(strip, gather[int64](c, first, codes))
	}
}

// gather returns the numbers that the codes stand for, or else those of the page from first on.
func gather[T any](c *column, first int, codes []int32) []T {
	if !c.coded {
		return unsafecast.Slice[T](c.stored.data)[first:c.position]
	}
	source := unsafecast.Slice[T](c.dictionary.data)
	numbers := unsafecast.Slice[T](c.scratch.numbers[:])[:len(codes)]
	for at, code := range codes {
		numbers[at] = source[code]
	}
	return numbers
}
