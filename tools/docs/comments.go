package main

import (
	"go/ast"
	"go/doc"
	"go/doc/comment"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// tourWords is the least length of a package's comment.
const tourWords = 40

var docLink = regexp.MustCompile(`(?:^|\s)\[([\w.*]+)\]`)

// checkComments checks what go doc shows of a package.
func (c *checker) checkComments(pkg *packages.Package) {
	tour := ""
	for _, source := range pkg.Syntax {
		tour += source.Doc.Text()
		ast.FileExports(source)
		ast.Inspect(source, func(node ast.Node) bool {
			if group, ok := node.(*ast.CommentGroup); ok {
				c.checkComment(pkg, group)
			}
			return true
		})
	}
	if !strings.HasPrefix(tour, "Package "+pkg.Name+" ") || !strings.Contains(tour, "\n\n") || len(strings.Fields(tour)) < tourWords {
		c.report(start(pkg), "package %s must open with a tour: a summary, then paragraphs on how to use it", pkg.Name)
	}
}

func start(pkg *packages.Package) token.Position {
	return token.Position{Filename: filepath.Join(pkg.Dir, "doc.go"), Line: 1}
}

func (c *checker) checkComment(pkg *packages.Package, group *ast.CommentGroup) {
	for _, line := range group.List {
		for _, link := range docLink.FindAllStringSubmatch(line.Text, -1) {
			name := strings.TrimPrefix(link[1], "*")
			if ast.IsExported(name) {
				name = pkg.Name + "." + name
			}
			c.checkName(excerpt{pkg.Fset.Position(line.Pos()), name})
		}
	}
	for _, block := range new(comment.Parser).Parse(group.Text()).Content {
		code, ok := block.(*comment.Code)
		if !ok {
			continue
		}
		first, _, _ := strings.Cut(code.Text, "\n")
		line := slices.IndexFunc(group.List, func(line *ast.Comment) bool { return strings.HasSuffix(line.Text, "\t"+first) })
		at := pkg.Fset.Position(group.List[max(line, 0)].Pos())
		// A comment cannot name a language, so a block is Go unless it starts with a shell's prompt.
		if script, isShell := strings.CutPrefix(code.Text, "$ "); isShell {
			c.checkShell(excerpt{at, script})
		} else {
			c.checkGo(excerpt{at, code.Text})
		}
	}
}

// unrunnable has the packages whose examples need what a test cannot count on, and so only compile.
var unrunnable = map[string]string{"memory": "a GPU"}

func (c *checker) checkExamples(pkg *packages.Package) error {
	entries, err := os.ReadDir(pkg.Dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		test, err := parser.ParseFile(token.NewFileSet(), filepath.Join(pkg.Dir, entry.Name()), nil, parser.ParseComments)
		if err != nil {
			return err
		}
		for _, example := range doc.Examples(test) {
			if example.Output != "" || unrunnable[pkg.Name] != "" {
				return nil
			}
		}
	}
	c.report(start(pkg), "package %s needs an example with an Output comment, which go test runs", pkg.Name)
	return nil
}
