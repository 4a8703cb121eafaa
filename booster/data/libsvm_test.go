package data

import (
	"slices"
	"strings"
	"testing"
)

func readSVM(text string, cols int) (*Dataset, error) {
	return ReadLibSVMFrom(strings.NewReader(text), "t.svm", LibSVMOptions{Absent: AbsentIsZero, Cols: cols})
}

func TestReadLibSVM(t *testing.T) {
	const text = "# rows\r\n+1:2 qid:7 2:0.5\t0:-1e1 # 9:9\r\n\r\n0:3 qid:4\r-1:2 qid:7 1:nan"
	d, err := readSVM(gzipped(text), 0)
	if err != nil {
		t.Fatal(err)
	}
	if got := describe(d); got != "[-10 0 0.5 0 0 0 0 NaN 0] [1 0 -1]" || !slices.Equal(d.Group, []int64{7, 4, 7}) || !slices.Equal(d.Weight, []float32{2, 3, 2}) {
		t.Errorf("got %s with groups %v and weights %v", got, d.Group, d.Weight)
	}
	d, err = ReadLibSVMFrom(strings.NewReader(" 1:5\n"), "t.svm", LibSVMOptions{Absent: AbsentIsMissing, Cols: 3})
	if err != nil || describe(d) != "[NaN 5 NaN] []" {
		t.Errorf("a row without a label gave %v, %v", d, err)
	}
}

func TestLibSVMWarnsThatEntriesMayBeTakenForLabels(t *testing.T) {
	d, err := readSVM("1:0.5 2:1\n", 0)
	if err != nil || len(d.Warnings) != 1 || !strings.Contains(d.Warnings[0], "label:weight") {
		t.Errorf("got %+v, %v", d, err)
	}
}

func TestLibSVMOverManyChunks(t *testing.T) {
	const rows = 150000
	text := numbered(rows, "%[1]d 0:1 %[1]d1:%[1]d")
	d, err := readSVM(text, 0)
	if err != nil {
		t.Fatal(err)
	}
	for row := range rows {
		if indices, values, _ := d.X.(*Sparse).SparseRow(row); len(indices) != 2 || int(indices[1]) != row*10+1 || int(values[1]) != row || int(d.Label[row]) != row {
			t.Fatalf("row %d is %v %v with the label %v", row, indices, values, d.Label[row])
		}
	}
	_, err = readSVM(text+"1 x\n", 0)
	wantError(t, err, "t.svm: line 150001:")
}

func TestLibSVMErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "no rows",
		"a,b\n":                    `line 1: the label "a,b"`,
		"nan 1:1":                  "not a finite number",
		"1 1:1\n1 2:x":             `line 2: the value "x" in column 2`,
		"1 1:inf":                  "not a finite number",
		"1 -1:1":                   "not an entry",
		"1 2:1 1:1 2:1":            "column 2 occurs twice",
		"1 5:1":                    "only columns 0 to 4",
		"1 99999999999999999999:1": "beyond the limit",
		"1 qid:1 1:1\n1 1:1":       "line 2: a label, a weight or a qid is on only one",
		"1 qid:x":                  "query id",
		"1:-1 1:1":                 "the weight",
		"1:1 qid:1\n1:2 qid:1":     "one weight",
	} {
		_, err := readSVM(text, 5)
		wantError(t, err, want)
	}
	_, err := ReadLibSVMFrom(strings.NewReader("1 1:1"), "t.svm", LibSVMOptions{})
	wantError(t, err, "Absent")
}

func FuzzReadLibSVM(f *testing.F) {
	f.Add("1:2 qid:3 4:5 1:1e-3 # x\r\n0:2 qid:3 2:nan")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := readSVM(text, 0); err == nil {
			if err := d.Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
