package viz

import (
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/viz/internal/sample"
	"github.com/coppice-ml/coppice/viz/internal/stats"
	"github.com/coppice-ml/coppice/viz/internal/style"
)

func predict(m *model.Model, t model.Table, output model.Output) ([]float32, error) {
	predictions, err := m.Predict(t, model.PredictOptions{Output: output})
	if err != nil {
		return nil, err
	}
	return predictions.Values, nil
}

// predictOutput returns one output's prediction for each row, on the scale that predictionScale names.
func predictOutput(m *model.Model, t model.Table, output int) ([]float64, error) {
	if !hasProbabilities(m) {
		values, err := predict(m, t, model.Value)
		return stats.Every(values, output, m.Outputs()), err
	}
	margins, err := predict(m, t, model.Margin)
	if m.Outputs() == 1 {
		output = 1
	}
	return probabilities(margins, m.Outputs(), output), err
}

func hasProbabilities(m *model.Model) bool {
	return scores.ClassNames(m) != nil && task.Of(m.Objective.Name).HasProbabilities()
}

func predictionScale(m *model.Model) string {
	switch {
	case !hasProbabilities(m):
		return "prediction"
	case m.Outputs() == 1 && len(m.Classes) == 2:
		return "probability of " + m.Classes[1]
	}
	return "probability"
}

// probabilities returns each row's probability of a class. It starts from margins, because some
// classifiers predict no probabilities. A single margin is the log-odds of class 1.
func probabilities(margins []float32, outputs, class int) []float64 {
	result := stats.Every(margins, min(class, outputs-1), outputs)
	for row, own := range result {
		if outputs == 1 {
			result[row] = 1 / (1 + math.Exp(own*float64(1-2*class)))
			continue
		}
		sum := 0.0
		for _, margin := range margins[row*outputs : (row+1)*outputs] {
			sum += math.Exp(float64(margin) - own)
		}
		result[row] = 1 / sum
	}
	return result
}

// scored is a model's predictions for all rows of a dataset, with their labels and weights.
type scored struct {
	*scores.Rows
	summary string
}

type rowsMaker func(*model.Model, []float32, scores.Truth) (*scores.Rows, error)

func score(m *model.Model, d *data.Dataset, makeRows rowsMaker) (*scored, error) {
	margins, err := m.Predict(d, model.PredictOptions{Output: model.Margin})
	if err != nil {
		return nil, err
	}
	rows, err := makeRows(m, margins.Values, scores.Truth{Labels: d.Label, Weights: d.Weight, Classes: d.Classes})
	if err != nil {
		return nil, err
	}
	summary := sample.Describe(d)
	if d.Weight != nil {
		summary += ", weighted"
	}
	s := &scored{rows, style.Phrases(summary, sample.DescribeUnseen(margins.Unseen))}
	return s, s.checkClasses(d)
}

// checkClasses refuses a label that the model lacks or that is a fraction, since a plot has no place for it.
func (s *scored) checkClasses(d *data.Dataset) error {
	for row, label := range s.Labels {
		switch {
		case s.Classes == nil, label == math.Floor(label) && int(label) < len(s.Classes):
		case d.Classes != nil:
			return fmt.Errorf("row %d has the label %q, which is not one of the model's classes", row, d.Classes[int(d.Label[row])])
		default:
			return fmt.Errorf("row %d has the label %g, but the classes are 0 to %d", row, d.Label[row], len(s.Classes)-1)
		}
	}
	return nil
}

func classify(m *model.Model, d *data.Dataset) (*scored, error) {
	if err := sample.Check(m, d); err != nil {
		return nil, err
	}
	if scores.ClassNames(m) == nil {
		return nil, fmt.Errorf("it needs a classifier with one label, and this is a %s model with %s", m.Objective.Name, spell.Count(m.Outputs(), "output"))
	}
	return score(m, d, scores.New)
}

// rank is classify, but also takes any model with one output, if the labels are 0 and 1.
func rank(m *model.Model, d *data.Dataset) (*scored, error) {
	if sample.Check(m, d) == nil && m.Outputs() == 1 && scores.ClassNames(m) == nil {
		return score(m, d, scores.Ranked)
	}
	return classify(m, d)
}

// scoreNamed returns one of the scores by its name.
func scoreNamed(all []scores.Score, name string) float64 {
	return all[slices.IndexFunc(all, func(s scores.Score) bool { return s.Name == name })].Value
}
