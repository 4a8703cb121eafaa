// Package product loads the public packages of a module, for the tools that check its API and its docs.
package product

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// IsInternal reports whether other modules are barred from importing a package.
func IsInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// Load returns the packages of the module in root that users can import, sorted by path, and any
// others that are named. All have their types, and share those of their imports.
func Load(root string, others ...string) (public, named []*packages.Package, err error) {
	// With the tag, gpu/gorgonia has its content. Without CUDA's headers the library that it imports
	// does not compile, but go/packages still finds the types that it declares.
	config := &packages.Config{
		Dir: root, BuildFlags: []string{"-tags=cuda"}, Env: append(os.Environ(), "CGO_ENABLED=1"), Mode: packages.NeedName,
	}
	all, err := packages.Load(config, "./...")
	if err != nil {
		return nil, nil, err
	}
	var paths []string
	for _, pkg := range all {
		if pkg.Name != "main" && !IsInternal(pkg.PkgPath) {
			paths = append(paths, pkg.PkgPath)
		}
	}
	if len(paths) == 0 {
		return nil, nil, fmt.Errorf("%s has no public package", root)
	}
	config.Mode |= packages.NeedFiles | packages.NeedImports | packages.NeedModule | packages.NeedTypes | packages.NeedSyntax
	loaded, err := packages.Load(config, slices.Concat(paths, others)...)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	var failures []error
	for _, pkg := range loaded {
		for _, failure := range pkg.Errors {
			failures = append(failures, failure)
		}
		if slices.Contains(paths, pkg.PkgPath) {
			public = append(public, pkg)
		} else {
			named = append(named, pkg)
		}
	}
	return public, named, errors.Join(failures...)
}
