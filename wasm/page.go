package wasm

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html"
	"io"
	"strings"
	"sync"
	"text/template"
)

var (
	//go:embed page/page.html
	markup string
	//go:embed assets/loader.min.js
	loader string
	//go:embed assets/page.min.js
	script string
	//go:embed assets/page.min.css
	style string
	//go:embed assets/worker.min.js
	workerScript string
	//go:embed assets/viewer.wasm.gz
	program []byte
)

// page is what differs from one exported page to the next.
type page struct {
	title string
	// content is JSON, and pieces is the packed model, gzipped and in base64. A general viewer has neither.
	content []byte
	pieces  []string
	static  staticView
	// firstScreen is as packFirstScreen gives it.
	firstScreen []byte
	// trainer is its program in base64, and samples is JSON. Only a page that trains has them.
	trainer string
	samples []byte
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{"text": html.EscapeString}).Parse(markup))
})

// securityPolicy lets a page load nothing from any address, and apply no script or style but its own.
func securityPolicy() string {
	return strings.Join([]string{
		"default-src 'none'",
		"script-src " + hashSource(loader) + " " + hashSource(script) + " 'wasm-unsafe-eval'",
		"style-src " + hashSource(style),
		"worker-src blob:",
		"img-src data: blob:",
		"base-uri 'none'",
		"form-action 'none'",
	}, "; ")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (p *page) write(w io.Writer) error {
	return pageTemplate().Execute(w, map[string]any{
		"Policy": securityPolicy(), "Style": style, "Loader": loader, "Worker": workerScript,
		"Script":  base64.StdEncoding.EncodeToString(deflate([]byte(script))),
		"Program": base64.StdEncoding.EncodeToString(program),
		"Title":   p.title, "Static": p.static, "Content": string(p.content), "Pieces": p.pieces,
		"FirstScreen": base64.StdEncoding.EncodeToString(p.firstScreen),
		"Trainer":     p.trainer, "Samples": string(p.samples),
	})
}
