//go:build ((linux && !android) || windows) && (amd64 || arm64)

package cuda

import "github.com/ebitengine/purego"

func invoke(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}
