package lab

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// The module that pins GoNB, goimports and gopls. To move a pin:
//
//	go get -modfile=internal/lab/tools.mod -tool github.com/janpfeifer/gonb@VERSION
var (
	//go:embed tools.mod
	toolsMod string
	//go:embed tools.sum
	toolsSum string
	//go:embed goshim/main.go
	shimSource string
)

// goTool is the user's Go, which compiles the kernel and every cell.
type goTool struct{ path, version string }

// goEnv keeps the settings of the user's own projects away from ours.
var goEnv = []string{"GOWORK=off", "GOFLAGS=-buildvcs=false", "GO111MODULE=on", "GOOS=", "GOARCH=", "CGO_ENABLED=0"}

func findGo(ctx context.Context) (goTool, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return goTool{}, errors.New("notebook cells are compiled with Go, and there is no go command on the PATH: " +
			"install it from https://go.dev/dl")
	}
	out, err := command(ctx, os.TempDir(), goEnv, path, "env", "-json", "GOROOT", "GOVERSION").Output()
	if err != nil {
		return goTool{}, fmt.Errorf("%s env: %w", path, err)
	}
	var env struct{ GOROOT, GOVERSION string }
	if err := json.Unmarshal(out, &env); err != nil {
		return goTool{}, fmt.Errorf("%s env: %w", path, err)
	}
	// What is on the PATH may be a version manager's stand-in, or our own, that looks for "go" again.
	if direct, err := exec.LookPath(filepath.Join(env.GOROOT, "bin", "go")); err == nil {
		path = direct
	}
	return goTool{path, env.GOVERSION}, nil
}

func (g goTool) gonb() part {
	return g.programs("gonb", "GoNB and goimports", toolsMod, map[string]string{
		"gonb":      "github.com/janpfeifer/gonb",
		"goimports": "golang.org/x/tools/cmd/goimports",
	})
}

func (g goTool) gopls() part {
	return g.programs("gopls", "gopls", toolsMod, map[string]string{"gopls": "golang.org/x/tools/gopls"})
}

func (g goTool) shim() part {
	return g.programs("go", "the kernel's go command", shimSource, map[string]string{"go": "."})
}

// programs is a part that builds packages of the tools module, each under a name.
func (g goTool) programs(key, title, recipe string, packages map[string]string) part {
	p := part{key: key + "-" + digest(recipe, g.version, runtime.GOOS, runtime.GOARCH), title: title}
	for name := range packages {
		p.programs = append(p.programs, name)
	}
	p.fill = func(ctx context.Context, dir string, step *step) error {
		module := filepath.Join(dir, "module")
		if err := os.Mkdir(module, 0o700); err != nil {
			return err
		}
		for name, content := range map[string]string{"go.mod": toolsMod, "go.sum": toolsSum, "main.go": shimSource} {
			if err := os.WriteFile(filepath.Join(module, name), []byte(content), 0o600); err != nil {
				return err
			}
		}
		for name, pkg := range packages {
			build := command(ctx, module, goEnv, g.path, "build", "-v", "-ldflags=-s -w", "-o", filepath.Join(dir, name), pkg)
			if err := step.run(build); err != nil {
				return err
			}
		}
		return os.RemoveAll(module)
	}
	return p
}
