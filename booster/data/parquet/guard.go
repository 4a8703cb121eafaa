package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"sync/atomic"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// The unpacked pages in memory, one or two for each column, may be maxExpansion times the size of
	// the file, or freeExpansion if that is more.
	maxExpansion  = 500
	freeExpansion = 256 << 20

	// All pages of a file together may be maxUnpacked times its size, or freeUnpacked if that is more.
	maxUnpacked  = 100_000
	freeUnpacked = 4 << 30

	// A page may have maxPageValues for each byte of the file, or freePageValues if that is more.
	maxPageValues  = 100
	freePageValues = 1 << 24

	maxPageHeaderBytes = 16 << 20
)

var errPageHeader = errors.New("the header of a page is damaged")

// zeros can complete a group of eight codes, or of 256 differences.
var zeros [256 * 8]byte

// file is what the columns of a file share.
type file struct {
	io.ReaderAt
	size int64
	// padded says that eight zeros follow the values of each page of version 1.
	padded bool
	// held is the memory of the current pages, and unpacked the size of all so far.
	held, unpacked atomic.Int64
}

// reserve raises one part of the memory held to at least size.
func (f *file) reserve(part *int64, size int64) error {
	growth := max(size-*part, 0)
	*part += growth
	if f.held.Add(growth) > max(freeExpansion, maxExpansion*f.size) {
		return fmt.Errorf("the pages unpack to more than the limit of %d times the file; if they are real, write them uncompressed", maxExpansion)
	}
	if f.unpacked.Add(size) > max(freeUnpacked, maxUnpacked*f.size) {
		return fmt.Errorf("its pages are together larger than the limit of %d times the file", maxUnpacked)
	}
	return nil
}

// guard stands between a column of the file and parquet-go, which allocates whatever sizes and counts a page states,
// so that one damaged byte could end the process. It passes a page on, unpacked, once these are within the limits.
type guard struct {
	file  *file
	typ   pq.Type
	level int32
	// scratch is that of the thread which has the column.
	scratch *scratch
	// spill is nil unless the table is paged. hasTurn says that this column has locked it for a large page.
	spill   *spill
	hasTurn bool

	// The chunk's pages from offset to end hold unread more values.
	chunk               *chunkInfo
	offset, end, unread int64
	hasDictionary       bool
	// pending is what the library has yet to read of a page.
	pending net.Buffers

	// These are parts of file.held.
	pageBytes, dictionaryBytes, decodedBytes int64
}

func (g *guard) open(chunk *chunkInfo, rows int64) error {
	g.chunk, g.offset, g.unread, g.hasDictionary = chunk, chunk.DataOffset, rows, false
	if chunk.DictionaryOffset > 0 && chunk.DictionaryOffset < chunk.DataOffset {
		g.offset = chunk.DictionaryOffset
	}
	g.end = g.offset + chunk.Size
	if g.offset < 0 || chunk.Size < 0 || chunk.Size > g.file.size-g.offset {
		return errors.New("its pages are outside the file")
	}
	if chunk.Values != rows {
		return fmt.Errorf("it has %d values for %d rows", chunk.Values, rows)
	}
	return nil
}

// ReadAt serves a buffered reader, which goes through the pages in order. It stops at the end of each.
func (g *guard) ReadAt(into []byte, _ int64) (int, error) {
	if len(g.pending) == 0 {
		if err := g.nextPage(); err != nil {
			return 0, err
		}
	}
	n, _ := g.pending.Read(into) // Its only error marks the end of the page.
	return n, nil
}

// read returns bytes of the file that are valid until the thread's next call.
func (g *guard) read(length int64) ([]byte, error) {
	g.scratch.packed = slices.Grow(g.scratch.packed[:0], int(length))[:length]
	_, err := g.file.ReadAt(g.scratch.packed, g.offset)
	return g.scratch.packed, err
}

func (g *guard) readHeader() (*format.PageHeader, error) {
	if g.offset == g.end {
		return nil, errFewValues
	}
	for window := int64(1 << 10); ; window *= 16 {
		encoded, err := g.read(min(window, g.end-g.offset))
		if err != nil {
			return nil, err
		}
		var header format.PageHeader
		length, err := unmarshal(encoded, &header)
		if err != nil && window < min(g.end-g.offset, maxPageHeaderBytes) {
			continue
		}
		g.offset += int64(length)
		packed, unpacked := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
		beyondChunk := packed > g.end-g.offset || g.chunk.UnpackedSize > 0 && unpacked > g.chunk.UnpackedSize
		if err != nil || packed < 0 || unpacked < 0 || beyondChunk {
			return nil, errPageHeader
		}
		return &header, nil
	}
}

func (g *guard) nextPage() error {
	header, err := g.readHeader()
	if err != nil {
		return err
	}
	switch {
	case header.Type == format.DictionaryPage && header.DictionaryPageHeader.Valid && !g.hasDictionary:
		return g.passDictionary(header)
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return g.passVersion1(header)
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return g.passVersion2(header)
	}
	return errPageHeader
}

