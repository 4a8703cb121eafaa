package model

import "sync"

// predictor is what prediction derives from a model, once.
type predictor struct {
	model *Model
	trees int
	err   error
	*forest
	link link
	base []float32
	// byRow is set if single rows are quickest through the flat layout. It is not when there are
	// more keys to make than steps to take.
	byRow bool
	// rowScratch holds *rowScratch.
	rowScratch sync.Pool

	explaining sync.Once
	explained  []treeSummary
}

// predictor returns the cached predictor. A copy of the Model struct, or a model that has gained
// trees since, gets a new one.
func (m *Model) predictor() (*predictor, error) {
	p, ok := m.compiled.Load().(*predictor)
	if !ok || p.model != m || p.trees != len(m.Trees) {
		if p = newPredictor(m, maxSetBits); p.err == nil {
			m.compiled.Store(p)
		}
	}
	return p, p.err
}

func newPredictor(m *Model, setBits int) *predictor {
	p := &predictor{model: m, trees: len(m.Trees), err: m.Validate()}
	if p.err != nil {
		return p
	}
	p.forest, p.link, p.base = newForest(m, setBits), m.link(), m.BaseMargins()
	steps, searched := 0, false
	for _, t := range p.forest.trees {
		steps, searched = steps+int(t.depth), searched || t.kind == searchedTree
	}
	p.byRow = !searched && len(p.inputs) <= 2*steps/3
	return p
}

// blockScorer is one worker's memory for margins and leaves.
type blockScorer struct {
	*predictor
	block  *block
	leaves []uint32
	// margins holds the block's rows for one output after another.
	margins []float32
}

func (p *predictor) newBlockScorer(capacity int) *blockScorer {
	padded := (capacity + lanes - 1) / lanes * lanes
	return &blockScorer{predictor: p, block: newBlock(p.forest, padded), leaves: make([]uint32, padded)}
}

// addMargins adds the first trees to the margins of the block's rows.
func (s *blockScorer) addMargins(trees int, margins []float32) {
	rows, outputs := s.block.rows, len(s.base)
	s.margins = resized(s.margins, rows*outputs)
	transpose(s.margins, margins, rows, outputs)
	for i := range trees {
		tree, flat := &s.model.Trees[i], &s.forest.trees[i]
		s.block.findLeaves(tree, flat, s.leaves)
		if flat.vector {
			for row, leaf := range s.leaves[:rows] {
				for output, value := range tree.Nodes[s.ids[leaf]].Vector {
					s.margins[output*rows+row] += float32(value * tree.Weight)
				}
			}
			continue
		}
		sums, values := s.margins[int(flat.output)*rows:][:rows], s.values
		for row, leaf := range s.leaves[:rows] {
			sums[row] += values[leaf]
		}
	}
	transpose(margins, s.margins, outputs, rows)
}

func transpose(to, from []float32, rows, cols int) {
	if rows == 1 || cols == 1 {
		copy(to, from)
		return
	}
	for row := range rows {
		for col, value := range from[row*cols : (row+1)*cols] {
			to[col*rows+row] = value
		}
	}
}

// leafIDs writes, for each of the block's rows, its leaf in each of the first trees.
func (s *blockScorer) leafIDs(trees int, out []float32) {
	for i := range trees {
		s.block.findLeaves(&s.model.Trees[i], &s.forest.trees[i], s.leaves)
		for row, leaf := range s.leaves[:s.block.rows] {
			out[row*trees+i] = float32(s.ids[leaf])
		}
	}
}

type rowScratch struct {
	keys    []uint32
	margins []float32
}

// scoreRow appends the margins of one row, or the predictions, to dst.
func (p *predictor) scoreRow(dst, row []float32, trees int, l link) []float32 {
	s, ok := p.rowScratch.Get().(*rowScratch)
	if !ok {
		s = &rowScratch{keys: make([]uint32, p.slotCount), margins: make([]float32, len(p.base))}
	}
	margins, done := s.margins, 0
	copy(margins, p.base)
	if p.byRow && trees >= lanes {
		p.storeRow(s.keys, 1, row)
		for done < trees {
			// The last eight overlap those before them.
			first := min(done, trees-lanes)
			p.addEightTrees(margins, s.keys, first, done-first)
			done = first + lanes
		}
	}
	for i := done; i < trees; i++ {
		t := &p.model.Trees[i]
		t.addLeaf(margins, t.Leaf(row))
	}
	dst = append(dst, l.apply(margins, len(margins))...)
	p.rowScratch.Put(s)
	return dst
}

// addEightTrees adds the trees from first on, but for the first skip of them.
func (p *predictor) addEightTrees(margins []float32, keys []uint32, first, skip int) {
	flat := (*[lanes]flatTree)(p.forest.trees[first:])
	var leaves [lanes]uint32
	if p.sets == nil {
		p.descendRow(flat, keys, &leaves)
	} else {
		for lane := range leaves {
			leaves[lane] = flat[lane].root
		}
		p.descendWithSets(&leaves, keys, 1, 0)
	}
	for lane := skip; lane < lanes; lane++ {
		if t := &flat[lane]; t.vector {
			p.model.Trees[first+lane].addLeaf(margins, int(p.ids[leaves[lane]]))
		} else {
			margins[t.output] += p.values[leaves[lane]]
		}
	}
}

func (t *Tree) addLeaf(margins []float32, leaf int) {
	n := &t.Nodes[leaf]
	if len(n.Vector) == 0 {
		margins[t.Output] += float32(n.Value * t.Weight)
	}
	for output, value := range n.Vector {
		margins[output] += float32(value * t.Weight)
	}
}
