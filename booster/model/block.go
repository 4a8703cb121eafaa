package model

// block holds the keys of some rows. They lie in groups of lanes rows, slot after slot.
type block struct {
	forest *forest
	rows   int
	keys   []uint32
	buf    []float32
	// For a sparse matrix, all keys are those of background, except at the inputs in changed.
	background    float32
	hasBackground bool
	changed       []cell
}

type cell struct{ row, input int32 }

// blockRows is how many rows go through each tree before the next is fetched. Their keys should
// stay in the nearest cache.
func (f *forest) blockRows() int {
	const keyBytes = 24 << 10
	return min(256, max(64, keyBytes/(4*f.slotCount)/lanes*lanes))
}

func newBlock(f *forest, capacity int) *block {
	groups := (capacity + lanes - 1) / lanes
	return &block{forest: f, keys: make([]uint32, groups*lanes*f.slotCount)}
}

func (b *block) groups() int { return (b.rows + lanes - 1) / lanes }

func (b *block) group(g int) []uint32 {
	size := lanes * b.forest.slotCount
	return b.keys[g*size : (g+1)*size]
}

// rowKeys begins at a row's first key. The others follow at a distance of lanes.
func (b *block) rowKeys(row int) []uint32 { return b.group(row / lanes)[row%lanes:] }

// store writes the keys of one value.
func (in *input) store(keys []uint32, stride uint32, value float32) {
	if in.code != 0 {
		keys[in.code*stride] = codeKey(value)
	}
	keys[in.missingLow*stride], keys[in.missingHigh*stride] = numberKeys(value)
}

// storeRow writes all the keys of a row.
func (f *forest) storeRow(keys []uint32, stride uint32, row []float32) {
	for i := range f.inputs {
		in := &f.inputs[i]
		value := row[in.feature]
		keys[in.missingLow*stride], keys[in.missingHigh*stride] = numberKeys(value)
		if in.code != 0 {
			keys[in.code*stride] = codeKey(value)
		}
	}
}

func (b *block) load(matrix Matrix, first, rows int) {
	b.rows = rows
	if sparse, ok := matrix.(sparseMatrix); ok {
		b.loadSparse(sparse, first)
		return
	}
	_, width := matrix.Dims()
	step := min(rows, rowsPerRead(width))
	b.buf = resized(b.buf, step*width)
	for done := 0; done < rows; done += step {
		count := min(step, rows-done)
		values := matrix.ReadRows(first+done, count, b.buf)
		for row := range count {
			b.forest.storeRow(b.rowKeys(done+row), lanes, values[row*width:])
		}
	}
}

// loadSparse takes time for the stored entries only: it undoes those of the block before.
func (b *block) loadSparse(matrix sparseMatrix, first int) {
	f := b.forest
	if !b.hasBackground {
		_, _, b.background = matrix.SparseRow(first)
		b.hasBackground = true
		for row := range len(b.keys) / f.slotCount {
			keys := b.rowKeys(row)
			for i := range f.inputs {
				f.inputs[i].store(keys, lanes, b.background)
			}
		}
	}
	for _, c := range b.changed {
		f.inputs[c.input].store(b.rowKeys(int(c.row)), lanes, b.background)
	}
	b.changed = b.changed[:0]
	for row := range b.rows {
		indices, values, _ := matrix.SparseRow(first + row)
		keys := b.rowKeys(row)
		for at, column := range indices {
			if i := f.inputOf[column]; i >= 0 {
				f.inputs[i].store(keys, lanes, values[at])
				b.changed = append(b.changed, cell{int32(row), i})
			}
		}
	}
}

// findLeaves sets the flat index of the leaf that each row reaches in a tree. leaves has room for
// whole groups.
func (b *block) findLeaves(tree *Tree, flat *flatTree, leaves []uint32) {
	f := b.forest
	for g := range b.groups() {
		keys, nodes := b.group(g), (*[lanes]uint32)(leaves[g*lanes:])
		if flat.kind == numericTree {
			f.descend(flat, keys, nodes)
			continue
		}
		for lane := range nodes {
			nodes[lane] = flat.root
		}
		if flat.kind == categoricalTree {
			f.descendWithSets(nodes, keys, lanes, 1)
			continue
		}
		for lane, node := range nodes {
			for f.slots[node] != 0 {
				node = f.next(tree, node, keys[f.slots[node]/4*lanes+uint32(lane)])
			}
			nodes[lane] = node
		}
	}
}
