package data

import (
	"fmt"
	"math"
	"slices"
)

// NewDense copies values, given row after row, into a matrix of cols columns. NaN is missing, and so is
// any value listed in missing. To use a []float32 without copying it, fill in a [Dense] yourself.
func NewDense[T float32 | float64](values []T, cols int, missing ...T) (*Dense, error) {
	if cols < 1 || len(values)%cols != 0 {
		return nil, fmt.Errorf("%d values do not make whole rows of %d columns", len(values), cols)
	}
	return fillDense(len(values)/cols, cols, missing, func(row, col int) T { return values[row*cols+col] })
}

// DenseFromRows copies rows of equal length into a matrix. NaN is missing, and so is any value listed in missing.
func DenseFromRows[T float32 | float64](rows [][]T, missing ...T) (*Dense, error) {
	if len(rows) == 0 {
		return &Dense{}, nil
	}
	for at, row := range rows {
		if len(row) != len(rows[0]) {
			return nil, fmt.Errorf("row %d has %d values, but row 0 has %d", at, len(row), len(rows[0]))
		}
	}
	return fillDense(len(rows), len(rows[0]), missing, func(row, col int) T { return rows[row][col] })
}

// DenseFromMatrix copies a matrix such as gonum's mat.Matrix. NaN is missing, and so is any value listed in missing.
func DenseFromMatrix(m interface {
	Dims() (rows, cols int)
	At(row, col int) float64
}, missing ...float64,
) (*Dense, error) {
	if m == nil {
		return nil, fmt.Errorf("the matrix is nil")
	}
	rows, cols := m.Dims()
	return fillDense(rows, cols, missing, m.At)
}

func fillDense[T float32 | float64](rows, cols int, missing []T, at func(row, col int) T) (*Dense, error) {
	if err := checkShape(rows*cols, rows, cols); err != nil {
		return nil, err
	}
	m := &Dense{Rows: rows, Cols: cols, Values: make([]float32, rows*cols)}
	for row := range rows {
		for col := range cols {
			value := at(row, col)
			if slices.Contains(missing, value) {
				value = T(math.NaN())
			} else if math.IsInf(float64(float32(value)), 0) && !math.IsInf(float64(value), 0) {
				return nil, fmt.Errorf("row %d, column %d: %v is beyond the range of float32", row, col, value)
			}
			m.Values[row*cols+col] = float32(value)
		}
	}
	return m, nil
}

// NewSparse checks compressed sparse rows, laid out as [Sparse] describes, and uses them without a copy.
func NewSparse(cols int, rowStarts []int, indices []int32, values []float32, absent Absent) (*Sparse, error) {
	m := &Sparse{Cols: cols, RowStarts: rowStarts, Indices: indices, Values: values, Absent: absent}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return m, nil
}
