// Package xlsx reads a sheet of an Excel workbook.
//
// [Read] takes the same options as data.ReadCSV, and finds the header and the types of the columns in
// the same way. It reads the values that the workbook stores, not their display: numbers have all their
// digits, dates count days from 30 December 1899, and formulas give the result that was last saved.
//
// It is a package of its own so that only programs that read workbooks link their decoder.
package xlsx

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/data/internal/table"
	"github.com/coppice-ml/coppice/internal/csvtext"
)

const (
	// maxUnpackedBytes is the limit on the size of a workbook's parts together.
	maxUnpackedBytes = 4 << 30
	// maxCells is the limit on rows times columns, which empty cells let exceed the size of the file.
	maxCells = 1 << 29
)

// Read reads the named sheet of a workbook, or its first visible sheet if the name is empty.
// The option HeaderLine is the number of a row, and Delimiter is refused.
func Read(path, sheet string, options data.TableOptions) (d *data.Dataset, err error) {
	if options.Delimiter != 0 {
		return nil, fmt.Errorf("%s: the option Delimiter does not apply to a workbook", path)
	}
	defer func() {
		// The decoder indexes tables by numbers that the file gives.
		if cause := recover(); cause != nil {
			d, err = nil, fmt.Errorf("%s: the workbook is damaged: %v", path, cause)
		}
	}()
	book, err := excelize.OpenFile(path, excelize.Options{RawCellValue: true, UnzipSizeLimit: maxUnpackedBytes})
	if _, failed := errors.AsType[*fs.PathError](err); failed {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s: this cannot be read as an .xlsx workbook (save an .xls file as .xlsx, without a password): %w", path, err)
	}
	defer func() { _ = book.Close() }() // It only removes temporary files.

	chosen, warnings, err := chooseSheet(book, sheet)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	rows, err := book.Rows(chosen)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	defer func() { _ = rows.Close() }() // Its errors were seen by next.
	r := &sheetReader{name: fmt.Sprintf("%s, sheet %q", path, chosen), rows: rows, options: table.Options(options)}
	if d, err = r.read(warnings); err != nil && chosen != sheet && book.SheetCount > 1 {
		err = fmt.Errorf("%w (to read another sheet, name one of %q)", err, book.GetSheetList())
	}
	return d, err
}

func chooseSheet(book *excelize.File, wanted string) (sheet string, warnings []string, err error) {
	if properties, err := book.GetWorkbookProps(); err == nil && properties.Date1904 != nil && *properties.Date1904 {
		warnings = append(warnings, "the workbook counts days from 1904, so any dates are 1462 lower than in other files; turn its 1904 date system off")
	}
	sheets := book.GetSheetList()
	if wanted != "" {
		if slices.Contains(sheets, wanted) {
			return wanted, warnings, nil
		}
		return "", nil, fmt.Errorf("there is no sheet %q; the sheets are %q", wanted, sheets)
	}
	sheets = slices.DeleteFunc(sheets, func(name string) bool {
		visible, err := book.GetSheetVisible(name)
		return err == nil && !visible
	})
	if len(sheets) == 0 {
		return "", nil, errors.New("the workbook has no visible sheet")
	}
	if len(sheets) > 1 {
		warnings = append(warnings, fmt.Sprintf("only the first sheet was read, not %q; name a sheet to choose", sheets[1:]))
	}
	return sheets[0], warnings, nil
}

type sheetReader struct {
	name    string
	rows    *excelize.Rows
	options table.Options
	line    int
}

// next returns the next row that is not empty, or one without cells at the end.
func (r *sheetReader) next() (csvtext.Record, error) {
	for r.rows.Next() {
		r.line++
		cells, err := r.rows.Columns()
		if err != nil {
			return csvtext.Record{}, fmt.Errorf("%s: row %d: %w", r.name, r.line, err)
		}
		width := 0
		for col, cell := range cells {
			if cells[col] = string(csvtext.Trim([]byte(cell))); cells[col] != "" {
				width = col + 1
			}
		}
		if width > 0 {
			return csvtext.Record{Cells: cells[:width], Line: r.line}, nil
		}
	}
	if err := r.rows.Error(); err != nil {
		return csvtext.Record{}, fmt.Errorf("%s: %w", r.name, err)
	}
	return csvtext.Record{}, nil
}

func (r *sheetReader) findLayout() (*csvtext.Layout, error) {
	var head []csvtext.Record
	width := 0
	for len(head) < csvtext.HeadRecords {
		record, err := r.next()
		if err != nil {
			return nil, err
		}
		if record.Cells == nil {
			break
		}
		if record.Line >= r.options.HeaderLine {
			head, width = append(head, record), max(width, len(record.Cells))
		}
	}
	for at := range head {
		head[at].Cells = append(head[at].Cells, make([]string, width-len(head[at].Cells))...)
	}
	layout, err := csvtext.FindHeader(head, r.options.Hints())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.name, err)
	}
	return layout, nil
}

func (r *sheetReader) read(warnings []string) (*data.Dataset, error) {
	layout, err := r.findLayout()
	if err != nil {
		return nil, err
	}
	layout.Warnings = append(warnings, layout.Warnings...)
	builder, err := table.New(table.Source{Name: r.name, Unit: "row", Layout: *layout}, r.options)
	if err != nil {
		return nil, err
	}
	defer builder.Close()
	block := builder.NewBlock()
	for _, record := range layout.Sample {
		r.addRow(block, record)
	}
	for !block.Last {
		record, err := r.next()
		if err != nil {
			return nil, err
		}
		if block.Last = record.Cells == nil; !block.Last {
			r.addRow(block, record)
		}
		if block.Last || block.Full() {
			if err := builder.Merge(block, 0); err != nil {
				return nil, err
			}
		}
		if builder.Rows() > maxCells/layout.Columns {
			return nil, fmt.Errorf("%s: the table has more cells than the limit of %d", r.name, maxCells)
		}
	}
	d, err := builder.Finish()
	return (*data.Dataset)(d), err
}

func (r *sheetReader) addRow(block *table.Block, record csvtext.Record) {
	block.Begin(record.Line)
	for col := range max(len(block.Routes), len(record.Cells)) {
		var cell []byte
		if col < len(record.Cells) {
			cell = []byte(record.Cells[col])
		}
		if col >= len(block.Routes) {
			if len(cell) > 0 {
				block.Fail(record.Line, fmt.Errorf("%s is in column %d, outside the table's %d columns", table.Quote(string(cell)), col+1, len(block.Routes)))
			}
			continue
		}
		// Numbers are stored with a point, whichever mark the numbers typed as text have.
		if value, n := csvtext.FastFloat(cell, '.'); r.options.Decimal == ',' && n > 0 && n == len(cell) {
			block.Float(col, value, 64)
		} else {
			block.Text(col, cell)
		}
	}
}
