package content

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table/matrix"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
	"github.com/coppice-ml/coppice/wasm/internal/performance"
)

// wrongLabels stands in for the error, which would quote a row that the page may not hold. The rows are still
// good for trying the model.
const wrongLabels = "their labels are not of the kind that the model predicts"

// newReport scores the model on all rows of the source. It returns nil if there is nothing to score.
func newReport(m *model.Model, source Source) (*performance.Report, error) {
	d := source.Data
	if d == nil || len(d.Label) == 0 {
		return nil, nil
	}
	shown := source.Local || d.Rows() <= source.MaxRows && d.Weight == nil
	if !scores.Takes(m) {
		report := objectiveReport(m, d, shown)
		report.Origin = cmp.Or(source.Origin, originIn(source.History, m, report.Scores))
		return report, nil
	}
	margins, err := m.Predict(d, model.PredictOptions{Output: model.Margin})
	if err != nil {
		return nil, err
	}
	in := performance.Input{
		Margins: margins.Values, Truth: scores.Truth{Labels: d.Label, Weights: d.Weight, Classes: d.Classes},
		Shown: shown,
	}
	in.X, _, err = model.Align(m.Features, d)
	if err != nil {
		return nil, err
	}
	in.By, err = mostImportant(m, performance.SegmentedFeatures)
	if err != nil {
		return nil, err
	}
	report, err := performance.New(m, in)
	if err != nil {
		report = &performance.Report{Rows: d.Rows(), Problem: wrongLabels}
	}
	report.Origin = cmp.Or(source.Origin, originIn(source.History, m, report.Scores), report.Origin)
	return report, matrix.Err(in.X)
}

// objectiveReport has the objective's own metric alone. It is for rankings, survival times and several labels.
func objectiveReport(m *model.Model, d *data.Dataset, shown bool) *performance.Report {
	report := &performance.Report{Rows: d.Rows(), Weighted: d.Weight != nil}
	for _, weight := range d.Weight {
		if weight == 0 {
			report.Rows--
		}
	}
	switch {
	case report.Rows < performance.LeastRows && !shown:
		report.Problem = performance.TooFewRows
		return report
	case task.Of(m.Objective.Name).Kind == task.Ranking && d.Group == nil:
		report.Problem = "they were given without the queries to rank them in"
		return report
	}
	evaluated, err := metric.Evaluate(m, d, metric.EvalOptions{})
	if err != nil {
		report.Problem = wrongLabels
		return report
	}
	for _, f := range evaluated.Scores {
		report.Scores = append(report.Scores, scores.Score{Name: f.Name, Title: strings.ToUpper(f.Name), Value: f.Value, Constant: f.Constant, Better: int(f.Direction)})
	}
	return report
}

func mostImportant(m *model.Model, count int) (features []int32, err error) {
	gains, err := m.Importance(model.TotalGain, 0)
	for feature, gain := range gains {
		if gain > 0 {
			features = append(features, int32(feature))
		}
	}
	slices.SortStableFunc(features, func(a, b int32) int { return cmp.Compare(gains[b], gains[a]) })
	return features[:min(len(features), count)], err
}

// originIn looks for the set that had one of these scores during training.
func originIn(h *booster.History, m *model.Model, all []scores.Score) string {
	if h == nil {
		return ""
	}
	round := cmp.Or(m.BestRounds, m.Rounds()) - h.FirstRound - 1
	for _, curve := range h.Curves {
		switch {
		case round < 0 || round >= len(curve.Values) || !hasScore(all, curve.Metric, curve.Values[round]):
		case curve.Dataset == "train":
			return performance.Training
		case m.BestRounds > 0 && curve.Dataset == h.Curves[len(h.Curves)-1].Dataset:
			return performance.Watched
		default:
			return performance.Held
		}
	}
	return ""
}

// hasScore compares a value with the loss, whatever training called that, and with the score of the same name.
// A perfect score proves nothing, since many sets have it.
func hasScore(all []scores.Score, metric string, value float64) bool {
	const tolerance = 1e-6
	for i, score := range all {
		if (i == 0 || score.Name == metric) && value != 1 && math.Abs(score.Value-value) < tolerance*value {
			return true
		}
	}
	return false
}

// reportNumber shortens a report's numbers to float32, with nil for NaN.
func reportNumber(v reflect.Value) (any, bool) {
	if v.Kind() != reflect.Float64 {
		return nil, false
	}
	if math.Abs(v.Float()) <= math.MaxFloat32 {
		return float32(v.Float()), true
	}
	return nil, true
}
