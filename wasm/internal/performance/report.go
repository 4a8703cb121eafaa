// Package performance sums up how well a model does on labelled rows, for the exporter and for a file that
// is dropped on the page. The arithmetic is that of internal/task/scores. This package chooses the groups
// of rows, since a summary that is sent to others must not single out any row.
package performance

import (
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/task/scores"
)

const (
	// LeastRows is the size of the smallest group that a report describes.
	LeastRows = 10
	// TooFewRows is the Problem of a report on fewer.
	TooFewRows = "there are so few rows that scores would give them away"
	// SegmentedFeatures is how many of the most important features get scores by segment.
	SegmentedFeatures = 6
	// mostMatrixClasses is the most classes whose confusion matrix can be read.
	mostMatrixClasses = 15
)

// Input is labelled rows with the model's margins for them.
type Input struct {
	Margins []float32
	scores.Truth
	// X has the rows in the model's order and codes, and By the features to divide them by.
	X  model.Matrix
	By []int32
	// Shown is set if the reader has these rows anyway. The curves may then be as fine as single rows.
	Shown bool
}

// Report is described for JavaScript in page/performancetypes.js. What does not apply to a model is empty.
type Report struct {
	Rows     int
	Weighted bool
	// Origin is what is known of the rows' part in training.
	Origin string
	// Problem says why there is nothing else.
	Problem string
	Scores  []scores.Score
	Classes []Class
	// Cuts ascend, and Chosen is the one at the model's own threshold.
	Cuts      []Cut
	Chosen    int
	Roc, Lift scores.Curve
	Bands     []Band
	Residuals Histogram
	// Promised is the share of the labels that a model of quantiles should cover, and otherwise 0.
	Promised   float64
	Breakdowns []Breakdown
}

// Class is a row of the confusion matrix.
type Class struct {
	Name                      string
	Weight, Precision, Recall float64
	// Chosen has the weight of its rows by the class that the model chose, unless there are too many classes.
	Chosen []float64
}

// New reports on a model that scores.Takes.
func New(m *model.Model, in Input) (*Report, error) {
	all, err := scores.New(m, in.Margins, in.Truth)
	if err != nil {
		return nil, err
	}
	// A row without weight must not make a group seem larger.
	var counted []int
	for row, weight := range all.Weights {
		if weight > 0 {
			counted = append(counted, row)
		}
	}
	rows := all.Subset(counted)
	r := &Report{Rows: len(counted), Weighted: in.Weights != nil}
	if len(counted) < LeastRows && !in.Shown {
		r.Problem = TooFewRows
		return r, nil
	}
	r.Scores, r.Classes = rows.Scores(), classesOf(rows, len(m.Classes) > 0)
	r.addCurves(rows, in.Shown)
	columns, overlaps := scan(m, in, counted, rows.Weights)
	if overlaps {
		r.Origin = Resembling
	}
	for i, feature := range in.By {
		if segments := segmentsOf(rows, &m.Features[feature], columns[i]); len(segments) > 1 {
			r.Breakdowns = append(r.Breakdowns, Breakdown{int(feature), segments})
		}
	}
	return r, nil
}

// scan reads the counted rows once. It returns their columns of in.By, and whether they look like training rows.
func scan(m *model.Model, in Input, counted []int, weights []float64) (columns [][]float32, overlaps bool) {
	columns = make([][]float32, len(in.By))
	buffer := make([]float32, len(m.Features))
	trees := newLeafCounts(m)
	for i, row := range counted {
		values := in.X.ReadRows(row, 1, buffer)
		for _, leaves := range trees {
			leaves.add(values, weights[i])
		}
		for at, feature := range in.By {
			columns[at] = append(columns[at], values[feature])
		}
	}
	for _, leaves := range trees {
		overlaps = overlaps || leaves.tooClose(len(counted))
	}
	return columns, overlaps
}

func classesOf(rows *scores.Rows, named bool) (classes []Class) {
	if rows.Classes == nil {
		return nil
	}
	matrix := rows.Confusion()
	for class, weight := range matrix.Labelled {
		c := Class{Name: "(unknown to the model)", Weight: weight, Precision: matrix.Precision(class), Recall: matrix.Recall(class)}
		switch known := class < len(rows.Classes); {
		case known && named:
			c.Name = rows.Classes[class]
		case known:
			c.Name = "label " + rows.Classes[class]
		case weight == 0:
			return classes
		}
		if len(rows.Classes) <= mostMatrixClasses {
			c.Chosen = matrix.Row(class)[:len(rows.Classes)]
		}
		classes = append(classes, c)
	}
	return classes
}
