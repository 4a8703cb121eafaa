package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/coppice-ml/coppice/tools/internal/product"
)

// library is what the code in the docs may use.
type library struct {
	public []*packages.Package
	// importable has the public packages and those that the prelude imports.
	importable []*packages.Package
	prelude    string
}

func loadLibrary(root, prelude string) (library, error) {
	parsed, err := parser.ParseFile(token.NewFileSet(), "prelude.go", prelude, parser.ImportsOnly)
	if err != nil {
		return library{}, err
	}
	var paths []string
	for _, spec := range parsed.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	public, others, err := product.Load(root, paths...)
	return library{public, append(others, public...), prelude}, err
}

// Import makes a library a types.Importer.
func (l library) Import(path string) (*types.Package, error) {
	for _, pkg := range l.importable {
		if pkg.PkgPath == path {
			return pkg.Types, nil
		}
	}
	return nil, errors.New("tools/docs/testdata/prelude.go does not import it")
}

var (
	// cellBody is the line at which GoNB starts a cell's main function.
	cellBody     = regexp.MustCompile(`(?m)^%%$`)
	declaresFunc = regexp.MustCompile(`(?m)^func `)
	wholeProgram = regexp.MustCompile(`(?m)^package `)
	// unused matches what an excerpt may leave to its reader.
	unused = regexp.MustCompile(`^declared and not used|imported and not used$|imported as \w+ and not used$|is not used$`)
)

// checkGo type-checks a program, declarations, statements, an expression or a notebook's cell.
func (c *checker) checkGo(block excerpt) {
	place := fmt.Sprintf("\n//line %s:%d\n", block.Filename, block.Line)
	head := "package docs\n"
	for _, pkg := range c.importable {
		head += fmt.Sprintf("import %q\n", pkg.PkgPath)
	}
	isProgram := wholeProgram.MatchString(block.text)
	var sources []string
	switch {
	case isProgram:
		sources = []string{place + block.text}
	case !declaresFunc.MatchString(block.text):
		sources = []string{c.prelude, head + "func _() error {{" + place + cellBody.ReplaceAllString(block.text, "") + "}; return nil }"}
	case cellBody.MatchString(block.text):
		sources = []string{c.prelude, head + place + cellBody.ReplaceAllString(block.text, "func main() {") + "}"}
	default:
		sources = []string{c.prelude, head + place + block.text}
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, source := range sources {
		parsed, err := parser.ParseFile(positions, "tools/docs/testdata/prelude.go", source, parser.SkipObjectResolution)
		if list, failed := errors.AsType[scanner.ErrorList](err); failed {
			c.report(list[0].Pos, "%s", list[0].Msg)
			return
		}
		files = append(files, parsed)
	}
	config := types.Config{Importer: c.library, Error: func(err error) {
		if failure, _ := errors.AsType[types.Error](err); isProgram || !unused.MatchString(failure.Msg) {
			c.report(positions.Position(failure.Pos), "%s", failure.Msg)
		}
	}}
	_, _ = config.Check("docs", positions, files, nil) // each error has been reported
}

// apiName matches the start of such as booster.Train(...), model.Model.Save and Options.Rounds.
var apiName = regexp.MustCompile(`^[*&]?(?:([a-z]+)\.)?([A-Z]\w*)(?:\.([A-Z]\w*))?`)

// checkName demands that a name which starts with a public package or type exists.
func (c *checker) checkName(span excerpt) {
	match := apiName.FindStringSubmatch(span.text)
	if match == nil {
		return
	}
	packageName, name, member := match[1], match[2], match[3]
	isOurs := false
	for _, pkg := range c.public {
		object := pkg.Types.Scope().Lookup(name)
		_, isType := object.(*types.TypeName)
		if pkg.Name != packageName && (packageName != "" || !isType) {
			continue
		}
		isOurs = true
		if object == nil {
			continue
		}
		if found, _, _ := types.LookupFieldOrMethod(object.Type(), true, nil, member); member == "" || found != nil {
			return
		}
	}
	if isOurs {
		c.report(span.Position, "the API has no %s", strings.TrimLeft(match[0], "*&"))
	}
}
