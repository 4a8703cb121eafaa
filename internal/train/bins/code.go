package bins

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/sys/hugepage"
	"github.com/coppice-ml/coppice/internal/sys/pagefile"
	"github.com/coppice-ml/coppice/internal/table/matrix"
)

// coder codes one matrix.
type coder struct {
	*Binner
	x      model.Matrix
	layout *Layout
	out    *Matrix
	bad    atomic.Bool
}

// Code codes a matrix by a layout, and fails on a value that cannot be trained on. With a buffer,
// the columns go to a file, in pages of that size.
func (b *Binner) Code(ctx context.Context, x model.Matrix, layout *Layout, buffer []uint8) (_ *Matrix, err error) {
	rows, _ := x.Dims()
	m := &Matrix{Rows: rows, PageRows: max(rows, 1), layout: layout}
	sparse, isSparse := x.(matrix.Sparse)
	if isSparse && !b.transposed.holds(x) {
		b.transposed = b.transpose(x, sparse)
	}
	defer func() { b.transposed = nil }()
	m.makeLists(b.storedCounts(x), layout, !b.SmallPages)
	if len(buffer) == 0 {
		buffer = hugepage.Make[uint8](rows*layout.RowBytes(), !b.SmallPages)
	} else {
		m.PageRows = len(buffer) / layout.RowBytes()
		m.file, err = pagefile.Create(b.CacheDir)
		if err != nil {
			return nil, err
		}
	}
	c := &coder{Binner: b, x: x, layout: layout, out: m}
	codePage := func() { c.sparsePage(ctx, b.transposed) }
	if isSparse && rows > 0 {
		defer b.borrow(b.transposed.bytes())()
	} else {
		codePage = c.densePages(ctx)
	}
	for page := 0; page < m.Pages() && err == nil; page++ {
		m.turnTo(page, buffer)
		codePage()
		err = ctx.Err()
		if err == nil && m.Paged() {
			err = m.file.WriteAt(m.Whole, int64(m.First)*int64(layout.RowBytes()))
		}
	}
	if err == nil && c.bad.Load() {
		err = FindUnusable(x, b.Described)
	}
	if err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Matrix) makeLists(stored []int64, layout *Layout, huge bool) {
	entries := int64(0)
	for _, feature := range layout.Lists {
		list := treemath.List{Start: entries, Count: int32(stored[feature])}
		if layout.absentIsZero {
			list.Absent = int32(layout.code(int(feature), 0, new(bool)))
		}
		m.Lists = append(m.Lists, list)
		entries += stored[feature]
	}
	m.ListRows, m.ListCodes = hugepage.Make[int32](int(entries), huge), hugepage.Make[uint16](int(entries), huge)
}

func (c *coder) densePages(ctx context.Context) (codePage func()) {
	m, layout := c.out, c.layout
	cols := len(layout.Features)
	searches := make([]search, cols)
	for f := range searches {
		searches[f] = newSearch()
		searches[f].fill(layout.Edges[f])
	}
	buffers := make([][]uint16, c.Pool.Threads())
	codeRun := func(thread, from, to int, values []float32) {
		buffers[thread] = slices.Grow(buffers[thread], to-from)
		ok, narrow := true, buffers[thread][:to-from]
		for f, feature := range layout.Features {
			switch {
			case feature.Column < 0:
				rows, codes := m.List(^feature.Column)
				for row := m.First + from; row < m.First+to; row++ {
					rows[row] = int32(row)
				}
				ok = layout.codeValues(f, searches[f], codes[m.First+from:m.First+to], values[f:], cols) && ok
			case feature.Column >= treemath.FirstWide:
				ok = layout.codeValues(f, searches[f], m.WideColumn(feature.Column - treemath.FirstWide)[from:to], values[f:], cols) && ok
			default:
				ok = layout.codeValues(f, searches[f], narrow, values[f:], cols) && ok
				column := m.Column(feature.Column)[from:][:len(narrow)]
				for row, code := range narrow {
					column[row] = uint8(code)
				}
			}
		}
		if !ok {
			c.bad.Store(true)
		}
	}
	return func() { eachBlock(ctx, c.Pool, c.x, m.First, m.Count, codeRun) }
}

// sparsePage codes the columns of the current page. With the first page it also codes the lists.
func (c *coder) sparsePage(ctx context.Context, columns *sparseColumns) {
	m, layout := c.out, c.layout
	searches := make([]search, c.Pool.Threads())
	for thread := range searches {
		searches[thread] = newSearch()
	}
	c.Pool.For(len(layout.Features), func(thread, f int) {
		column := layout.Features[f].Column
		if ctx.Err() != nil || (column < 0 && m.First > 0) {
			return
		}
		rows, values := columns.column(f)
		absent, ok := layout.code(f, columns.absent, new(bool)), true
		searches[thread].fill(layout.Edges[f])
		code := func(codes []uint16, values []float32) {
			ok = layout.codeValues(f, searches[thread], codes, values, 1) && ok
		}
		switch {
		case column < 0:
			m.Lists[^column].Absent = int32(absent)
			listRows, codes := m.List(^column)
			copy(listRows, rows)
			code(codes, values)
		case column >= treemath.FirstWide:
			spread(m.WideColumn(column-treemath.FirstWide), m.First, rows, values, absent, code)
		default:
			spread(m.Column(column), m.First, rows, values, absent, code)
		}
		if !ok {
			c.bad.Store(true)
		}
	})
}

// spread fills the column of a page, whose rows begin at first, from the stored values of all rows.
func spread[Code uint8 | uint16](column []Code, first int, rows []int32, values []float32, absent uint16, code func([]uint16, []float32)) {
	for row := range column {
		column[row] = Code(absent)
	}
	from, _ := slices.BinarySearch(rows, int32(first))
	end, _ := slices.BinarySearch(rows, int32(first+len(column)))
	for codes := make([]uint16, 256); from < end; from += len(codes) {
		codes = codes[:min(len(codes), end-from)]
		code(codes, values[from:])
		for i, own := range codes {
			column[int(rows[from+i])-first] = Code(own)
		}
	}
}

// code codes any value of any feature, and clears ok if it is not usable.
func (l *Layout) code(feature int, value float32, ok *bool) uint16 {
	if !Usable(&l.Described[feature], value) {
		*ok = false
		return 0
	}
	if value != value {
		return 0
	}
	if categories := l.Features[feature].Categories; categories > 0 {
		return uint16(min(int32(value), categories) + 1)
	}
	edges := l.Edges[feature]
	low, high := 0, len(edges)
	for low < high {
		if middle := (low + high) / 2; edges[middle] <= value {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return uint16(low + 1)
}
