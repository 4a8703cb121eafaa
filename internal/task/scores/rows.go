// Package scores is the arithmetic of judging a model on labelled rows: the scores that people report,
// and the points of their curves. The library, the plots, the command and the viewer share it, so it
// imports no training code.
package scores

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/text/spell"
)

// Truth is what a dataset knows of its rows. Weights may be nil, and Classes is nil unless the label was text.
type Truth struct {
	Labels, Weights []float32
	Classes         []string
}

// Rows is a model's predictions beside their labels.
type Rows struct {
	// Classes is nil for a regression.
	Classes []string
	// Levels holds the quantile of each output, in ascending order, if the model predicts quantiles.
	Levels  []float64
	Outputs int
	// Margins and Values lie row after row. Values are probabilities wherever those follow from the margins.
	Margins, Values []float32
	// Labels are the model's numbers of classes. With several outputs, len(Classes) is any that it lacks.
	// With one output, a fraction is the row's share of class 1.
	Labels, Weights []float64

	hasProbabilities bool
	threshold        float32
}

// ClassNames names a classifier's classes as its label was written, so false and true for a boolean. It is
// nil for any other model.
func ClassNames(m *model.Model) []string {
	names := task.Of(m.Objective.Name).ClassNames(m.Outputs(), m.Classes)
	if len(names) == 2 && len(m.Classes) == 0 && m.Reading().LabelKind == model.Boolean {
		return []string{"false", "true"}
	}
	return names
}

// Takes reports whether the model predicts one class or one number, or quantiles of it.
func Takes(m *model.Model) bool {
	objective := task.Of(m.Objective.Name)
	if objective.ClassNames(m.Outputs(), m.Classes) != nil {
		return true
	}
	return objective.Kind == task.Regression && (m.Outputs() == 1 || levelsOf(m) != nil)
}

func levelsOf(m *model.Model) (levels []float64) {
	if task.Of(m.Objective.Name).Link != task.Sorted {
		return nil
	}
	for output := range m.Outputs() {
		level, err := strconv.ParseFloat(m.OutputName(output), 64)
		if err != nil || level <= 0 || level >= 1 {
			return nil
		}
		levels = append(levels, level)
	}
	slices.Sort(levels)
	return levels
}

// New checks the labels, and turns the margins into predictions.
func New(m *model.Model, margins []float32, truth Truth) (*Rows, error) {
	if !Takes(m) {
		return nil, fmt.Errorf("it needs a classifier or a regression with one label, and this is a %s model with %s",
			m.Objective.Name, spell.Count(m.Outputs(), "output"))
	}
	objective := task.Of(m.Objective.Name)
	r := &Rows{
		Classes: ClassNames(m), Levels: levelsOf(m), Outputs: m.Outputs(),
		Margins: margins, Values: slices.Clone(margins), threshold: m.Threshold,
	}
	r.hasProbabilities = r.Classes != nil && objective.HasProbabilities()
	switch {
	case r.hasProbabilities && r.Outputs > 1:
		task.Softmax.Apply(r.Values, r.Outputs)
	case r.hasProbabilities:
		task.Sigmoid.Apply(r.Values, 1)
	default:
		m.Transform(r.Values)
	}
	return r, r.take(m, truth)
}

// Ranked is New for any model with one output whose labels are 0 and 1. Only the order of its margins counts.
func Ranked(m *model.Model, margins []float32, truth Truth) (*Rows, error) {
	r := &Rows{Classes: []string{"0", "1"}, Outputs: 1, Margins: margins, Values: task.Step.Apply(slices.Clone(margins), 1)}
	return r, r.take(m, truth)
}

func (r *Rows) take(m *model.Model, truth Truth) (err error) {
	rows := len(r.Margins) / r.Outputs
	switch {
	case rows == 0:
		return errors.New("there are no rows")
	case len(truth.Labels) == 0:
		return errors.New("the dataset has no label")
	case len(truth.Labels) != rows:
		return fmt.Errorf("the dataset has %d labels a row, and this takes one", len(truth.Labels)/rows)
	case r.Classes == nil && truth.Classes != nil && len(m.Classes) == 0:
		return errors.New("the label is text, but the model predicts a number")
	}
	if at := slices.IndexFunc(r.Values, isNotFinite); at >= 0 {
		return fault.New("the prediction for row %d is %g", fault.Row(at/r.Outputs), r.Values[at])
	}
	r.Weights = slices.Repeat([]float64{1}, rows)
	for row, weight := range truth.Weights {
		r.Weights[row] = float64(weight)
	}
	if slices.Max(r.Weights) <= 0 {
		return errors.New("all rows have the weight 0")
	}
	r.Labels, err = r.labelsOf(m, truth)
	return err
}

func isNotFinite(value float32) bool {
	return math.IsNaN(float64(value)) || math.IsInf(float64(value), 0)
}

