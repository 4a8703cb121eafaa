package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var errFewValues = errors.New("it has fewer values than the file has rows")

// values holds values of one width or, if that is 0, with offsets. Booleans are bits.
type values struct {
	data    []byte
	width   int
	offsets []uint32
}

func valuesOf(typ pq.Type, decoded encoding.Values) values {
	data, offsets := decoded.Data()
	return values{data: data, width: widthOf(typ), offsets: offsets}
}

func (v *values) at(index int) []byte {
	if v.width > 0 {
		return v.data[index*v.width:][:v.width]
	}
	return v.data[v.offsets[index]:v.offsets[index+1]]
}

func (v *values) count() int {
	if v.width > 0 {
		return len(v.data) / v.width
	}
	return max(len(v.offsets)-1, 0)
}

// widthOf is the size of a value in whole bytes, or 0 if it varies.
func widthOf(typ pq.Type) int {
	if typ.Kind() == pq.FixedLenByteArray {
		return typ.Length()
	}
	return typ.Length() / 8
}

// layout is all that parquet-go must know of a column to read its pages.
type layout struct {
	kind          format.Type
	length, level int32
}

// open gives the library a file of one such column, whose pages can then come from anywhere. With the real file
// it would refuse more than 65,535 columns, and unpack every row group with the codec of the first.
func (l layout) open() (*pq.FileColumnChunk, error) {
	group := format.SchemaElement{NumChildren: thrift.New[int32](1), RepetitionType: thrift.New(format.Optional)}
	leaf := format.SchemaElement{Type: thrift.New(l.kind), TypeLength: thrift.New(l.length)}
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{TotalCompressedSize: math.MaxInt64}}
	meta, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Schema:    append(slices.Repeat([]format.SchemaElement{group}, 1+int(l.level)), leaf), // The root adds no level.
		RowGroups: []format.RowGroup{{NumRows: 1, Columns: []format.ColumnChunk{chunk}}},
	})
	if err != nil {
		return nil, err
	}
	content := append(binary.LittleEndian.AppendUint32(meta, uint32(len(meta))), magic...)
	file, err := pq.OpenFile(bytes.NewReader(content), int64(len(content)), pq.SkipMagicBytes(true), pq.ReadBufferSize(64))
	if err != nil {
		return nil, err
	}
	return file.RowGroups()[0].ColumnChunks()[0].(*pq.FileColumnChunk), nil
}

// pages reads one column with parquet-go, through a guard.
type pages struct {
	guard
	template *pq.FileColumnChunk
	reader   *pq.FilePages
	page     pq.Page
	// last is the memory for the values of the last page of a chunk.
	last []byte
	// If spilled has pages, the first is the current one.
	spilled []spilledPage

	// The current page has left more rows, with these levels unless none is null. Its values are those of stored from
	// position on. If coded is set, they are positions in dictionary.
	left, position     int
	levels             []byte
	stored, dictionary values
	coded              bool
}

func (p *pages) open(chunk *chunkInfo, rows int64) error {
	p.reader, p.left, p.dictionary = p.template.PagesFrom(&p.guard), 0, values{}
	return p.guard.open(chunk, rows)
}

func (p *pages) readPage() (err error) {
	pq.Release(p.page)
	p.page, err = p.reader.ReadPage()
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // The library adds the name of its own column.
	}
	p.left, p.position, p.levels = int(p.page.NumValues()), 0, nil
	p.stored, p.coded = valuesOf(p.typ, p.page.Data()), p.page.Dictionary() != nil
	nulls := int(p.page.NumNulls())
	if nulls > 0 {
		p.levels = p.page.DefinitionLevels()
	}
	if p.coded {
		p.dictionary = valuesOf(p.typ, p.page.Dictionary().Page().Data())
	} else if p.typ.Kind() == pq.ByteArray && p.stored.count() < p.left-nulls {
		return errFewValues // Of strings, the library only prints a warning.
	}
	return nil
}

// advance makes the next page the current one.
func (p *pages) advance() error {
	if len(p.spilled) > 0 {
		p.left = p.spilled[0].rows
		return nil
	}
	defer p.endTurn()
	if err := p.readPage(); err != nil {
		return err
	}
	held := p.left + len(p.stored.data) + 4*len(p.stored.offsets) + len(p.dictionary.data)
	switch {
	case p.spill != nil && held > p.spill.share:
		return p.spillChunk()
	case p.unread > 0:
		return nil
	}
	// The library's buffers have at least 4 KiB each, which is too much to hold for each column of a very wide table.
	if len(p.stored.data) > cap(p.last) {
		p.last = p.scratch.allocate(len(p.stored.data))
	}
	p.levels, p.stored.data, p.stored.offsets = slices.Clone(p.levels), append(p.last[:0], p.stored.data...), slices.Clone(p.stored.offsets)
	return p.close()
}

// close gives the library its buffers back.
func (p *pages) close() error {
	pq.Release(p.page)
	p.page = nil
	return p.reader.Close()
}
