package model_test

import (
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

func narrowed(values []float64) []float32 {
	narrow := make([]float32, len(values))
	for i, value := range values {
		narrow[i] = float32(value)
	}
	return narrow
}

func TestImportance(t *testing.T) {
	m := loanModel()
	m.Trees[0].Nodes = append(m.Trees[0].Nodes, model.Node{Left: 3, Right: 4, Gain: 1000}) // nothing leads here
	for by, want := range map[model.Measure][]float64{
		model.Gain: {7, 6, 2}, model.TotalGain: {14, 6, 4}, model.Cover: {80, 40, 75}, model.TotalCover: {160, 40, 150}, model.Weight: {2, 1, 2},
	} {
		if got := must(m.Importance(by, model.AllRounds)); !slices.Equal(got, want) {
			t.Errorf("%v: got %v, want %v", by, got, want)
		}
	}
	if got := must(m.Importance(model.Weight, 0)); !slices.Equal(got, []float64{2, 1, 1}) {
		t.Errorf("best rounds: got %v", got)
	}
	_, err := m.Importance(model.Weight, 7)
	assertError(t, err, "cannot use 7 rounds")
}

func TestMeanAbsSHAP(t *testing.T) {
	// So wide that the rows are taken in two parts.
	rng, s := seeded(1), shape{features: 7000, outputs: 2, rounds: 3, depth: 3}
	m, d := s.model(rng), &data.Dataset{X: s.rows(rng, 320)}
	want := make([]float64, s.features+1)
	for at, value := range must(m.Predict(d, model.PredictOptions{Output: model.Contribs})).Values {
		want[at%len(want)] += math.Abs(float64(value)) / float64(d.Rows())
	}
	assertClose(t, "means", narrowed(must(m.MeanAbsSHAP(d, model.PredictOptions{}))), narrowed(want[:s.features]), 1e-7)
}

func TestPartialDependence(t *testing.T) {
	rng, s := seeded(1), shape{features: 4, categorical: 1, levels: 6, outputs: 3, rounds: 4, depth: 4}
	m, x := s.model(rng), s.rows(rng, 300)
	m.Objective.Name = "multi:softprob"
	for _, c := range []struct {
		feature, points int
		grid            []float32
	}{{0, 6, nil}, {2, 50, nil}, {3, 2, []float32{nan, 1}}} {
		got := must(m.PartialDependence(&data.Dataset{X: toSparse(x, data.AbsentIsMissing)}, c.feature, c.grid, model.PredictOptions{}))
		if len(got.Grid) != c.points {
			t.Fatalf("feature %d: the grid is %v", c.feature, got.Grid)
		}
		for point, value := range got.Grid {
			want := make([]float64, s.outputs)
			for row := range x.Rows {
				changed := slices.Clone(rowOf(x, row))
				changed[c.feature] = value
				for output, p := range must(m.PredictRow(nil, changed, model.PredictOptions{})) {
					want[output] += float64(p) / float64(x.Rows)
				}
			}
			assertClose(t, "means", narrowed([]float64{got.Means[0][point], got.Means[1][point], got.Means[2][point]}), narrowed(want), 1e-7)
		}
	}
	_, err := m.PartialDependence(&data.Dataset{X: x}, 4, nil, model.PredictOptions{})
	assertError(t, err, "feature index 4 is out of range")
	_, err = m.PartialDependence(&data.Dataset{X: &data.Dense{Cols: 4}}, 1, []float32{1}, model.PredictOptions{})
	assertError(t, err, "no rows")
}

func TestConditionsInWords(t *testing.T) {
	m := loanModel()
	var got []string
	for _, split := range []*model.Node{
		&m.Trees[0].Nodes[0], &m.Trees[0].Nodes[1], &m.Trees[1].Nodes[0],
		{Feature: 1, Categorical: true, Categories: []int32{0, 1, 2, 4}},
		{Feature: 1, Categorical: true},
	} {
		got = append(got, m.Condition(split, true).String(), m.Condition(split, false).String())
	}
	got = append(got, m.Rule(0, 5)[0].String(), m.Condition(&model.Node{Feature: 1, Categorical: true, Categories: []int32{0, 1, 2, 4}}, false).Text(2))
	want := []string{
		"age < 30", "age ≥ 30 or missing",
		"home is not rent or other, or is missing", "home is rent or other",
		"income [€] is missing", "income [€] is not missing",
		"home is other", "home is owner, rent, parents or château, or is missing",
		"home is not missing", "home is missing",
		"30 ≤ age < 65 or missing", "home is owner, rent or 2 more",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func meets(c model.Condition, value float32) bool {
	switch {
	case math.IsNaN(float64(value)):
		return c.Missing
	case c.OnlyMissing || value < c.Low || value >= c.High:
		return false
	}
	return len(c.Categories) == 0 || slices.Contains(c.Categories, strconv.Itoa(int(value))) != c.Except
}

func TestARowMeetsTheRulesOfItsPathAndNoOthers(t *testing.T) {
	for seed := range 20 {
		rng, s := seeded(seed), shape{features: 3, categorical: 2, levels: 7, outputs: 1, rounds: 1, depth: 6, stop: 0.1}
		m, x := s.model(rng), s.rows(rng, 40)
		for code := range s.levels {
			m.Features[0].Categories = append(m.Features[0].Categories, strconv.Itoa(code))
		}
		tree := &m.Trees[0]
		for id := range tree.Walk() {
			rule := m.Rule(0, id)
			for row := range x.Rows {
				values := rowOf(x, row)
				path := tree.Path(values)
				met := !slices.ContainsFunc(rule, func(c model.Condition) bool { return !meets(c, values[c.Feature]) })
				if met != slices.Contains(path, id) || !slices.Equal(path, tree.PathTo(tree.Leaf(values))) {
					t.Fatalf("seed %d: row %v has path %v, and node %d has rule %v", seed, values, path, id, rule)
				}
			}
		}
	}
}

func TestNamesStayTextInDOT(t *testing.T) {
	m := loanModel()
	m.Features[0].Name = "a\"];\n\\N &lt;"
	var out strings.Builder
	if err := m.WriteDOT(&out, 0); err != nil {
		t.Fatal(err)
	}
	if want := `0 [label="a\"]; \\N &amp;lt; < 30\ngain 12, cover 100"];`; !strings.Contains(out.String(), want) {
		t.Errorf("want %s in\n%s", want, out.String())
	}
	assertError(t, m.WriteDOT(io.Discard, 3), "there is no tree 3")
}
