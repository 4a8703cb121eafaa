package parquet_test

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/data/parquet"
	"github.com/coppice-ml/coppice/internal/testing/testenv"
)

func readParts(t *testing.T, path string, body, footer []byte, options data.TableOptions) (*data.Dataset, error) {
	t.Helper()
	content := binary.LittleEndian.AppendUint32(slices.Concat(body, footer), uint32(len(footer)))
	if err := os.WriteFile(path, append(content, "PAR1"...), 0o600); err != nil {
		t.Fatal(err)
	}
	return parquet.Read(path, options)
}

// forged is a file of one page in one column of integers, which a test may lie about.
type forged struct {
	header   format.PageHeader
	page     []byte
	codec    format.CompressionCodec
	rows     int64
	nesting  int
	optional bool
	// copies is the number of further columns with the same pages, and dictionary the count that a dictionary of one value states.
	copies     int
	dictionary int32
}

func (f *forged) setPage(encoding format.Encoding, page string) {
	f.page, f.header.DataPageHeader.V.Encoding = []byte(page), encoding
	f.header.CompressedPageSize, f.header.UncompressedPageSize = int32(len(page)), int32(len(page))
}

func (f *forged) read(t *testing.T) (*data.Dataset, error) {
	t.Helper()
	marshal := func(v any) []byte {
		encoded, err := thrift.Marshal(&thrift.CompactProtocol{}, v)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	chunk := append(marshal(&f.header), f.page...)
	if f.dictionary != 0 {
		header := format.PageHeader{Type: format.DictionaryPage, CompressedPageSize: 4, UncompressedPageSize: 4}
		header.DictionaryPageHeader = thrift.New(format.DictionaryPageHeader{NumValues: f.dictionary})
		chunk = slices.Concat(marshal(&header), []byte{7, 0, 0, 0}, chunk)
	}
	leaf := format.SchemaElement{Name: "x", Type: thrift.New(format.Int32)}
	if f.optional {
		leaf.RepetitionType = thrift.New(format.Optional)
	}
	meta := format.FileMetaData{
		Schema: append(slices.Repeat([]format.SchemaElement{{Name: "s", NumChildren: thrift.New[int32](1)}}, f.nesting+1), leaf),
		RowGroups: []format.RowGroup{{NumRows: f.rows, Columns: []format.ColumnChunk{{MetaData: format.ColumnMetaData{
			Codec: f.codec, NumValues: f.rows, TotalCompressedSize: int64(len(chunk)), DataPageOffset: 4,
		}}}}},
	}
	for n := range f.copies {
		leaf.Name = "x" + strconv.Itoa(n)
		meta.Schema, meta.RowGroups[0].Columns = append(meta.Schema, leaf), append(meta.RowGroups[0].Columns, meta.RowGroups[0].Columns[0])
		meta.Schema[0].NumChildren.V++
	}
	return readParts(t, filepath.Join(t.TempDir(), "forged.parquet"), append([]byte("PAR1"), chunk...), marshal(&meta), data.TableOptions{})
}

func twoRows() *forged {
	f := &forged{rows: 2}
	f.header.DataPageHeader = thrift.New(format.DataPageHeader{NumValues: 2, DefinitionLevelEncoding: format.RLE})
	f.setPage(format.Plain, "\x01\x00\x00\x00\x02\x00\x00\x00")
	return f
}

func TestMoreColumnsThanTheLibraryOpens(t *testing.T) {
	f := twoRows()
	f.copies = pq.MaxColumnIndex + 1
	d, err := f.read(t)
	if err != nil {
		t.Fatal(err)
	}
	if values := d.X.ReadRows(1, 1, nil); !slices.Equal(values, slices.Repeat([]float32{2}, f.copies+1)) {
		t.Errorf("the second row has %d values, or not all are 2", len(values))
	}
}

func TestLiesAreRefusedCheaply(t *testing.T) {
	const billions = "\xfe\xff\xff\xff\x07"
	testenv.Capped(t, 256<<20, 5*time.Second, func() {
		for name, c := range map[string]struct {
			lie  func(*forged)
			want string
		}{
			"none":          {func(*forged) {}, ""},
			"rows":          {func(f *forged) { f.rows = 1 << 60 }, "limit of 10000 cells a byte"},
			"a few rows":    {func(f *forged) { f.rows = 3 }, "fewer values"},
			"a short page":  {func(f *forged) { f.setPage(format.Plain, "\x01\x00\x00\x00") }, "cannot be read"},
			"values":        {func(f *forged) { f.header.DataPageHeader.V.NumValues = 1<<31 - 1 }, "more values"},
			"packed size":   {func(f *forged) { f.header.CompressedPageSize = 1<<31 - 1 }, "header of a page"},
			"unpacked size": {func(f *forged) { f.header.UncompressedPageSize = 1<<31 - 1 }, "limit of 500 times"},
			"checksum":      {func(f *forged) { f.header.CRC = 1 }, "checksum"},
			"nesting":       {func(f *forged) { f.nesting = 100_000 }, "limit of 64 levels"},
			"Snappy":        {func(f *forged) { f.setPage(format.Plain, billions); f.codec = format.Snappy }, "size that it states"},
			"LZ4":           {func(f *forged) { f.setPage(format.Plain, billions); f.codec = format.Lz4Raw }, "cannot be read"},
			"Zstandard": {func(f *forged) {
				f.setPage(format.Plain, "\x28\xb5\x2f\xfd\x80\x00\xff\xff\xff\xff\x01\x00\x00")
				f.codec = format.Zstd
			}, "cannot be read"},
			"differences":    {func(f *forged) { f.setPage(format.DeltaBinaryPacked, "\x80\x01\x04"+billions+"\x00") }, "differences"},
			"no dictionary":  {func(f *forged) { f.setPage(format.RLEDictionary, "\x01\x04\x00") }, "codes of its dictionary"},
			"true codes":     {func(f *forged) { f.setPage(format.RLEDictionary, "\x01\x04\x00"); f.dictionary = 1 }, ""},
			"dictionary":     {func(f *forged) { f.setPage(format.RLEDictionary, "\x01\x04\x00"); f.dictionary = 1<<31 - 1 }, "header of a page"},
			"a code":         {func(f *forged) { f.setPage(format.RLEDictionary, "\x01\x04\x01"); f.dictionary = 1 }, "out of bounds"},
			"codes":          {func(f *forged) { f.setPage(format.RLEDictionary, "\x01"+billions+"\x00"); f.dictionary = 1 }, "exceeds declared count"},
			"nulls":          {func(f *forged) { f.setPage(format.Plain, "\x06\x00\x00\x00"+billions+"\x00"); f.optional = true }, "exceeds declared count"},
			"a level":        {func(f *forged) { f.setPage(format.Plain, "\x02\x00\x00\x00\x04\x02"); f.optional = true }, "marks of its missing values"},
			"a page of rows": {func(f *forged) { f.rows, f.header.DataPageHeader.V.NumValues = 1<<26, 1<<26 }, "limit of 100 for each byte"},
		} {
			f := twoRows()
			c.lie(f)
			if d, err := f.read(t); c.want == "" && (err != nil || d.Rows() != 2) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
				t.Errorf("%s: got the error %v, want one with %q", name, err, c.want)
			}
		}
		if d, err := parquet.Read("testdata/repeated.pq", data.TableOptions{}); err != nil || d.Rows() != 100_000 {
			t.Errorf("a long string, many times: got the error %v", err)
		}
		_, err := readParts(t, filepath.Join(t.TempDir(), "list.parquet"), []byte("PAR1"), []byte("\x29\xfc"+billions), data.TableOptions{})
		if err == nil || !strings.Contains(err.Error(), "metadata is damaged") {
			t.Errorf("a huge list in the metadata: got the error %v", err)
		}
	})
}

