package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/tools/internal/product"
)

const (
	hiddenSource = `package hidden
type Ptr uint64
func (p Ptr) Add(bytes int) Ptr { return p }
type Base struct{ Depth int }
func (b *Base) Reset() {}
type Job struct{}
`
	publicSource = `package p
import "example.com/m/internal/hidden"
type Ptr = hidden.Ptr
const Limit, Share = 8, 0.25
var Default Ptr
func Open(path string, at ...Ptr) (o *Options, err error) { return }
type Options struct {
	hidden.Base
	Name string 'json:"name" allow:"a b"'
	done *func(n int)
}
func (o Options) Check() {}
type Reader interface{ Read(n int) }
type Device interface{ Start(*hidden.Job) }
type Vector[T any] struct{ values []T }
`
	wantSnapshot = `p.Default: var p.Ptr
p.Device: type sealed interface
p.Device.Start: method(*internal_hidden.Job)
p.Limit: const untyped int = 8
p.Open: func(string, ...p.Ptr) (*p.Options, error)
p.Options: comparable
p.Options: type struct
p.Options.Base: embedded field internal_hidden.Base
p.Options.Check: method()
p.Options.Depth: promoted field int
p.Options.Name: allow a
p.Options.Name: allow b
p.Options.Name: field string 'json:"name"'
p.Options.Reset: pointer method()
p.Ptr: type uint64
p.Ptr.Add: method(int) p.Ptr
p.Reader: type interface
p.Reader.Read: method(int)
p.Share: const untyped float = 0.25
p.Vector: type[T any] struct
tagged.Train: func()
`
)

func backquoted(text string) string { return strings.ReplaceAll(text, "'", "`") }

// describeEdited describes the sample module with one text replaced.
func describeEdited(t *testing.T, old, replacement string) []string {
	t.Helper()
	if !strings.Contains(hiddenSource+publicSource, old) {
		t.Fatalf("the sample has no %q", old)
	}
	edit := func(source string) string { return backquoted(strings.Replace(source, old, replacement, 1)) }
	lines, err := describePackages(product.Fixture(t, map[string]string{
		"internal/hidden/hidden.go": edit(hiddenSource),
		"p/p.go":                    edit(publicSource),
		"tagged/tagged.go":          "//go:build cuda\npackage tagged\nfunc Train() {}",
		"cmd/main.go":               "package main\nfunc Exported() {}\nfunc main() {}",
	}))
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestOnlyAdditionsGetIntoASnapshot(t *testing.T) {
	const breaks, adds, same = "would break", "lacks what is new", ""
	want := backquoted(wantSnapshot)
	for _, c := range []struct{ name, old, replacement, verdict, mention string }{
		{"a parameter's name", "path string", "file string", same, ""},
		{"a removal", "func (o Options) Check() {}", "", breaks, "removed p.Options.Check"},
		{"a removal behind an alias", "Add(", "add(", breaks, "removed p.Ptr.Add"},
		{"a removal from an embedded type", "Depth int", "", breaks, "removed p.Options.Depth"},
		{"a signature", "at ...Ptr", "at []Ptr", breaks, "changed p.Open"},
		{"a receiver", "(o Options)", "(o *Options)", breaks, "changed p.Options.Check: pointer method"},
		{"a value", "= 8", "= 9", breaks, "which was const untyped int = 8"},
		{"a tag", `json:"name"`, `json:"title"`, breaks, "changed p.Options.Name"},
		{"the end of ==", "done *func", "done func", breaks, "removed p.Options: comparable"},
		{"a method to implement", "Read(n int)", "Read(n int); Close()", breaks, "users implement: p.Reader.Close"},
		{"a seal", "Read(n int)", "Read(n int); seal()", breaks, "changed p.Reader"},
		{"a method of a sealed interface", "Start(", "Stop(); Start(", adds, "p.Device.Stop"},
		{"a choice", `"a b"`, `"a b c"`, adds, "p.Options.Name: allow c"},
		{"an interface", "var Default", "type Writer interface{ Write() }\nvar Default", adds, "p.Writer.Write"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			lines, path := describeEdited(t, c.old, c.replacement), filepath.Join(t.TempDir(), "go.txt")
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
			unchanged := func() bool { stored, _ := os.ReadFile(path); return string(stored) == want }
			err := keep(path, lines, checkOnly)
			if (err == nil) != (c.verdict == same) || !unchanged() ||
				!strings.Contains(fmt.Sprint(err), c.verdict) || !strings.Contains(fmt.Sprint(err), c.mention) {
				t.Fatalf("the check gave %v", err)
			}
			if err := keep(path, lines, addOnly); (err != nil) != (c.verdict == breaks) || unchanged() == (c.verdict == adds) {
				t.Fatalf("regenerating gave %v, and left the file as it was: %v", err, unchanged())
			}
			if err := keep(path, lines, overwrite); err != nil || keep(path, lines, checkOnly) != nil {
				t.Fatalf("the override gave %v, or a stale file", err)
			}
		})
	}
}

func TestDeletingASnapshotIsNoWayRound(t *testing.T) {
	if keep(filepath.Join(t.TempDir(), "go.txt"), []string{"p.F: func()"}, addOnly) == nil {
		t.Error("a new snapshot was written without the override")
	}
}

func TestFlagsAreComparedLikeTheRest(t *testing.T) {
	before := []string{"coppice cv: command", `coppice cv --folds: int, default "5"`, "coppice cv -k: same as --folds"}
	breaks, additions := compare(before, []string{before[0], `coppice cv --folds: int, default "3"`, `coppice cv --seed: int, default "0"`})
	want := []string{`changed coppice cv --folds: int, default "3", which was int, default "5"`, "removed " + before[2]}
	if !slices.Equal(breaks, want) || len(additions) != 1 {
		t.Errorf("got the breaks %q and the additions %q", breaks, additions)
	}
}
