package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

func writeFile(t *testing.T, dir, name string, content any) string {
	t.Helper()
	encoded, err := binary.Append(nil, binary.LittleEndian, content)
	path := filepath.Join(dir, name)
	if err != nil || os.WriteFile(path, encoded, 0o666) != nil {
		t.Fatal("cannot write", path, err)
	}
	return path
}

// tinyWorkload has two categories of two rows each. Its test labels are 3 above the training ones.
func tinyWorkload(t *testing.T) string {
	dir := t.TempDir()
	writeFile(t, dir, "workload.json", []byte(`{"rows": 4, "test_rows": 2, "cols": 1, "rounds": 3, "categorical": [0],
		"params": {"objective": "reg:squarederror", "eta": 1, "lambda": 0}}`))
	writeFile(t, dir, "train.x", []float32{0, 1, 0, 1})
	writeFile(t, dir, "train.y", []float32{2, 6, 2, 6})
	writeFile(t, dir, "test.x", []float32{0, 1})
	writeFile(t, dir, "test.y", []float32{5, 9})
	return dir
}

func measured(t *testing.T, args ...string) (line figures) {
	t.Helper()
	var out bytes.Buffer
	if err := run(args, &out); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out.Bytes(), &line); err != nil {
		t.Fatal(err)
	}
	return line
}

func TestMeasure(t *testing.T) {
	dir := tinyWorkload(t)
	first := measured(t, "cpu", "-threads", "1", dir)
	if first.Loss != 3 || first.Workload != filepath.Base(dir) || first.PredictedWith != "own" || len(first.SHA256) != 64 {
		t.Errorf("got %+v", first)
	}

	w, err := loadWorkload(dir)
	if err != nil {
		t.Fatal(err)
	}
	peer, err := booster.Train(t.Context(), w.train, w.Params, booster.Options{Rounds: 1})
	if err != nil || peer.Model.Save(filepath.Join(dir, "xgboost.ubj")) != nil {
		t.Fatal("cannot make the peer's model", err)
	}
	if second := measured(t, "-threads", "2", "cpu", dir); second.PredictedWith != "xgboost.ubj" || second.SHA256 != first.SHA256 {
		t.Errorf("got %+v", second)
	}

	writeFile(t, dir, "train.x", []float32{0})
	if err := run([]string{"cpu", dir}, &bytes.Buffer{}); err == nil || !strings.Contains(err.Error(), "has 4 bytes") {
		t.Errorf("a short file gave %v", err)
	}
}

func TestLossOfClassifiers(t *testing.T) {
	test := &data.Dataset{X: &data.Dense{Rows: 2, Cols: 1, Values: []float32{0, 0}}, Label: []float32{0, 1}}
	for _, m := range []*model.Model{
		{Objective: model.Objective{Name: "binary:logistic"}, BaseScore: []float32{0.75}},
		{Objective: model.Objective{Name: "multi:softprob"}, BaseScore: []float32{0, float32(math.Log(3))}},
	} {
		m.Features = make([]model.Feature, 1)
		if got, err := testLoss(m, test); err != nil || math.Abs(got+math.Log(0.25*0.75)/2) > 1e-6 {
			t.Errorf("%s: got %v, %v", m.Objective.Name, got, err)
		}
	}
}

func TestCompareTakesMedians(t *testing.T) {
	log := writeFile(t, t.TempDir(), "log", []byte(`some chatter
{"peer": "xgboost", "version": "3", "device": "cpu", "workload": "a", "fit_s": 8, "loss": 0.5, "shap_s": 1}
{"peer": "xgboost", "version": "3", "device": "cuda", "workload": "a", "fit_s": 1}
{"peer": "coppice", "device": "cpu", "workload": "a", "fit_s": 1, "loss": 0.505}
{"peer": "coppice", "device": "cpu", "workload": "a", "fit_s": 90, "loss": 0.505}
{"peer": "coppice", "device": "cpu", "workload": "a", "fit_s": 2, "loss": 0.505}
`))
	var out bytes.Buffer
	const want = "---|\n| a | cpu | xgboost 3 | 2 / 8 (4.00x) | | | | | 0.505 / 0.5 (+1.00%) |\n"
	if err := run([]string{"compare", log}, &out); err != nil || !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
