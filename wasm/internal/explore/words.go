package explore

import (
	"cmp"
	"math"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
)

// Words tells the page what a model's numbers mean, so that it need not know any objective.
type Words struct {
	// For each output: what its prediction is, what its margin is, and what a leaf multiplies, if anything.
	Prediction, Margin, LeafMultiplies []string
	// Multiclass is set if the outputs are the classes of one label.
	Multiclass bool
	// Probabilities is set if each prediction is one.
	Probabilities bool
	// MarginIsPrediction is set if the two need not be shown apart.
	MarginIsPrediction bool
}

func wordsOf(m *model.Model) Words {
	objective := task.OfModel(m.Objective.Name, m.Attributes)
	w := Words{
		Multiclass:         objective.Kind == task.Multiclass,
		Probabilities:      objective.Link.GivesProbabilities(),
		MarginIsPrediction: objective.MarginName("") == objective.PredictionName(""),
	}
	for _, subject := range subjects(m) {
		w.Prediction = append(w.Prediction, objective.PredictionName(subject))
		w.Margin = append(w.Margin, objective.MarginName(subject))
		w.LeafMultiplies = append(w.LeafMultiplies, objective.LeafMultiplies(subject))
	}
	return w
}

// subjects says what each output is about. A single output needs no name unless it stands for a class.
func subjects(m *model.Model) []string {
	switch {
	case m.Outputs() > 1:
		return outputNames(m)
	case task.Of(m.Objective.Name).Scale != task.LogOddsScale:
		return []string{""}
	case len(m.Classes) == 2:
		return m.Classes[1:]
	case m.Reading().LabelKind == model.Boolean:
		return []string{"true"}
	}
	return []string{"label 1"}
}

func outputNames(m *model.Model) []string {
	objective, names := task.Of(m.Objective.Name), make([]string, m.Outputs())
	for i := range names {
		names[i] = objective.OutputTitle(m.OutputName(i), len(m.Classes) > 0)
	}
	return names
}

// Decision says how a model of two classes chooses one. Other models have no Classes here.
type Decision struct {
	Classes []string
	// Threshold is the prediction above which it is the second class. Stored says that it is the model's own.
	Threshold float32
	Stored    bool
}

func decisionOf(m *model.Model) Decision {
	objective := task.Of(m.Objective.Name)
	d := Decision{Classes: scores.ClassNames(m), Threshold: cmp.Or(m.Threshold, 0.5), Stored: m.Threshold != 0}
	if m.Outputs() > 1 || d.Classes == nil {
		return Decision{}
	}
	if objective.Link == task.Identity {
		d.Threshold = float32(math.Log(float64(d.Threshold) / float64(1-d.Threshold)))
	}
	return d
}
