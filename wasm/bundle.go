package wasm

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// The page's modules keep to these two forms, each on one line, which spares exporting a bundler.
var (
	importLine = regexp.MustCompile(`^import (\{[\w, ]+\}) from "\./(\w+)\.js";$`)
	exportLine = regexp.MustCompile(`^export (?:async )?(?:function|class|const) (\w+)`)
)

// bundle joins a JavaScript module and all that it imports into one script.
func bundle(files fs.FS, entry string) (string, error) {
	b := bundler{files: files, dir: path.Dir(entry), finished: map[string]bool{}}
	err := b.add(strings.TrimSuffix(path.Base(entry), ".js"))
	return "(() => {\n\"use strict\";\n" + b.script.String() + "})();\n", err
}

type bundler struct {
	files fs.FS
	dir   string
	// finished is false for a module whose imports are still being added.
	finished map[string]bool
	script   strings.Builder
}

func (b *bundler) add(module string) error {
	if finished, seen := b.finished[module]; finished {
		return nil
	} else if seen {
		return fmt.Errorf("%s.js is part of an import cycle", module)
	}
	b.finished[module] = false
	source, err := fs.ReadFile(b.files, path.Join(b.dir, module+".js"))
	if err != nil {
		return err
	}
	var body, exports []string
	for line := range strings.SplitSeq(squeeze(string(source)), "\n") {
		if match := importLine.FindStringSubmatch(line); match != nil {
			if err := b.add(match[2]); err != nil {
				return err
			}
			line = fmt.Sprintf("const %s = $%s;", match[1], match[2])
		} else if match := exportLine.FindStringSubmatch(line); match != nil {
			line, exports = strings.TrimPrefix(line, "export "), append(exports, match[1])
		} else if strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "export ") {
			return fmt.Errorf("%s.js: cannot bundle %q", module, line)
		}
		body = append(body, line)
	}
	fmt.Fprintf(&b.script, "const $%s = (() => {\n%sreturn { %s };\n})();\n", module, strings.Join(body, "\n"), strings.Join(exports, ", "))
	b.finished[module] = true
	return nil
}

// squeeze drops indentation, empty lines, and comments that have lines to themselves.
func squeeze(source string) string {
	var kept strings.Builder
	inComment := false
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if inComment || strings.HasPrefix(line, "/*") {
			var closed bool
			_, line, closed = strings.Cut(line, "*/")
			inComment = !closed
		}
		if line != "" && !strings.HasPrefix(line, "//") {
			kept.WriteString(line + "\n")
		}
	}
	return kept.String()
}