func TestDeepMetadataIsRefusedCheaply(t *testing.T) {
	testenv.Capped(t, 256<<20, 5*time.Second, func() {
		for name, level := range map[string]string{"structs": "\xfc", "lists": "\x19", "lists of structs": "\xf9\x1c", "sets": "\x1a", "maps": "\x1b\x01\xcc"} {
			_, err := readParts(t, filepath.Join(t.TempDir(), "deep.parquet"), []byte("PAR1"), bytes.Repeat([]byte(level), 8<<20), data.TableOptions{})
			if err == nil || !strings.Contains(err.Error(), "metadata is damaged") {
				t.Errorf("%s: got the error %v", name, err)
			}
		}
	})
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// samples yields the pages and the metadata of each test file. Together they have every codec and encoding.
func samples(t testing.TB) iter.Seq2[[]byte, []byte] {
	return func(yield func(body, footer []byte) bool) {
		paths, _ := filepath.Glob("testdata/*.parquet")
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			end := len(content) - 8
			start := end - int(binary.LittleEndian.Uint32(content[end:]))
			if !yield(content[:start], content[start:end]) {
				return
			}
		}
	}
}

// readDamaged demands a valid dataset, which a paged read gives too, or a cheap refusal.
func readDamaged(t *testing.T, path string, body, footer []byte) {
	t.Helper()
	var options data.TableOptions
	for _, list := range []string{"tags", "vector", "pairs"} {
		if bytes.Contains(footer, []byte(list)) {
			options.Ignore = append(options.Ignore, list)
		}
	}
	before := allocatedBytes()
	d, err := readParts(t, path, body, footer, options)
	switch {
	case err == nil:
		if err := d.Validate(); err != nil {
			t.Fatal(err)
		}
		options.Paged, options.CacheDir = true, filepath.Dir(path)
		if paged, err := parquet.Read(path, options); err != nil || paged.Fingerprint() != d.Fingerprint() || paged.Close() != nil {
			t.Fatalf("the paged dataset differs, or there is the error %v", err)
		}
	case strings.Contains(err.Error(), "file is damaged"):
		t.Fatalf("a panic was recovered: %v", err)
	case allocatedBytes()-before > 512<<20:
		t.Fatalf("%d MiB were allocated before the error %v", (allocatedBytes()-before)>>20, err)
	}
}

func TestChangedBytesAreReadOrRefusedCheaply(t *testing.T) {
	parquet.SetHeldBytes(t, 0)
	testenv.Capped(t, 256<<20, 30*time.Second, func() {
		random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "changed.parquet")
		for body, footer := range samples(t) {
			for _, part := range slices.Repeat([][]byte{body, body, body, footer}, 60) {
				at, change := random.IntN(len(part)), byte(1+random.IntN(255))
				part[at] ^= change
				readDamaged(t, path, body, footer)
				part[at] ^= change
			}
		}
	})
}

// FuzzRead varies the pages and the metadata apart, so that the length at the end of the file stays right.
func FuzzRead(f *testing.F) {
	parquet.SetHeldBytes(f, 0)
	for body, footer := range samples(f) {
		f.Add(body, footer)
	}
	path := filepath.Join(f.TempDir(), "fuzz.parquet")
	f.Fuzz(func(t *testing.T, body, footer []byte) { readDamaged(t, path, body, footer) })
}
