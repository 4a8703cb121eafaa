package store

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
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
	curveSample  = booster.Curve{Dataset: "valid", Metric: "auc", HigherIsBetter: true, Values: []float64{math.Inf(1), 1}}
	recordSample = &Record{
		ID: ID{Training, "abc", 10}, Name: "sample", Dataset: "rows", Given: []byte(`{"gamma":0}`), Used: []byte(`{"eta":1}`), CustomObjective: "mine",
		Done: 2, Total: 10, Ending: booster.Failed, Error: "out of ink", Steering: []string{"eta changed"}, Eta: 0.5, Warnings: []string{"careful"},
		DeviceNote: "using the CPU", Elapsed: time.Second, Waited: time.Minute, Saved: time.Unix(1e9, 0).UTC(), Model: []byte("model"),
		History: &booster.History{
			Device: "CPU", FirstRound: 1, Curves: []booster.Curve{curveSample}, BestRounds: 2, Times: []time.Duration{3, 4},
			Phases: []booster.Phase{{Name: "boosting", Time: 5, PeakBytes: 6}},
			Memory: booster.Memory{OnDevice: true, Peak: 7, Estimate: 8,
				Samples: []booster.MemorySample{{Time: 9, Phase: "binning", Rounds: 1, Bytes: map[string]int64{"bins": 10}}}},
		},
	}
	// Between them these fill every field: gob would silently drop one that was renamed.
	recordSamples = []*Record{recordSample,
		{ID: ID{Folds, "abc", 10}, Model: []byte{}, Band: []booster.CVCurve{{Dataset: "test", Metric: "auc", HigherIsBetter: true, Mean: []float64{1}, StdDev: []float64{2}}}},
		{ID: ID{Search, "abc", 10}, Model: []byte{}, Trials: []Trial{{Curve: curveSample, Dropped: true}}},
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
	must(t, s.SaveDataset("dense", "stamp", denseSample), s.SaveDataset("sparse", "stamp", sparseSample))
	for _, record := range recordSamples {
		must(t, s.Save(record))
	}
	return s
}

func TestReadsWhatItWroteAndWhatVersion1Wrote(t *testing.T) {
	for about, field := range reflect.ValueOf(*denseSample.Dataset).Fields() {
		// Of WarningErrors the store keeps only which are of ids, as package notebook tests. Reading has a test of its own.
		// Only datasets made from a table have IDs, and those are made anew in each cell.
		if field.IsZero() && about.Name != "WarningErrors" && about.Name != "Reading" && about.Name != "IDs" {
			t.Fatalf("the sample leaves out a %s of data.Dataset, which the store may lose", field.Type())
		}
	}
	for _, s := range []Store{filled(t), {"testdata"}} {
		for _, want := range recordSamples {
			if got, err := s.List(want.Kind, ""); err != nil || len(got) != 1 || !reflect.DeepEqual(got[0], want) {
				t.Errorf("%s, %s: got %+v, %v", s.Dir, want.Kind, got, err)
			}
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

func TestKeepsHowADatasetWasRead(t *testing.T) {
	dated, err := data.ReadCSVFrom(strings.NewReader("31/01/2024;1,5%;-9\n"), "t", data.TableOptions{Missing: []string{"-9"}, NoHeader: true})
	must(t, err)
	sparse, err := data.ReadLibSVMFrom(strings.NewReader("1 2:3\n"), "t", data.LibSVMOptions{Absent: data.AbsentIsZero})
	must(t, err)
	stores := []Store{{t.TempDir()}}
	if layout == "64 1" {
		stores = append(stores, Store{"testdata"})
	}
	for key, want := range map[string]*data.Dataset{"dated": dated, "zeros": sparse} {
		must(t, stores[0].SaveDataset(key, "stamp", Dataset{Dataset: want}))
		for _, s := range stores {
			got, err := s.OpenDataset(key, "stamp")
			must(t, err)
			if !reflect.DeepEqual(got.Features, want.Features) || !reflect.DeepEqual(got.Reading, want.Reading) {
				t.Errorf("%s: got %#v and %v, want %#v and %v", s.Dir, got.Features, got.Reading, want.Features, want.Reading)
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
			if got, err := parseRecord(damaged); !errors.Is(err, ErrUnreadable) && !reflect.DeepEqual(got, recordSample) {
				t.Fatalf("damage at byte %d gave %+v, %v", at, got, err)
			}
		}
	}
}

func TestDamageToALargeModelIsNoticed(t *testing.T) {
	var file bytes.Buffer
	header, _ := split(t, recordSample.file())
	must(t, writeSections(&file, [][]byte{header[0], make([]byte, maxCheckedColumn+alignment)}))
	file.Bytes()[file.Len()-1]++
	if _, err := parseRecord(file.Bytes()); !errors.Is(err, ErrUnreadable) {
		t.Errorf("got %v", err)
	}
}

func TestALaterVersionIsNamed(t *testing.T) {
	if _, err := parseRecord([]byte("coppice store 2\n")); !errors.Is(err, ErrUnreadable) || !strings.Contains(err.Error(), "newer Coppice") {
		t.Errorf("got %v", err)
	}
}

// split returns the sections of a sample, and all of it.
func split(t testing.TB, name string) (sections [][]byte, file []byte) {
	file, err := os.ReadFile(Store{"testdata"}.path(name))
	must(t, err)
	sections, err = parseSections(file, int(file[len(magic)]), len(file))
	must(t, err)
	return sections, file
}

// FuzzParse tries the bytes as a file, and as one section of a sample under sound checksums.
func FuzzParse(f *testing.F) {
	var samples [][][]byte
	for sample, name := range []string{"dense.data", "sparse.data", "abc-10.run", "abc-10.cv", "abc-10.search"} {
		sections, file := split(f, name)
		samples = append(samples, sections)
		f.Add(uint8(sample), uint8(0), file)
		for section, content := range sections[:min(len(sections), 4)] {
			f.Add(uint8(sample), uint8(section), content)
		}
	}
	f.Fuzz(func(t *testing.T, sample, section uint8, content []byte) {
		sections := slices.Clone(samples[int(sample)%len(samples)])
		sections[int(section)%len(sections)] = content
		var sealed bytes.Buffer
		must(t, writeSections(&sealed, sections))
		for _, file := range [][]byte{slices.Clone(content), sealed.Bytes()} {
			_, recordErr := parseRecord(file)
			d, datasetErr := parseDataset(file, "stamp")
			if recordErr == nil && datasetErr == nil {
				t.Error("one file is both a record and a dataset")
			}
			if datasetErr == nil && d.Validate() == nil && d.Rows() > 0 {
				if _, cols := d.X.Dims(); cols < 1000 && len(d.X.ReadRows(d.Rows()-1, 1, make([]float32, cols))) != cols {
					t.Error("the last row is short")
				}
			}
		}
	})
}
