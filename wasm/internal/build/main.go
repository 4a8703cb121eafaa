// Build compiles wasm/viewer and wasm/trainer, or the one that is named, into wasm/assets, where package
// wasm embeds them. With -check it writes nothing, and fails if what is there differs from a fresh build.
//
// The same source and Go release give the same bytes on any machine.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/coppice-ml/coppice/internal/sys/atomicfile"
)

const versionFile = "GO_VERSION"

func main() {
	check := flag.Bool("check", false, "compare wasm/assets with a fresh build, and write nothing")
	flag.Parse()
	programs := flag.Args()
	if len(programs) == 0 {
		programs = []string{"viewer", "trainer"}
	}
	if err := run(programs, *check); err != nil {
		fmt.Fprintln(os.Stderr, "build the viewer:", err)
		os.Exit(1)
	}
}

func run(programs []string, check bool) error {
	settings, err := goCommand("", "env", "GOMOD", "GOROOT", "GOVERSION")
	if err != nil {
		return err
	}
	lines := strings.Split(settings, "\n")
	root, goRoot, version := filepath.Dir(lines[0]), lines[1], lines[2]
	folder := filepath.Join(root, "wasm", "assets")
	if built, _ := os.ReadFile(filepath.Join(folder, versionFile)); check && string(built) != version+"\n" {
		return fmt.Errorf("wasm/assets was built with %q and this is %s: check with that release, or run `go generate ./wasm`",
			bytes.TrimSpace(built), version)
	}
	// The loader must come from the same release as the program.
	assets := map[string][]byte{versionFile: []byte(version + "\n")}
	assets["wasm_exec.js"], err = os.ReadFile(filepath.Join(goRoot, "lib", "wasm", "wasm_exec.js"))
	if err != nil {
		return err
	}
	for _, name := range programs {
		assets[name+".wasm.gz"], err = compile(root, name)
		if err != nil {
			return err
		}
	}
	for name, content := range assets {
		path := filepath.Join(folder, name)
		if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
			continue
		}
		if check {
			return fmt.Errorf("wasm/assets/%s is out of date: run `go generate ./wasm`", name)
		}
		if err := atomicfile.WriteBytes(path, content); err != nil {
			return err
		}
	}
	return nil
}

// compile returns the gzipped program.
func compile(root, name string) ([]byte, error) {
	temp, err := os.MkdirTemp("", "coppice-viewer")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	output := filepath.Join(temp, name+".wasm")
	args := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -buildid=", "-o", output}
	// Where speed does not matter, inlining only makes every page larger.
	for _, cold := range []string{
		"fmt", "reflect", "os", "syscall", "time", "./wasm/viewer", "./internal/fault",
		"./internal/table/csvtext", "./internal/table", "./internal/table/quantity",
		"runtime", "./internal/task/scores", "./wasm/internal/performance",
		"strings", "sync", "syscall/js", "internal/bisect", "internal/poll", "internal/fmtsort", "internal/filepathlite",
		"internal/godebug", "./internal/task", "./internal/table/frame", "./internal/text/...",
	} {
		args = append(args, "-gcflags="+cold+"=-l")
	}
	if _, err := goCommand(root, append(args, "./wasm/"+name)...); err != nil {
		return nil, err
	}
	program, err := os.ReadFile(output)
	if err != nil {
		return nil, err
	}
	program, err = joinSegments(program)
	if err != nil {
		return nil, err
	}
	var zipped bytes.Buffer
	zipper, err := gzip.NewWriterLevel(&zipped, gzip.BestCompression)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(zipper, bytes.NewReader(program))
	err = errors.Join(err, zipper.Close())
	return zipped.Bytes(), err
}

// goCommand runs Go for WASM, with the settings that would change the output at their defaults.
func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	cmd.Env = append(os.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=-mod=readonly", "GOEXPERIMENT=", "GOWASM=")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return string(out), nil
}
