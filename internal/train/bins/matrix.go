package bins

import (
	"cmp"
	"unsafe"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/sys/pagefile"
	"github.com/coppice-ml/coppice/internal/sys/parallel"
	"github.com/coppice-ml/coppice/internal/table/matrix"
)

// Matrix holds the codes of a dataset. Its lists are in memory. Its columns are cut by rows
// into pages: one in memory, or several in a file.
type Matrix struct {
	Rows, PageRows int
	// Page is the one that was loaded last.
	Page

	Lists     []treemath.List
	ListRows  []int32
	ListCodes []uint16

	layout *Layout
	file   *pagefile.File
}

// Page is the columns of Count rows from First on, one column after the other.
type Page struct {
	First, Count int
	// Whole is the page as it is stored: Wide, and then Bytes.
	Whole []uint8
	Wide  []uint16
	Bytes []uint8
}

// WideColumn returns a wide column of the page.
func (p *Page) WideColumn(wide int32) []uint16 {
	return p.Wide[int(wide)*p.Count : int(wide+1)*p.Count]
}

// turnTo makes a page the current one, in a buffer that it leaves unfilled.
func (m *Matrix) turnTo(page int, buffer []uint8) {
	m.First, m.Count = m.Bounds(page)
	wideCodes := m.Count * len(m.layout.Wides)
	m.Whole = buffer[:m.Count*m.layout.RowBytes()]
	m.Wide = nil
	if wideCodes > 0 {
		m.Wide = unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(buffer))), wideCodes)
	}
	m.Bytes = m.Whole[2*wideCodes:]
}

// Column returns a byte column of the page.
func (p *Page) Column(column int32) []uint8 {
	return p.Bytes[int(column)*p.Count : int(column+1)*p.Count]
}

// List returns the entries of a list.
func (m *Matrix) List(list int32) (rows []int32, codes []uint16) {
	from := m.Lists[list].Start
	to := from + int64(m.Lists[list].Count)
	return m.ListRows[from:to], m.ListCodes[from:to]
}

// ListEntries is the number of entries that the lists of a matrix will have, and that of the longest.
func (b *Binner) ListEntries(l *Layout, x model.Matrix) (entries, longest int) {
	if len(l.Lists) == 0 {
		return 0, 0
	}
	stored := b.storedCounts(x)
	for _, feature := range l.Lists {
		entries, longest = entries+int(stored[feature]), max(longest, int(stored[feature]))
	}
	return entries, longest
}

// LeastBytes is the least temporary memory with which both Sketch and Code can handle the training rows.
func (b *Binner) LeastBytes(x model.Matrix) int {
	rows, _ := x.Dims()
	if matrix.IsSparse(x) {
		return CodingBytes(x) + 4*len(b.Weights)
	}
	return 2*keyBytes(len(b.Weights) > 0)*rows + 4*len(b.Weights)
}

// CodingBytes is the temporary memory that Code needs.
func CodingBytes(x model.Matrix) int {
	sparse, isSparse := x.(matrix.Sparse)
	if !isSparse {
		return 0
	}
	rows, cols := x.Dims()
	entries := 0
	for row := range rows {
		indices, _, _ := sparse.SparseRow(row)
		entries += len(indices)
	}
	return 8 * (entries + cols + 2)
}

// Paged reports whether the pages are in a file.
func (m *Matrix) Paged() bool { return m.file != nil }

// Pages is the number of pages, which is 1 even without rows.
func (m *Matrix) Pages() int { return max((m.Rows+m.PageRows-1)/m.PageRows, 1) }

// Bounds returns the rows of a page.
func (m *Matrix) Bounds(page int) (first, count int) {
	first = page * m.PageRows
	return first, min(m.PageRows, m.Rows-first)
}

// ReadPage reads a part of a page's bytes from the file.
func (m *Matrix) ReadPage(page, offset int, bytes []uint8) error {
	size := int64(m.PageRows) * int64(m.layout.RowBytes())
	if offset == 0 {
		// Each pass is followed by another, so the first page comes after the last.
		m.file.Prefetch(int64((page+1)%m.Pages())*size, size)
	}
	return m.file.ReadAt(bytes, int64(page)*size+int64(offset))
}

// Load makes a page the current one, using the buffer if it is in the file.
func (m *Matrix) Load(page int, buffer []uint8, pool *parallel.Pool) error {
	if !m.Paged() {
		return nil
	}
	m.turnTo(page, buffer)
	return m.ReadWholePage(page, m.Whole, pool)
}

// ReadWholePage reads a page's bytes from the file, on all threads.
func (m *Matrix) ReadWholePage(page int, bytes []uint8, pool *parallel.Pool) error {
	failures := make([]error, pool.Threads())
	pool.Ranges(len(bytes), 1<<20, func(thread, from, to int) {
		if failures[thread] == nil {
			failures[thread] = m.ReadPage(page, from, bytes[from:to])
		}
	})
	return cmp.Or(failures...)
}

// Close removes the file, if there is one.
func (m *Matrix) Close() error {
	if m == nil {
		return nil
	}
	return m.file.Close()
}
