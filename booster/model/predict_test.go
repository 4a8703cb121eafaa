package model_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

// walk is prediction as the trainer and the GPU must reproduce it.
func walk(m *model.Model, x *data.Dense, trees int) (margins, leaves []float32) {
	for row := range x.Rows {
		sums := m.BaseMargins()
		for _, tree := range m.Trees[:trees] {
			leaf := tree.Leaf(rowOf(x, row))
			leaves = append(leaves, float32(leaf))
			if n := tree.Nodes[leaf]; n.Vector == nil {
				sums[tree.Output] += float32(n.Value * tree.Weight)
			}
			for output, value := range tree.Nodes[leaf].Vector {
				sums[output] += float32(value * tree.Weight)
			}
		}
		margins = append(margins, sums...)
	}
	return margins, leaves
}

func TestFastPathsEqualThePlainWalk(t *testing.T) {
	for seed := range 200 {
		rng := seeded(seed)
		s := randomShape(rng)
		m, x := s.model(rng), s.rows(rng, rng.IntN(700))
		if seed%4 == 0 {
			m.LimitSetBits(rng.IntN(2000))
		}
		rounds := rng.IntN(s.rounds + 1)
		margins, leaves := walk(m, x, must(m.TreeCount(rounds)))
		for output, want := range map[model.Output][]float32{model.Margin: margins, model.Leaf: leaves} {
			opts := model.PredictOptions{Output: output, Rounds: rounds, Threads: 1 + seed%3}
			for i, matrix := range []model.Matrix{x, toSparse(x, data.AbsentIsMissing), toSparse(x, data.AbsentIsZero)} {
				got := must(m.Predict(&data.Dataset{X: matrix}, opts))
				assertSameBits(t, fmt.Sprintf("seed %d, output %d, matrix %d", seed, output, i), got.Values, want)
			}
			var got []float32
			for row := range x.Rows {
				got = must(m.PredictRow(got, rowOf(x, row), opts))
			}
			assertSameBits(t, fmt.Sprintf("seed %d, output %d, by row", seed, output), got, want)
		}
	}
}

