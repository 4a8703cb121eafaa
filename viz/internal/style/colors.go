// Package style holds the colours and number formats that static and interactive charts share.
package style

import (
	"fmt"
	"image/color"
	"math"
)

// Color is a colour with straight alpha.
type Color = color.NRGBA

func rgb(hex uint32) Color {
	return Color{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

// The colours of data are Okabe and Ito's for colour-blind readers, with violet and grey for their
// yellow and black, to suit both themes. Blue means low or negative, and orange high or positive.
var (
	Blue   = rgb(0x0072b2)
	Orange = rgb(0xd55e00)
	Green  = rgb(0x009e73)
	Grey   = rgb(0x8a94a0)

	palette = [...]Color{Blue, Orange, Green, rgb(0xcc79a7), rgb(0xe69f00), rgb(0x7f5fb5), rgb(0x56b4e9), Grey}
)

// Hues is the number of series colours, the last of which is grey.
const Hues = len(palette)

// Series returns the colour of the i-th series.
func Series(i int) Color { return palette[i%Hues] }

// Dash returns the i-th dash pattern. The first is a solid line.
func Dash(i int) []float64 {
	return [][]float64{nil, {6, 3}, {2, 3}, {9, 3, 2, 3}}[i%4]
}

// Theme holds the colours of everything that is not data.
type Theme struct {
	Paper, Card, Grid, Rule, Muted, Ink Color
}

// The themes. Each paints its own paper, so a chart is legible on any page.
var (
	Light = Theme{rgb(0xffffff), rgb(0xf6f8fa), rgb(0xe8ebef), rgb(0xc5ccd4), rgb(0x616e7c), rgb(0x1f2933)}
	Dark  = Theme{rgb(0x1b1f24), rgb(0x262c33), rgb(0x2f363e), rgb(0x505a66), rgb(0xa3aeba), rgb(0xe9edf1)}
)

// Signed returns a background for text that runs from blue at -1 through neutral to orange at 1.
func (t Theme) Signed(strength float64) Color {
	if math.IsNaN(strength) {
		return t.Card
	}
	return Mix(t.Card, OfSign(strength), 0.62*min(math.Abs(strength), 1))
}

// Legible nudges a series colour towards the ink, for use in small text.
func (t Theme) Legible(c Color) Color { return Mix(c, t.Ink, 0.42) }

// OfSign is blue for a negative value, and orange otherwise.
func OfSign(value float64) Color {
	if value < 0 {
		return Blue
	}
	return Orange
}

// Ramp returns a colour for marks that runs from blue at 0 to orange at 1. NaN is grey.
func Ramp(position float64) Color {
	middle := rgb(0xc9b3cf)
	switch {
	case math.IsNaN(position):
		return Grey
	case position < 0.5:
		return Mix(Blue, middle, max(2*position, 0))
	}
	return Mix(middle, Orange, min(2*position-1, 1))
}

// Mix blends a share of b into a.
func Mix(a, b Color, share float64) Color {
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a) + share*(float64(b)-float64(a)))) }
	return Color{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

// Fade sets a colour's opacity.
func Fade(c Color, opacity float64) Color {
	c.A = uint8(math.Round(255 * opacity))
	return c
}

// Hex spells a colour for SVG and CSS, without its opacity.
func Hex(c Color) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }
