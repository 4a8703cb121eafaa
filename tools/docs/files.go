package main

import (
	"bytes"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

type file struct {
	path    string
	content []byte
}

func (f file) at(offset int) token.Position {
	return token.Position{Filename: f.path, Line: 1 + bytes.Count(f.content[:offset], []byte("\n"))}
}

// readFiles reads the files with an ending, but not those that make installs or builds.
func readFiles(root, ending string) (files []file, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		name := entry.Name()
		if entry.IsDir() && (name[0] == '.' || slices.Contains([]string{"node_modules", "testdata", "out", "dist"}, name)) {
			return fs.SkipDir
		}
		if filepath.Ext(name) == ending {
			var content []byte
			content, err = os.ReadFile(path)
			files = append(files, file{path, content})
		}
		return err
	})
	return files, err
}

func mentions(pages []file, name string) bool {
	whole := regexp.MustCompile(name + `[^\w-]`)
	return slices.ContainsFunc(pages, func(page file) bool { return whole.Match(page.content) })
}

var variableName = regexp.MustCompile(`"((?:COPPICE|DMLC|FEDERATED)_[A-Z_]*[A-Z])["=]`)

// checkEnvironment demands that a page names each variable of the environment that the code names,
// but for tests and benchmarks.
func (c *checker) checkEnvironment(sources, pages []file) {
	for _, source := range sources {
		if strings.HasSuffix(source.path, "_test.go") || strings.HasPrefix(source.path, filepath.Join(c.root, "bench")) {
			continue
		}
		for _, match := range variableName.FindAllSubmatchIndex(source.content, -1) {
			name := string(source.content[match[2]:match[3]])
			if !mentions(pages, name) {
				c.report(source.at(match[0]), "no page describes the variable %s", name)
			}
		}
	}
}
