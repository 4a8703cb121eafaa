package holdout

import (
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/text/spell"
)

// Order is the place of each row in time.
type Order struct {
	Column model.Feature
	values []float32
}

// OrderOf takes what Dataset.Column returns, and checks that it puts every row in order.
func OrderOf(column model.Feature, values []float32, err error) (*Order, error) {
	if err != nil {
		return nil, err
	}
	if column.Categorical {
		return nil, fmt.Errorf("column %q holds text, and only dates or numbers put rows in order", column.Name)
	}
	if row := slices.IndexFunc(values, func(v float32) bool { return math.IsNaN(float64(v)) }); row >= 0 {
		return nil, fault.New("column %q is missing in row %d, so that row has no place in time", column.Name, fault.Row(row))
	}
	return &Order{column, values}, nil
}

// Periods numbers each row's period, of so many with about equally many rows. Rows of one time share a period.
func (o *Order) Periods(count int) ([]int, error) {
	shares := make([]float64, count-1)
	for i := range shares {
		shares[i] = float64(i+1) / float64(count)
	}
	starts, err := o.starts(shares...)
	if err != nil {
		return nil, err
	}
	periods := make([]int, len(o.values))
	for row, value := range o.values {
		period, isStart := slices.BinarySearch(starts, value)
		if isStart {
			period++
		}
		periods[row] = period
	}
	return periods, nil
}

// starts returns the values before which lie about the given shares of the rows. They differ from
// each other and from the least, so that no period is empty.
func (o *Order) starts(shares ...float64) ([]float32, error) {
	sorted := slices.Sorted(slices.Values(o.values))
	distinct := slices.Compact(slices.Clone(sorted))
	if len(distinct) <= len(shares) {
		return nil, fmt.Errorf("column %q has %s, too few for %d periods", o.Column.Name, spell.Count(len(distinct), "different value"), len(shares)+1)
	}
	starts, previous := make([]float32, len(shares)), 0
	for i, share := range shares {
		at, _ := slices.BinarySearch(distinct, sorted[min(int(math.Round(share*float64(len(sorted)))), len(sorted)-1)])
		stillToCome := len(shares) - i
		previous = min(max(at, previous+1), len(distinct)-stillToCome)
		starts[i] = distinct[previous]
	}
	return starts, nil
}

// Latest returns the value from which on lies about a share of the rows.
func (o *Order) Latest(share float64) (start float32, err error) {
	starts, err := o.starts(1 - share)
	if err != nil {
		return 0, err
	}
	return starts[0], nil
}

// Cut returns the rows before a value, and those from it on. Neither may be empty.
func (o *Order) Cut(start float32) (before, after []int, err error) {
	for row, value := range o.values {
		if value < start {
			before = append(before, row)
		} else {
			after = append(after, row)
		}
	}
	switch format := o.Column.Format; {
	case len(o.values) == 0:
		err = fault.ErrNoRows
	case len(before) == 0 || len(after) == 0:
		err = fmt.Errorf("a split at %s leaves no rows on one side: column %q runs from %s to %s",
			format(start), o.Column.Name, format(slices.Min(o.values)), format(slices.Max(o.values)))
	}
	return before, after, err
}
