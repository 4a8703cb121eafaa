package booster_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
)

// Users have files like these samples. When a test here fails, mend the code and not the sample.

func readSample(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestSampleOfHistory(t *testing.T) {
	want := booster.History{
		Device: "CPU (2 threads)", FirstRound: 3, BestRounds: 4, Times: []time.Duration{1000, 2000, 3000, 4000},
		Curves: []booster.Curve{{Dataset: "valid", Metric: "auc", HigherIsBetter: true, Values: []float64{0.75, math.NaN(), math.Inf(1), math.Inf(-1)}}},
		Phases: []booster.Phase{{Name: "boosting", Time: 4000, PeakBytes: 96}},
		Memory: booster.Memory{OnDevice: true, Peak: 96, Estimate: 128,
			Samples: []booster.MemorySample{{Time: 1000, Phase: "boosting", Rounds: 4, Bytes: map[string]int64{"bins": 64, "histograms": 32}}}},
	}
	sample := readSample(t, "history-v1.json")
	var got booster.History
	if err := json.Unmarshal(sample, &got); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if written, err := json.Marshal(want); err != nil || !bytes.HasPrefix(written, []byte(`{"version":1,`)) {
		t.Errorf("wrote %s, %v", written, err)
	}
	if err := json.Unmarshal([]byte(`{"times":"of another kind","version":2}`), &got); err == nil || !strings.Contains(err.Error(), "upgrade Coppice") {
		t.Errorf("a later version gave %v", err)
	}
}

// Params are XGBoost's dictionary, which has no place for a version: a later parameter is refused by name.
func TestSampleOfParams(t *testing.T) {
	sample := readSample(t, "params.json")
	var params booster.Params
	if err := json.Unmarshal(sample, &params); err != nil {
		t.Fatal(err)
	}
	written, _ := json.Marshal(params)
	var got, want map[string]any
	if json.Unmarshal(written, &got) != nil || json.Unmarshal(sample, &want) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("it came back as %s", written)
	}
	if err := json.Unmarshal([]byte(`{"later":1}`), &params); err == nil || !strings.Contains(err.Error(), `unknown parameter "later"`) {
		t.Errorf("a later parameter gave %v", err)
	}
}

// Checkpoints and the notebook's store know their data by these.
func TestFingerprintsStayAsTheyAre(t *testing.T) {
	dense := noisy(1, 300_000, 3, hills)
	sparse := &data.Dataset{
		X:     &data.Sparse{Cols: 9, RowStarts: []int{0, 1, 3}, Indices: []int32{4, 0, 8}, Values: []float32{1, 2, 3}, Absent: data.AbsentIsZero},
		Label: []float32{0, 1}, LabelNames: []string{"y"}, LabelUpper: []float32{2, 3}, Weight: []float32{4, 5}, BaseMargin: []float32{6, 7}, Group: []int64{8, 1 << 40},
	}
	train, held, err := dense.Split(0.25, 1)
	if err != nil {
		t.Fatal(err)
	}
	const want = "fe07a7603b1d 14f5e6faf066 0c9a29aee19c 5b14574d782f"
	if got := fmt.Sprintf("%.12s %.12s %.12s %.12s", dense.Fingerprint(), sparse.Fingerprint(), train.Fingerprint(), held.Fingerprint()); got != want {
		t.Errorf("got %q", got)
	}
}

// continued has the inputs that checkpointed lacks: a model to continue, categories, classes and a custom metric.
func continued(t *testing.T, from *model.Model, dir string, rounds int) (result *booster.Result, trained int, err error) {
	x := &data.Dense{Rows: 120, Cols: 3}
	d := &data.Dataset{X: x, Features: from.Features, Classes: from.Classes}
	for row := range x.Rows {
		x.Values, d.Label = append(x.Values, float32(18+row%60), float32(row%5), float32(row*37%3000)), append(d.Label, float32(row%5%2|row%7/6))
	}
	first := metric.Custom{Name: "first", Direction: metric.LowerIsBetter, Score: func(_ *data.Dataset, values []float32) (float64, error) { return float64(values[0]), nil }}
	result, err = booster.Train(t.Context(), d, booster.Params{MaxDepth: new(2), MonotoneConstraints: map[string]int{"age": 1}}, booster.Options{
		Rounds: rounds, From: from, EvalTrain: true, Metrics: []metric.Custom{first}, Checkpoint: booster.Checkpoint{Dir: dir, Every: 5 * min(len(dir), 1)},
		OnRound: func(*booster.Round) error { trained++; return nil },
	})
	return result, trained, err
}

func TestSampleOfAContinuedRunResumes(t *testing.T) {
	const sample = "testdata/continued-checkpoint-v1"
	from, err := model.Load("model/testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	if *writeSamples {
		_, _, _ = continued(t, from, sample, 5)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sample)); err != nil {
		t.Fatal(err)
	}
	want, _, _ := continued(t, from, "", 7)
	got, trained, err := continued(t, from, dir, 7)
	if err != nil || trained != 2 {
		t.Fatalf("trained %d rounds, want 2: %v", trained, err)
	}
	requireSame(t, want, got)

	from.Trees[0].Nodes[1].Categories[0]--
	if _, _, err := continued(t, from, dir, 7); err == nil || !strings.Contains(err.Error(), "the model to continue differs") {
		t.Errorf("another model gave %v", err)
	}
}

func FuzzStoredJSON(f *testing.F) {
	f.Add(readSample(f, "history-v1.json"))
	f.Add(readSample(f, "params.json"))
	f.Add([]byte(`{"learning_rate":"0.1","eval_metric":"auc","tree_method":"hist","monotone_constraints":"(1,0)","seed":null}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		settles[booster.History](t, text)
		settles[booster.Params](t, text)
	})
}

// settles checks that what can be read can be written, and then stays the same.
func settles[T any](t *testing.T, text []byte) {
	var written [3][]byte
	for i := range written {
		var value T
		err := json.Unmarshal(text, &value)
		if err != nil && i == 0 {
			return
		}
		if err == nil {
			written[i], err = json.Marshal(value)
		}
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		text = written[i]
	}
	if !bytes.Equal(written[1], written[2]) {
		t.Errorf("%s became %s", written[1], written[2])
	}
}
