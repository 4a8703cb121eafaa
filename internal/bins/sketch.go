package bins

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/parallel"
)

// sparseMatrix is a matrix that can list the stored entries of a row.
type sparseMatrix interface {
	SparseRow(row int) (indices []int32, values []float32, absent float32)
}

// IsSparse reports whether a matrix is read by its stored entries.
func IsSparse(x model.Matrix) bool {
	_, ok := x.(sparseMatrix)
	return ok
}

// Binner codes matrices on the host.
type Binner struct {
	Pool      *parallel.Pool
	Described []model.Feature
	MaxBin    int
	// Scratch, if not nil, is told each change in the bytes of temporary memory.
	Scratch func(bytes int)
}

func (b *Binner) account(bytes int) {
	if b.Scratch != nil {
		b.Scratch(bytes)
	}
}

// Fit chooses the layout for the training rows, and codes them.
func (b *Binner) Fit(ctx context.Context, x model.Matrix) (*Layout, *Matrix, error) {
	_, cols := x.Dims()
	s := &sketch{
		Binner: b, edges: make([][]float32, cols), categories: make([]int, cols),
		sorters: make([]sorter, b.Pool.Threads()),
	}
	if !IsSparse(x) {
		s.addDense(ctx, x)
		layout := NewLayout(b.Described, s.edges, s.categories, nil)
		coded, err := b.Code(ctx, x, layout)
		return layout, coded, err
	}
	columns := transpose(x)
	b.account(columns.bytes())
	defer b.account(-columns.bytes())
	rare := s.addSparse(ctx, columns)
	layout := NewLayout(b.Described, s.edges, s.categories, rare)
	coded, err := b.codeSparse(ctx, x, columns, layout)
	return layout, coded, err
}

// sketch collects what a Layout needs to know of each feature.
type sketch struct {
	*Binner
	edges      [][]float32
	categories []int
	sorters    []sorter
}

func (s *sketch) add(worker, feature int, keys []uint32, zeros int) {
	switch described := &s.Described[feature]; {
	case !described.Categorical:
		s.edges[feature] = s.sorters[worker].edges(keys, zeros, s.MaxBin)
	case described.Categories != nil:
		s.categories[feature] = len(described.Categories)
	default:
		largest := Key(0)
		for _, key := range keys {
			if key != MissingKey {
				largest = max(largest, key)
			}
		}
		s.categories[feature] = int(math.Min(float64(valueOf(largest))+1, MaxCategories))
	}
}

// addDense takes several columns per pass over the rows: enough to busy the threads and to use
// what each cache line brings, and few enough to need only a part of the input's memory.
func (s *sketch) addDense(ctx context.Context, x model.Matrix) {
	rows, cols := x.Dims()
	passes := max(cols/max(s.Pool.Threads(), min(cols/8, 64), 4), 1)
	width := (cols + passes - 1) / passes
	keys := make([]uint32, width*rows)
	scratch := 4 * rows * (width + min(width, s.Pool.Threads()))
	s.account(scratch)
	defer s.account(-scratch)
	for first := 0; first < cols && ctx.Err() == nil; first += width {
		count := min(width, cols-first)
		eachBlock(ctx, s.Pool, x, func(from, to int, values []float32) {
			for i := range count {
				column := keys[i*rows+from : i*rows+to]
				for row := range column {
					column[row] = Key(values[row*cols+first+i])
				}
			}
		})
		s.Pool.For(count, func(worker, i int) {
			if ctx.Err() == nil {
				s.add(worker, first+i, keys[i*rows:(i+1)*rows], 0)
			}
		})
	}
}

func (s *sketch) addSparse(ctx context.Context, columns *sparseColumns) (rare []bool) {
	rare = make([]bool, len(s.Described))
	keys := make([][]uint32, s.Pool.Threads())
	s.Pool.For(len(rare), func(worker, feature int) {
		if ctx.Err() != nil {
			return
		}
		_, values := columns.column(feature)
		own := keys[worker][:0]
		for _, value := range values {
			own = append(own, Key(value))
		}
		keys[worker] = own
		zeros := 0
		if columns.absent == 0 {
			zeros = columns.allRows - len(values)
		}
		s.add(worker, feature, own, zeros)
		rare[feature] = len(values) < columns.allRows/listedBelow
	})
	return rare
}

// runRows is a number of rows that fit a core's cache.
func runRows(cols int) int { return max(64, (32<<10)/cols&^63) }

// runBuffers serve the matrices that cannot lend their own storage.
var runBuffers = sync.Pool{New: func() any { return new([]float32) }}

// EachRun visits the values of some rows in order, a few rows at a time.
func EachRun(x model.Matrix, from, to int, visit func(values []float32)) {
	_, cols := x.Dims()
	size := min(runRows(cols), to-from)
	buffer := runBuffers.Get().(*[]float32) //nolint:forcetypeassert // the pool holds nothing else
	defer runBuffers.Put(buffer)
	*buffer = slices.Grow(*buffer, size*cols)
	for ; from < to; from += size {
		count := min(size, to-from)
		visit(x.ReadRows(from, count, (*buffer)[:count*cols]))
	}
}

// eachBlock visits all rows in parallel, a run at a time.
func eachBlock(ctx context.Context, pool *parallel.Pool, x model.Matrix, visit func(from, to int, values []float32)) {
	rows, cols := x.Dims()
	pool.Ranges(rows, runRows(cols), func(_, from, to int) {
		if ctx.Err() == nil {
			EachRun(x, from, to, func(values []float32) { visit(from, to, values) })
		}
	})
}

// sparseColumns is a sparse matrix stored column after column.
type sparseColumns struct {
	starts  []int
	rows    []int32
	values  []float32
	absent  float32
	allRows int
}

func transpose(x model.Matrix) *sparseColumns {
	rows, cols := x.Dims()
	sparse := x.(sparseMatrix) //nolint:forcetypeassert // callers ask IsSparse
	c := &sparseColumns{starts: make([]int, cols+2), allRows: rows}
	for row := range rows {
		indices, _, absent := sparse.SparseRow(row)
		c.absent = absent
		for _, col := range indices {
			c.starts[col+2]++
		}
	}
	for col := range cols {
		c.starts[col+2] += c.starts[col+1]
	}
	c.rows, c.values = make([]int32, c.starts[cols+1]), make([]float32, c.starts[cols+1])
	// Filling advances starts[col+1] from the column's start to its end.
	for row := range rows {
		indices, values, _ := sparse.SparseRow(row)
		for i, col := range indices {
			at := c.starts[col+1]
			c.rows[at], c.values[at] = int32(row), values[i]
			c.starts[col+1]++
		}
	}
	return c
}

func (c *sparseColumns) column(col int) (rows []int32, values []float32) {
	from, to := c.starts[col], c.starts[col+1]
	return c.rows[from:to], c.values[from:to]
}

func (c *sparseColumns) bytes() int { return 8 * (len(c.rows) + len(c.starts)) }
