package style

import (
	"math"
	"testing"
	"time"
)

func TestNumbers(t *testing.T) {
	for want, got := range map[string]string{
		"0.123": Number(0.12345, 3), "−1.5": Number(-1.5, 6), "2007": Number(2007, 2), "1,234,568": Number(1234567.8, 3),
		"1.2e−7": Number(1.2e-7, 3), "3e15": Number(3e15, 3), "−∞": Number(math.Inf(-1), 3), "NaN": Number(math.NaN(), 3),
		"1000": Number(999.99, 3), "0.00": Fixed(-0.001, 2), "−0.0002": Scale(0.2).Signed(-2.1e-4), "+0.050": Scale(0.2).Signed(0.05), "2,000": Scale(1e4).Spell(2000),
		"<0.1%": Percent(1e-5), "0.4%": Percent(0.004), "99.9%": Percent(0.99999), "100%": Percent(1),
		"250 ms": Duration(250 * time.Millisecond), "90 min": Duration(90 * time.Minute),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// contrast is the ratio that WCAG defines.
func contrast(a, b Color) float64 {
	luminance := func(c Color) float64 {
		linear := func(v uint8) float64 { return math.Pow((float64(v)/255+0.055)/1.055, 2.4) }
		return 0.2126*linear(c.R) + 0.7152*linear(c.G) + 0.0722*linear(c.B) + 0.05
	}
	return max(luminance(a)/luminance(b), luminance(b)/luminance(a))
}

func TestTextIsLegibleInBothThemes(t *testing.T) {
	for _, theme := range []Theme{Light, Dark} {
		pairs := [][2]Color{{theme.Muted, theme.Paper}, {theme.Muted, theme.Card}, {theme.Ink, theme.Signed(-1)}, {theme.Ink, theme.Signed(1)}}
		for i := range Hues {
			pairs = append(pairs, [2]Color{theme.Legible(Series(i)), theme.Paper})
		}
		for _, pair := range pairs {
			if ratio := contrast(pair[0], pair[1]); ratio < 4.5 {
				t.Errorf("%s on %s has a contrast of %.1f", Hex(pair[0]), Hex(pair[1]), ratio)
			}
		}
	}
}
