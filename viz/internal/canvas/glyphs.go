package canvas

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"
)

// em is the size at which glyphs are loaded and measured.
const em = fixed.Int26_6(2048)

func inEms(length fixed.Int26_6) float64 { return float64(length) / float64(em) }

// builtIn returns Liberation Sans, which gonum links anyway.
func builtIn(bold bool) *sfnt.Font {
	want := font.Font{Typeface: "Liberation", Variant: "Sans"}
	if bold {
		want.Weight = xfont.WeightBold
	}
	faces := liberation.Collection()
	return faces[slices.IndexFunc(faces, func(f font.Face) bool { return f.Font == want })].Face
}

type glyphKey struct {
	r    rune
	bold bool
}

type outline struct {
	segments sfnt.Segments
	advance  float64
}

var outlines sync.Map // glyphKey to outline

// outlineOf finds the shape of a character in the built-in font, or else in one of the system's.
// Where none has it, it is an empty box.
func outlineOf(r rune, bold bool) outline {
	key := glyphKey{r, bold}
	cached, _ := outlines.Load(key)
	if shape, ok := cached.(outline); ok {
		return shape
	}
	shape, ok := outlineIn(builtIn(bold), r)
	if !ok {
		shape, ok = systemOutline(r)
	}
	if !ok {
		shape, _ = outlineIn(builtIn(bold), '□')
	}
	outlines.Store(key, shape)
	return shape
}

func outlineIn(f *sfnt.Font, r rune) (outline, bool) {
	var buffer sfnt.Buffer
	index, err := f.GlyphIndex(&buffer, r)
	if err != nil || index == 0 {
		return outline{}, false
	}
	advance, err := f.GlyphAdvance(&buffer, index, em, xfont.HintingNone)
	if err != nil {
		return outline{}, false
	}
	segments, err := f.LoadGlyph(&buffer, index, em, nil)
	return outline{segments, inEms(advance)}, err == nil
}

// system holds the fonts that have supplied a glyph. Their files stay open.
var system struct {
	sync.Mutex
	useful []*sfnt.Font
}

func systemOutline(r rune) (outline, bool) {
	system.Lock()
	defer system.Unlock()
	for _, f := range system.useful {
		if shape, ok := outlineIn(f, r); ok {
			return shape, true
		}
	}
	for _, path := range systemFontFiles() {
		file, err := os.Open(path)
		if err != nil {
			continue
		}
		if collection, err := sfnt.ParseCollectionReaderAt(file); err == nil {
			if f, err := collection.Font(0); err == nil {
				if shape, ok := outlineIn(f, r); ok {
					system.useful = append(system.useful, f)
					return shape, true
				}
			}
		}
		_ = file.Close()
	}
	return outline{}, false
}

// systemFontFiles lists the fonts of Linux, macOS or Windows, plain sans-serif ones first.
var systemFontFiles = sync.OnceValue(func() []string {
	folders := []string{"/usr/share/fonts", "/usr/local/share/fonts", "/System/Library/Fonts", "/Library/Fonts"}
	if home, err := os.UserHomeDir(); err == nil {
		for _, folder := range []string{".fonts", ".local/share/fonts", "Library/Fonts"} {
			folders = append(folders, filepath.Join(home, folder))
		}
	}
	if windows := os.Getenv("WINDIR"); windows != "" {
		folders = append(folders, filepath.Join(windows, "Fonts"))
	}
	var paths []string
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
			if slices.Contains([]string{".ttf", ".otf", ".ttc"}, strings.ToLower(filepath.Ext(path))) {
				paths = append(paths, path)
			}
			return nil
		})
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(fanciness(a), fanciness(b)) })
	return paths
})

func fanciness(path string) int {
	name, score := strings.ToLower(filepath.Base(path)), 0
	for word, points := range map[string]int{
		"cjk": -1, "pingfang": -1, "msyh": -1, "sans": -2,
		"serif": 2, "mono": 2, "bold": 4, "light": 4, "thin": 4, "black": 4, "italic": 8, "oblique": 8, "lastresort": 100,
	} {
		if strings.Contains(name, word) {
			score += points
		}
	}
	return score
}
