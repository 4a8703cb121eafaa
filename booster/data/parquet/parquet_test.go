package parquet_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/data/parquet"
)

func ExampleRead() {
	rows, err := parquet.Read("testdata/frame_snappy.parquet", data.TableOptions{Label: "species"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.Rows(), rows.Classes, rows.Features[3])
	// Output: 4 [a b c] {island true [Oslo Zürich]}
}

func TestEqualsCSV(t *testing.T) {
	parquet.SetHeldBytes(t, 0)
	for pattern, twin := range map[string]string{
		"frame_*.parquet": "frame.csv", "types_*.parquet": "types.csv", "encodings_*.parquet": "encodings.csv",
		"spark_*.parquet": "spark.csv", "folder": "folder.csv", "durations_*.parquet": "durations.csv", "fast_*.parquet": "fast.csv",
	} {
		options := data.TableOptions{Label: "species"}
		want, err := data.ReadCSV(filepath.Join("testdata", twin), options)
		paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
		if err != nil || len(paths) == 0 {
			t.Fatal(paths, err)
		}
		options.Ignore = map[string][]string{"types.csv": {"tags"}, "spark.csv": {"tags", "vector", "pairs"}}[twin]
		spilled := options
		spilled.Paged, spilled.CacheDir = true, t.TempDir()
		for _, path := range paths {
			for _, options := range []data.TableOptions{options, spilled} {
				if got, err := parquet.Read(path, options); err != nil {
					t.Error(err)
				} else if got.Fingerprint() != want.Fingerprint() || got.Close() != nil {
					t.Errorf("%s:\ngot  %v %v\nwant %v %v", path, got.Features, got.X, want.Features, want.X)
				}
			}
		}
	}
}

func TestPandasCategoryOfNumbers(t *testing.T) {
	d, err := parquet.Read("testdata/category.parquet", data.TableOptions{})
	if err != nil || fmt.Sprint(d.Features) != "[{zip true [10115 75001]}]" {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestErrors(t *testing.T) {
	delta := t.TempDir()
	if err := os.Mkdir(filepath.Join(delta, "_delta_log"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ path, label, want string }{
		{"testdata/types_v2.parquet", "species", `column "tags" holds lists`},
		{"testdata/frame_zstd.parquet", "length", `row 2, column "length": the label is missing`},
		{"testdata/frame_zstd.parquet", "specie", `did you mean "species"`},
		{"testdata/frame.csv", "", "not a whole Parquet file"},
		{t.TempDir(), "", "no Parquet files"},
		{delta, "", "deleted rows"},
	} {
		if _, err := parquet.Read(c.path, data.TableOptions{Label: c.label}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got the error %v, want one with %q", c.path, err, c.want)
		}
	}
}
