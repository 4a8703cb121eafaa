package bins

import (
	"context"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/sys/hugepage"
	"github.com/coppice-ml/coppice/internal/sys/pagefile"
	"github.com/coppice-ml/coppice/internal/sys/parallel"
	"github.com/coppice-ml/coppice/internal/table/matrix"
	"github.com/coppice-ml/coppice/internal/train/team"
)

// Binner codes matrices on the host.
type Binner struct {
	Pool      *parallel.Pool
	Team      *team.Team
	Described []model.Feature
	MaxBin    int
	// Weights are those of the training rows, or nil.
	Weights []float32
	// Limit is the most memory that Sketch may use for sorting, or 0. It uses LeastBytes in any case.
	Limit int
	// SmallPages does without huge pages, which are quicker to fill but can keep freed memory resident.
	SmallPages bool
	CacheDir   string
	// Scratch, if not nil, is told each change in the bytes of temporary memory.
	Scratch func(bytes int)

	// transposed holds sparse training rows from Sketch until Code, unless there is a limit.
	transposed *sparseColumns
}

// borrow reports temporary memory, and returns the function that reports its end.
func (b *Binner) borrow(bytes int) (giveBack func()) {
	if b.Scratch == nil {
		return func() {}
	}
	b.Scratch(bytes)
	return func() { b.Scratch(-bytes) }
}

// sketch collects what a Layout needs to know of each feature.
type sketch struct {
	*Binner
	edges      [][]float32
	categories []int64
	sorters    []sorter
	// masses has one for each row, or is nil.
	masses []uint32
}

// Sketch chooses the layout for the training rows of all workers.
func (b *Binner) Sketch(ctx context.Context, x model.Matrix) (*Layout, error) {
	rows, cols := x.Dims()
	s := &sketch{Binner: b, edges: make([][]float32, cols), categories: make([]int64, cols), sorters: make([]sorter, b.Pool.Threads())}
	s.masses = Masses(b.Weights, rows, b.MaxBin, b.Pool, b.Team)
	width := b.Team.One(s.width(x), collective.Min)
	var stored []int64
	var err error
	if sparse, ok := x.(matrix.Sparse); ok {
		stored = s.addSparse(ctx, b.transpose(x, sparse), width)
	} else {
		stored, err = b.storedCounts(x), s.addDense(ctx, x, width)
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	b.Team.Sum(stored)
	b.Team.Reduce(s.categories, collective.Max)
	rows = b.Team.One(rows, collective.Sum)
	categories, rare := make([]int, cols), make([]bool, cols)
	for f := range cols {
		categories[f], rare[f] = int(s.categories[f]), stored[f]*rareBelow < int64(rows)
	}
	layout := NewLayout(b.Described, s.edges, categories, rare)
	absent := b.Team.One(absentKind(x), collective.Or)
	if absent == absentZero|absentMissing {
		return nil, errors.New("absent entries are zeros for some workers, and missing values for others")
	}
	layout.absentIsZero = absent == absentZero
	return layout, b.Team.Err()
}

const (
	absentZero = 1 << iota
	absentMissing
)

func absentKind(x model.Matrix) int {
	sparse, isSparse := x.(matrix.Sparse)
	if rows, _ := x.Dims(); !isSparse || rows == 0 {
		return 0
	}
	if _, _, absent := sparse.SparseRow(0); absent == 0 {
		return absentZero
	}
	return absentMissing
}

// width is the number of columns to sort at once. For dense rows it is large enough to keep the threads
// busy and to use whole cache lines, and small enough to take less memory than the input.
func (s *sketch) width(x model.Matrix) int {
	rows, cols := x.Dims()
	if matrix.IsSparse(x) {
		width := max(min(cols/8, 512), s.Pool.Threads())
		if s.Limit > 0 && s.Team != nil {
			width = max(min(width, s.Limit/8/s.sharingBytes()), 1)
		}
		return width
	}
	// A column that is being sorted takes twice its size.
	most := max(min(max(2*s.Pool.Threads(), 64), cols*3/8), 1)
	passes := (cols + most - 1) / most
	width := (cols + passes - 1) / passes
	if s.Limit > 0 && rows > 0 {
		width = max(min(width, (s.Limit-4*len(s.masses))/(2*keyBytes(s.masses != nil)*rows+s.sharingBytes())), 1)
	}
	return width
}

// sharingBytes is about what shareEdges needs for one column.
func (s *sketch) sharingBytes() int {
	const bytesPerProbe = 512
	if s.Team == nil {
		return 0
	}
	return bytesPerProbe * Probes(s.MaxBin)
}

// keyBytes is the size of a key, with its mass if it has one.
func keyBytes(weighted bool) int {
	if weighted {
		return 8
	}
	return 4
}

// add finds the edges or the categories of the features from first on. It overwrites the columns.
func (s *sketch) add(ctx context.Context, first int, columns []column) {
	sorted := make([]sortedColumn, len(columns))
	// Only as many sorters as are needed at once take memory.
	idle := make(chan *sorter, len(s.sorters))
	for i := range min(len(s.sorters), len(columns)) {
		idle <- &s.sorters[i]
	}
	s.Pool.Queue(len(columns), func(_, i int) {
		own := <-idle
		defer func() { idle <- own }()
		feature, c := first+i, columns[i]
		switch described := &s.Described[feature]; {
		case ctx.Err() != nil:
		case described.Categories != nil:
			s.categories[feature] = int64(len(described.Categories))
		case described.Categorical:
			s.categories[feature] = countCategories(c.keys)
		case s.Team == nil:
			s.edges[feature] = own.edges(c, s.MaxBin)
		default:
			sorted[i] = newSortedColumn(own.sortInPlace(c))
		}
	})
	if s.Team != nil {
		s.shareEdges(sorted, s.edges[first:])
	}
}

func countCategories(keys []uint32) int64 {
	largest := Key(0)
	for _, key := range keys {
		if key != MissingKey {
			largest = max(largest, key)
		}
	}
	return int64(math.Min(float64(valueOf(largest))+1, MaxCategories))
}

// addSparse returns the number of entries in each column.
func (s *sketch) addSparse(ctx context.Context, all *sparseColumns, width int) []int64 {
	if s.Limit == 0 {
		s.transposed = all
	}
	var keys []uint32
	defer s.borrow(all.bytes() + 4*len(s.masses))()
	total, _ := all.source.Dims()
	for _, mass := range s.masses {
		total += int(mass) - 1
	}
	for first := 0; first < len(s.edges) && ctx.Err() == nil; first += width {
		columns := make([]column, min(width, len(s.edges)-first))
		from, to := all.starts[first], all.starts[first+len(columns)]
		if s.transposed == nil {
			// The values are not needed again, so the keys take their place.
			keys = unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(all.values[from:to]))), to-from)
		} else {
			keys = slices.Grow(keys[:0], to-from)
		}
		s.Pool.For(len(columns), func(_, i int) {
			c := &columns[i]
			rows, values := all.column(first + i)
			c.keys = keys[all.starts[first+i]-from : all.starts[first+i+1]-from]
			for at, value := range values {
				c.keys[at] = Key(value)
			}
			c.zeros = total - len(values)
			if s.masses != nil {
				c.masses = make([]uint32, len(rows), len(rows)+1)
				for at, row := range rows {
					c.masses[at] = s.masses[row]
					c.zeros -= int(s.masses[row]) - 1
				}
			}
			if all.absent != 0 {
				c.zeros = 0
			}
		})
		s.add(ctx, first, columns)
	}
	return all.counts()
}

