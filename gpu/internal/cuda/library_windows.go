//go:build amd64 || arm64

package cuda

import (
	"fmt"

	"golang.org/x/sys/windows"
)

const libraryName = "nvcuda.dll"

func openLibrary(name string) (lookup func(symbol string) uintptr, err error) {
	library, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_SYSTEM32)
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrNoDriver, name, err)
	}
	return func(symbol string) uintptr {
		address, _ := windows.GetProcAddress(library, symbol) // A missing symbol is reported when it is called.
		return address
	}, nil
}
