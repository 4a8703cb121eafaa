package parquet_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	pq "github.com/parquet-go/parquet-go"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/data/parquet"
	"github.com/coppice-ml/coppice/booster/model"
)

func write[T any](t *testing.T, path string, rows []T, options ...pq.WriterOption) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := pq.WriteFile(path, rows, options...); err != nil {
		t.Fatal(err)
	}
	return path
}

func sometimes[T any](random *rand.Rand, value T) *T {
	if random.IntN(4) == 0 {
		return nil
	}
	return &value
}

// Structs reach the table cell by cell, so they are the plain twin of reading by column.
func TestColumnsEqualCells(t *testing.T) {
	type row struct {
		Single float32
		Double *float64
		Coded  *float32 `parquet:"Coded,dict,optional"`
		Large  int64    `parquet:"Large,delta"`
		Zip    int32    `parquet:"Zip,dict"`
		Late   *int32
		Town   *string `parquet:"Town,dict,optional"`
		Word   string  `parquet:"Word,plain"`
		Flag   *bool
		Seen   time.Time
		Milli  time.Time `parquet:"Milli,timestamp(millisecond)"`
		Micro  time.Time `parquet:"Micro,timestamp(microsecond)"`
		Y      string    `parquet:"Y,dict"`
	}
	random := rand.New(rand.NewPCG(1, 2))
	rows := make([]row, 30000)
	for at := range rows {
		rows[at] = row{
			Single: float32(random.NormFloat64() * 1e7), Double: sometimes(random, random.NormFloat64()), Coded: sometimes(random, float32(random.IntN(3000))/8),
			Large: random.Int64() >> random.IntN(63), Zip: random.Int32N(int32(at/100 + 1)), Town: sometimes(random, fmt.Sprint("t", random.IntN(700))),
			Word: []string{"a", " b", "NA", ""}[random.IntN(4)], Flag: sometimes(random, random.IntN(2) == 0),
			Seen: time.Unix(random.Int64N(4e9)-1e9, random.Int64N(1e9)), Y: fmt.Sprint("class ", at/9000),
		}
		rows[at].Milli, rows[at].Micro = rows[at].Seen.Truncate(time.Millisecond), rows[at].Seen.Truncate(time.Microsecond)
		if at%97 == 0 {
			rows[at].Single = float32(math.NaN())
		}
		if at > 20000 {
			rows[at].Late = sometimes(random, random.Int32N(9))
		}
	}
	options := data.TableOptions{Label: "Y", Categorical: []string{"Zip"}, Missing: []string{"0.125"}}
	want, err := data.FromStructs(rows, options)
	if err != nil {
		t.Fatal(err)
	}
	for version, threads := range map[int]int{1: 1, 2: 5} {
		path := write(t, filepath.Join(t.TempDir(), "t.parquet"), rows,
			pq.DataPageVersion(version), pq.MaxRowsPerRowGroup(13001), pq.PageBufferSize(9000*version), pq.Compression(&pq.Snappy))
		options.Threads = threads
		paged := options
		paged.Paged, paged.CacheDir = true, t.TempDir()
		for held, options := range map[int]data.TableOptions{0: options, 1: paged, 200_000: paged, 1 << 30: paged} {
			parquet.SetHeldBytes(t, held)
			if got, err := parquet.Read(path, options); err != nil || got.Fingerprint() != want.Fingerprint() || got.Close() != nil {
				t.Errorf("version %d, paged %v in %d bytes: the datasets differ, or there is the error %v", version, options.Paged, held, err)
			}
		}
	}
}

func TestRangeOfDatesSpansAllThreads(t *testing.T) {
	type row struct{ Day time.Time }
	rows := slices.Repeat([]row{{time.Unix(0, 0)}}, 400_000)
	rows[150_000].Day, rows[399_999].Day = time.Unix(-2*86400, 0), time.Unix(3*86400, 0)
	d, err := parquet.Read(write(t, filepath.Join(t.TempDir(), "t.parquet"), rows), data.TableOptions{Threads: 3})
	if err != nil {
		t.Fatal(err)
	}
	if f := d.Features[0]; f.Format(f.Low) != "1969-12-30" || f.Format(f.High) != "1970-01-04" {
		t.Errorf("the dates are from %s to %s", f.Format(f.Low), f.Format(f.High))
	}
}

func TestLateCells(t *testing.T) {
	type row struct {
		X    *float64
		Code string `parquet:"Code,dict"`
	}
	rows := make([]row, 9000)
	for at := range rows {
		rows[at].Code = fmt.Sprint([]string{"", "A"}[at/5000], at%10)
		if at%2 == 0 {
			rows[at].X = new(float64(at))
		}
	}
	path := filepath.Join(t.TempDir(), "t.parquet")
	if d, err := parquet.Read(write(t, path, rows), data.TableOptions{}); err != nil || len(d.Features[1].Categories) != 20 {
		t.Errorf("codes that start as numbers: got %v, %v", d, err)
	}
	rows[8000].X = new(1e39)
	if _, err := parquet.Read(write(t, path, rows), data.TableOptions{}); err == nil || !strings.Contains(err.Error(), `row 8001, column "X"`) {
		t.Errorf("got the error %v", err)
	}
}

func TestPartsAreMatchedByName(t *testing.T) {
	type first struct {
		A, B float64
		K    string
	}
	type second struct{ B, A float64 }
	folder := t.TempDir()
	write(t, filepath.Join(folder, "K=u", "0.parquet"), []first{{1, 2, "u"}})
	write(t, filepath.Join(folder, "K=v", "0.parquet"), []second{{B: 4, A: 3}})
	if d, err := parquet.Read(folder, data.TableOptions{}); err != nil || fmt.Sprint(d.X) != "&{2 3 [1 2 0 3 4 1]}" {
		t.Errorf("got %v, %v", d, err)
	}
	write(t, filepath.Join(folder, "K=v", "0.parquet"), []first{{3, 4, "v"}})
	twice := []model.Feature{{Name: "K.1", Categorical: true, Categories: []string{"u", "v"}}} // The first release saw two columns.
	if d, err := parquet.Read(folder, data.TableOptions{Features: twice}); err != nil || fmt.Sprint(d.X) != "&{2 1 [0 1]}" {
		t.Errorf("got %v, %v", d, err)
	}
	write(t, filepath.Join(folder, "K=w", "0.parquet"), []struct{ A float64 }{{5}})
	if _, err := parquet.Read(folder, data.TableOptions{}); err == nil || !strings.Contains(err.Error(), `lacks the column "B"`) {
		t.Errorf("got the error %v", err)
	}
}

func TestIndexAndDurations(t *testing.T) {
	const path = "testdata/durations_indexed.parquet"
	d, err := parquet.Read(path, data.TableOptions{Label: "species"})
	if err != nil || len(d.Warnings) != 1 || !strings.Contains(d.Warnings[0], `"customer" is pandas' index`) || d.Features[0].Kind != model.Duration {
		t.Errorf("got %+v, %v", d, err)
	}
	d, err = parquet.Read(path, data.TableOptions{Label: "species", Categorical: []string{"customer"}})
	if err != nil || len(d.Features) != 5 || len(d.Warnings) != 0 {
		t.Errorf("got %+v, %v", d, err)
	}
	// A model of the first release was trained on the index, and on the stored count.
	d, err = parquet.Read(path, data.TableOptions{Features: []model.Feature{{Name: "customer"}, {Name: "s"}}})
	if err != nil || fmt.Sprint(d.X) != "&{4 2 [90 3600 663 NaN 414 -108000 7 2]}" {
		t.Errorf("got %+v, %v", d, err)
	}
}
