package main

import (
	"cmp"
	"io"
	"slices"
	"strconv"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table/csvtext"
	"github.com/coppice-ml/coppice/internal/task/scores"
	"github.com/coppice-ml/coppice/internal/text/spell"
)

// reports is true if the scores come from metric.Evaluate.
func (e *evaluation) reports() bool { return e.all || e.by != "" || e.importance }

func (e *evaluation) checkReport() error {
	switch {
	case e.byClass, e.importance && (e.all || e.by != ""):
		return usagef("give only one of --all or --by, --importance and --by-class")
	case e.importance && len(e.metrics) > 1:
		return usagef("--importance watches one --metric")
	case !e.importance && len(e.metrics) > 0:
		return usagef("--all and --by choose their own scores, and take no --metric")
	}
	return nil
}

// withRounds makes a count of rounds the one that a freshly loaded model predicts with.
func withRounds(m *model.Model, rounds int) *model.Model {
	if rounds != 0 {
		m.BestRounds = max(rounds, 0)
	}
	return m
}

// checkBy spells --by as the model does, since the reader matches names whatever their case. It refuses a column
// that has another role.
func (e *evaluation) checkBy(m *model.Model) error {
	if e.by == "" || slices.ContainsFunc(m.Features, func(f model.Feature) bool { return f.Name == e.by }) {
		return nil
	}
	isBy := func(name string) bool { return csvtext.Fold(name) == csvtext.Fold(e.by) }
	if at := slices.IndexFunc(m.Features, func(f model.Feature) bool { return isBy(f.Name) }); at >= 0 {
		e.by = m.Features[at].Name
		return nil
	}
	labels := e.labels
	if len(labels) == 0 {
		labels = m.Reading().Labels
	}
	switch {
	case slices.ContainsFunc(labels, isBy):
		return usagef("--by cannot be the label; --by-class has a row for each class")
	case isBy(e.table.Weight), isBy(e.table.Group):
		return usagef("--by cannot be the column of --weight or --group")
	}
	return nil
}

// readWithColumn reads a file for a model, and one more column unless that is a feature. The column is
// read as it is written, so that codes keep their zeros, unless it has too many numbers or dates to list.
func (r *reader) readWithColumn(path string, m *model.Model, name string) (*data.Dataset, error) {
	like := shapeOfModel(m)
	if name == "" || slices.ContainsFunc(m.Features, func(f model.Feature) bool { return f.Name == name }) {
		return r.readLabelled(path, like)
	}
	if slices.ContainsFunc(m.Features, func(f model.Feature) bool { return f.Name == "" }) {
		return nil, usagef("--by needs a model whose features have names")
	}
	extra := len(m.Features)
	like.features = slices.Concat(m.Features, shapeOfTexts([]string{name}).features)
	ds, err := r.readLabelled(path, like)
	if err != nil || len(ds.Features[extra].Categories) <= scores.MostValues || path == "-" {
		return ds, err
	}
	quiet := *r
	quiet.con, like.features[extra] = &console{out: io.Discard}, model.Feature{Name: name}
	if numbers, err := quiet.readLabelled(path, like); err == nil {
		return numbers, nil
	}
	return ds, nil
}

func (e *evaluation) writeReport(w io.Writer, m *model.Model, ds *data.Dataset) error {
	if e.importance {
		return e.writeImportance(w, m, ds)
	}
	report, err := metric.Evaluate(m, ds, metric.EvalOptions{By: e.by})
	if err != nil {
		return err
	}
	if report.Threshold != 0 {
		e.con.note("Rows with a probability above %s count as flagged", spell.Number(float64(report.Threshold), 4))
	}
	if e.by == "" {
		err = writeCSVRow(w, "metric", "value", "constant")
		for _, figure := range report.Scores {
			err = cmp.Or(err, writeCSVRow(w, figure.Name, ratio(figure.Value), ratio(figure.Constant)))
		}
		return err
	}
	line := func(name, rows string, figures []metric.Figure, cell func(metric.Figure) string) {
		cells := []string{name, rows}
		for _, figure := range figures {
			cells = append(cells, cell(figure))
		}
		err = cmp.Or(err, writeCSVRow(w, cells...))
	}
	value := func(f metric.Figure) string { return ratio(f.Value) }
	line(e.by, "rows", report.Scores, func(f metric.Figure) string { return f.Name })
	line("(all)", strconv.Itoa(report.Rows), report.Scores, value)
	line("(constant)", strconv.Itoa(report.Rows), report.Scores, func(f metric.Figure) string { return ratio(f.Constant) })
	for _, segment := range report.Segments {
		line(segment.Name, strconv.Itoa(segment.Rows), segment.Scores, value)
	}
	return err
}

func (e *evaluation) writeImportance(w io.Writer, m *model.Model, ds *data.Dataset) error {
	e.con.status("Shuffling the features")
	result, err := metric.PermutationImportance(m, ds, metric.PermutationOptions{Score: cmp.Or(e.metrics...)})
	e.con.clearStatus()
	if err != nil {
		return err
	}
	e.con.note("With no feature shuffled, %s is %s", result.Score.Name, score(result.Score.Value))
	err = writeCSVRow(w, "feature", "worse_by", "std")
	for _, feature := range result.Features {
		err = cmp.Or(err, writeCSVRow(w, feature.Name, exact(feature.Mean), exact(feature.StdDev)))
	}
	return err
}
