package model

import (
	"cmp"
	"slices"
	"sync"
)

// sparseMatrix is a matrix that can give a row as its stored entries, in ascending order of
// column, and the value of all the others.
type sparseMatrix interface {
	Matrix
	SparseRow(row int) (indices []int32, values []float32, absent float32)
}

// rowsPerRead is how many rows of the given width make a buffer that stays in the cache.
func rowsPerRead(width int) int { return max(1, (32<<10)/max(width, 1)) }

// scanColumns visits the values of some columns, row after row; i is a position in columns.
func scanColumns(matrix Matrix, columns []int, visit func(row, i int, value float32)) {
	if len(columns) == 0 {
		return
	}
	rows, width := matrix.Dims()
	if sparse, ok := matrix.(sparseMatrix); ok {
		for row := range rows {
			indices, values, absent := sparse.SparseRow(row)
			for i, column := range columns {
				value := absent
				if at, stored := slices.BinarySearch(indices, int32(column)); stored {
					value = values[at]
				}
				visit(row, i, value)
			}
		}
		return
	}
	step := rowsPerRead(width)
	buf := make([]float32, min(step, rows)*width)
	for first := 0; first < rows; first += step {
		count := min(step, rows-first)
		values := matrix.ReadRows(first, count, buf)
		for row := range count {
			for i, column := range columns {
				visit(first+row, i, values[row*width+column])
			}
		}
	}
}

// alignedView reorders and recodes the columns of a matrix as they are read.
type alignedView struct {
	matrix   Matrix
	sources  []int
	recoders []*recoder
	buffers  sync.Pool
}

func (v *alignedView) Dims() (rows, cols int) {
	rows, _ = v.matrix.Dims()
	return rows, len(v.sources)
}

func (v *alignedView) ReadRows(first, count int, buf []float32) []float32 {
	_, width := v.matrix.Dims()
	step := rowsPerRead(width)
	scratch, ok := v.buffers.Get().(*[]float32)
	if !ok {
		scratch = new(make([]float32, step*width))
	}
	defer v.buffers.Put(scratch)
	for done := 0; done < count; done += step {
		rows := min(step, count-done)
		values := v.matrix.ReadRows(first+done, rows, *scratch)
		for row := range rows {
			from, to := values[row*width:], buf[(done+row)*len(v.sources):]
			for i, source := range v.sources {
				to[i] = from[source]
			}
			for _, r := range v.recoders {
				to[r.feature] = r.recode(to[r.feature])
			}
		}
	}
	return buf[:count*len(v.sources)]
}

// sparseCopy holds the reordered and recoded entries of a sparse matrix.
type sparseCopy struct {
	cols    int
	starts  []int
	indices []int32
	values  []float32
	absent  float32
}

func alignSparse(matrix sparseMatrix, sources []int, recoders []*recoder) *sparseCopy {
	rows, width := matrix.Dims()
	out := &sparseCopy{cols: len(sources), starts: make([]int, 1, rows+1), absent: missing}
	// Recoded columns get an entry of their own below, because an absent zero is a category too.
	targets := slices.Repeat([]int32{-1}, width)
	for feature, source := range sources {
		targets[source] = int32(feature)
	}
	for _, r := range recoders {
		targets[r.source] = -1
	}
	type entry struct {
		feature int32
		value   float32
	}
	var entries []entry
	for row := range rows {
		indices, values, absent := matrix.SparseRow(row)
		out.absent, entries = absent, entries[:0]
		for at, column := range indices {
			if targets[column] >= 0 {
				entries = append(entries, entry{targets[column], values[at]})
			}
		}
		for _, r := range recoders {
			if at, stored := slices.BinarySearch(indices, int32(r.source)); stored {
				entries = append(entries, entry{int32(r.feature), r.recode(values[at])})
			} else if code := r.recode(absent); !isMissing(absent) && code != absent {
				entries = append(entries, entry{int32(r.feature), code})
			}
		}
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.feature, b.feature) })
		for _, e := range entries {
			out.indices, out.values = append(out.indices, e.feature), append(out.values, e.value)
		}
		out.starts = append(out.starts, len(out.indices))
	}
	return out
}

func (s *sparseCopy) Dims() (rows, cols int) { return len(s.starts) - 1, s.cols }

func (s *sparseCopy) SparseRow(row int) (indices []int32, values []float32, absent float32) {
	from, to := s.starts[row], s.starts[row+1]
	return s.indices[from:to], s.values[from:to], s.absent
}

func (s *sparseCopy) ReadRows(first, count int, buf []float32) []float32 {
	buf = buf[:count*s.cols]
	for i := range buf {
		buf[i] = s.absent
	}
	for row := range count {
		indices, values, _ := s.SparseRow(first + row)
		for at, column := range indices {
			buf[row*s.cols+int(column)] = values[at]
		}
	}
	return buf
}
