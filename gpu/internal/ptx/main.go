//go:build linux

// Command ptx compiles the CUDA kernels to the PTX that is committed beside them. It needs no GPU.
//
//	go run ./gpu/internal/ptx [-check] [-dir DIR] [MODULE...]
//
// It installs NVIDIA's compiler library from conda-forge under .cache/nvrtc on first use.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/coppice-ml/coppice/gpu/internal/cusource"
	"github.com/coppice-ml/coppice/internal/atomicfile"
)

func main() {
	check := flag.Bool("check", false, "write nothing, and fail if any committed PTX is not what its source compiles to")
	dir := flag.String("dir", "gpu/internal/kernels", "the folder of the kernels")
	flag.Parse()
	if err := run(*dir, flag.Args(), *check); err != nil {
		fmt.Fprintln(os.Stderr, "ptx:", err)
		os.Exit(1)
	}
}

func run(dir string, modules []string, check bool) error {
	if len(modules) == 0 {
		if modules = cusource.Modules(os.DirFS(dir)); len(modules) == 0 {
			return fmt.Errorf("no .cu files in %s", dir)
		}
	}
	compiler, err := openCompiler(filepath.Join(dir, "..", "..", "..", ".cache", "nvrtc"))
	if err != nil {
		return err
	}
	var failures []error
	for _, name := range modules {
		failures = append(failures, build(compiler, dir, strings.TrimSuffix(name, ".cu"), check))
	}
	return errors.Join(failures...)
}

func build(compiler *compiler, dir, name string, check bool) error {
	files, err := cusource.Read(os.DirFS(dir), name)
	if err != nil {
		return err
	}
	code, err := compiler.compile(files)
	if err != nil {
		return err
	}
	ptx := []byte(cusource.Stamp(files) + code)
	path := filepath.Join(dir, "ptx", name+".ptx")
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, ptx) {
		return nil
	}
	if check {
		return fmt.Errorf("%s is not what %s.cu compiles to: run go generate ./gpu/internal/kernels", path, name)
	}
	return atomicfile.WriteBytes(path, ptx)
}
