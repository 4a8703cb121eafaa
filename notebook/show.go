package notebook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"reflect"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/booster/table"
	"github.com/coppice-ml/coppice/notebook/internal/store"
	"github.com/coppice-ml/coppice/notebook/internal/view"
	"github.com/coppice-ml/coppice/viz"
)

// Show displays values below the cell, or prints them outside a notebook:
//
//   - a [Run], [AutoRun], [CV] or [Search] as its panel, which is live if there is training left to do
//   - [Runs] as a table with their curves overlaid, and [Results] as a table
//   - [Data], a dataset or a [table.Table] as its first rows and a summary of each column
//   - a model as a report, which for [Run.Model] includes the parameters, curves and errors
//   - a [metric.Report] as its scores beside a constant's and by segment, and a [metric.Permutation] as a chart
//   - a chart of package viz or viz/interactive, a gonum plot or an image
//   - a [Page] as the viewer itself, and [Predictions] beside their rows
//   - a [Table], a struct, a slice of structs or a map as a table
//   - anything else as text
//
// An error ends the cell, and a nil one shows nothing, so Show can take a call that returns both.
func Show(values ...any) {
	checkValues(values)
	// Neighbours share an output, so that charts can sit side by side.
	var pending []view.View
	flush := func() {
		if len(pending) > 0 {
			show(view.Stack(pending...))
		}
		pending = nil
	}
	for _, value := range values {
		if slow, ok := value.(interface{ display() error }); ok {
			flush()
			check(slow.display())
		} else if value != nil {
			pending = append(pending, Must(viewOf(value)))
		}
	}
	flush()
}

// checkValues ends the cell at an error, or else at a value that cannot be shown.
func checkValues(values []any) {
	for _, value := range values {
		if err, ok := value.(error); ok {
			check(err)
		}
	}
	for _, value := range values {
		if v := reflect.ValueOf(value); v.Kind() == reflect.Pointer && v.IsNil() {
			check(fmt.Errorf("there is nothing to show: the %T is nil", value))
		}
		if reflect.ValueOf(value).Kind() == reflect.Func {
			check(fmt.Errorf("a function cannot be shown: put () after the %T", value))
		}
	}
}

func (r *Run) display() error    { return r.job.display() }
func (cv *CV) display() error    { return cv.job.display() }
func (s *Search) display() error { return s.job.display() }

// interactiveChart is a chart of viz/interactive, which is too heavy for every cell to link.
type interactiveChart interface {
	HTML() ([]byte, error)
	Size() (width, height int)
	Alt() string
	Static() *viz.Chart
}

// A viewer knows how it is shown. Unlike a case in viewOf, it links its code only into cells that make one.
type viewer interface{ view() (view.View, error) }

func viewOf(value any) (view.View, error) {
	switch v := value.(type) {
	case viewer:
		return v.view()
	case *Data:
		return view.Dataset(v.Dataset()), nil
	case *table.Table:
		return viewOfTable(v)
	case Parts:
		return view.Stack(view.Dataset(v.Train.Dataset()), view.Dataset(v.Valid.Dataset())), nil
	case *data.Dataset:
		if err := v.Validate(); err != nil {
			return view.View{}, err
		}
		return view.Dataset(v), nil
	case *model.Model:
		return report(v)
	case *metric.Report:
		return viewOfScores(v), nil
	case *metric.Permutation:
		chart := viz.Permutation(v)
		return view.Chart(chart), chart.Err()
	case *booster.History:
		return withCurves(viz.Curves(v), v, view.Chart(viz.Memory(v).WithSize(halfWidth, chartHeight))), nil
	case *booster.Result:
		return viewOfResult(v)
	case *booster.AutoResult:
		return viewOfAuto(&v.AutoReport, v.Warnings), nil
	case booster.AutoReport:
		return viewOfAuto(&v, nil), nil
	case booster.Params:
		encoded, err := json.Marshal(v)
		return paramsTable(encoded, nil), err
	case *viz.Chart:
		return view.Chart(v), v.Err()
	case interactiveChart:
		page, err := v.HTML()
		width, height := v.Size()
		return view.Frame(string(page), width, height, v.Alt(), view.Chart(v.Static())), err
	case *plot.Plot:
		const width, height = 480, 300 // in points, of which three make four pixels
		canvas := vgsvg.New(width, height)
		v.Draw(draw.New(canvas))
		var svg bytes.Buffer
		_, err := canvas.WriteTo(&svg)
		return view.Image("image/svg+xml", svg.Bytes(), width*4/3, cmp.Or(v.Title.Text, "A plot")), err
	case image.Image:
		var encoded bytes.Buffer
		err := png.Encode(&encoded, v)
		return view.Image("image/png", encoded.Bytes(), v.Bounds().Dx(), "An image"), err
	case time.Time:
		return view.Plain(spellTime(v)), nil
	case fmt.Stringer:
		return view.Plain(v.String()), nil
	}
	if rows, ok := tableOf(reflect.ValueOf(value)); ok {
		return rows.view()
	}
	if text, ok := value.(string); ok {
		return view.Plain(text), nil
	}
	return view.Plain(brief(reflect.ValueOf(value), maxRows, 0)), nil
}

func viewOfResult(result *booster.Result) (view.View, error) {
	if result.Model == nil || result.History == nil {
		return view.View{}, errors.New("the result has no model")
	}
	rounds := result.Model.Rounds()
	record := &store.Record{Name: "Run", Done: rounds, Total: rounds, Ending: result.Ending}
	header := state(record)
	// What is shown is not stored, so the card must not offer to continue it.
	record.Ending, record.History, record.Warnings = booster.Finished, result.History, result.Warnings
	return runCard(header, record, append(scoreStats(record, result.History), finalStats(result.History)...)), nil
}
