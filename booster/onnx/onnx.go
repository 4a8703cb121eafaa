// Package onnx writes models as ONNX files, for onnxruntime and the many places where that runs.
//
// # The graph
//
// [Save] and [Write] make a graph with one float32 input, "input", of a row for each case and a
// column for each feature, in the model's order. NaN is a missing value, and a category is its
// position in the feature's list. The outputs are "prediction" and "margin", with the columns that
// [model.Value] and [model.Margin] have.
//
// The file's metadata has the objective and, as JSON, "feature_names", "categories" (a list of
// names, or null, for each feature), "kinds" (each feature's [model.Kind]), "prediction_names"
// and, for a classifier, "classes".
//
// The operators are those of opset 13, and TreeEnsembleRegressor of ai.onnx.ml's opset 3.
package onnx

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/sys/atomicfile"
	"github.com/coppice-ml/coppice/internal/table/quantity"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
)

// Options adjusts what is written. The zero value gives the model as it predicts by default.
type Options struct {
	// Rounds is how many rounds to write, or [model.AllRounds]. 0 means the best rounds if the model
	// stopped early, and otherwise all.
	Rounds int
}

// Save writes a model to a file. If it fails, a file that was there before is untouched.
func Save(path string, m *model.Model, opts Options) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, m, opts) })
}

// Write writes a model as ONNX. Equal models give equal bytes.
func Write(w io.Writer, m *model.Model, opts Options) error {
	if err := m.Validate(); err != nil {
		return err
	}
	count, err := m.TreeCount(opts.Rounds)
	if err != nil {
		return err
	}
	if columns := m.Reading().BaseMargin; len(columns) > 0 {
		return fmt.Errorf("the model starts from the base margins in %q, which the ONNX graph has no input for", columns)
	}
	predictions, err := m.ColumnNames(model.PredictOptions{})
	if err != nil {
		return err
	}
	g := &graph{}
	tests := planCategories(len(m.Features), m.Trees[:count])
	trees := newEnsemble(m.BaseMargins(), tests)
	for i := range m.Trees[:count] {
		trees.addTree(&m.Trees[i])
		if trees.size() > maxFileBytes {
			return errTooLarge
		}
	}
	g.addNode("ai.onnx.ml", "TreeEnsembleRegressor", []string{tests.addColumns(g, blankMarkers(g, m, "input"))}, []string{"margin"}, trees.attributes()...)
	prediction, err := addLink(g, m, "margin")
	if err != nil {
		return err
	}
	g.addNode("", "Identity", []string{prediction}, []string{"prediction"})
	g.addInput("input", len(m.Features))
	g.addOutput("prediction", len(predictions))
	g.addOutput("margin", m.Outputs())

	file := g.file(metadata(m, predictions))
	if len(file) > maxFileBytes {
		return errTooLarge
	}
	_, err = w.Write(file)
	return err
}

// maxFileBytes is the most that Protocol Buffers can read.
const maxFileBytes = math.MaxInt32

var errTooLarge = fmt.Errorf("the model takes more than the %d bytes that an ONNX file can have; write fewer rounds", maxFileBytes)

func metadata(m *model.Model, predictions []string) (pairs [][2]string) {
	add := func(key string, value any) {
		text, _ := json.Marshal(value) // lists of strings cannot fail
		pairs = append(pairs, [2]string{key, string(text)})
	}
	names, categories := make([]string, len(m.Features)), make([][]string, len(m.Features))
	kinds := make([]model.Kind, len(m.Features))
	for i := range m.Features {
		names[i], categories[i], kinds[i] = m.FeatureName(i), m.Features[i].Categories, m.Features[i].Kind
	}
	pairs = append(pairs, [2]string{"objective", m.Objective.Name})
	add("feature_names", names)
	add("categories", categories)
	add("kinds", kinds)
	add("prediction_names", predictions)
	if classes := scores.ClassNames(m); classes != nil {
		add("classes", classes)
	}
	return pairs
}

// blankMarkers turns the numbers that meant a missing value in training, such as -999, into NaN.
func blankMarkers(g *graph, m *model.Model, input string) string {
	nan := float32(math.NaN())
	missing := m.Reading().Missing
	numbers := quantity.Markers(missing)
	// Each layer has one marker for each feature, or NaN, which equals nothing.
	var layers [][]float32
	for i, feature := range m.Features {
		if feature.Categorical {
			continue
		}
		for at, marker := range slices.Concat(numbers, quantity.MarkersOfKind(quantity.Kind(feature.Kind), feature.DateOrder, missing)) {
			if at == len(layers) {
				layers = append(layers, slices.Repeat([]float32{nan}, len(m.Features)))
			}
			layers[at][i] = marker
		}
	}
	for _, markers := range layers {
		input = g.op("Where", g.op("Equal", input, g.floats(markers...)), g.floats(nan), input)
	}
	return input
}

// addLink adds what [model.Model.Transform] does, and returns the name of its result.
func addLink(g *graph, m *model.Model, margin string) (string, error) {
	outputs, link := int64(m.Outputs()), task.Of(m.Objective.Name).ModelLink(m.Attributes)
	if task.LogsLabel(m.Attributes) {
		margin = g.op("Sub", g.op("Exp", margin), g.floats(1))
	}
	switch link {
	case task.Identity, task.ExpMinusOne:
		return margin, nil
	case task.Sigmoid:
		// onnxruntime's own Sigmoid is a polynomial that rounds small probabilities to 0.
		return g.op("Reciprocal", g.op("Add", g.op("Exp", g.op("Neg", margin)), g.floats(1))), nil
	case task.Exp:
		return g.op("Exp", margin), nil
	case task.Softplus:
		return g.op("Softplus", margin), nil
	case task.SignedSquare:
		return g.op("Mul", margin, g.op("Abs", margin)), nil
	case task.Softmax:
		return g.op("Softmax", margin), nil
	case task.Step:
		return g.cast(g.op("Greater", margin, g.floats(0)), float32Type), nil
	case task.Argmax:
		return g.cast(g.opWith("ArgMax", []string{margin}, intAttribute("axis", 1)), float32Type), nil
	case task.Sorted, task.SortedExpMinusOne:
		sorted := g.newName()
		g.addNode("", "TopK", []string{margin, g.ints(outputs)}, []string{sorted, g.newName()}, intAttribute("largest", 0))
		return sorted, nil
	case task.Cumulative:
		isFirst := make([]float32, outputs)
		isFirst[0] = 1
		steps := g.op("Where", g.cast(g.floats(isFirst...), boolType), margin, g.op("Softplus", margin))
		return g.op("CumSum", steps, g.scalar(1)), nil
	}
	return "", fmt.Errorf("the link of objective %s has no form in ONNX", m.Objective.Name)
}
