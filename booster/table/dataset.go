package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	pipeline "github.com/coppice-ml/coppice/internal/table"
	"github.com/coppice-ml/coppice/internal/table/frame"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
)

// Dataset turns the columns into features and labels, as reading them from a file would. The options say which
// column plays which part. Those marked by [Table.IDs] go beside the features, and the table's warnings come along.
func (t *Table) Dataset(opts data.TableOptions) (*data.Dataset, error) {
	f, err := t.get()
	if err != nil {
		return nil, err
	}
	d, err := pipeline.FromFrame(f, pipeline.Options(opts))
	return (*data.Dataset)(d), err
}

// Predict adds a model's predictions, in the columns that [model.Model.ColumnNames] names, and its warnings.
// The values of a classifier are followed by predicted_class, which goes by the model's threshold.
func (t *Table) Predict(m *model.Model, opts model.PredictOptions) *Table {
	return t.then("Predict", func(f *frame.Frame) (*frame.Frame, error) {
		if m == nil {
			return nil, errNoModel
		}
		d, err := done(f, nil).Dataset(data.TableOptions{Features: m.Features, Threads: opts.Threads})
		if err != nil {
			return nil, err
		}
		read := *f
		read.Warnings = d.Warnings
		return withPredictions(&read, m, d, opts)
	})
}

var errNoModel = errors.New("the model is nil")

// WritePredictions writes a CSV file of the ids of a dataset's rows, and the model's predictions for them. It returns
// warnings, such as of unseen categories. The dataset must come from a table with [Table.IDs], or be a part of one that did.
func WritePredictions(path string, m *model.Model, d *data.Dataset, opts model.PredictOptions) (warnings []string, err error) {
	if m == nil {
		return nil, errNoModel
	}
	var ids *frame.Frame
	if d != nil {
		ids, _ = d.IDs.(*frame.Frame)
	}
	if ids == nil || ids.Rows != d.Rows() {
		return nil, errors.New("the dataset has no ids for its rows: mark their columns with Table.IDs before the table becomes a dataset")
	}
	predicted := done(withPredictions(&frame.Frame{Columns: ids.Columns}, m, d, opts))
	return predicted.Warnings(), predicted.WriteCSV(path)
}

func withPredictions(f *frame.Frame, m *model.Model, d *data.Dataset, opts model.PredictOptions) (*frame.Frame, error) {
	names, err := m.ColumnNames(opts)
	if err != nil {
		return nil, err
	}
	p, err := m.Predict(d, opts)
	if err != nil {
		return nil, err
	}
	columns := slices.Clone(f.Columns)
	objective := task.Of(m.Objective.Name)
	classes := scores.ClassNames(m)
	classifies := opts.Output == model.Value && classes != nil
	for col, name := range names {
		if !classifies || objective.Link != task.Argmax {
			columns = append(columns, predictedNumbers(p, col).Named(name))
		}
	}
	if classifies {
		chosen := make([]string, p.Rows)
		for row := range chosen {
			chosen[row] = classes[m.Class(p.Row(row))]
		}
		columns = append(columns, columnOf(frame.Text, p.Rows, chosen).Named("predicted_class"))
	}
	predicted, err := assemble(f, columns)
	if err != nil {
		return nil, fmt.Errorf("%w; rename or drop the one that is there", err)
	}
	predicted.Warnings = slices.Concat(f.Warnings, p.Warnings)
	for _, unseen := range p.Unseen {
		predicted.Warnings = append(predicted.Warnings, unseen.String())
	}
	return predicted, nil
}

// predictedNumbers widens each float32 by its shortest digits, so that 0.1 is not written as 0.10000000149011612.
func predictedNumbers(p *model.Predictions, col int) *frame.Column {
	c := frame.New(frame.Info{Kind: frame.Number}, p.Rows)
	frame.Spread(p.Rows, func(from, to int) {
		var digits []byte
		for row := from; row < to; row++ {
			digits = strconv.AppendFloat(digits[:0], float64(p.Values[row*p.Cols+col]), 'e', -1, 32)
			c.Floats[row], _ = strconv.ParseFloat(string(digits), 64) // It reads all that AppendFloat writes.
		}
	})
	return c
}
