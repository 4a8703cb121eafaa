package explore

import (
	"fmt"
	"slices"

	"github.com/coppice-ml/coppice/booster/model"
)

// partNodes is about how many nodes one call explains. It keeps the wait for any other answer short.
const partNodes = 100_000

// Query is a row to ask about.
type Query struct {
	// Row is in the model's order and category codes.
	Row []float32
	// Start replaces the base score unless it is empty.
	Start []float32
	// AllRounds also uses the rounds after the best one.
	AllRounds bool
}

// Outcomes holds predictions and margins, row after row.
type Outcomes struct {
	Values, Margins []float32
}

// Prediction is the outcome for one row, and how it came about.
type Prediction struct {
	Values, Margins []float32
	// Leaves holds the row's leaf in every tree, and Running its margins at the start and after
	// every round, whether or not the query uses them all.
	Leaves  []int32
	Running []float32
}

// Explanation holds the SHAP values of one part of a model; those of all its parts add up.
type Explanation struct {
	// Contribs holds, for each output, one value per feature and then the bias.
	Contribs []float32
	Parts    int
}

// rows repeats a query's row.
func (e *Explorer) rows(q Query, count int) (*table, error) {
	if len(q.Row) != len(e.model.Features) {
		return nil, fmt.Errorf("the row has %d values for %d features", len(q.Row), len(e.model.Features))
	}
	rows := &table{width: len(q.Row), values: slices.Repeat(q.Row, count)}
	if len(q.Start) > 0 {
		rows.starts = slices.Repeat(q.Start, count)
	}
	return rows, nil
}

func predict(m *model.Model, rows *table, output model.Output, allRounds bool) ([]float32, error) {
	options := model.PredictOptions{Output: output, Threads: 1}
	if allRounds {
		options.Rounds = model.AllRounds
	}
	predictions, err := m.Predict(rows, options)
	if err != nil {
		return nil, err
	}
	return predictions.Values, nil
}

func (e *Explorer) outcomes(rows *table, allRounds bool) (*Outcomes, error) {
	values, err := predict(e.model, rows, model.Value, allRounds)
	if err != nil {
		return nil, err
	}
	margins, err := predict(e.model, rows, model.Margin, allRounds)
	return &Outcomes{Values: values, Margins: margins}, err
}

// Predict predicts one row.
func (e *Explorer) Predict(q Query) (*Prediction, error) {
	rows, err := e.rows(q, 1)
	if err != nil {
		return nil, err
	}
	outcomes, err := e.outcomes(rows, q.AllRounds)
	if err != nil {
		return nil, err
	}
	margins := slices.Clone(e.model.BaseMargins())
	copy(margins, q.Start)
	p := &Prediction{Values: outcomes.Values, Margins: outcomes.Margins, Running: slices.Clone(margins)}
	for _, end := range e.model.RoundEnds {
		for t := len(p.Leaves); t < end; t++ {
			tree := &e.model.Trees[t]
			leaf := tree.Leaf(q.Row)
			p.Leaves = append(p.Leaves, int32(leaf))
			for output := range margins {
				margins[output] += tree.LeafValue(leaf, output)
			}
		}
		p.Running = append(p.Running, margins...)
	}
	return p, nil
}

// Sweep predicts a row once for each of several values of one feature.
func (e *Explorer) Sweep(q Query, feature int, points []float32) (*Outcomes, error) {
	if err := checkIndex("feature", feature, len(e.model.Features)); err != nil {
		return nil, err
	}
	rows, err := e.rows(q, len(points))
	if err != nil {
		return nil, err
	}
	for i, point := range points {
		rows.values[i*rows.width+feature] = point
	}
	return e.outcomes(rows, q.AllRounds)
}

// Explain gives the SHAP values of one part of the model. All but very large models have one part.
func (e *Explorer) Explain(q Query, part int) (*Explanation, error) {
	parts, err := e.partsOf(q.AllRounds)
	if err != nil {
		return nil, err
	}
	if err := checkIndex("part", part, len(parts)); err != nil {
		return nil, err
	}
	if part > 0 {
		// The first part's bias already holds the starting margin.
		q.Start = make([]float32, e.model.Outputs())
	}
	rows, err := e.rows(q, 1)
	if err != nil {
		return nil, err
	}
	contribs, err := predict(parts[part], rows, model.Contribs, q.AllRounds)
	return &Explanation{Contribs: contribs, Parts: len(parts)}, err
}

// partsOf divides the rounds in use into models of whole rounds.
func (e *Explorer) partsOf(allRounds bool) ([]*model.Model, error) {
	m := e.model
	rounds := m.Rounds()
	if !allRounds && m.BestRounds > 0 {
		rounds = m.BestRounds
	}
	if parts, ok := e.parts[rounds]; ok {
		return parts, nil
	}
	var parts []*model.Model
	first, tree, nodes := 0, 0, 0
	for round, end := range m.RoundEnds[:rounds] {
		for ; tree < end; tree++ {
			nodes += len(m.Trees[tree].Nodes)
		}
		if nodes < partNodes && round+1 < rounds {
			continue
		}
		part, err := m.Slice(first, round+1)
		if err != nil {
			return nil, err
		}
		parts, first, nodes = append(parts, part), round+1, 0
	}
	if len(parts) <= 1 {
		parts = []*model.Model{m}
	}
	e.parts[rounds] = parts
	return parts, nil
}
