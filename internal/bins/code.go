package bins

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/treemath"
)

// Matrix holds the codes of a dataset.
type Matrix struct {
	Rows int
	// Bytes holds the byte columns, one after the other.
	Bytes     []uint8
	Lists     []treemath.List
	ListRows  []int32
	ListCodes []uint16
}

// Column returns a byte column.
func (m *Matrix) Column(column int32) []uint8 {
	return m.Bytes[int(column)*m.Rows : int(column+1)*m.Rows]
}

// List returns the entries of a list.
func (m *Matrix) List(list int32) (rows []int32, codes []uint16) {
	from := m.Lists[list].Start
	to := from + int64(m.Lists[list].Count)
	return m.ListRows[from:to], m.ListCodes[from:to]
}

// Code returns one cell. column is a treemath.Feature's.
func (m *Matrix) Code(column int32, row int) int32 {
	if column >= 0 {
		return int32(m.Bytes[int(column)*m.Rows+row])
	}
	return treemath.ListedCode(m.Lists[^column], m.ListRows, m.ListCodes, int32(m.Rows), int32(row))
}

// Size is the memory that the codes take.
func (m *Matrix) Size() int { return len(m.Bytes) + 16*len(m.Lists) + 6*len(m.ListRows) }

func newMatrix(rows int, layout *Layout, stored func(feature int) int) *Matrix {
	m := &Matrix{Rows: rows, Bytes: make([]uint8, rows*len(layout.Columns)), Lists: make([]treemath.List, len(layout.Lists))}
	entries := 0
	for list, feature := range layout.Lists {
		count := stored(int(feature))
		m.Lists[list] = treemath.List{Start: int64(entries), Count: int32(count)}
		entries += count
	}
	m.ListRows, m.ListCodes = make([]int32, entries), make([]uint16, entries)
	return m
}

// Code codes a matrix by a layout. It fails on a value that cannot be trained on.
func (b *Binner) Code(ctx context.Context, x model.Matrix, layout *Layout) (*Matrix, error) {
	if IsSparse(x) {
		return b.codeSparse(ctx, x, transpose(x), layout)
	}
	rows, cols := x.Dims()
	m := newMatrix(rows, layout, func(int) int { return rows })
	searches := make([]ByteSearch, len(layout.Columns))
	for column, feature := range layout.Columns {
		searches[column].Fill(layout.Edges[feature])
	}
	var bad atomic.Bool
	eachBlock(ctx, b.Pool, x, func(from, to int, values []float32) {
		ok := true
		for f, feature := range layout.Features {
			switch {
			case feature.Column < 0:
				listRows, codes := m.List(^feature.Column)
				for row := from; row < to; row++ {
					listRows[row], codes[row] = int32(row), layout.code(f, values[(row-from)*cols+f], &ok)
				}
			case feature.Categories > 0:
				codes := m.Column(feature.Column)[from:to]
				for row := range codes {
					codes[row] = uint8(layout.code(f, values[row*cols+f], &ok))
				}
			default:
				ok = searches[feature.Column].code(m.Column(feature.Column)[from:to], values[f:], cols) && ok
			}
		}
		if !ok {
			bad.Store(true)
		}
	})
	return b.checked(ctx, m, x, bad.Load())
}

func (b *Binner) codeSparse(ctx context.Context, x model.Matrix, columns *sparseColumns, layout *Layout) (*Matrix, error) {
	m := newMatrix(columns.allRows, layout, func(feature int) int { return columns.starts[feature+1] - columns.starts[feature] })
	var bad atomic.Bool
	b.Pool.For(len(layout.Features), func(_, f int) {
		if ctx.Err() != nil {
			return
		}
		rows, values := columns.column(f)
		ok := true
		absent := layout.code(f, columns.absent, new(bool))
		if column := layout.Features[f].Column; column < 0 {
			m.Lists[^column].Absent = int32(absent)
			listRows, codes := m.List(^column)
			copy(listRows, rows)
			for i, value := range values {
				codes[i] = layout.code(f, value, &ok)
			}
		} else {
			codes := m.Column(column)
			for row := range codes {
				codes[row] = uint8(absent)
			}
			for i, value := range values {
				codes[rows[i]] = uint8(layout.code(f, value, &ok))
			}
		}
		if !ok {
			bad.Store(true)
		}
	})
	return b.checked(ctx, m, x, bad.Load())
}

func (b *Binner) checked(ctx context.Context, m *Matrix, x model.Matrix, bad bool) (*Matrix, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if bad {
		return nil, FindUnusable(x, b.Described)
	}
	return m, nil
}

// code codes any value of any feature, and clears ok if it is not usable.
func (l *Layout) code(feature int, value float32, ok *bool) uint16 {
	if !usable(&l.Described[feature], value) {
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

// ByteSearch holds, for each code of a numeric byte column, its lowest key.
type ByteSearch [treemath.ByteCodes]uint32

// Fill sets the keys from a feature's edges.
func (s *ByteSearch) Fill(edges []float32) {
	for code := 2; code < len(s); code++ {
		s[code] = MissingKey
		if code-2 < len(edges) {
			s[code] = Key(edges[code-2])
		}
	}
}

// code codes every stride-th value, and reports whether none is infinite. It has no branch on the
// values, which would be guessed wrong half of the time.
func (s *ByteSearch) code(codes []uint8, values []float32, stride int) bool {
	nearestToInfinity := uint32(1)
	for row := range codes {
		bits := math.Float32bits(values[row*stride])
		magnitude := bits &^ (1 << 31)
		nearestToInfinity = min(nearestToInfinity, magnitude^0x7f800000)
		above := int64(finiteKey(bits)) + 1
		code := uint8((int64(s[128])-above)>>63) & 128
		code |= uint8((int64(s[code|64])-above)>>63) & 64
		code |= uint8((int64(s[code|32])-above)>>63) & 32
		code |= uint8((int64(s[code|16])-above)>>63) & 16
		code |= uint8((int64(s[code|8])-above)>>63) & 8
		code |= uint8((int64(s[code|4])-above)>>63) & 4
		code |= uint8((int64(s[code|2])-above)>>63) & 2
		code |= uint8((int64(s[code|1])-above)>>63) & 1
		codes[row] = code & uint8((int64(magnitude)-0x7f800001)>>63)
	}
	return nearestToInfinity != 0
}