// unpack returns the body of a page, whose first plain bytes are stored as they are.
func (g *guard) unpack(header *format.PageHeader, plain int, held *int64) ([]byte, error) {
	size := int(header.UncompressedPageSize)
	g.awaitTurn(size)
	packed, err := g.read(int64(header.CompressedPageSize))
	g.offset += int64(len(packed))
	switch {
	case err != nil:
		return nil, err
	case header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(packed):
		return nil, errors.New("the checksum of a page is wrong")
	case plain > min(size, len(packed)):
		return nil, errPageHeader
	}
	if err := g.file.reserve(held, int64(size)); err != nil || plain == size {
		return packed[:plain], err
	}
	body := slices.Grow(g.scratch.unpacked[:0], size)[:size]
	g.scratch.unpacked = body
	copy(body, packed[:plain])
	return body, unpack(g.chunk.Codec, body[plain:], packed[plain:])
}

func (g *guard) passDictionary(header *format.PageHeader) error {
	body, err := g.unpack(header, 0, &g.dictionaryBytes)
	if err != nil {
		return err
	}
	count, leastBits := header.DictionaryPageHeader.V.NumValues, max(8*widthOf(g.typ), 1)
	if g.typ.Kind() == pq.ByteArray {
		leastBits = 32
	}
	if int64(count)*int64(leastBits) > 8*int64(len(body)) {
		return errPageHeader
	}
	g.hasDictionary = true
	return g.pass(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: count})}, body)
}

func (g *guard) passVersion1(header *format.PageHeader) error {
	body, err := g.unpack(header, 0, &g.pageBytes)
	if err != nil {
		return err
	}
	page, levels := &header.DataPageHeader.V, []byte(nil)
	if g.level > 0 {
		var ok bool
		levels, body, ok = cutSized(body, binary.LittleEndian)
		if !ok || page.DefinitionLevelEncoding != format.RLE {
			return errors.New("the marks of its missing values are damaged, or in an obsolete encoding")
		}
	}
	if g.file.padded {
		body = bytes.TrimSuffix(body, zeros[:8])
	}
	return g.passValues(page.NumValues, page.Encoding, levels, body)
}

func (g *guard) passVersion2(header *format.PageHeader) error {
	page := &header.DataPageHeaderV2.V
	from := int(page.RepetitionLevelsByteLength)
	to := from + int(page.DefinitionLevelsByteLength)
	if from < 0 || to < from || to > int(header.UncompressedPageSize) {
		return errPageHeader
	}
	plain := to
	if page.IsCompressed.Valid && !page.IsCompressed.V {
		plain = int(header.UncompressedPageSize)
	}
	body, err := g.unpack(header, plain, &g.pageBytes)
	if err != nil {
		return err
	}
	return g.passValues(page.NumValues, page.Encoding, body[from:to], body[to:])
}

// passValues makes a page of version 1, in which the library counts the nulls and does not take the header's word for them.
func (g *guard) passValues(count int32, encoding format.Encoding, levels, data []byte) error {
	if count < 0 || int64(count) > g.unread {
		return errors.New("it has more values than the file has rows")
	}
	if int64(count) > max(freePageValues, maxPageValues*g.file.size) {
		return fmt.Errorf("a page has more values than the limit of %d for each byte of the file; write smaller row groups", maxPageValues)
	}
	g.unread -= int64(count)
	var padding []byte // The library wants the last group of packed numbers whole, which some writers cut short.
	switch {
	case len(data) == 0: // All are null.
		encoding = format.Plain
	case encoding == format.PlainDictionary || encoding == format.RLEDictionary: //nolint:staticcheck // Spark still writes the first.
		if !g.hasDictionary || data[0] > 32 {
			return errors.New("the codes of its dictionary are damaged")
		}
		padding = zeros[:data[0]]
	case encoding == format.DeltaBinaryPacked || encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray:
		if err := g.checkDelta(encoding, data, int(count)); err != nil {
			return err
		}
		if encoding == format.DeltaBinaryPacked {
			padding = zeros[:]
		}
	case encoding == format.Plain || encoding == format.ByteStreamSplit || encoding == format.RLE && g.typ.Kind() == pq.Boolean:
	default:
		return fmt.Errorf("it has the unknown encoding %d", encoding)
	}
	header := format.PageHeader{DataPageHeader: thrift.New(format.DataPageHeader{NumValues: count, Encoding: encoding, DefinitionLevelEncoding: format.RLE})}
	if g.level == 0 {
		return g.pass(header, data, padding)
	}
	return g.pass(header, binary.LittleEndian.AppendUint32(nil, uint32(len(levels))), levels, data, padding)
}

func (g *guard) pass(header format.PageHeader, body ...[]byte) error {
	for _, part := range body {
		header.CompressedPageSize += int32(len(part))
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	g.pending = append(net.Buffers{encoded}, body...)
	return err
}

// cutSized cuts off the bytes that follow their count in four bytes.
func cutSized(data []byte, order binary.ByteOrder) (sized, rest []byte, ok bool) {
	if len(data) < 4 || int64(order.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, false
	}
	end := 4 + int(order.Uint32(data))
	return data[4:end], data[end:], true
}
