package canvas

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestWidths(t *testing.T) {
	font := Font{Size: 1000}
	for text, want := range map[string]float64{"0": 556, "é": 556, "e\u0301": 556, "東京": 2000, "한": 1000} {
		if got := font.Width(text); math.Abs(got-want) > 1 {
			t.Errorf("%q is %g wide, want %g", text, got, want)
		}
	}
}

func FuzzWrap(f *testing.F) {
	f.Add("a_long name/with separators", uint8(40))
	f.Add("勤続年数（現在の勤務先）", uint8(0))
	f.Add("\xff\x00\u0301\u0301 \n", uint8(3))
	f.Fuzz(func(t *testing.T, text string, extra uint8) {
		width := 3*Body.Size + float64(extra)
		lines := Body.Wrap(text, width, 2)
		if len(lines) > 2 || Body.Widest(lines...) > width+1e-3 || !utf8.ValidString(escape(lines[0])) {
			t.Errorf("%q became %q", text, lines)
		}
	})
}

func TestGlyphsComeFromSystemFonts(t *testing.T) {
	box := outlineOf('□', false)
	if unassigned := outlineOf(0x2fe0, false); len(box.segments) == 0 || len(unassigned.segments) == 0 {
		t.Error("a character that no font has must leave a visible mark")
	}
	if !slices.ContainsFunc(systemFontFiles(), func(path string) bool { return strings.Contains(path, "CJK") }) {
		t.Skip("no Noto CJK font is installed")
	}
	east, capital := outlineOf('東', false), outlineOf('京', true)
	if reflect.DeepEqual(east, box) || reflect.DeepEqual(east, capital) || len(east.segments) < 20 {
		t.Error("CJK characters did not get their own shapes")
	}
}