// TestResultsHaveTheSameBitsEverywhere pins results, so that any platform can be compared with the
// one that made the digest.
func TestResultsHaveTheSameBitsEverywhere(t *testing.T) {
	digest := sha256.New()
	for seed, objective := range []string{"binary:logistic", "count:poisson", "multi:softprob", "reg:expectileerror"} {
		rng, s := seeded(seed), shape{features: 12, categorical: 2, levels: 9, outputs: 3, rounds: 4, depth: 11, stop: 0.3, weighted: true}
		m, d := s.model(rng), &data.Dataset{X: s.rows(rng, 20)}
		m.Objective.Name = objective
		for _, output := range []model.Output{model.Value, model.Margin, model.Contribs, model.Interactions} {
			digest.Write(must(binary.Append(nil, binary.BigEndian, must(m.Predict(d, model.PredictOptions{Output: output})).Values)))
		}
	}
	if got, want := fmt.Sprintf("%.8x", digest.Sum(nil)), "898862812c054955"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWideRows(t *testing.T) {
	rng, s := seeded(1), shape{features: 5000, outputs: 1, rounds: 20, depth: 7}
	m, x := s.model(rng), s.rows(rng, 77)
	want, _ := walk(m, x, len(m.Trees))
	assertSameBits(t, "table", must(m.Predict(&data.Dataset{X: x}, model.PredictOptions{})).Values, want)
	assertSameBits(t, "row", must(m.PredictRow(nil, rowOf(x, 5), model.PredictOptions{})), want[5:6])
}

// neverSpread fails a test that asks for its rows as dense ones.
type neverSpread struct {
	*data.Sparse
	t *testing.T
}

func (s neverSpread) ReadRows(first, count int, buf []float32) []float32 {
	s.t.Error("a sparse matrix was read as a dense one")
	return s.Sparse.ReadRows(first, count, buf)
}

func TestSparseRowsAreNotSpread(t *testing.T) {
	rng, s := seeded(2), shape{features: 30, outputs: 1, rounds: 5, depth: 4}
	m, x := s.model(rng), s.rows(rng, 50)
	reversed := &data.Dense{Rows: x.Rows, Cols: x.Cols}
	for row := range x.Rows {
		reversed.Values = append(reversed.Values, rowOf(x, row)...)
		slices.Reverse(rowOf(reversed, row))
	}
	columns := slices.Clone(m.Features)
	slices.Reverse(columns)
	for _, output := range []model.Output{model.Value, model.Leaf, model.Contribs} {
		opts := model.PredictOptions{Output: output}
		want := must(m.Predict(&data.Dataset{X: x}, opts)).Values
		for _, d := range []*data.Dataset{
			{X: neverSpread{toSparse(x, data.AbsentIsMissing), t}},
			{X: neverSpread{toSparse(reversed, data.AbsentIsZero), t}, Features: columns},
		} {
			assertSameBits(t, "sparse", must(m.Predict(d, opts)).Values, want)
		}
	}
}

func TestOneRowAllocatesNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop items")
	}
	rng, s := seeded(3), shape{features: 9, categorical: 2, levels: 5, outputs: 3, rounds: 11, depth: 4}
	m := s.model(rng)
	m.Objective.Name = "multi:softmax"
	for _, output := range []model.Output{model.Value, model.Margin, model.Leaf} {
		allocations := testing.AllocsPerRun(100, func() {
			var row [9]float32
			var dst [33]float32
			if out, err := m.PredictRow(dst[:0], row[:], model.PredictOptions{Output: output}); err != nil || len(out) == 0 {
				t.Error("no result:", err)
			}
		})
		if allocations > 0 {
			t.Errorf("output %d: %v allocations", output, allocations)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	s := shape{features: 6, categorical: 1, levels: 9, outputs: 2, rounds: 10, depth: 5}
	shared, x := s.model(seeded(4)), s.rows(seeded(5), 100)
	var group sync.WaitGroup
	for _, output := range []model.Output{model.Value, model.Value, model.Leaf, model.Contribs, model.Interactions} {
		opts := model.PredictOptions{Output: output}
		want := must(s.model(seeded(4)).Predict(&data.Dataset{X: x}, opts))
		group.Go(func() {
			if !slices.Equal(must(shared.Predict(&data.Dataset{X: x}, opts)).Values, want.Values) {
				t.Errorf("output %d differs", output)
			}
			for row := range x.Rows {
				if !slices.Equal(must(shared.PredictRow(nil, rowOf(x, row), opts)), want.Row(row)) {
					t.Errorf("output %d differs in row %d", output, row)
				}
			}
		})
	}
	group.Wait()
}

func TestRounds(t *testing.T) {
	m, row := loanModel(), []float32{25, 1, 2000}
	margin := func(m *model.Model, rounds int) float32 {
		return must(m.PredictRow(nil, row, model.PredictOptions{Output: model.Margin, Rounds: rounds}))[0]
	}
	got := []float32{margin(m, 0), margin(m, 1), margin(m, 3), margin(m, model.AllRounds), margin(must(m.Slice(1, 3)), 0), margin(must(m.Slice(2, 2)), 0)}
	assertSameBits(t, "margins", got, []float32{0.75, 1, 0.6875, 0.6875, -0.3125, 0})
	for _, rounds := range []int{4, -2} {
		_, err := m.PredictRow(nil, row, model.PredictOptions{Rounds: rounds})
		assertError(t, err, "the model has 3")
	}
	_, err := m.Slice(2, 4)
	assertError(t, err, "cannot slice from 2 to 4")

	grown := *m
	grown.Trees, grown.RoundEnds = append(slices.Clone(m.Trees), m.Trees[0]), []int{1, 2, 3, 4}
	if got := margin(&grown, model.AllRounds); got != 1.6875 {
		t.Errorf("a copy with another tree gives %v", got)
	}
}

func TestStartMarginsReplaceTheBaseScore(t *testing.T) {
	m := loanModel()
	m.BaseScore[0] = 0.9
	d := &data.Dataset{X: &data.Dense{Rows: 2, Cols: 3, Values: []float32{25, 1, 2000, 40, 0, nan}}, BaseMargin: []float32{10, 20}}
	assertSameBits(t, "margins", must(m.Predict(d, model.PredictOptions{Output: model.Margin})).Values, []float32{10.75, 20})
	contribs := must(m.Predict(d, model.PredictOptions{Output: model.Contribs}))
	assertClose(t, "bias", []float32{contribs.Row(1)[3] - contribs.Row(0)[3]}, []float32{10}, 1e-6)
}

func TestBadRequests(t *testing.T) {
	x := &data.Dense{Rows: 1, Cols: 3, Values: make([]float32, 3)}
	for want, c := range map[string]struct {
		table model.Table
		opts  model.PredictOptions
	}{
		"there is no data":                   {&data.Dataset{}, model.PredictOptions{}},
		"do not make a matrix":               {&data.Dataset{X: &data.Dense{Rows: 2, Cols: 3}}, model.PredictOptions{}},
		"has no matrix":                      {(*data.Dataset)(nil), model.PredictOptions{}},
		"unknown kind of output":             {&data.Dataset{X: x}, model.PredictOptions{Output: 9}},
		"cannot use -1 threads":              {&data.Dataset{X: x}, model.PredictOptions{Threads: -1}},
		"has 2 base margins":                 {&data.Dataset{X: x, BaseMargin: []float32{1, 2}}, model.PredictOptions{}},
		"has 2 columns, but the model has 3": {&data.Dataset{X: &data.Dense{Cols: 2}}, model.PredictOptions{}},
		"describes 1 columns but has 3":      {&data.Dataset{X: x, Features: make([]model.Feature, 1)}, model.PredictOptions{}},
		"more than the limit":                {&data.Dataset{X: endless{}}, model.PredictOptions{Output: model.Interactions}},
	} {
		_, err := loanModel().Predict(c.table, c.opts)
		assertError(t, err, want)
	}
	_, err := loanModel().PredictRow(nil, make([]float32, 4), model.PredictOptions{})
	assertError(t, err, "the row has 4 values, but the model has 3 features")
}

type endless struct{ model.Matrix }

func (endless) Dims() (rows, cols int) { return 1 << 30, 3 }

func TestColumnNames(t *testing.T) {
	m := shape{features: 2, outputs: 2, rounds: 1}.model(seeded(1))
	m.Objective.Name, m.Classes = "multi:softprob", []string{"cat", "dog"}
	check := func(output model.Output, want ...string) {
		t.Helper()
		got := must(m.ColumnNames(model.PredictOptions{Output: output}))
		if !slices.Equal(got[:len(want)], want) || len(got) != len(must(m.PredictRow(nil, []float32{0, 0}, model.PredictOptions{Output: output}))) {
			t.Errorf("got %q, want %q first", got, want)
		}
	}
	check(model.Value, "prediction:cat", "prediction:dog")
	check(model.Leaf, "tree_0", "tree_1")
	check(model.Contribs, "x0:cat", "x1:cat", "bias:cat", "x0:dog")
	check(model.Interactions, "x0*x0:cat", "x0*x1:cat", "x0*bias:cat", "x1*x0:cat")
	m = must(m.Slice(0, 1))
	m.Objective = model.Objective{Name: "reg:quantileerror", Params: map[string]string{"quantile_alpha": "[1E-1,9E-1]"}}
	check(model.Margin, "margin:0.1", "margin:0.9")
}

func BenchmarkPredict(b *testing.B) {
	for name, s := range map[string]shape{
		"depth6":      {features: 20, outputs: 1, rounds: 100, depth: 6},
		"depth8":      {features: 28, outputs: 1, rounds: 100, depth: 8},
		"lopsided":    {features: 28, outputs: 1, rounds: 100, depth: 16, stop: 0.3},
		"categorical": {features: 10, categorical: 4, levels: 100, outputs: 1, rounds: 100, depth: 6},
	} {
		m, d := s.model(seeded(1)), &data.Dataset{X: s.rows(seeded(2), 1024)}
		for kind, output := range map[string]model.Output{"value": model.Value, "contribs": model.Contribs} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				for b.Loop() {
					must(m.Predict(d, model.PredictOptions{Output: output, Threads: 1}))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*d.Rows()*len(m.Trees)), "ns/row/tree")
			})
		}
	}
}
