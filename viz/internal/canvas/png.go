package canvas

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"math"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/coppice-ml/coppice/viz/internal/style"
)

const (
	// pixelRatio keeps pictures sharp on dense screens.
	pixelRatio = 2
	maxPixels  = 100e6
)

type pngDevice struct {
	image *vgimg.Canvas
	scale float64
}

// NewPNG starts a PNG picture, with two pixels to each unit of length.
func NewPNG(page Page) (*Canvas, error) {
	scale := pixelRatio * page.Zoom
	width, height := pixelRatio*math.Round(page.Width*page.Zoom), pixelRatio*math.Round(page.Height*page.Zoom)
	if width*height > maxPixels {
		return nil, fmt.Errorf("a PNG of %.0f by %.0f pixels is too large: use SVG, or a smaller size or depth", width, height)
	}
	image := vgimg.NewWith(vgimg.UseWH(vg.Length(width), vg.Length(height)), vgimg.UseDPI(int(vg.Inch)), vgimg.UseBackgroundColor(color.Transparent))
	image.Translate(vg.Point{Y: vg.Length(height)})
	image.Scale(scale, -scale)
	return &Canvas{Theme: page.Theme, device: &pngDevice{image, scale}}, nil
}

func (d *pngDevice) fill(path vg.Path, color style.Color) {
	d.image.SetColor(color)
	d.image.Fill(path)
}

func (d *pngDevice) stroke(path vg.Path, pen Pen) {
	var dash []vg.Length
	for _, length := range pen.Dash {
		dash = append(dash, vg.Length(length*d.scale))
	}
	d.image.SetColor(pen.Color)
	d.image.SetLineWidth(vg.Length(pen.Width * d.scale))
	d.image.SetLineDash(dash, 0)
	d.image.Stroke(path)
}

func (d *pngDevice) dots(centres []Point, radius float64, color style.Color) {
	for _, centre := range centres {
		var path vg.Path
		path.Arc(centre.vg(), vg.Length(radius), 0, 2*math.Pi)
		d.fill(path, color)
	}
}

// text fills the outlines of glyphs, which lets each come from a different font.
func (d *pngDevice) text(at Point, text string, font Font) {
	var path vg.Path
	pen := -float64(font.Align) * font.Width(text)
	for _, r := range text {
		room := font.advance(r)
		shape := outlineOf(r, font.Bold)
		// A glyph from a system font is fitted to the room that the layout gave it.
		squeeze := 1.0
		if room > 0 && shape.advance*font.Size > room {
			squeeze = room / (shape.advance * font.Size)
		}
		left := pen + (room-squeeze*shape.advance*font.Size)/2
		place := func(p fixed.Point26_6) vg.Point {
			along, down := left+squeeze*font.Size*inEms(p.X), font.Size*inEms(p.Y)
			if font.Upwards {
				return Point{at.X + down, at.Y - along}.vg()
			}
			return Point{at.X + along, at.Y + down}.vg()
		}
		for _, segment := range shape.segments {
			switch p := segment.Args; segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(place(p[0]))
			case sfnt.SegmentOpLineTo:
				path.Line(place(p[0]))
			case sfnt.SegmentOpQuadTo:
				path.QuadTo(place(p[0]), place(p[1]))
			case sfnt.SegmentOpCubeTo:
				path.CubeTo(place(p[0]), place(p[1]), place(p[2]))
			}
		}
		pen += room
	}
	d.fill(path, font.Color)
}

func (d *pngDevice) group(_, _ string, draw func()) { draw() }

func (d *pngDevice) encode() ([]byte, error) {
	var out bytes.Buffer
	if err := png.Encode(&out, d.image.Image()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
