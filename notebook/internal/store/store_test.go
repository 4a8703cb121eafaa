package store

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

var (
	denseSample = Dataset{&data.Dataset{
		Name: "caf\xe9", X: &data.Dense{Rows: 2, Cols: 2, Values: []float32{1, 0, 3, 1}},
		Features: []model.Feature{{Name: "x"}, {Name: "kind", Categorical: true, Categories: []string{"a", "b"}}},
		Label:    []float32{0, 1}, LabelNames: []string{"y"}, Classes: []string{"no", "yes"}, LabelUpper: []float32{2, 3},
		Weight: []float32{4, 5}, BaseMargin: []float32{6, 7}, Group: []int64{8, 1 << 40}, Warnings: []string{"careful"},
	}, "dense"}
	sparseSample = Dataset{&data.Dataset{
		X: &data.Sparse{Cols: 9, RowStarts: []int{0, 1, 3}, Indices: []int32{4, 0, 8}, Values: []float32{1, 2, 3}, Absent: data.AbsentIsZero},
	}, "sparse"}
	recordSample = &Record{
		ID: ID{Training, "abc", 10}, Name: "sample", Given: []byte(`{"gamma":0}`), Done: 2, Total: 10, Ending: booster.Cancelled,
		Steering: []string{"eta changed"}, Eta: 0.5, Elapsed: time.Second, Saved: time.Unix(1e9, 0).UTC(), Model: []byte("model"),
		History: &booster.History{Curves: []booster.Curve{{Dataset: "valid", Metric: "rmse", Values: []float64{math.Inf(1), 1}}}},
	}
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func filled(t testing.TB) Store {
	s := Store{t.TempDir()}
	must(t, s.SaveDataset("dense", "stamp", denseSample), s.SaveDataset("sparse", "stamp", sparseSample), s.Save(recordSample))
	return s
}

func TestReadsWhatItWroteAndWhatVersion1Wrote(t *testing.T) {
	for _, field := range reflect.ValueOf(*denseSample.Dataset).Fields() {
		if field.IsZero() {
			t.Fatalf("the sample leaves out a %s of data.Dataset, which the store may lose", field.Type())
		}
	}
	for _, s := range []Store{filled(t), {"testdata"}} {
		records, err := s.List(Training, "")
		if err != nil || len(records) != 1 || !reflect.DeepEqual(records[0], recordSample) {
			t.Errorf("%s: got %+v, %v", s.Dir, records, err)
		}
		if s.Dir == "testdata" && layout != "64 1" {
			continue // other machines read their files again
		}
		for _, want := range []Dataset{denseSample, sparseSample} {
			if got, err := s.OpenDataset(want.Fingerprint, "stamp"); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, %v", s.Dir, got.Dataset, err)
			}
		}
	}
}

func TestAMappedDatasetIsPrivateAndStamped(t *testing.T) {
	s := filled(t)
	for range 2 {
		d, err := s.OpenDataset("dense", "stamp")
		must(t, err)
		if d.Label[0] != 0 {
			t.Fatal("a change reached the file")
		}
		d.Label[0] = 99
	}
	if _, err := s.OpenDataset("dense", "other"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with another stamp: %v", err)
	}
}

func TestDamageIsNeverRead(t *testing.T) {
	file, err := os.ReadFile(filled(t).path(recordSample.file()))
	must(t, err)
	for at := range file {
		flipped := append([]byte(nil), file...)
		flipped[at] ^= 0x10
		for _, damaged := range [][]byte{flipped, file[:at]} {
			// Only the padding may change unnoticed.
			if got, err := parseRecord(damaged); !errors.Is(err, ErrDamaged) && !reflect.DeepEqual(got, recordSample) {
				t.Fatalf("damage at byte %d gave %+v, %v", at, got, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"dense.data", "sparse.data", recordSample.file()} {
		file, err := os.ReadFile(Store{"testdata"}.path(name))
		must(f, err)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		_, recordErr := parseRecord(file)
		if _, datasetErr := parseDataset(file, "stamp"); recordErr == nil && datasetErr == nil {
			t.Error("one file is both a record and a dataset")
		}
	})
}
