//go:build !android && (amd64 || arm64)

package cuda

import (
	"fmt"

	"github.com/ebitengine/purego"
)

const libraryName = "libcuda.so.1"

func openLibrary(name string) (lookup func(symbol string) uintptr, err error) {
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDriver, err)
	}
	return func(symbol string) uintptr {
		address, _ := purego.Dlsym(library, symbol) // A missing symbol is reported when it is called.
		return address
	}, nil
}
