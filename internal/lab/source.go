package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
)

const module = "github.com/coppice-ml/coppice"

// Release is set by the linker in the archives that make dist builds, to what git describe says.
var Release string

// taggedRelease matches v1.2.3 and v1.2.3-rc.1, but not the v1.2.3-4-gabcdef0 of a later commit.
var taggedRelease = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[\w.]+)?$`)

// origin is what a running command knows about where it came from.
type origin struct {
	// executable and workDir are empty when unknown.
	executable, workDir string
	// compiledFrom is the module's folder at the time of the build, unless paths were trimmed.
	compiledFrom string
	// version is empty for a build that no download can match.
	version string
}

func ownOrigin() origin {
	var o origin
	if path, err := os.Executable(); err == nil {
		o.executable, _ = filepath.EvalSymlinks(path)
	}
	o.workDir, _ = os.Getwd()
	if _, file, _, ok := runtime.Caller(0); ok && filepath.IsAbs(file) {
		o.compiledFrom = filepath.Join(file, "..", "..", "..")
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == module {
		if v := info.Main.Version; strings.HasPrefix(v, "v") && !strings.HasSuffix(v, "+dirty") {
			o.version = v
		}
	}
	if taggedRelease.MatchString(Release) {
		o.version = Release
	}
	return o
}

// findSource returns the folder of the Coppice module that cells are compiled against.
func findSource(ctx context.Context) (string, error) {
	o := ownOrigin()
	dir, err := o.localSource()
	if dir != "" || err != nil {
		return dir, err
	}
	g, err := findGo(ctx)
	if err != nil {
		return "", err
	}
	return downloadSource(ctx, g, o.version)
}

// localSource returns no folder and no error when the sources are to be downloaded.
func (o origin) localSource() (string, error) {
	if dir := os.Getenv("COPPICE_SOURCE"); dir != "" {
		if !isSource(dir) {
			return "", fmt.Errorf("COPPICE_SOURCE is %s, which does not hold the module %s", dir, module)
		}
		return filepath.Abs(dir)
	}
	var candidates []string
	if o.executable != "" {
		beside := filepath.Dir(o.executable)
		candidates = append(candidates, filepath.Join(beside, "coppice-src"),
			filepath.Join(beside, "..", "share", "coppice", "src"))
	}
	candidates = append(candidates, o.compiledFrom)
	candidates = append(candidates, upwards(o.executable)...)
	if o.version == "" {
		candidates = append(candidates, upwards(o.workDir)...)
	}
	for _, dir := range candidates {
		if dir != "" && isSource(dir) {
			return dir, nil
		}
	}
	if o.version == "" {
		return "", errors.New("notebooks need Coppice's sources, and this build has no version to download: " +
			"keep the archive's folder coppice-src beside the command, or name it or a checkout in COPPICE_SOURCE")
	}
	return "", nil
}

// upwards lists a path and all the folders above it.
func upwards(path string) []string {
	if path == "" {
		return nil
	}
	if parent := filepath.Dir(path); parent != path {
		return append([]string{path}, upwards(parent)...)
	}
	return []string{path}
}

var moduleLine = regexp.MustCompile(`(?m)^module\s+` + regexp.QuoteMeta(module) + `\s*$`)

func isSource(dir string) bool {
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	return err == nil && moduleLine.Match(goMod)
}

// downloadSource needs the network only if the module cache lacks this version.
func downloadSource(ctx context.Context, g goTool, version string) (string, error) {
	out, err := command(ctx, os.TempDir(), goEnv, g.path, "mod", "download", "-json", module+"@"+version).Output()
	var download struct{ Dir, Error string }
	if json.Unmarshal(out, &download) == nil && download.Error != "" {
		err = errors.New(download.Error)
	}
	if err != nil {
		return "", fmt.Errorf("download Coppice %s for the notebook kernel (or name a checkout in COPPICE_SOURCE): %w",
			version, err)
	}
	return download.Dir, nil
}
