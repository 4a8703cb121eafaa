package kernels_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/gpu/internal/cusource"
	"github.com/coppice-ml/coppice/gpu/internal/gputest"
	"github.com/coppice-ml/coppice/gpu/internal/kernels"
)

// This needs no compiler. "go run ./gpu/internal/ptx -check" also compares the code.
func TestPTXWasBuiltFromTheseSources(t *testing.T) {
	for _, name := range cusource.Modules(kernels.Sources) {
		files, err := cusource.Read(kernels.Sources, name)
		if err != nil {
			t.Fatal(err)
		}
		ptx, err := kernels.Compiled.ReadFile("ptx/" + name + ".ptx")
		if err != nil && !os.IsNotExist(err) {
			t.Fatal(err)
		}
		if !strings.HasPrefix(string(ptx), strings.TrimSpace(cusource.Stamp(files))) {
			t.Errorf("the PTX of %s.cu is stale: run go generate ./gpu/internal/kernels", name)
		}
	}
}

func TestEveryModuleLoadsOnce(t *testing.T) {
	d := gputest.Device(t)
	for _, name := range cusource.Modules(kernels.Sources) {
		first, err := kernels.Load(d.Context, name)
		if err != nil {
			t.Error(err)
		} else if second, _ := kernels.Load(d.Context, name); second != first {
			t.Errorf("%s was loaded twice", name)
		}
	}
}

// LoadAhead hides failures, so a wrong name would only cost time.
func TestModulesThatLoadAheadExist(t *testing.T) {
	for _, name := range kernels.Common {
		if !slices.Contains(cusource.Modules(kernels.Sources), name) {
			t.Errorf("there is no module %q", name)
		}
	}
}
