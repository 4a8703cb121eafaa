package booster_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/trees/treehash"
)

// These samples have what the second release added. When a test here fails, mend the code and not the sample.

func shopRows(t *testing.T) *data.Dataset {
	text := "shop,price,seen,units\n"
	for row := range 150 {
		text += fmt.Sprintf("s%d,€%d,2024-01-%02dT12:00:00+02:00,%d\n", row%12, row%7, 1+row%28, 100+row%12/3+row%7+row%5)
	}
	rows, err := data.ReadCSVFrom(strings.NewReader(text), "shops", data.TableOptions{Label: "units"})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestSampleOfACheckpointWithLabelStatisticsResumes(t *testing.T) {
	const sample = "testdata/statistics-checkpoint-v1"
	run := func(dir string, rounds int) (result *booster.Result, trained int) {
		result = mustTrain(t, shopRows(t), booster.Params{MaxDepth: new(2), CatStatsFrom: new(5), CatStatsSmooth: new(2.0)}, booster.Options{
			Rounds: rounds, EvalTrain: true, Checkpoint: booster.Checkpoint{Dir: dir, Every: 4 * min(len(dir), 1)},
			OnRound: func(*booster.Round) error { trained++; return nil },
		})
		return result, trained
	}
	if *writeSamples {
		run(sample, 4)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sample)); err != nil {
		t.Fatal(err)
	}
	want, _ := run("", 7)
	got, trained := run(dir, 7)
	requireSame(t, want, got)
	if trained != 3 {
		t.Errorf("trained %d rounds, want 3", trained)
	}
}

func TestSampleOfAModelWithItsParametersAndHistory(t *testing.T) {
	const modelPath, historyName = "testdata/trained-model.json", "trained-history-v1.json"
	params := booster.Params{MaxDepth: new(2), GrowPolicy: "symmetric", RandomStrength: new(1.0), MonotoneConstraints: map[string]int{"price": 1}}
	if _, err := os.Stat(modelPath); err != nil && *writeSamples {
		result := mustTrain(t, shopRows(t), params, booster.Options{Rounds: 4, EvalTrain: true})
		history, _ := json.Marshal(result.History)
		if result.Model.Save(modelPath) != nil || os.WriteFile("testdata/"+historyName, history, 0o666) != nil {
			t.Fatal("cannot write the samples")
		}
	}
	m, err := model.Load(modelPath)
	if err != nil {
		t.Fatal(err)
	}
	if price, seen := m.Features[1], m.Features[2]; price.Currency != "€" || !seen.Zoned {
		t.Errorf("the features are %#v and %#v", price, seen)
	}
	history := &booster.History{}
	if err := json.Unmarshal(readSample(t, historyName), history); err != nil || history.Fingerprint != treehash.From(m, 0) {
		t.Errorf("the history has the fingerprint %q, and its model %q: %v", history.Fingerprint, treehash.From(m, 0), err)
	}
	want := mustTrain(t, shopRows(t), params, booster.Options{Rounds: 7, EvalTrain: true})
	got := mustTrain(t, shopRows(t), booster.Params{}, booster.Options{Rounds: 7, EvalTrain: true, From: m, FromHistory: history})
	requireSame(t, want, got)
}

func TestSampleOfTheMethodsParams(t *testing.T) {
	want := booster.Params{
		GrowPolicy: "symmetric", RandomStrength: new(1.5), ExtraTrees: new(true), SamplingMethod: "gradient_based", MinChildRows: new(20),
		CatSmooth: new(2.0), MinCatWeight: new(3.0), AbsentCategories: "neutral", CatStatsFrom: new(4), CatStatsSmooth: new(5.0),
		MultiStrategy: "multi_output_tree", RefitLeaves: new(true), LogLabel: new(true),
	}
	var got booster.Params
	if err := json.Unmarshal(readSample(t, "params-methods.json"), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFoldsWithLabelStatisticsDoNotContinue(t *testing.T) {
	params := booster.Params{CatStatsFrom: new(5)}
	first, err := booster.CrossValidate(t.Context(), shopRows(t), params, booster.CVOptions{Folds: 2, Rounds: 2})
	if err != nil {
		t.Fatal(err)
	}
	_, err = booster.CrossValidate(t.Context(), shopRows(t), params, booster.CVOptions{Folds: 2, Rounds: 4, From: first.Folds})
	if err == nil || !strings.Contains(err.Error(), "cat_stats_from") {
		t.Errorf("got %v", err)
	}
}
