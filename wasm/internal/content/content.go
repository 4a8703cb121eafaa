// Package content makes what a page shows besides the model, for the exporter and for the trainer in the page.
package content

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table"
	"github.com/coppice-ml/coppice/internal/table/csvtext"
	"github.com/coppice-ml/coppice/internal/table/matrix"
	"github.com/coppice-ml/coppice/internal/table/quantity"
)

// Source is what the content is made from. Any of it may be left out.
type Source struct {
	Title   string
	History *booster.History
	Data    *data.Dataset
	// MaxRows is how many rows of Data to keep.
	MaxRows int
	// Local is set if the reader owns Data. Origin is then one of those of package performance, if it is known.
	Local  bool
	Origin string
}

// Content is sent to the page as JSON. page/types.js describes it for JavaScript.
type Content struct {
	Title string  `json:"title"`
	Rows  *sample `json:"rows"`
	Run   *Run    `json:"run"`
	// Performance is a report on all rows of the data, or nil.
	Performance any `json:"performance"`
}

// New makes the content that goes with a valid model.
func New(m *model.Model, source Source) (*Content, error) {
	rows, err := newSample(m, source.Data, source.MaxRows)
	if err != nil {
		return nil, fmt.Errorf("rows: %w", err)
	}
	c := &Content{Title: source.Title, Rows: rows, Run: NewRun(source.History)}
	report, err := newReport(m, source)
	if err != nil {
		return nil, fmt.Errorf("scores: %w", err)
	}
	if report != nil {
		c.Performance = ForJSON(reflect.ValueOf(report), reportNumber)
	}
	return c, nil
}

// sample holds only the columns that the model reads, in its order and category codes.
type sample struct {
	Name    string   `json:"name"`
	Numbers []int    `json:"numbers"`
	Labels  []string `json:"labels"`
	// Values and Starts are float32s in base64.
	Values string `json:"values"`
	Starts string `json:"starts"`
	// StartColumns names the columns from which Starts were read, if that is known.
	StartColumns []string `json:"startColumns"`
	// Unknown names the categories that the model does not know, and UnknownAt has their places in Values.
	Unknown   []string `json:"unknown"`
	UnknownAt []int32  `json:"unknownAt"`
}

func newSample(m *model.Model, d *data.Dataset, maxRows int) (*sample, error) {
	if d == nil {
		return nil, nil
	}
	if d.X == nil || d.Rows() == 0 {
		return nil, errors.New("the dataset has no rows")
	}
	if err := d.Validate(); err != nil {
		return nil, err
	}
	x, _, err := model.Align(m.Features, d)
	if err != nil {
		return nil, err
	}
	rows, outputs := d.Rows(), m.Outputs()
	margins := m.StartMargins(d)
	if margins != nil && len(margins) != rows*outputs {
		return nil, fmt.Errorf("BaseMargin has %d values, but %d rows of %d outputs need %d", len(margins), rows, outputs, rows*outputs)
	}
	s := &sample{Name: d.Name, StartColumns: []string{}, Unknown: []string{}, UnknownAt: []int32{}}
	if margins != nil {
		s.StartColumns = append(s.StartColumns, startColumns(m, d)...)
	}
	columns := columnsOf(m, d)
	own := make([]float32, len(d.Features))
	var values, starts []byte
	buffer := make([]float32, len(m.Features))
	count := min(rows, maxRows)
	for i := range count {
		row := int(int64(i) * int64(rows) / int64(count))
		s.Numbers, s.Labels = append(s.Numbers, row+1), append(s.Labels, labelText(d, row))
		aligned := x.ReadRows(row, 1, buffer)
		values = appendFloats(values, aligned)
		for feature, column := range columns {
			if column < 0 || len(d.Features[column].Categories) == 0 || !math.IsNaN(float64(aligned[feature])) {
				continue
			}
			if code := d.X.ReadRows(row, 1, own)[column]; code >= 0 {
				s.Unknown = append(s.Unknown, d.Features[column].Format(code))
				s.UnknownAt = append(s.UnknownAt, int32(i*len(aligned)+feature))
			}
		}
		if margins != nil {
			starts = appendFloats(starts, margins[row*outputs:(row+1)*outputs])
		}
	}
	s.Values, s.Starts = base64.StdEncoding.EncodeToString(values), base64.StdEncoding.EncodeToString(starts)
	return s, matrix.Err(x)
}

