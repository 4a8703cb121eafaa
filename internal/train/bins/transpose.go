package bins

import (
	"reflect"
	"slices"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/sys/hugepage"
	"github.com/coppice-ml/coppice/internal/table/matrix"
)

// sparseColumns is a sparse matrix stored column after column.
type sparseColumns struct {
	source model.Matrix
	starts []int
	rows   []int32
	values []float32
	absent float32
}

func (c *sparseColumns) column(col int) (rows []int32, values []float32) {
	from, to := c.starts[col], c.starts[col+1]
	return c.rows[from:to], c.values[from:to]
}

func (c *sparseColumns) bytes() int { return 8 * (len(c.rows) + len(c.starts)) }

func (c *sparseColumns) holds(x model.Matrix) bool {
	return c != nil && reflect.ValueOf(x).Comparable() && c.source == x
}

// countInRuns cuts the rows into runs, and counts each run's entries in each column. There are so few
// runs that the counts take about a byte for each row.
func (b *Binner) countInRuns(x matrix.Sparse) [][]int32 {
	rows, cols := x.Dims()
	const leastCounts = 1 << 18
	counts := make([][]int32, max(min(b.Pool.Threads(), max(rows/4, leastCounts)/max(cols, 1)), 1))
	b.Pool.For(len(counts), func(_, run int) {
		own := make([]int32, cols)
		for row := run * rows / len(counts); row < (run+1)*rows/len(counts); row++ {
			indices, _, _ := x.SparseRow(row)
			for _, col := range indices {
				own[col]++
			}
		}
		counts[run] = own
	})
	return counts
}

// storedCounts is the number of stored entries in each column.
func (b *Binner) storedCounts(x model.Matrix) []int64 {
	rows, cols := x.Dims()
	sparse, isSparse := x.(matrix.Sparse)
	if !isSparse {
		return slices.Repeat([]int64{int64(rows)}, cols)
	}
	if b.transposed.holds(x) {
		return b.transposed.counts()
	}
	stored := make([]int64, cols)
	for _, run := range b.countInRuns(sparse) {
		for col, count := range run {
			stored[col] += int64(count)
		}
	}
	return stored
}

func (c *sparseColumns) counts() []int64 {
	stored := make([]int64, len(c.starts)-1)
	for col := range stored {
		stored[col] = int64(c.starts[col+1] - c.starts[col])
	}
	return stored
}

// transpose stores a matrix by column. A thread fills some columns from one run of rows.
func (b *Binner) transpose(source model.Matrix, x matrix.Sparse) *sparseColumns {
	rows, cols := x.Dims()
	c := &sparseColumns{source: source, starts: make([]int, cols+1)}
	// Each count becomes the place, within its column, of the run's next entry.
	places := b.countInRuns(x)
	for col := range cols {
		place := int32(0)
		for _, run := range places {
			run[col], place = place, place+run[col]
		}
		c.starts[col+1] = c.starts[col] + int(place)
	}
	entries := c.starts[cols]
	c.rows, c.values = hugepage.Make[int32](entries, !b.SmallPages), hugepage.Make[float32](entries, !b.SmallPages)
	if rows > 0 {
		_, _, c.absent = x.SparseRow(0)
	}
	runs, shares := len(places), b.Pool.Threads()/len(places)
	b.Pool.For(runs*shares, func(_, i int) {
		run, share := i/shares, i%shares
		low, _ := slices.BinarySearch(c.starts, entries*share/shares)
		high, _ := slices.BinarySearch(c.starts, entries*(share+1)/shares)
		for row := run * rows / runs; row < (run+1)*rows/runs && low < high; row++ {
			indices, values, _ := x.SparseRow(row)
			for k, _ := slices.BinarySearch(indices, int32(low)); k < len(indices) && int(indices[k]) < high; k++ {
				place := &places[run][indices[k]]
				at := c.starts[indices[k]] + int(*place)
				c.rows[at], c.values[at] = int32(row), values[k]
				*place++
			}
		}
	})
	return c
}
