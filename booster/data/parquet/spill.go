package parquet

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/bitpack/unsafecast"
	pq "github.com/parquet-go/parquet-go"

	"github.com/coppice-ml/coppice/internal/sys/pagefile"
)

// These apply when the table is paged. Tests lower them.
var (
	// maxHeldBytes is the memory for the pages and dictionaries of all columns.
	maxHeldBytes = 16 << 20
	// Pages beyond largePageBytes are decoded one at a time. fastparquet writes a whole column as one.
	largePageBytes = 2 << 20
)

// spill is a file for the columns of a row group that need more than their share of memory. Rows come from all columns
// at once, and a page with its dictionary often has 2 MB.
type spill struct {
	file  *pagefile.File
	share int
	end   atomic.Int64
	// large is locked while a large page is in memory.
	large sync.Mutex
}

// spilledPage gives the places of a decoded page in the file.
type spilledPage struct {
	rows, width           int
	levels, data, offsets int64
	hasNulls, coded       bool
	// row and value count those that have been read back.
	row, value int64
}

// claim returns the offset of so many unused bytes.
func (s *spill) claim(size int64) int64 { return s.end.Add(size) - size }

func (s *spill) write(data []byte) (offset int64, err error) {
	offset = s.claim(int64(len(data)))
	return offset, s.file.WriteAt(data, offset)
}

// read fills a buffer of the thread.
func (s *spill) read(buffer *[]byte, size int, offset int64) ([]byte, error) {
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	return *buffer, s.file.ReadAt(*buffer, offset)
}

// awaitTurn makes a large page wait for the others, until endTurn.
func (g *guard) awaitTurn(size int) {
	if g.spill != nil && size > largePageBytes && !g.hasTurn {
		g.spill.large.Lock()
		g.hasTurn = true
	}
}

func (g *guard) endTurn() {
	if g.hasTurn {
		g.scratch.packed, g.scratch.unpacked, g.hasTurn = nil, nil, false
		g.spill.large.Unlock()
	}
}

// spillChunk moves the current page and the rest of its chunk to the file.
func (p *pages) spillChunk() error {
	// Names of categories stay in memory in any case, but a dictionary of numbers is replaced by its values.
	const widestNumber = 16
	resolve := p.dictionary.width > 0 && p.dictionary.width <= widestNumber && len(p.dictionary.data) > p.spill.share
	for {
		if err := p.spillPage(resolve); err != nil {
			return err
		}
		if p.unread == 0 {
			break
		}
		if err := p.readPage(); err != nil {
			return err
		}
	}
	if resolve {
		p.dictionary = values{}
	}
	p.levels, p.stored, p.left = nil, values{}, 0
	return p.close()
}

func (p *pages) spillPage(resolve bool) (err error) {
	if p.left == 0 {
		return nil
	}
	page := spilledPage{rows: p.left, width: p.stored.width, hasNulls: p.levels != nil, coded: p.coded && !resolve}
	if page.coded {
		page.width = 4
	}
	if p.coded && resolve {
		page.data, err = p.spillResolved()
	} else {
		page.data, err = p.spill.write(p.stored.data)
	}
	if err == nil {
		page.levels, err = p.spill.write(p.levels)
	}
	if err == nil {
		page.offsets, err = p.spill.write(pagefile.Bytes(p.stored.offsets))
	}
	p.spilled = append(p.spilled, page)
	return err
}

// spillResolved writes the values that the current page's codes stand for.
func (p *pages) spillResolved() (offset int64, err error) {
	const codesPerWrite = 1 << 14
	codes, own := unsafecast.Slice[int32](p.stored.data), p.scratch
	offset = p.spill.claim(int64(len(codes)) * int64(p.dictionary.width))
	end := offset
	for some := range slices.Chunk(codes, codesPerWrite) {
		own.unpacked = own.unpacked[:0]
		for _, code := range some {
			own.unpacked = append(own.unpacked, p.dictionary.at(int(code))...)
		}
		if err := p.spill.file.WriteAt(own.unpacked, end); err != nil {
			return 0, err
		}
		end += int64(len(own.unpacked))
	}
	return offset, nil
}

// loadRun makes the next rows of the first spilled page the current page, until the thread's next call.
func (p *pages) loadRun(rows int) (err error) {
	page, own, count := &p.spilled[0], p.scratch, rows
	p.levels, p.stored, p.coded, p.position = nil, values{width: page.width}, page.coded, 0
	if page.hasNulls {
		p.levels, err = p.spill.read(&own.levels, rows, page.levels+page.row)
		if err != nil {
			return err
		}
		count = bytes.Count(p.levels, []byte{byte(p.level)})
	}
	from, size := page.value*int64(page.width), count*page.width
	switch {
	case page.width > 0:
	case p.typ.Kind() == pq.Boolean:
		p.position = int(page.value % 8)
		from, size = page.value/8, (p.position+count+7)/8
	case count > 0:
		encoded, err := p.spill.read(&own.packed, 4*(count+1), page.offsets+4*page.value)
		if err != nil {
			return err
		}
		p.stored.offsets = unsafecast.Slice[uint32](encoded)
		first := p.stored.offsets[0]
		for at := range p.stored.offsets {
			p.stored.offsets[at] -= first
		}
		from, size = int64(first), int(p.stored.offsets[count])
	}
	p.stored.data, err = p.spill.read(&own.unpacked, size, page.data+from)
	page.row, page.value = page.row+int64(rows), page.value+int64(count)
	if page.row == int64(page.rows) {
		p.spilled = p.spilled[1:]
	}
	return err
}
