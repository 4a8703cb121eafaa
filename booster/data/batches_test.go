package data

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"testing"
)

func batchesOf(texts ...string) iter.Seq2[*Dataset, error] {
	return func(yield func(*Dataset, error) bool) {
		for _, text := range texts {
			if !yield(readText(text, TableOptions{Label: "y"})) {
				return
			}
		}
	}
}

func only(batches ...*Dataset) iter.Seq2[*Dataset, error] {
	return func(yield func(*Dataset, error) bool) {
		for _, batch := range batches {
			if !yield(batch, nil) {
				return
			}
		}
	}
}

func TestBatchesEqualTheWholeFile(t *testing.T) {
	const header, first, second = "y,x,c\n", "no,1,z\nyes,,m\n", "maybe,3,a\nno,4,\nno,5,z\n"
	dir := t.TempDir()
	got, err := FromBatches(batchesOf(header+first, header+second), dir)
	if err != nil {
		t.Fatal(err)
	}
	if want := mustRead(t, header+first+second, TableOptions{Label: "y"}); got.Fingerprint() != want.Fingerprint() {
		t.Errorf("got  %s\nwant %s", describe(got), describe(want))
	}
	for range 2 {
		if err := got.Close(); err != nil {
			t.Error(err)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	wantError(t, got.Validate(), "has been closed")
}

func TestSubsetsOfPagedRows(t *testing.T) {
	dense := counting(600000)
	paged, err := FromBatches(only(dense), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = paged.Close() }()
	prints := func(d *Dataset) [3]string {
		train, test, err := d.Split(0.001, 3)
		if err != nil {
			t.Fatal(err)
		}
		again, err := train.Subset([]int{9, 9, 2, 500000, 3, 4})
		if _, isPaged := again.X.(*Paged); err != nil || test.Close() != nil || isPaged != (d == paged) {
			t.Fatalf("the subset is a %T, with the error %v", again.X, err)
		}
		return [3]string{train.Fingerprint(), test.Fingerprint(), again.Fingerprint()}
	}
	if prints(paged) != prints(dense) {
		t.Error("the subsets differ")
	}
}

func TestPagedCSV(t *testing.T) {
	options := TableOptions{Missing: []string{"-9", "1"}, Paged: true, CacheDir: t.TempDir()}
	d := mustRead(t, "x,c\n-9.0,b\n2,a\n", options)
	if got := describe(d); got != "x c[a b] [NaN 1 2 0] []" || d.Close() != nil {
		t.Errorf("got %s", got)
	}
	options.CacheDir = filepath.Join("batches_test.go", "no folder")
	_, err := readText(cleanCSV, options)
	wantError(t, err, "cache folder")
}

func TestBatchErrors(t *testing.T) {
	weighted := counting(2)
	weighted.Weight = weighted.Label
	for want, batches := range map[string]iter.Seq2[*Dataset, error]{
		"no batches":                  only(),
		"batch 0: sparse":             only(fullDataset()),
		"batch 1: its Weight has 1":   only(counting(2), weighted),
		"batch 1: its columns differ": batchesOf("y,x\n1,2\n", "y,x\n1,a\n"),
		"only some batches":           batchesOf("y,x\n1,2\n", "y,x\na,2\n"),
		"batch 0: unexpected EOF":     func(yield func(*Dataset, error) bool) { yield(nil, io.ErrUnexpectedEOF) },
	} {
		_, err := FromBatches(batches, t.TempDir())
		wantError(t, err, want)
	}
}

func TestNoRowsAreValid(t *testing.T) {
	for _, d := range []*Dataset{fullDataset(), counting(3), counting(0), {X: &Sparse{Cols: 2, Absent: AbsentIsZero}}} {
		if empty, err := d.Subset(nil); err != nil || empty.Validate() != nil || empty.Rows() != 0 {
			t.Errorf("got %+v, %v", empty, err)
		}
	}
}