func startColumns(m *model.Model, d *data.Dataset) []string {
	if len(d.BaseMargin) > 0 {
		return table.ReadingOf(d.Features).BaseMargin
	}
	return m.Reading().BaseMargin
}

// columnsOf returns the dataset's column for each feature of the model, or -1 if their names do not tell.
func columnsOf(m *model.Model, d *data.Dataset) []int {
	layout := csvtext.Layout{Columns: len(d.Features)}
	for _, feature := range d.Features {
		layout.Header = append(layout.Header, feature.Name)
	}
	names := make([]string, len(m.Features))
	for i := range names {
		names[i] = m.Features[i].Name
	}
	return table.Locate(layout, names)
}

func appendFloats(raw []byte, values []float32) []byte {
	for _, value := range values {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(value))
	}
	return raw
}

func labelText(d *data.Dataset, row int) string {
	width := len(d.Label) / d.Rows()
	texts := make([]string, width)
	for i, label := range d.Label[row*width : (row+1)*width] {
		texts[i] = quantity.Format(quantity.Kind(table.ReadingOf(d.Features).LabelKind), label)
		if label >= 0 && label < float32(len(d.Classes)) {
			texts[i] = d.Classes[int(label)]
		}
	}
	return strings.Join(texts, ", ")
}

// Run holds the curves and the memory of a training run.
type Run struct {
	Device     string        `json:"device"`
	FirstRound int           `json:"firstRound"`
	Seconds    float64       `json:"seconds"`
	Curves     []curve       `json:"curves"`
	OnDevice   bool          `json:"onDevice"`
	Peak       int64         `json:"peak"`
	Memory     []memoryPoint `json:"memory"`
}

type curve struct {
	Dataset string `json:"dataset"`
	Metric  string `json:"metric"`
	// Values has nil where JSON has no spelling for the number.
	Values []*float32 `json:"values"`
}

type memoryPoint struct {
	Seconds float64          `json:"seconds"`
	Rounds  int              `json:"rounds"`
	Phase   string           `json:"phase"`
	Bytes   map[string]int64 `json:"bytes,omitempty"`
}

// maxMemoryPoints is about as many as a chart can show.
const maxMemoryPoints = 200

// NewRun returns nil for a nil history.
func NewRun(h *booster.History) *Run {
	if h == nil {
		return nil
	}
	r := &Run{
		Device: h.Device, FirstRound: h.FirstRound, OnDevice: h.Memory.OnDevice, Peak: h.Memory.Peak,
		Curves: []curve{}, Memory: []memoryPoint{},
	}
	if len(h.Times) > 0 {
		r.Seconds = h.Times[len(h.Times)-1].Seconds()
	}
	for _, c := range h.Curves {
		values := make([]*float32, len(c.Values))
		for i, value := range c.Values {
			if math.Abs(value) <= math.MaxFloat32 {
				values[i] = new(float32(value))
			}
		}
		r.Curves = append(r.Curves, curve{Dataset: c.Dataset, Metric: c.Metric, Values: values})
	}
	for _, s := range thin(h.Memory.Samples) {
		r.Memory = append(r.Memory, memoryPoint{Seconds: s.Time.Seconds(), Rounds: s.Rounds, Phase: s.Phase, Bytes: s.Bytes})
	}
	// Each sample is drawn up to the next, so the last is repeated at the end of the run.
	if n := len(r.Memory); n > 0 && r.Memory[n-1].Seconds < r.Seconds {
		end := r.Memory[n-1]
		end.Seconds, end.Rounds = r.Seconds, h.FirstRound+len(h.Times)
		r.Memory = append(r.Memory, end)
	}
	return r
}

// thin downsamples to maxMemoryPoints. Of each interval it keeps the sample with most bytes, so no peak is lost.
func thin(samples []booster.MemorySample) []booster.MemorySample {
	var kept []booster.MemorySample
	var fullest int64
	stride := (len(samples) + maxMemoryPoints - 1) / maxMemoryPoints
	for i, s := range samples {
		var total int64
		for _, size := range s.Bytes {
			total += size
		}
		if i%stride == 0 {
			kept, fullest = append(kept, s), total
		} else if total > fullest {
			kept[len(kept)-1], fullest = s, total
		}
	}
	return kept
}
