//go:build !(((linux && !android) || windows) && (amd64 || arm64))

package cuda

import (
	"fmt"
	"runtime"
)

const libraryName = ""

func openLibrary(string) (lookup func(symbol string) uintptr, err error) {
	return nil, fmt.Errorf("%w: no CUDA on this platform (%s/%s)", ErrNoDriver, runtime.GOOS, runtime.GOARCH)
}

func invoke(uintptr, []uintptr) uintptr {
	panic("cuda: no driver can have been loaded on this platform")
}
