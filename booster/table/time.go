package table

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/table/frame"
	"github.com/coppice-ml/coppice/internal/table/quantity"
)

func times(f *frame.Frame, name string) (*frame.Column, error) {
	c, err := f.Column(name)
	if err == nil && c.Kind != frame.Time {
		return nil, wrongKind(c, "dates")
	}
	return c, err
}

// DateParts adds a column of integers, with a name like sold_month, for each part: year, quarter, month, week,
// day, weekday, yearday, hour or minute. A weekday is 0 on Monday, and a week is that of ISO 8601.
func (t *Table) DateParts(column string, parts ...string) *Table {
	return t.then("DateParts", func(f *frame.Frame) (*frame.Frame, error) {
		if _, err := times(f, column); err != nil {
			return nil, err
		}
		if len(parts) == 0 {
			return nil, errors.New(`name at least one part, such as "month"`)
		}
		for _, name := range parts {
			part := quantity.Part(name)
			if !part.Valid() {
				return nil, fmt.Errorf("%s is no part of a date; the parts are %v", fault.Quote(name), quantity.Parts)
			}
			c, err := Of(column, part.Of).of(f)
			if err != nil {
				return nil, err
			}
			f = f.With(c.Named(part.Column(column)))
		}
		return f, nil
	})
}

// SplitAt returns the rows before a moment, and those from it on. The moment is written as 2024-07-01 or as
// 2024-07-01 18:30:00. A row without a date is an error.
func (t *Table) SplitAt(column, moment string) (before, after *Table) {
	side := func(early bool) *Table {
		return t.then("SplitAt", func(f *frame.Frame) (*frame.Frame, error) {
			c, err := times(f, column)
			if err != nil {
				return nil, err
			}
			at, err := time.Parse(time.DateTime[:min(len(moment), len(time.DateTime))], moment)
			if err != nil || len(moment) < len(time.DateOnly) {
				return nil, fmt.Errorf("%s is not a date like 2024-07-01 or 2024-07-01 18:30:00", fault.Quote(moment))
			}
			if row := slices.Index(c.Ints, frame.NoInt); row >= 0 {
				return nil, fmt.Errorf("column %s lacks a date in row %d, which so belongs to neither side; use DropMissing", fault.Quote(column), row)
			}
			limit := at.UnixMicro()
			part := *rowsWhere(f.Rows, func(row int) bool { return (c.Ints[row] < limit) == early }).of(f)
			part.Name = periodName(f.Name, moment, early)
			return &part, nil
		})
	}
	return side(true), side(false)
}

var periodSuffix = regexp.MustCompile(`(?: from (\d{4}-[-\d :]*\d))?(?: before (\d{4}-[-\d :]*\d))?$`)

// periodName names one side of a split. A table that is split again keeps only its narrowest bounds.
func periodName(name, moment string, early bool) string {
	bounds := periodSuffix.FindStringSubmatch(name)
	name, from, before := strings.TrimSuffix(name, bounds[0]), bounds[1], bounds[2]
	if early {
		before = min(cmp.Or(before, moment), moment)
	} else {
		from = max(from, moment)
	}
	if from != "" {
		name += " from " + from
	}
	if before != "" {
		name += " before " + before
	}
	return name
}

// Lag is the value of a column so many rows earlier, among the rows that agree in the columns by. It goes by
// the order of the table, so sort that first, and it counts rows and not days. A negative lag looks ahead.
func Lag(column string, rows int, by ...string) Expr {
	return withinGroups(column, by, func(c *frame.Column, members, starts []int32) (*frame.Column, error) {
		sources := frame.Make[int32](c.Len())
		for group := range len(starts) - 1 {
			own := members[starts[group]:starts[group+1]]
			for at, row := range own {
				sources[row] = -1
				if source := at - rows; source >= 0 && source < len(own) {
					sources[row] = own[source]
				}
			}
		}
		return c.Take(sources), nil
	})
}

// RollingMean is the mean of so many earlier rows, counted as by [Lag]. The row itself is not among them, so the mean of
// a label does not give it away. It passes over missing values, and the first rows of a group use those that there are.
func RollingMean(column string, rows int, by ...string) Expr {
	return withinGroups(column, by, func(c *frame.Column, members, starts []int32) (*frame.Column, error) {
		info, err := averaged(c)
		if err != nil {
			return nil, err
		}
		if rows < 1 {
			return nil, fmt.Errorf("the rolling mean of column %s is over %d rows: it needs 1 or more", fault.Quote(column), rows)
		}
		means := frame.New(info, c.Len())
		var tails []total
		for group := range len(starts) - 1 {
			own := members[starts[group]:starts[group+1]]
			// A window is the tail of one run of rows and the head of the next. So nothing is ever subtracted,
			// and a huge or infinite value leaves no trace once it has passed.
			size := min(rows, max(len(own), 1))
			tails = append(tails[:0], make([]total, size+1)...)
			for run := range slices.Chunk(own, size) {
				var head total
				for at, row := range run {
					setFloat(means, int(row), (tails[at].value()+head.value())/(tails[at].count+head.count))
					addIfPresent(&head, c, row)
				}
				for at, row := range slices.Backward(run) {
					tails[at] = tails[at+1]
					addIfPresent(&tails[at], c, row)
				}
			}
		}
		return means, nil
	})
}

func addIfPresent(t *total, c *frame.Column, row int32) {
	if value := c.Float(int(row)); !math.IsNaN(value) {
		t.add(value)
	}
}

func withinGroups(column string, by []string, compute func(c *frame.Column, members, starts []int32) (*frame.Column, error)) Expr {
	return Expr{compute: func(f *frame.Frame) (*frame.Column, error) {
		columns, err := f.Find(append([]string{column}, by...)...)
		if err != nil {
			return nil, err
		}
		members, starts := groupRows(f.Rows, columns[1:]).members()
		return compute(columns[0], members, starts)
	}}
}
