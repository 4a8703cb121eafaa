package wasm

//go:generate go run ./internal/build
//go:generate go -C ../tools run ./bundle

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/sys/atomicfile"
	"github.com/coppice-ml/coppice/wasm/internal/content"
	"github.com/coppice-ml/coppice/wasm/internal/explore"
	"github.com/coppice-ml/coppice/wasm/internal/pack"
)

// DefaultMaxRows is how many rows of Options.Data a page holds when Options.MaxRows is 0.
const DefaultMaxRows = 200

// maxNodes is what fits, with room to work, in the 4 GiB that WebAssembly can address.
const maxNodes = 20_000_000

// Options says what a page holds besides the model. The zero value adds nothing.
type Options struct {
	// Title heads the page.
	Title string
	// History adds the learning curves and the memory timeline of the run that made the model. That of
	// another model is refused.
	History *booster.History
	// Data offers rows to try the model on. Whoever has the page can read their features and labels.
	// If it has labels, the page also sums up the model's scores on all its rows.
	Data *data.Dataset
	// MaxRows is the most rows to embed; from a longer dataset they are taken at even steps.
	MaxRows int
	// Trainer, from [NewTrainer], lets readers train models of their own in the page.
	Trainer *Trainer
}

// Export writes the page to a file. After an error, a file that was there is untouched.
// With a nil model the page is a general viewer, which opens the models dropped on it.
func Export(path string, m *model.Model, opts Options) error {
	p, err := newPage(m, opts)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, p.write)
}

// Write writes the page that [Export] would. The same arguments give the same bytes.
func Write(w io.Writer, m *model.Model, opts Options) error {
	p, err := newPage(m, opts)
	if err != nil {
		return err
	}
	return p.write(w)
}

func newPage(m *model.Model, opts Options) (*page, error) {
	p := &page{title: opts.Title}
	var err error
	switch {
	case opts.MaxRows < 0:
		err = fmt.Errorf("MaxRows is %d; it cannot be negative", opts.MaxRows)
	case m != nil:
		err = p.addModel(m, opts)
	case opts.Data != nil || opts.History != nil:
		err = errors.New("a page without a model cannot hold Data or a History")
	case opts.Trainer != nil:
		p.title = cmp.Or(p.title, "Train a model with Coppice")
	default:
		p.title = cmp.Or(p.title, "Coppice model viewer")
	}
	if err := cmp.Or(err, p.addTrainer(opts.Trainer)); err != nil {
		return nil, fmt.Errorf("export viewer: %w", err)
	}
	return p, nil
}

func (p *page) addModel(m *model.Model, opts Options) error {
	if err := m.Validate(); err != nil {
		return err
	}
	if err := checkHistory(m, opts.History); err != nil {
		return err
	}
	nodes := 0
	for i := range m.Trees {
		nodes += len(m.Trees[i].Nodes)
	}
	if nodes > maxNodes {
		return fmt.Errorf("the model has %d nodes, and a browser can hold %d: export a Slice of its rounds", nodes, maxNodes)
	}
	if p.title == "" {
		p.title = "Coppice model"
	}
	shown, err := content.New(m, content.Source{
		Title: p.title, History: opts.History, Data: opts.Data, MaxRows: cmp.Or(opts.MaxRows, DefaultMaxRows),
	})
	if err != nil {
		return err
	}
	// Marshal escapes "<", so no text in here can end the script element that holds it.
	p.content, err = json.Marshal(shown)
	if err != nil {
		return err
	}
	summary := explore.New(m).Summary()
	p.static, err = newStaticView(m, summary)
	if err != nil {
		return err
	}
	pieces, err := pack.Encode(m)
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	for i, piece := range pieces {
		workers.Go(func() { pieces[i] = deflate(piece) })
	}
	workers.Wait()
	modelBytes := 0
	for _, piece := range pieces {
		p.pieces, modelBytes = append(p.pieces, base64.StdEncoding.EncodeToString(piece)), modelBytes+len(piece)
	}
	p.firstScreen, err = packFirstScreen(m, summary, modelBytes)
	return err
}

func deflate(raw []byte) []byte {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	// Writing to memory cannot fail.
	_, _ = zipper.Write(raw)
	_ = zipper.Close()
	return zipped.Bytes()
}
