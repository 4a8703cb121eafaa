// Package loss holds the objectives and metrics, bound to the labels of a dataset.
//
// Margins and gradients are stored output after output: entry output*rows + row.
package loss

import (
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/parallel"
)

// Gradient is the first and second derivative of the loss for one margin, row weight included.
type Gradient struct{ G, H float32 }

// Objective is a loss bound to the training labels.
type Objective interface {
	// Stored is the objective as the model file names it.
	Stored() model.Objective
	Outputs() int
	// BaseScore estimates the best constant for each output, on the scale of model.Model.BaseScore.
	BaseScore(pool *parallel.Pool) []float32
	// Gradients fills out. H is never negative.
	Gradients(pool *parallel.Pool, round int, margins []float32, out []Gradient) error
}

// Metric is a score bound to the labels of one dataset.
type Metric interface {
	Name() string
	HigherIsBetter() bool
	Score(pool *parallel.Pool, margins []float32) (float64, error)
}