func (r *Rows) labelsOf(m *model.Model, truth Truth) ([]float64, error) {
	binary := r.Classes != nil && r.Outputs == 1
	signed := binary && !slices.ContainsFunc(truth.Labels, func(label float32) bool { return label != -1 && label != 1 })
	var codes []int
	if len(m.Classes) > 0 {
		for _, name := range truth.Classes {
			codes = append(codes, slices.Index(m.Classes, name))
		}
	}
	labels := make([]float64, len(truth.Labels))
	for row, given := range truth.Labels {
		label := float64(given)
		if codes != nil {
			label = float64(codes[int(given)])
		}
		switch {
		case codes != nil && label < 0 && r.Outputs == 1:
			return nil, fault.New("row %d has the label %q, which is not one of the model's classes", fault.Row(row), truth.Classes[int(given)])
		case codes != nil && label < 0:
			label = float64(len(r.Classes))
		case isNotFinite(given):
			return nil, fault.New("row %d has the label %g", fault.Row(row), label)
		case r.Classes == nil:
		case signed:
			label = max(label, 0)
		case label < 0, binary && label > 1, !binary && label != math.Floor(label):
			return nil, fault.New("row %d has the label %g, but the classes are 0 to %d", fault.Row(row), label, len(r.Classes)-1)
		default:
			label = min(label, float64(len(r.Classes)))
		}
		labels[row] = label
	}
	return labels, nil
}

// HasProbabilities reports whether Values are the probabilities of classes.
func (r *Rows) HasProbabilities() bool { return r.hasProbabilities }

// Threshold is the probability above which a row of two classes gets the second.
func (r *Rows) Threshold() float32 {
	if r.threshold == 0 {
		return task.DefaultThreshold
	}
	return r.threshold
}

// Row returns the predictions of one row.
func (r *Rows) Row(row int) []float32 { return r.Values[row*r.Outputs : (row+1)*r.Outputs] }

// Subset copies some of the rows.
func (r *Rows) Subset(rows []int) *Rows {
	part := *r
	part.Margins, part.Values, part.Labels, part.Weights = nil, nil, nil, nil
	for _, row := range rows {
		part.Margins = append(part.Margins, r.Margins[row*r.Outputs:(row+1)*r.Outputs]...)
		part.Values = append(part.Values, r.Row(row)...)
		part.Labels, part.Weights = append(part.Labels, r.Labels[row]), append(part.Weights, r.Weights[row])
	}
	return &part
}

// Probability is a row's predicted probability of a class.
func (r *Rows) Probability(row, class int) float64 {
	switch {
	case r.Outputs > 1:
		return float64(r.Row(row)[class])
	case class == 1:
		return float64(r.Values[row])
	}
	return 1 - float64(r.Values[row])
}

// Choice is the class that the model gives a row.
func (r *Rows) Choice(row int) int {
	values := r.Row(row)
	switch {
	case len(r.Classes) > 2, r.Outputs > 1 && r.threshold == 0:
		return slices.Index(values, slices.Max(values))
	case values[r.Outputs-1] > r.Threshold():
		return 1
	}
	return 0
}

// Share is how much of a row belongs to a class: 0 or 1, unless the label is a fraction.
func (r *Rows) Share(row, class int) float64 {
	label := r.Labels[row]
	switch {
	case r.Outputs > 1:
		return indicator(int(label) == class)
	case class == 1:
		return label
	}
	return 1 - label
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// mean weighs a value of each row.
func (r *Rows) mean(value func(row int) float64) float64 {
	var sum, total float64
	for row, weight := range r.Weights {
		if weight > 0 {
			sum, total = sum+float64(weight*value(row)), total+weight
		}
	}
	return sum / total
}

// ClassWeights sums the weights of the rows by label. Classes that the model lacks are left out.
func (r *Rows) ClassWeights() []float64 {
	sums := make([]float64, len(r.Classes)+1)
	r.eachLabel(func(_, class int, weight float64) { sums[class] += weight })
	return sums[:len(r.Classes)]
}

// eachLabel visits each row's class, or both classes of a row whose label is a fraction.
func (r *Rows) eachLabel(visit func(row, class int, weight float64)) {
	for row, label := range r.Labels {
		if label == math.Floor(label) {
			visit(row, int(label), r.Weights[row])
			continue
		}
		visit(row, 0, r.Weights[row]*(1-label))
		visit(row, 1, r.Weights[row]*label)
	}
}

// Confusion counts the rows by label and by [Rows.Choice]. A last class stands for those that the model lacks.
func (r *Rows) Confusion() *task.Confusion { return r.Count(task.NewConfusion(len(r.Classes) + 1)) }

// Count adds the rows to a matrix, and returns it.
func (r *Rows) Count(matrix *task.Confusion) *task.Confusion {
	r.eachLabel(func(row, class int, weight float64) { matrix.Add(class, r.Choice(row), weight) })
	return matrix
}
