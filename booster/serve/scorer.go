package serve

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
	"github.com/coppice-ml/coppice/internal/text/suggest"
)

// Options adjusts a [Scorer]. The zero value suits most services.
type Options struct {
	// AllowAbsent takes a feature that a request leaves out as a missing value, with a warning. Otherwise
	// that is an error, and a request says null or "" for a missing value.
	AllowAbsent bool
	// Strict makes every warning an error.
	Strict bool
	// Output names the one of [Scorer.Outputs] that a result's Value and Reasons are about. The default is
	// the predicted one of several classes, the middle one of several quantiles, and otherwise the first.
	Output string
}

// Scorer is a model that is prepared for requests. It is safe for concurrent use.
type Scorer struct {
	model   *model.Model
	opts    Options
	reader  *table.RequestReader
	names   fieldNames
	link    task.Link
	classes []string
	// output is the one to report, or predictedClass.
	output int
	// requests holds *request.
	requests sync.Pool
}

const predictedClass = -1

// Result is the answer to one request.
type Result struct {
	// Value is the prediction, such as a probability. [Options.Output] says which, if there are several.
	Value float32 `json:"value"`
	// Class is a classifier's decision, by the model's Threshold if it has one.
	Class string `json:"class,omitempty"`
	// Values has all the predictions, as [model.Model.Predict] gives them for a row.
	Values []float32 `json:"values"`
	// Reasons has one entry for each field, the strongest first. With Baseline, their effects add up to the
	// margin: for a probability, its log-odds. Only Explain and ExplainJSON set these two.
	Reasons  []Reason `json:"reasons,omitempty"`
	Baseline float32  `json:"baseline,omitempty"`
	// Warnings says what was assumed, such as that an unseen category is a missing value. Pass them on or log them.
	Warnings []string `json:"warnings,omitempty"`
}

// Reason is what one field did to a prediction.
type Reason struct {
	Field string `json:"field"`
	// Value is the field's value as the request had it. It is empty for null.
	Value string `json:"value"`
	// Effect is the SHAP value.
	Effect float32 `json:"effect"`
}

// Load prepares the model in a file.
func Load(path string, opts Options) (*Scorer, error) {
	m, err := model.Load(path)
	if err != nil {
		return nil, err
	}
	return New(m, opts)
}

// New prepares a model, which must not change afterwards.
func New(m *model.Model, opts Options) (*Scorer, error) {
	if m == nil {
		return nil, errors.New("there is no model to serve")
	}
	// This checks the model, and spares the first request the work of laying out its trees.
	if _, err := m.PredictRow(nil, make([]float32, len(m.Features)), model.PredictOptions{}); err != nil {
		return nil, err
	}
	reader, err := table.NewRequestReader(m)
	if err != nil {
		return nil, err
	}
	objective := task.Of(m.Objective.Name)
	s := &Scorer{model: m, opts: opts, reader: reader, link: objective.ModelLink(m.Attributes), classes: scores.ClassNames(m)}
	s.names, err = newFieldNames(reader.Fields)
	if err != nil {
		return nil, err
	}
	switch {
	case opts.Output != "":
		s.output = slices.Index(s.Outputs(), opts.Output)
		if s.output < 0 {
			return nil, fmt.Errorf("the model has no output %q%s", opts.Output, suggest.Hint(opts.Output, s.Outputs()))
		}
	case objective.Kind == task.Multiclass:
		s.output = predictedClass
	case objective.Link == task.Sorted:
		s.output = m.Outputs() / 2
	}
	return s, nil
}

// Model returns the model that the scorer was prepared for.
func (s *Scorer) Model() *model.Model { return s.model }

// Fields lists what a request must have: the columns of the features, and any of base margins.
func (s *Scorer) Fields() []string { return slices.Clone(s.reader.Fields) }

// Outputs names the outputs as [model.Model.OutputName] does.
func (s *Scorer) Outputs() []string {
	names := make([]string, s.model.Outputs())
	for output := range names {
		names[output] = s.model.OutputName(output)
	}
	return names
}

// Predict answers a request. A value is a string, which is read as a cell of the training file was, or a number,
// a bool, a time.Time, a time.Duration, a json.Number, one of database/sql's Null types, or a pointer to one of these.
// nil is a missing value.
func (s *Scorer) Predict(fields map[string]any) (Result, error) { return s.fromMap(fields, false) }

// Explain is Predict with the reasons.
func (s *Scorer) Explain(fields map[string]any) (Result, error) { return s.fromMap(fields, true) }

// PredictJSON is Predict for a JSON object.
func (s *Scorer) PredictJSON(object []byte) (Result, error) { return s.fromJSON(object, false) }

// ExplainJSON is PredictJSON with the reasons.
func (s *Scorer) ExplainJSON(object []byte) (Result, error) { return s.fromJSON(object, true) }

func (s *Scorer) fromMap(fields map[string]any, explain bool) (Result, error) {
	r := s.newRequest()
	defer s.release(r)
	r.addMap(fields)
	return s.answer(r, explain)
}

func (s *Scorer) fromJSON(object []byte, explain bool) (Result, error) {
	r := s.newRequest()
	defer s.release(r)
	if err := r.addJSON(object); err != nil {
		return Result{}, err
	}
	return s.answer(r, explain)
}
