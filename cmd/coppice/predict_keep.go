package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table/csvtext"
)

// readKept reads the columns of --keep as text, so that a long id keeps its digits and its zeros.
// It returns a function that appends a row's cells, each with a comma after it.
func (p *prediction) readKept(path string, rows int) (func(line []byte, row int) []byte, error) {
	if len(p.keep) == 0 {
		return func(line []byte, _ int) []byte { return line }, nil
	}
	texts := p.reader
	texts.con = &console{out: io.Discard}
	texts.table.Ignore, texts.table.BaseMargin, texts.table.Categorical, texts.table.Missing = nil, nil, nil, nil
	texts.table.LiteralText, texts.table.AsIs = true, nil
	ds, err := texts.read(path, shapeOfTexts(p.keep))
	if whole := []string{strings.Join(p.keep, ",")}; err != nil && len(p.keep) > 1 {
		// The flag was split at commas, which one name may have.
		if one, oneErr := texts.read(path, shapeOfTexts(whole)); oneErr == nil {
			ds, err, p.keep = one, nil, whole
		}
	}
	if err != nil {
		return nil, fmt.Errorf("--keep: %w", err)
	}
	if ds.Rows() != rows {
		return nil, fmt.Errorf("%s changed while it was read", path)
	}
	buffer := make([]float32, len(p.keep))
	return func(line []byte, row int) []byte {
		for col, code := range ds.X.ReadRows(row, 1, buffer) {
			if !math.IsNaN(float64(code)) {
				line = append(line, csvtext.Quote(ds.Features[col].Categories[int(code)])...)
			}
			line = append(line, ',')
		}
		return line
	}, nil
}

func shapeOfTexts(names []string) *shape {
	like := &shape{}
	for _, name := range names {
		like.features = append(like.features, model.Feature{Name: name, Categorical: true, Categories: []string{}})
	}
	return like
}

func (p *prediction) checkKeep(path string) error {
	if len(p.keep) > 0 && isPipe(path) {
		return usagef("--keep reads the rows twice, so it needs a file, not a pipe")
	}
	return nil
}
