package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/table/frame"
	"github.com/coppice-ml/coppice/internal/table/quantity"
)

// timeOrder holds the flags with which train holds out the latest rows.
type timeOrder struct {
	column, from string
	start        time.Time
}

func (o *timeOrder) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.column, "order-by", "", "a `COLUMN` of dates or numbers: --holdout and --auto hold out the latest rows, not random ones")
	cmd.Flags().StringVar(&o.from, "split-at", "", "hold out the rows from a `DATE` on, such as 2024-07-01, by the column of --order-by")
}

func (t *training) checkOrder() error {
	o := &t.order
	switch {
	case o.column == "" && o.from != "":
		return usagef("--split-at needs --order-by COLUMN")
	case o.column == "":
		return nil
	case o.from != "" && t.holdout != 0:
		return usagef("give --split-at or --holdout, not both")
	case o.from == "" && t.holdout == 0 && (!t.auto.on || len(t.evals) > 0):
		return usagef("--order-by needs --split-at DATE, --holdout SHARE, or --auto without --eval")
	case o.from == "":
		return nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.DateTime, time.RFC3339} {
		if start, err := time.Parse(layout, o.from); err == nil {
			o.start = start
			return nil
		}
	}
	return usagef("--split-at takes a date such as 2024-07-01 or \"2024-07-01 18:00\", not %q", o.from)
}

// holdsOut reports whether some rows of the training file are only scored.
func (t *training) holdsOut() bool { return t.holdout != 0 || t.order.from != "" }

func (o *timeOrder) split(rows *data.Dataset, path string, share float64) (train, held *data.Dataset, err error) {
	if o.from == "" {
		train, held, err = rows.SplitLatest(o.column, share)
	} else {
		train, held, err = rows.SplitAt(o.column, o.start)
	}
	if err != nil {
		return nil, nil, fault.New("%s: %w", fault.File(path), err)
	}
	return train, held, nil
}

// keepOrder reads the column of --order-by as an id column of the rows, if --ignore keeps it out of their features.
func (r *reader) keepOrder(rows *data.Dataset, path, column string) error {
	if column == "" || !slices.Contains(r.table.Ignore, column) {
		return nil
	}
	if isPipe(path) {
		return usagef("--order-by with a column of --ignore reads the rows twice, so it needs a file, not a pipe")
	}
	alone := *r
	alone.con, alone.opened = &console{out: io.Discard}, nil
	alone.table.Ignore, alone.table.Categorical, alone.table.DateParts, alone.table.AsIs = nil, nil, nil, nil
	alone.table.Paged = false
	again, err := alone.readLabelled(path, &shape{features: []model.Feature{{Name: column}}})
	if err != nil {
		return fmt.Errorf("--order-by: %w", err)
	}
	feature, values, err := again.Column(column)
	if err != nil {
		return err
	}
	rows.IDs = &frame.Frame{Rows: len(values), Columns: []*frame.Column{orderColumn(feature, values)}}
	return nil
}

func orderColumn(feature model.Feature, values []float32) *frame.Column {
	if feature.Kind != model.Date {
		numbers := frame.New(frame.Info{Name: feature.Name, Kind: frame.Number}, len(values))
		for row, value := range values {
			numbers.Floats[row] = float64(value)
		}
		return numbers
	}
	times := frame.New(frame.Info{Name: feature.Name, Kind: frame.Time}, len(values))
	for row, value := range values {
		times.Ints[row] = frame.NoInt
		if days := float64(value) - quantity.UnixEpochDay; !math.IsNaN(days) {
			times.Ints[row] = int64(days * float64(frame.Day))
		}
	}
	return times
}
