package canvas

import (
	"cmp"
	"slices"

	"github.com/coppice-ml/coppice/viz/internal/style"
)

// Symbol is the kind of mark that a Key explains.
type Symbol int

// The symbols. A ColorRamp runs from "low" to "high" after its label.
const (
	Stroke Symbol = iota
	Swatch
	Dot
	ColorRamp
)

// Key is one entry of a legend.
type Key struct {
	Label  string
	Symbol Symbol
	Color  style.Color
	Dash   []float64
}

const (
	legendLine = 18
	keyGap     = 16
	rampWidth  = 64
)

func (k Key) symbolWidth() float64 {
	return map[Symbol]float64{Stroke: 24, Swatch: 16, Dot: 13, ColorRamp: rampWidth + Small.Width("lowhigh") + 18}[k.Symbol]
}

// Legend is keys set in lines.
type Legend struct {
	Height float64
	keys   []Key
	places []Point
}

// NewLegend flows keys into lines of a width.
func NewLegend(keys []Key, width float64) Legend {
	var legend Legend
	x := width
	for _, key := range keys {
		key.Label = Body.Fit(key.Label, min(width-key.symbolWidth(), 300))
		needs := key.symbolWidth() + Body.Width(key.Label)
		if x+needs > width {
			x = 0
			legend.Height += legendLine
		}
		legend.keys, legend.places = append(legend.keys, key), append(legend.places, Point{x, legend.Height - legendLine/2})
		x += needs + keyGap
	}
	return legend
}

// Draw draws the legend below and to the right of corner.
func (l Legend) Draw(c *Canvas, corner Point) {
	for i, key := range l.keys {
		x, y := corner.X+l.places[i].X, corner.Y+l.places[i].Y
		c.Group("key", "", func() {
			label := Point{x + key.symbolWidth(), y}
			switch key.Symbol {
			case Stroke:
				c.Line(Pen{key.Color, 2.5, key.Dash}, Point{x, y}, Point{x + 18, y})
			case Swatch:
				c.Rect(Box{x, y - 5.5, 11, 11}, 2, key.Color)
			case Dot:
				c.Dots(key.Color, 3.5, Point{x + 4, y})
			case ColorRamp:
				label.X = x
				c.ramp(Point{x + Body.Width(key.Label) + 8, y})
			}
			c.Text(Body.In(c.Ink, Left), label, key.Label)
		})
	}
}

func (c *Canvas) ramp(at Point) {
	const steps = 8
	c.Text(Small.In(c.Muted, Left), at, "low")
	left := at.X + Small.Width("low") + 5
	for i := range steps {
		c.Rect(Box{left + float64(i)*rampWidth/steps, at.Y - 4, rampWidth / steps, 8}, 0, style.Ramp(float64(i)/(steps-1)))
	}
	c.Text(Small.In(c.Muted, Left), Point{left + rampWidth + 5, at.Y}, "high")
}

// Note is a label in the right margin of a plot, level with a value of the vertical axis.
type Note struct {
	Text  string
	Value float64
	Color style.Color
}

// NotesWidth is the margin that notes need.
func NotesWidth(notes []Note) float64 {
	width := 0.0
	for _, note := range notes {
		width = max(width, Small.Width(note.Text)+8)
	}
	return width
}

// Notes writes notes to the right of the frame, moved apart where they would touch. It writes none
// if they cannot all fit.
func (f *Frame) Notes(notes []Note) {
	const line = 13
	if float64(len(notes)-1)*line > f.H {
		return
	}
	notes = slices.SortedStableFunc(slices.Values(notes), func(a, b Note) int { return cmp.Compare(b.Value, a.Value) })
	heights := make([]float64, len(notes))
	least := f.Y
	for i, note := range notes {
		heights[i] = max(f.AtY(note.Value), least)
		least = heights[i] + line
	}
	most := f.Bottom()
	for i, note := range slices.Backward(notes) {
		y := min(heights[i], most)
		most = y - line
		f.canvas.Text(Small.In(f.canvas.Legible(note.Color), Left), Point{f.Right() + 8, y}, note.Text)
	}
}

// Caption writes a label above the frame, as nearly centred on a value of the horizontal axis as fits.
func (f *Frame) Caption(x float64, text string) {
	text = Small.Fit(text, f.W)
	half := Small.Width(text) / 2
	f.canvas.Text(Small.In(f.canvas.Ink, Centred), Point{min(max(f.AtX(x), f.X+half), f.Right()-half), f.Y - 9}, text)
}
