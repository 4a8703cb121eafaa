package viz

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table/quantity"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/viz/internal/canvas"
	"github.com/coppice-ml/coppice/viz/internal/sample"
	"github.com/coppice-ml/coppice/viz/internal/stats"
	"github.com/coppice-ml/coppice/viz/internal/style"
)

// Intervals draws the band between a model's outer quantiles, with the labels inside and outside it. The rows
// are laid along a column of the dataset, such as a date, or for "" in the order of their predictions.
// Of more than 400 rows it draws a sample; the coverage is that of all.
func Intervals(m *model.Model, d *data.Dataset, along string) *Chart {
	const title, mostRows = "Prediction intervals", 400
	if err := sample.Check(m, d); err != nil {
		return failed(title, err)
	}
	if task.Of(m.Objective.Name).Link != task.Sorted || m.Outputs() < 2 {
		return failed(title, fmt.Errorf("it needs a model of two or more quantiles, and this is a %s model with %s", m.Objective.Name, spell.Count(m.Outputs(), "output")))
	}
	s, err := score(m, d, scores.New)
	if err != nil {
		return failed(title, err)
	}
	order, places, x, err := s.layAlong(d, along)
	if err != nil {
		return failed(title, err)
	}
	median := slices.Index(s.Levels, 0.5)
	var xs, lows, middles, highs, labels []float64
	var covered []bool
	for _, at := range stats.SpreadOver(len(order), mostRows) {
		row := order[at]
		quantiles := s.Row(row)
		xs, labels, covered = append(xs, places[row]), append(labels, s.Labels[row]), append(covered, s.Covers(row))
		lows, highs = append(lows, float64(slices.Min(quantiles))), append(highs, float64(slices.Max(quantiles)))
		if median >= 0 {
			middles = append(middles, float64(quantiles[median]))
		}
	}
	x.Range = canvas.RangeOf(xs...).Padded(0.01)
	y := canvas.Axis{Label: cmp.Or(cmp.Or(d.LabelNames...), "label"), Range: canvas.RangeOf(labels...).With(lows...).With(highs...).Padded(0.03)}
	all, promised, band := s.Scores(), spell.Number(100*s.Promised(), 4)+"%", style.Fade(style.Blue, 0.25)
	chart := &Chart{
		title: title, width: defaultWidth, bodyHeight: 320,
		subtitle: style.Phrases("The "+promised+" band holds "+spell.Fixed(100*scoreNamed(all, "coverage"), 1)+"% of the labels",
			"mean width "+spell.Number(scoreNamed(all, "width"), 3), s.summary),
		keys: []canvas.Key{
			{Label: promised + " band", Symbol: canvas.Swatch, Color: band},
			{Label: "label inside", Symbol: canvas.Dot, Color: style.Grey}, {Label: "label outside", Symbol: canvas.Dot, Color: style.Orange},
		},
	}
	if middles != nil {
		chart.keys = slices.Insert(chart.keys, 1, canvas.Key{Label: "median", Color: style.Blue})
	}
	if len(xs) < len(s.Labels) {
		chart.subtitle = style.Phrases(chart.subtitle, spell.Whole(len(xs))+" rows are drawn")
	}
	chart.body = func(c *canvas.Canvas, area canvas.Box) {
		frame := c.Plot(area, x, y)
		c.Group("band", "", func() { frame.Band(band, xs, lows, highs) })
		if middles != nil {
			c.Group("curve", "median", func() { frame.Curve(canvas.Pen{Color: style.Blue, Width: 1}, xs, middles) })
		}
		dots := map[bool][]canvas.Point{}
		for i, inside := range covered {
			dots[inside] = append(dots[inside], frame.At(xs[i], labels[i]))
		}
		c.Group("dots", "", func() {
			c.Dots(style.Grey, 1.8, dots[true]...)
			c.Dots(style.Orange, 2.4, dots[false]...)
		})
	}
	return chart
}

// layAlong returns the rows that have a place on the axis, in order, and the place of each row.
func (s *scored) layAlong(d *data.Dataset, along string) (order []int, places []float64, axis canvas.Axis, err error) {
	places = make([]float64, len(s.Labels))
	if along == "" {
		for row := range places {
			places[row] = stats.Mean(stats.Every(s.Row(row), 0, 1))
		}
		order = ascending(places)
		for rank, row := range order {
			places[row] = float64(rank + 1)
		}
		return order, places, canvas.Axis{Label: "rows, from the lowest prediction to the highest", Whole: true}, nil
	}
	column, values, err := d.Column(along)
	if err != nil {
		return nil, nil, axis, err
	}
	places = stats.Every(values, 0, 1)
	order = ascending(places)
	if column.Categorical || len(order) == 0 {
		err = errors.New("column " + along + " has no numbers or dates to lay the rows along")
	}
	return order, places, canvas.Axis{Label: along, Kind: quantity.Kind(column.Kind)}, err
}

// ascending lists the positions of the finite values, by value.
func ascending(values []float64) []int {
	order := slices.DeleteFunc(stats.UpTo(len(values)), func(row int) bool { return !style.Finite(values[row]) })
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) })
	return order
}
