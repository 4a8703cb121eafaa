package parquet

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/sys/pagefile"
	"github.com/coppice-ml/coppice/internal/table"
)

const (
	// maxCells is the limit on rows times columns in memory: 32 GiB of float32.
	maxCells = 1 << 33
	// A file may have maxCellsPerByte times as many cells as bytes, or freeCells if that is more.
	maxCellsPerByte = 10_000
	freeCells       = 1 << 26
)

// Read reads a Parquet file, or a folder of them as one table. The options that describe the layout of
// text (Encoding, Delimiter, HeaderLine, NoHeader, Comment and SkipFooter) are refused.
func Read(path string, opts data.TableOptions) (*data.Dataset, error) {
	if opts.Encoding != "" {
		return nil, fault.New("%s: %s does not apply to Parquet", fault.File(path), fault.Option("TableOptions.Encoding"))
	}
	if opts.Delimiter != 0 || opts.HeaderLine != 0 || opts.NoHeader {
		return nil, fault.New("%s: %s, %s and %s do not apply to Parquet", fault.File(path),
			fault.Option("TableOptions.Delimiter"), fault.Option("TableOptions.HeaderLine"), fault.Option("TableOptions.NoHeader"))
	}
	if opts.Comment != "" || opts.SkipFooter != 0 {
		return nil, fault.New("%s: %s and %s do not apply to Parquet", fault.File(path), fault.Option("TableOptions.Comment"), fault.Option("TableOptions.SkipFooter"))
	}
	parts, err := findParts(path)
	if err != nil {
		return nil, err
	}
	r := &reader{name: path, options: table.Options(opts), parts: parts, templates: map[layout]*pq.FileColumnChunk{}}
	defer func() {
		r.bulk.Close()
		r.builder.Close()
		if r.spill != nil {
			_ = r.spill.file.Close() // Nothing in it is needed any more.
		}
	}()
	// The first pass reads only metadata. It finds a part that does not fit early, and lets the matrix be made once.
	for _, step := range []func(*partFile) error{r.admit, r.readRows} {
		for _, part := range parts {
			if err := r.withPart(part, step); err != nil {
				return nil, err
			}
		}
	}
	d, err := r.builder.Finish()
	return (*data.Dataset)(d), err
}

type reader struct {
	name    string
	options table.Options
	parts   []part
	// The first part sets header, builder and bulk.
	header  []string
	builder *table.Builder
	bulk    *table.Bulk
	scratch []scratch
	spill   *spill
	// templates has what layout.open gave, for the columns to share.
	templates map[layout]*pq.FileColumnChunk
	// rows is what the parts state, and size their bytes.
	rows, size float64
	// latest saves reading the metadata of the only part twice.
	latest *partFile
}

// partFile is a part with its metadata.
type partFile struct {
	part
	file
	meta   *footer
	fields []field
}

func (r *reader) withPart(part part, step func(*partFile) error) error {
	handle, err := os.Open(part.path)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Close() }() // It is only read.
	if r.latest == nil || r.latest.path != part.path {
		info, err := handle.Stat()
		if err != nil {
			return err
		}
		r.latest = &partFile{part: part, file: file{size: info.Size()}}
		r.latest.meta, r.latest.fields, err = readMetadata(handle, info.Size())
		if err != nil {
			return fmt.Errorf("%s: this is not a whole Parquet file: %w", part.path, err)
		}
		r.latest.padded = strings.HasPrefix(r.latest.meta.Writer, "fastparquet")
	}
	r.latest.ReaderAt = handle
	return step(r.latest)
}

// recoverDamage is deferred around the libraries' decoders, which index buffers by numbers that the file gives.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", cause)
	}
}

func readMetadata(content io.ReaderAt, size int64) (_ *footer, _ []field, err error) {
	defer recoverDamage(&err)
	meta, err := readFooter(content, size)
	if err != nil {
		return nil, nil, err
	}
	s, err := readSchema(meta.Schema)
	if err != nil {
		return nil, nil, err
	}
	if len(s.rest) > 0 || slices.ContainsFunc(meta.Groups, func(g rowGroup) bool { return g.Rows < 0 || len(g.Chunks) != s.chunks }) {
		return nil, nil, errors.New("its metadata contradicts itself")
	}
	ticks, err := arrowDurations(meta.note("ARROW:schema"))
	for at := range s.fields {
		s.fields[at].tick = ticks[s.fields[at].name]
	}
	return meta, s.fields, err
}

// names lists the fields, and then the keys of the folders. A key that is a field too is one column,
// unless the options know it as a second.
func (r *reader) names(f *partFile) []string {
	names := make([]string, len(f.fields))
	for at := range f.fields {
		names[at] = f.fields[at].name
	}
	for _, key := range f.keys {
		second := key + ".1"
		known := slices.Contains(r.options.Ignore, second) || slices.ContainsFunc(r.options.Features, func(f model.Feature) bool { return f.Name == second })
		if known || !slices.Contains(names, key) {
			names = append(names, key)
		}
	}
	return names
}

