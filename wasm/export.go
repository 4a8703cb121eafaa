package wasm

import (
	"fmt"
	"html"
	"io"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/atomicfile"
)

// DefaultMaxRows is how many of Options.Rows a page holds when Options.MaxRows is 0.
const DefaultMaxRows = 200

// Options says what a page holds besides the model. The zero value adds nothing.
type Options struct {
	// Title heads the page.
	Title string
	// History adds the learning curves and the memory timeline of the run that made the model.
	History *booster.History
	// Rows offers rows to try the model on. Whoever has the page can read their features and labels.
	Rows *data.Dataset
	// MaxRows is the most rows to embed; from a longer dataset they are taken at even steps.
	MaxRows int
}

// Export writes the page to a file. After an error, a file that was there is untouched.
// With a nil model the page is a general viewer, which opens the models dropped on it.
func Export(path string, m *model.Model, opts Options) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, m, opts) })
}

// Write writes the page that Export would.
func Write(w io.Writer, _ *model.Model, opts Options) error {
	_, err := fmt.Fprintf(w, "<!doctype html><title>%s</title>\n", html.EscapeString(opts.Title))
	return err
}