// mostPasses is how often the rows may be read under a memory limit. Beyond that it is cheaper to
// write them to a file by column.
const mostPasses = 3

func (s *sketch) addDense(ctx context.Context, x model.Matrix, width int) (err error) {
	rows, cols := x.Dims()
	keys, masses := hugepage.Make[uint32](width*rows, !s.SmallPages), make([][]uint32, width)
	defer s.borrow(4*len(s.masses) + keyBytes(s.masses != nil)*rows*(width+min(width, s.Pool.Threads())))()
	load := func(first, count int) error {
		s.extract(ctx, x, keys, 0, rows, first, count)
		return nil
	}
	tileRows, passes := len(keys)/cols, (cols+width-1)/width
	if s.Limit > 0 && passes > mostPasses && tileRows > 0 {
		file, createErr := pagefile.Create(s.CacheDir)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		load, err = s.spill(ctx, x, file, keys, tileRows)
		if err != nil {
			return err
		}
	}
	for first := 0; first < cols && ctx.Err() == nil; first += width {
		columns := make([]column, min(width, cols-first))
		if err := load(first, len(columns)); err != nil {
			return err
		}
		s.Pool.For(len(columns), func(_, i int) {
			columns[i].keys = keys[i*rows : (i+1)*rows]
			if s.masses != nil {
				masses[i] = append(slices.Grow(masses[i][:0], rows+1), s.masses...)
				columns[i].masses = masses[i]
			}
		})
		s.add(ctx, first, columns)
	}
	return nil
}

// extract fills keys, column after column, from a rectangle of x.
func (s *sketch) extract(ctx context.Context, x model.Matrix, keys []uint32, firstRow, rows, firstCol, cols int) {
	_, stride := x.Dims()
	eachBlock(ctx, s.Pool, x, firstRow, rows, func(_, from, to int, values []float32) {
		for i := range cols {
			column := keys[i*rows+from : i*rows+to]
			for row := range column {
				column[row] = Key(values[row*stride+firstCol+i])
			}
		}
	})
}

// spill writes all keys to a file, in tiles of rows, and returns the function that loads columns
// from there into keys.
func (s *sketch) spill(ctx context.Context, x model.Matrix, file *pagefile.File, keys []uint32, tileRows int) (func(first, count int) error, error) {
	rows, cols := x.Dims()
	for from := 0; from < rows && ctx.Err() == nil; from += tileRows {
		size := min(tileRows, rows-from)
		s.extract(ctx, x, keys, from, size, 0, cols)
		if err := file.WriteAt(pagefile.Bytes(keys[:size*cols]), 4*int64(from)*int64(cols)); err != nil {
			return nil, err
		}
	}
	return func(first, count int) error {
		for from := 0; from < rows; from += tileRows {
			size := min(tileRows, rows-from)
			for i := range count {
				offset := 4 * (int64(from)*int64(cols) + int64(first+i)*int64(size))
				if err := file.ReadAt(pagefile.Bytes(keys[i*rows+from:][:size]), offset); err != nil {
					return err
				}
			}
		}
		return nil
	}, nil
}
