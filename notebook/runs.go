package notebook

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/internal/text/bytesize"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/search"
	"github.com/coppice-ml/coppice/notebook/internal/store"
	"github.com/coppice-ml/coppice/notebook/internal/view"
	"github.com/coppice-ml/coppice/viz"
)

// Runs are shown as a table of their scores and parameters, with their curves overlaid:
//
//	notebook.Show(notebook.Runs{shallow, deep})
type Runs []*Run

// Stored returns all the runs in the store, newest first. [StoredResults] has the other kinds of work too.
func Stored() Runs {
	runs := Runs{}
	for _, record := range listStored(store.Training) {
		runs = append(runs, &Run{job: storedJob(record)})
	}
	return runs
}

// Named returns the runs with this name. If there are none, it shows a notice.
func (runs Runs) Named(name string) Runs {
	return named(runs, name, func(r *Run) string {
		switch {
		case r.recipe != nil:
			return r.recipe.opts.Name
		case r.job.record != nil:
			return r.job.record.Name
		}
		return ""
	})
}

// Delete removes all these runs from the store, as [Run.Delete] does.
func (runs Runs) Delete() {
	jobs := make([]*job, len(runs))
	for i, r := range runs {
		jobs[i] = &r.job
	}
	deleteJobs(jobs...)
}

func (runs Runs) view() (view.View, error) {
	if len(runs) == 0 {
		return view.Stack(view.Footnote("There are no runs."), runs.otherKinds()), nil
	}
	if slices.Contains(runs, nil) {
		return view.View{}, errors.New("one of the runs is nil")
	}
	var rows [][]view.Cell
	var scored []*store.Record
	for i, run := range runs[:min(len(runs), maxRows)] {
		record, err := run.job.resultFor(listing)
		if err != nil {
			return view.View{}, err
		}
		labelled := *record
		labelled.Name = cmp.Or(record.Name, fmt.Sprint("run ", i+1))
		rows = append(rows, runRow(&labelled))
		if len(record.History.Curves) > 0 {
			scored = append(scored, &labelled)
		}
	}
	headings := []string{"run", "state", "rounds", "the model's score", "time", "peak memory", "device", "saved", "parameters", "data"}
	header := view.Header{Title: spell.Count(len(runs), "run")}
	if last := len(headings) - 1; !slices.ContainsFunc(rows, func(row []view.Cell) bool { return row[last].Text != rows[0][last].Text }) {
		header.Aside, headings = rows[0][last].Text, headings[:last]
	}
	return view.Card(header, view.Table(headings, rows), moreRows(len(rows), len(runs)), comparabilityNotice(scored), overlay(scored), runs.otherKinds()), nil
}

// otherKinds tells a reader of the stored runs that the store has more.
func (runs Runs) otherKinds() view.View {
	if slices.ContainsFunc(runs, func(r *Run) bool { return r.recipe != nil }) {
		return view.Stack()
	}
	for kind := range kinds {
		if kind == store.Training {
			continue
		}
		if records, _ := theStore().List(kind, ""); len(records) > 0 {
			return view.Footnote("The store has other work too, such as cross-validations, searches or Auto: notebook.StoredResults() lists it.")
		}
	}
	return view.Stack()
}

// comparabilityNotice warns of scores that come from different rows.
func comparabilityNotice(records []*store.Record) view.View {
	var groups [][]*store.Record
	unknown := false
	for _, record := range records {
		unknown = unknown || record.ScoredOn == ""
		at := slices.IndexFunc(groups, func(group []*store.Record) bool {
			return cmp.Or(group[0].ScoredOn, group[0].Family) == cmp.Or(record.ScoredOn, record.Family)
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], record)
	}
	switch {
	case len(groups) < 2:
		return view.Stack()
	case unknown:
		return view.Notice(view.Warn, "An earlier release stored some of these runs without noting the rows that they were scored on, so their scores may not be comparable.")
	}
	text := "These runs were scored on different data. Compare scores only within a line:"
	seen := map[string]bool{}
	for _, group := range groups {
		var names []string
		for _, record := range group {
			names = append(names, record.Name)
		}
		text += "\n" + strings.Join(names, ", ")
		switch rows := group[0].ScoredName; {
		case seen[rows]:
			text += " on other data that is also named " + rows
		case rows != "":
			text, seen[rows] = text+" on "+rows, true
		}
	}
	return view.Notice(view.Warn, text)
}

func overlay(records []*store.Record) view.View {
	const mostCurves = 16
	if len(records) < 2 {
		return view.Stack()
	}
	var curves []viz.Run
	for _, record := range records[:min(len(records), mostCurves)] {
		curves = append(curves, viz.Run{Name: record.Name, History: record.History})
	}
	chart := view.Chart(viz.CompareCurves(curves...).WithSize(fullWidth, 0))
	if len(records) > mostCurves {
		return view.Stack(chart, view.Footnote(fmt.Sprintf("The chart has the first %d runs. Show a slice, such as runs[%[1]d:], for the others.", mostCurves)))
	}
	return chart
}

func runRow(record *store.Record) []view.Cell {
	rounds := spell.Whole(record.Done)
	if record.Ending != booster.Finished {
		rounds += " of " + spell.Whole(record.Total)
	}
	return []view.Cell{
		{Text: record.Name, Strong: true}, {Text: state(record).Badge, Strong: !record.Complete()},
		{Text: rounds, Number: true}, {Text: scoreText(record)}, {Text: spell.Duration(record.Elapsed), Number: true},
		{Text: bytesize.Format(record.History.Memory.Peak), Number: true}, {Text: record.History.Device},
		{Text: savedText(record)}, {Text: paramsText(record)}, {Text: record.Dataset},
	}
}

// scoreText is the model's own score for a run and for Auto, and the best one for other work.
func scoreText(record *store.Record) string {
	curve := watched(record.History)
	if len(record.Trials) > 0 {
		curve = record.Trials[ranking(record.Trials)[0]].Curve
	}
	value, round := search.Best(curve)
	name := curve.Dataset + " " + curve.Metric + " "
	switch {
	case round == 0:
		return ""
	case record.Kind == store.Blend:
		return name + view.Number(value)
	case record.Kind != store.Training:
		return "best " + name + view.Number(value)
	}
	return name + view.Number(modelScore(record.History))
}

func paramsText(record *store.Record) string {
	return strings.Join(append([]string{cmp.Or(search.Setting(chosenParams(record)).String(), "the defaults")}, record.Steering...), "; ")
}
