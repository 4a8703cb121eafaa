package parquet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/data/internal/table"
)

const (
	// maxCells is the limit on rows times columns in memory: 32 GiB of float32.
	maxCells = 1 << 33
	// batchCells is about how many values are decoded at a time.
	batchCells = 1 << 15
)

// Read reads a Parquet file, or a folder of them as one table. The options that describe the layout of
// text (Delimiter, HeaderLine and NoHeader) are refused.
func Read(path string, options data.TableOptions) (*data.Dataset, error) {
	if options.Delimiter != 0 || options.HeaderLine != 0 || options.NoHeader {
		return nil, fmt.Errorf("%s: the options Delimiter, HeaderLine and NoHeader do not apply to Parquet", path)
	}
	parts, err := findParts(path)
	if err != nil {
		return nil, err
	}
	r := &reader{name: path, options: table.Options(options), onlyPart: len(parts) == 1}
	defer func() { r.builder.Close() }()
	for _, part := range parts {
		if err := r.readPart(part); err != nil {
			return nil, err
		}
	}
	r.block.Last = true
	if err := r.builder.Merge(r.block, 0); err != nil {
		return nil, err
	}
	d, err := r.builder.Finish()
	return (*data.Dataset)(d), err
}

type reader struct {
	name     string
	options  table.Options
	onlyPart bool
	// The first part sets header, builder and block.
	header  []string
	builder *table.Builder
	block   *table.Block
	rows    int
}

// column is a leaf of the schema on its way into the table.
type column struct {
	index  int
	name   string
	set    setter
	source pq.ColumnChunkValueReader
	values []pq.Value
}

func (r *reader) readPart(part part) (err error) {
	handle, err := os.Open(part.path)
	if err != nil {
		return err
	}
	defer func() {
		_ = handle.Close() // It is only read.
		// The decoders index buffers by numbers that the file gives.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: the Parquet file is damaged: %v", part.path, cause)
		}
	}()
	info, err := handle.Stat()
	if err != nil {
		return err
	}
	var file *pq.File
	if err = checkFooter(handle, info.Size()); err == nil {
		file, err = pq.OpenFile(handle, info.Size(), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	}
	if err != nil {
		return fmt.Errorf("%s: this is not a whole Parquet file: %w", part.path, err)
	}
	columns, err := r.plan(file, part)
	if err != nil {
		return err
	}
	for _, group := range file.RowGroups() {
		if rows := group.NumRows(); rows < 0 || !r.options.Paged && rows > maxCells/int64(max(len(columns), 1))-int64(r.rows) {
			return fmt.Errorf("%s: the table has more cells than the limit of %d", part.path, int64(maxCells))
		}
		if err := r.readGroup(group, columns, part); err != nil {
			return err
		}
	}
	return nil
}

// plan returns the columns of a file that are in use.
func (r *reader) plan(file *pq.File, part part) ([]*column, error) {
	leaves := leavesOf(file.Root())
	header := make([]string, len(leaves))
	for at, leaf := range leaves {
		header[at] = nameOf(file.Root(), leaf)
	}
	header = append(header, part.keys...)
	if r.builder == nil {
		source := table.Source{Name: r.name, Unit: "row", Text: pandasCategoricals(file, header)}
		source.Header, source.Columns = header, len(header)
		builder, err := table.New(source, r.options)
		if err != nil {
			return nil, err
		}
		r.header, r.builder, r.block = header, builder, builder.NewBlock()
		// The count of rows is believed only if the file is large enough to make it likely.
		if r.onlyPart && file.NumRows() <= 64*file.Size()/int64(max(len(header), 1)) {
			builder.Expect(int(file.NumRows()))
		}
	} else if !slices.Equal(header, r.header) {
		return nil, fmt.Errorf("%s: its columns differ from those of the files before it in %s", part.path, r.name)
	}
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	var columns []*column
	for at, leaf := range leaves {
		if !r.builder.Reads(at) {
			continue
		}
		set, err := setterFor(leaf, elements[at].LogicalType.Value)
		if err != nil {
			return nil, fmt.Errorf("%s: column %s %w, or add it to Ignore", part.path, table.Quote(header[at]), err)
		}
		columns = append(columns, &column{index: at, name: header[at], set: set})
	}
	return columns, nil
}

// leavesOf lists the columns that hold values, in the file's order.
func leavesOf(node *pq.Column) (leaves []*pq.Column) {
	for _, child := range node.Columns() {
		if child.Leaf() {
			leaves = append(leaves, child)
		} else {
			leaves = append(leaves, leavesOf(child)...)
		}
	}
	return leaves
}

// nameOf joins the names of nested structs with points, and stops at a list or map.
func nameOf(root, leaf *pq.Column) string {
	path, node := leaf.Path(), root
	for depth, name := range path {
		if node = node.Column(name); node.Repeated() {
			return strings.Join(path[:max(depth, 1)], ".")
		}
	}
	return strings.Join(path, ".")
}

// pandasCategoricals lists the columns that had pandas' category type.
func pandasCategoricals(file *pq.File, header []string) (cols []int) {
	var frame struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"pandas_type"`
		} `json:"columns"`
	}
	if text, found := file.Lookup("pandas"); !found || json.Unmarshal([]byte(text), &frame) != nil {
		return nil
	}
	for _, c := range frame.Columns {
		if c.Type == "categorical" && slices.Contains(header, c.Name) {
			cols = append(cols, slices.Index(header, c.Name))
		}
	}
	return cols
}

func (r *reader) readGroup(group pq.RowGroup, columns []*column, part part) error {
	batch := max(batchCells/max(len(columns), 1), 16)
	chunks := group.ColumnChunks()
	for _, c := range columns {
		c.source = pq.NewColumnChunkValueReader(chunks[c.index])
		c.values = slices.Grow(c.values[:0], batch)
	}
	defer func() {
		for _, c := range columns {
			_ = c.source.Close() // It only releases buffers.
		}
	}()
	for left := int(group.NumRows()); left > 0; left -= batch {
		batch = min(batch, left)
		for _, c := range columns {
			if err := c.read(batch); err != nil {
				return fmt.Errorf("%s: column %s is damaged: %w", part.path, table.Quote(c.name), err)
			}
		}
		for row := range batch {
			r.addRow(columns, row, part)
		}
		if r.block.Full() {
			if err := r.builder.Merge(r.block, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) addRow(columns []*column, row int, part part) {
	r.rows++
	r.block.Begin(r.rows)
	for _, c := range columns {
		if value := c.values[row]; value.IsNull() {
			r.block.Text(c.index, nil)
		} else {
			c.set(r.block, c.index, value)
		}
	}
	for at, value := range part.values {
		r.block.String(len(r.header)-len(part.values)+at, value)
	}
}

func (c *column) read(count int) error {
	c.values = c.values[:count]
	for done := 0; done < count; {
		n, err := c.source.ReadValues(c.values[done:])
		if done+n < count {
			// These values point into a page that the next read releases.
			for at := done; at < done+n; at++ {
				c.values[at] = c.values[at].Clone()
			}
		}
		if done += n; err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if done < count && (n == 0 || err != nil) {
			return errors.New("it has fewer values than the file has rows")
		}
	}
	return nil
}
