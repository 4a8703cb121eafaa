package scores

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster/model"
)

func modelOf(objective string, outputs int) *model.Model {
	return &model.Model{
		Objective: model.Objective{Name: objective, Params: map[string]string{"quantile_alpha": "[0.1,0.9]"}},
		BaseScore: make([]float32, outputs),
	}
}

func rowsOf(t *testing.T, m *model.Model, margins []float32, truth Truth) *Rows {
	t.Helper()
	rows, err := New(m, margins, truth)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestScoresAreThoseOfScikitLearn(t *testing.T) {
	var cases []struct {
		Objective                string
		Margins, Labels, Weights []float32
		Threshold                float32
		Values, Constant         map[string]float64
	}
	text, err := os.ReadFile("testdata/answers.json")
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil || len(cases) < 4 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		m := modelOf(c.Objective, len(c.Margins)/len(c.Labels))
		m.Threshold = c.Threshold
		rows := rowsOf(t, m, c.Margins, Truth{Labels: c.Labels, Weights: c.Weights})
		all := rows.Scores()
		for name, want := range c.Values {
			got := all[slices.IndexFunc(all, func(s Score) bool { return s.Name == name })]
			if !(math.Abs(got.Value-want) < 1e-6 && math.Abs(got.Constant-c.Constant[name]) < 1e-6) {
				t.Errorf("%s %s is %v beside %v, want %v beside %v", c.Objective, name, got.Value, got.Constant, want, c.Constant[name])
			}
		}
		if name, loss := rows.Loss(); name != all[0].Name || loss != all[0].Value {
			t.Errorf("%s: the loss is %s %v, but the first score is %v", c.Objective, name, loss, all[0])
		}
	}
}

func TestLiftSharesOutRowsThatTie(t *testing.T) {
	// The top fifth is the first row, a hit, and one of four tied rows, of which one is a hit: 1.25 hits in 2 rows, against 3 in 10.
	rows := rowsOf(t, modelOf("binary:logistic", 1), []float32{3, 2, 2, 2, 2, 1, 1, 0, 0, 0}, Truth{Labels: []float32{1, 0, 1, 0, 0, 0, 0, 1, 0, 0}})
	if got, want := rows.Sweep(1).LiftAt(0.2), 1.25/2/0.3; math.Abs(got-want) > 1e-12 {
		t.Errorf("the lift is %v, want %v", got, want)
	}
}

func TestRowsOfOneClassLeaveTheConstantsScoreUndefinedToo(t *testing.T) {
	var undefined []string
	for _, score := range rowsOf(t, modelOf("binary:logistic", 1), []float32{-1, 1}, Truth{Labels: []float32{0, 0}}).binaryScores() {
		if math.IsNaN(score.Constant) {
			undefined = append(undefined, score.Name)
		}
	}
	if !slices.Equal(undefined, []string{"auc", "average_precision", "lift", "recall"}) {
		t.Errorf("the constant lacks %q", undefined)
	}
}

func TestNoThresholdBeatsTheBest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var margins []float32
	var truth Truth
	for range 300 {
		// Margins beyond 17 all have the probability 1.
		margin := math.Round(random.NormFloat64() * 12)
		margins, truth.Weights = append(margins, float32(margin)), append(truth.Weights, float32(random.IntN(4)))
		truth.Labels = append(truth.Labels, float32(indicator(margin+8*random.NormFloat64() > 9)))
	}
	truth.Labels[0], truth.Weights[0], margins[0] = 0, 1, 99
	rows := rowsOf(t, modelOf("binary:logistic", 1), margins, truth)
	for _, goal := range []Goal{{}, {Precision: 0.7}, {FalseAlarmCost: 1, MissCost: 5}, {FalseAlarmCost: 1e6, MissCost: 1}, {FalseAlarmCost: 1, MissCost: 1e6}} {
		threshold, err := rows.BestThreshold(goal)
		if err != nil {
			t.Fatal(err)
		}
		best := goal.merit(rows.At(threshold))
		for _, other := range append(slices.Clone(rows.Values), 0, 1) {
			if merit := goal.merit(rows.At(other)); merit > best {
				t.Fatalf("for %v, %v has the merit %v, and the chosen %v only %v", goal, other, merit, threshold, best)
			}
		}
	}
	for goal, want := range map[Goal]string{{Precision: 1}: "the highest is", {Precision: 80}: "between 0 and 1", {MissCost: 3}: "both must be above 0"} {
		if _, err := rows.BestThreshold(goal); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: the error is %v, want %q", goal, err, want)
		}
	}
}

func TestLabelsAreMatchedToTheModelsClasses(t *testing.T) {
	m := modelOf("multi:softprob", 3)
	m.Classes = []string{"a", "b", "c"}
	rows := rowsOf(t, m, []float32{0, 0, 5, 5, 0, 0}, Truth{Labels: []float32{0, 1}, Classes: []string{"c", "new"}})
	if !slices.Equal(rows.Labels, []float64{2, 3}) || rows.Confusion().Accuracy() != 0.5 {
		t.Errorf("the labels are %v, and the accuracy %v", rows.Labels, rows.Confusion().Accuracy())
	}
	binary := modelOf("binary:logistic", 1)
	if signed := rowsOf(t, binary, []float32{0, 1}, Truth{Labels: []float32{-1, 1}}); !slices.Equal(signed.Labels, []float64{0, 1}) {
		t.Errorf("-1 and 1 became %v", signed.Labels)
	}
	if _, err := New(binary, []float32{0, 1}, Truth{Labels: []float32{1, 2}}); err == nil {
		t.Error("the label 2 passed for one of two classes")
	}
}

func TestSegments(t *testing.T) {
	names := func(segments []Segment) (all []string) {
		for _, s := range segments {
			all = append(all, s.Name)
		}
		return all
	}
	colour := &model.Feature{Categorical: true, Categories: []string{"red", "green"}}
	got := Segments(colour, []float32{0, 1, float32(math.NaN()), 1})
	if !slices.Equal(names(got), []string{"green", "red", "(missing)"}) || !slices.Equal(got[0].Rows, []int{1, 3}) {
		t.Errorf("categories: %v", got)
	}
	var many []float32
	for value := range 100 {
		many = append(many, float32(99-value))
	}
	if got := names(Segments(&model.Feature{}, many)); !slices.Equal(got, []string{"0 to 19", "20 to 39", "40 to 59", "60 to 79", "80 to 99"}) {
		t.Errorf("numbers: %v", got)
	}
}
