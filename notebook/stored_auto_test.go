package notebook

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/booster/table"
)

// rowsInOrder has an id column "day" that is no feature, and that rises or falls with the rows.
func rowsInOrder(step int) *Data {
	type sale struct{ Day, Price, Units int }
	var sales []sale
	for row := range 60 {
		sales = append(sales, sale{row * step, row % 7, 100 + row%7 + row/30})
	}
	return FromTable(table.FromStructs(sales).IDs("Day"), data.TableOptions{Label: "Units"})
}

// laterCells describes the records that the second release added, with every part that their keys can have.
type laterCells struct {
	together, ordered *AutoRun
	cv                *CV
	search            *Search
}

func describeLaterSamples(rounds int) laterCells {
	homes := make([]int64, 60)
	for row := range homes {
		homes[row] = int64(row / 2)
	}
	cv := func(rounds int) *CV {
		return CrossValidate(rowsInOrder(1), booster.Params{MaxDepth: new(2)}, booster.CVOptions{Folds: 2, Rounds: rounds, OrderBy: "Day"})
	}
	return laterCells{
		together: Auto(sampleRows(), AutoOptions{Name: "together", Params: booster.Params{Objective: "reg:squarederror", Seed: new(0)}, Effort: booster.LowEffort, MaxModelBytes: 16_000, KeepTogether: homes}),
		ordered:  Auto(sampleRows(), AutoOptions{Params: booster.Params{Objective: "reg:squarederror"}, MaxModelBytes: 16_000, OrderBy: "size <m>"}),
		cv:       cv(rounds),
		search:   cv(3).GridSearch(Space{"eta": {0.1, 0.5}}),
	}
}

// Users have stores like the sample. If this fails, a key or a record has changed: mend the code and not the sample.
func TestTheSampleOfAutoAndFoldsIsFoundAndContinued(t *testing.T) {
	sample := Must(filepath.Abs("testdata/store-auto"))
	newFolder(t)
	if _, err := os.Stat(sample); err != nil && *writeSamples {
		s := describeLaterSamples(3)
		inCell(t, func() { Show(s.together, s.ordered, s.cv, s.search) })
		for _, path := range append(Must(filepath.Glob(".coppice/*/*.lock")), ".coppice/v1/.gitignore") {
			check(os.Remove(path))
		}
		check(os.CopyFS(sample, os.DirFS(".coppice")))
		check(os.RemoveAll(".coppice"))
	}
	check(os.CopyFS(".coppice", os.DirFS(sample)))

	s := describeLaterSamples(3)
	for name, stored := range map[string]any{"Auto": s.together, "Auto in order": s.ordered, "cross-validation": s.cv, "search": s.search} {
		if inCell(t, func() { Show(stored) }).trained() {
			t.Errorf("the %s was not found", name)
		}
	}
	inCell(t, func() {
		report := s.together.Report()
		if len(report.Members) != 2 || report.Members[0].Params.Eta == nil || report.Params.Seed == nil || !(report.Score < report.ConstantScore) {
			t.Errorf("the report is %+v", report)
		}
		if values := Must(s.ordered.Model().Predict(sampleRows(), model.PredictOptions{})).Values; values[59] <= values[0] {
			t.Errorf("the model predicts %v", values)
		}
		Show(StoredResults(), s.search.Trials())
		for _, result := range StoredResults() {
			Show(result)
		}
	}).mustShow(t, "4 results", "together", "2 folds in the order of Day", "the best trial: eta 0.5")

	longer := describeLaterSamples(5).cv
	inCell(t, func() {
		before, after := Must(s.cv.job.result()).Folds[0].History.Times, Must(longer.job.result()).Folds[0].History.Times
		if !slices.Equal(after[:3], before) {
			t.Errorf("the rounds that ended at %v went on as %v", before, after)
		}
		direct := Must(booster.CrossValidate(t.Context(), rowsInOrder(1).Dataset(), booster.Params{MaxDepth: new(2)}, booster.CVOptions{Folds: 2, Rounds: 5, OrderBy: "Day"}))
		if !reflect.DeepEqual(longer.Curves(), direct.Curves) {
			t.Errorf("the curves are %v, want %v", longer.Curves(), direct.Curves)
		}
	})
}

func TestAnotherOrderInAnIDColumnTrainsAnew(t *testing.T) {
	newFolder(t)
	for _, step := range []int{1, -1} {
		folds := CrossValidate(rowsInOrder(step), booster.Params{}, booster.CVOptions{Folds: 2, Rounds: 2, OrderBy: "Day"})
		if !inCell(t, func() { Show(folds) }).trained() {
			t.Errorf("days in steps of %d got the result of others", step)
		}
	}
}

func TestMoreRoundsWithLabelStatisticsEqualAnUnbrokenRun(t *testing.T) {
	newFolder(t)
	params := booster.Params{CatStatsFrom: new(2)}
	var run *Run
	for _, rounds := range []int{3, 6} {
		run = penguinRun(params, Options{Rounds: rounds})
		inCell(t, func() { Show(run, CrossValidate(penguins(), params, booster.CVOptions{Folds: 2, Rounds: rounds})) })
	}
	mustEqualDirect(t, run, params)
}
