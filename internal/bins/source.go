package bins

import (
	"context"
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

// storedCounts is the number of stored entries in each column.
func storedCounts(x model.Matrix) []int64 {
	rows, cols := x.Dims()
	sparse, isSparse := x.(sparseMatrix)
	if !isSparse {
		return slices.Repeat([]int64{int64(rows)}, cols)
	}
	counts := make([]int64, cols)
	for row := range rows {
		indices, _, _ := sparse.SparseRow(row)
		for _, col := range indices {
			counts[col]++
		}
	}
	return counts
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

// eachBlock visits some rows in parallel, a run at a time.
func eachBlock(ctx context.Context, pool *parallel.Pool, x model.Matrix, first, count int, visit func(from, to int, values []float32)) {
	_, cols := x.Dims()
	pool.Ranges(count, runRows(cols), func(_, from, to int) {
		if ctx.Err() == nil {
			EachRun(x, first+from, first+to, func(values []float32) { visit(from, to, values) })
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
	for col, count := range storedCounts(x) {
		c.starts[col+2] = c.starts[col+1] + int(count)
	}
	c.rows, c.values = make([]int32, c.starts[cols+1]), make([]float32, c.starts[cols+1])
	// Filling advances starts[col+1] from the column's start to its end.
	for row := range rows {
		indices, values, absent := sparse.SparseRow(row)
		c.absent = absent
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