// start takes the columns of the table from the first part.
func (r *reader) start(f *partFile) (err error) {
	r.header = r.names(f)
	source := table.Source{Name: r.name, Unit: "row"}
	source.Text, source.Index = pandasColumns(f.meta.note("pandas"), r.header)
	source.Header, source.Columns = r.header, len(r.header)
	declareKinds(&source, f.meta.note(kindsNote))
	r.builder, err = table.New(source, r.options)
	return err
}

// plan finds each column of the table in a part, by name. Those that are not in use stay nil.
func (r *reader) plan(f *partFile) ([]*column, error) {
	names, places := r.names(f), map[string][]int{}
	for at, name := range names {
		places[name] = append(places[name], at)
	}
	columns := make([]*column, len(r.header))
	for col, name := range r.header {
		if len(places[name]) == 0 {
			return nil, fmt.Errorf("%s: it lacks the column %s of the files before it in %s", f.path, table.Quote(name), r.name)
		}
		at := places[name][0]
		places[name] = places[name][1:]
		switch {
		case !r.builder.Reads(col):
		case at >= len(f.fields):
			columns[col] = &column{valueType: valueType{spelled: true}, key: f.values[slices.Index(f.keys, name)]}
		default:
			field := &f.fields[at]
			typ, err := typeOf(field)
			if err != nil {
				return nil, fault.New("%s: column %s %w", fault.File(f.path), fault.Column{Index: col, Name: name}, err).Advise("or add it to %s", fault.Option("TableOptions.Ignore"))
			}
			shape := layout{kind: field.element.Type.V, length: int32(widthOf(typ.physical)), level: field.level}
			if r.templates[shape] == nil {
				r.templates[shape], err = shape.open()
				if err != nil {
					return nil, fmt.Errorf("%s: column %s cannot be read: %w", f.path, table.Quote(name), err)
				}
			}
			source := pages{guard: guard{file: &f.file, typ: typ.physical, level: field.level, spill: r.spill}, template: r.templates[shape]}
			columns[col] = &column{valueType: typ, field: field, pages: source}
		}
	}
	if extra := slices.IndexFunc(names, func(name string) bool { return len(places[name]) > 0 }); extra >= 0 {
		return nil, fmt.Errorf("%s: it has a column %s, which the files before it in %s lack", f.path, table.Quote(names[extra]), r.name)
	}
	return columns, nil
}

// admit compares the columns and rows that a part states with the others and the limits, before any row is read.
func (r *reader) admit(f *partFile) error {
	if r.builder == nil {
		if err := r.start(f); err != nil {
			return err
		}
	}
	columns, err := r.plan(f)
	if err != nil {
		return err
	}
	var spelled []int
	var rows, width float64 // A sum of integers could wrap around.
	for col, c := range columns {
		if c != nil {
			width++
		}
		if c != nil && c.spelled {
			spelled = append(spelled, col)
		}
	}
	for _, group := range f.meta.Groups {
		rows += float64(group.Rows)
	}
	r.rows, r.size = r.rows+rows, r.size+float64(f.size)
	switch {
	case rows*width > max(freeCells, maxCellsPerByte*float64(f.size)):
		return fmt.Errorf("%s: it states %.0f rows in %d bytes, beyond the limit of %d cells a byte", f.path, rows, f.size, maxCellsPerByte)
	case !r.options.Paged && r.rows*width > maxCells:
		return fmt.Errorf("%s: the table has more cells than the limit of %d in memory; page it from disk", f.path, int64(maxCells))
	case f.path != r.parts[len(r.parts)-1].path:
		return nil
	case r.rows*width <= 64*r.size: // The count is believed only if the size makes it likely.
		r.builder.Expect(int(r.rows))
	}
	r.bulk = r.builder.NewBulk(spelled)
	r.scratch = slices.Repeat([]scratch{{hugePages: !r.options.Paged}}, r.bulk.Threads())
	if !r.options.Paged {
		return nil
	}
	file, err := pagefile.Create(r.options.CacheDir)
	if err != nil {
		return err
	}
	r.spill = &spill{file: file, share: maxHeldBytes / max(int(width), 1)}
	return nil
}

func (r *reader) readRows(f *partFile) error {
	columns, err := r.plan(f)
	if err != nil {
		return err
	}
	for _, group := range f.meta.Groups {
		if r.spill != nil {
			r.spill.end.Store(0)
		}
		for left := group.Rows; left > 0; {
			rows := int(min(left, int64(r.bulk.Room())))
			err := r.bulk.Add(rows, func(thread, col int, strip *table.Strip) error {
				if err := columns[col].fill(strip, rows, &group, left == group.Rows, &r.scratch[thread]); err != nil {
					return fmt.Errorf("%s: column %s cannot be read: %w", f.path, table.Quote(r.header[col]), err)
				}
				return nil
			})
			if err != nil {
				return err
			}
			left -= int64(rows)
		}
	}
	return nil
}
