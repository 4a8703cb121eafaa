package model_test

import (
	"fmt"
	"math"
	"math/bits"
	"testing"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

// expectation is a tree's mean when only the features in the set known are.
func expectation(t *model.Tree, id int32, output int, row []float32, known int) float64 {
	n := &t.Nodes[id]
	switch {
	case n.IsLeaf():
		return float64(t.LeafValue(int(id), output))
	case known>>n.Feature&1 == 1 && n.GoesLeft(row[n.Feature]):
		return expectation(t, n.Left, output, row, known)
	case known>>n.Feature&1 == 1:
		return expectation(t, n.Right, output, row, known)
	}
	left := 0.5
	if n.Cover > 0 {
		left = float64(t.Nodes[n.Left].Cover) / float64(n.Cover)
	}
	return left*expectation(t, n.Left, output, row, known) + (1-left)*expectation(t, n.Right, output, row, known)
}

// byDefinition sums over all coalitions of features.
func byDefinition(m *model.Model, output int, row []float32) (contribs, interactions []float32) {
	n := len(m.Features)
	worth := make([]float64, 1<<n)
	for known := range worth {
		for i := range m.Trees {
			worth[known] += expectation(&m.Trees[i], 0, output, row, known)
		}
	}
	weight := func(known, players int) float64 {
		size := float64(bits.OnesCount(uint(known)))
		return math.Gamma(size+1) * math.Gamma(float64(players)-size) / math.Gamma(float64(players+1))
	}
	contribs, interactions = make([]float32, n+1), make([]float32, (n+1)*(n+1))
	for i := range n {
		value, pairs := 0.0, make([]float64, n)
		for known := range worth {
			if known>>i&1 == 1 {
				continue
			}
			value += weight(known, n) * (worth[known|1<<i] - worth[known])
			for j := range n {
				if j != i && known>>j&1 == 0 {
					pairs[j] += weight(known, n-1) / 2 * (worth[known|1<<i|1<<j] - worth[known|1<<i] - worth[known|1<<j] + worth[known])
				}
			}
		}
		contribs[i] = float32(value)
		for j, pair := range pairs {
			interactions[i*(n+1)+j], value = float32(pair), value-pair
		}
		interactions[i*(n+1)+i] = float32(value)
	}
	contribs[n] = float32(worth[0] + float64(m.BaseMargins()[output]))
	interactions[len(interactions)-1] = contribs[n]
	return contribs, interactions
}

func checkAgainstDefinition(t *testing.T, what string, m *model.Model, x *data.Dense) {
	t.Helper()
	contribs := must(m.Predict(&data.Dataset{X: x}, model.PredictOptions{Output: model.Contribs, Threads: 1}))
	interactions := must(m.Predict(&data.Dataset{X: x}, model.PredictOptions{Output: model.Interactions, Threads: 1}))
	for row := x.Rows - 1; row >= 0; row -= 23 {
		var wantContribs, wantInteractions []float32
		for output := range m.Outputs() {
			c, i := byDefinition(m, output, rowOf(x, row))
			wantContribs, wantInteractions = append(wantContribs, c...), append(wantInteractions, i...)
		}
		assertClose(t, what+", contribs", contribs.Row(row), wantContribs, 1e-6)
		assertClose(t, what+", interactions", interactions.Row(row), wantInteractions, 1e-6)
	}
	threaded := must(m.Predict(&data.Dataset{X: x}, model.PredictOptions{Output: model.Interactions, Threads: 3}))
	assertSameBits(t, what+", threads", threaded.Values, interactions.Values)
}

func TestSHAPEqualsItsDefinition(t *testing.T) {
	for seed := range 80 {
		rng := seeded(seed)
		s := randomShape(rng)
		s.features, s.rounds, s.depth = min(s.features, 6), min(s.rounds, 3), min(s.depth, 7)
		m := s.model(rng)
		if seed%4 == 0 {
			m.LimitSetBits(200)
		}
		checkAgainstDefinition(t, fmt.Sprint("seed ", seed), m, s.rows(rng, 1+rng.IntN(80)))
	}
}

// chain is one tree whose splits go through the features in turn, each with a leaf on its right.
func chain(features, depth int) *model.Model {
	m := shape{features: features, outputs: 1, rounds: 1}.model(seeded(1))
	var nodes []model.Node
	cover := float32(1e6)
	for level := range int32(depth) {
		nodes = append(nodes,
			model.Node{Left: 2*level + 2, Right: 2*level + 1, Feature: level % int32(features), Threshold: 11, MissingLeft: true, Cover: cover},
			model.Node{Left: -1, Right: -1, Value: float32(level%7) - 3, Cover: cover - cover*0.9375})
		cover *= 0.9375
	}
	m.Trees[0].Nodes = append(nodes, model.Node{Left: -1, Right: -1, Value: 5, Cover: cover})
	return m
}

func TestSHAPOfLongPaths(t *testing.T) {
	for _, features := range []int{8, 9, 12} {
		checkAgainstDefinition(t, fmt.Sprint(features, " features"), chain(features, 20), shape{features: features}.rows(seeded(1), 30))
	}
	// Too many for the definition, and for the largest rule to be exact.
	m, d := chain(300, 600), &data.Dataset{X: shape{features: 300}.rows(seeded(1), 20)}
	contribs := must(m.Predict(d, model.PredictOptions{Output: model.Contribs}))
	sums := make([]float32, d.Rows())
	for at, value := range contribs.Values {
		sums[at/contribs.Cols] += value
	}
	assertClose(t, "sums", sums, must(m.Predict(d, model.PredictOptions{Output: model.Margin})).Values, 1e-5)
}

func TestSHAPNeedsCovers(t *testing.T) {
	m := loanModel()
	m.Trees[1].Nodes[0].Cover = 0
	_, err := m.PredictRow(nil, make([]float32, 3), model.PredictOptions{Output: model.Contribs})
	assertError(t, err, "tree 1 has none")
}
