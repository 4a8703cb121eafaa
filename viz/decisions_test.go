package viz

import (
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
)

// stump gives the rows whose x is below 1 the first values, one for each output, and the others the second.
func stump(objective model.Objective, base float32, below, above []float32) *model.Model {
	m := &model.Model{Objective: objective, Features: []model.Feature{{Name: "x"}}, RoundEnds: []int{len(below)}}
	for output := range below {
		m.BaseScore = append(m.BaseScore, base)
		m.Trees = append(m.Trees, model.Tree{Output: output, Weight: 1, Nodes: []model.Node{
			{Left: 1, Right: 2, Threshold: 1}, {Left: -1, Right: -1, Value: below[output]}, {Left: -1, Right: -1, Value: above[output]},
		}})
	}
	return m
}

func TestPlotsOfDecisionsGiveTheirFigures(t *testing.T) {
	// The model finds the last two rows likelier, but gives none a probability above 0.5.
	rows := &data.Dataset{
		X: &data.Dense{Rows: 8, Cols: 1, Values: []float32{0, 0, 0, 0, 0, 0, 1, 1}}, Features: []model.Feature{{Name: "x"}},
		Label: []float32{0, 0, 0, 0, 0, 1, 1, 1},
	}
	classifier := stump(model.Objective{Name: "binary:logistic"}, 0.5, []float32{-2}, []float32{-1})
	decided := stump(classifier.Objective, 0.5, []float32{-2}, []float32{-1})
	decided.Threshold = 0.2
	boolean := stump(classifier.Objective, 0.5, []float32{-2}, []float32{-1})
	boolean.Features[0].Reading = &model.Reading{LabelKind: model.Boolean}
	quantiles := model.Objective{Name: "reg:quantileerror", Params: map[string]string{"quantile_alpha": "[0.05,0.95]"}}
	band := stump(quantiles, 0, []float32{-0.5, 0.5}, []float32{0.5, 1.5})
	shuffled, err := metric.PermutationImportance(classifier, rows, metric.PermutationOptions{Score: "auc"})
	if err != nil {
		t.Fatal(err)
	}
	for want, chart := range map[string]*Chart{
		"2.67 in the top 10%":      Lift(classifier, rows),
		"27% in the top 10%":       Gains(classifier, rows),
		"F1 0.8.":                  Threshold(classifier, rows, booster.Goal{}),
		"cost a row 0.625":         Threshold(classifier, rows, booster.Goal{FalseAlarmCost: 1, MissCost: 10}),
		"Accuracy 62.5%":           Confusion(classifier, rows),
		"Label true: 0 of 3":       Confusion(boolean, rows),
		"Accuracy 87.5%":           Confusion(decided, rows),
		"The 90% band holds 87.5%": Intervals(band, rows, "x"),
		"mean width 1":             Intervals(band, rows, ""),
		"AUC 0.8333 unshuffled":    Permutation(shuffled),
		"two or more quantiles":    Intervals(classifier, rows, ""),
		`has no column "day"`:      Intervals(band, rows, "day"),
		"it needs a classifier":    Threshold(band, rows, booster.Goal{}),
	} {
		svg, _ := chart.SVG()
		if !strings.Contains(chart.Alt(), want) || strings.Contains(string(svg), "NaN") {
			t.Errorf("%q lacks %q, or its picture has NaN", chart.Alt(), want)
		}
	}
}
