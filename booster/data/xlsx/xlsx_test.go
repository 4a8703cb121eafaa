package xlsx_test

import (
	"fmt"
	"log"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/data/xlsx"
)

func ExampleRead() {
	sales, err := xlsx.Read("testdata/sales.xlsx", "", data.TableOptions{Label: "sold"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sales.Classes, sales.Features[1], sales.X)
	for _, warning := range sales.Warnings {
		fmt.Println(warning)
	}
	// Output:
	// [no yes] {city true [Oslo Zürich]} &{3 4 [1234.567 1 1 45322.5 NaN 0 0 45323 1.25 NaN NaN NaN]}
	// testdata/sales.xlsx, sheet "Sales": only the first sheet was read, not ["Notes"]; name a sheet to choose
	// testdata/sales.xlsx, sheet "Sales": the header seems to be on line 3, so the text above it was skipped; if that is wrong, set HeaderLine
}

func TestLongSheetEqualsCSV(t *testing.T) {
	book, text := excelize.NewFile(), "y;x;typed\n"
	rows := [][]any{{"y", "x", "typed"}}
	for row := range 300 {
		rows = append(rows, []any{row % 2, 1.125, fmt.Sprintf("%d,5", row)})
		text += fmt.Sprintf("%d;1,125;%d,5\n", row%2, row)
	}
	for at, row := range rows {
		if err := book.SetSheetRow("Sheet1", fmt.Sprint("A", at+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "long.xlsx")
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	options := data.TableOptions{Label: "y", Decimal: ','}
	want, err := data.ReadCSVFrom(strings.NewReader(text), "long.csv", options)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := xlsx.Read(path, "", options); err != nil || got.Fingerprint() != want.Fingerprint() {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ path, sheet, want string }{
		{"testdata/sales.xlsx", "Notes", `sheet "Notes": row 4, column "x": "#DIV/0!" is not a number`},
		{"testdata/sales.xlsx", "Costs", `the sheets are ["Sales" "Notes"]`},
		{"testdata/generate.py", "", "cannot be read as an .xlsx workbook"},
		{"testdata/none.xlsx", "", "none.xlsx"},
	} {
		if _, err := xlsx.Read(c.path, c.sheet, data.TableOptions{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got the error %v, want one with %q", err, c.want)
		}
	}
}

// FuzzRead varies the XML of a sheet, since a checksum would stop changes to the packed file.
func FuzzRead(f *testing.F) {
	f.Add(`<row r="1"><c t="str"><v>y</v></c><c t="str"><v>x</v></c></row><row r="3"><c r="A3"><v>1</v></c><c r="B3" t="b"><v>0</v></c></row>`)
	path := filepath.Join(f.TempDir(), "fuzz.xlsx")
	f.Fuzz(func(t *testing.T, rows string) {
		book := excelize.NewFile()
		book.Sheet.Clear()
		book.Pkg.Store("xl/worksheets/sheet1.xml", []byte("<worksheet><sheetData>"+rows+"</sheetData></worksheet>"))
		if err := book.SaveAs(path); err != nil {
			t.Fatal(err)
		}
		if d, err := xlsx.Read(path, "", data.TableOptions{Label: "y"}); err == nil {
			if err := d.Validate(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
