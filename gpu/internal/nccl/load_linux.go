//go:build !android && (amd64 || arm64)

package nccl

import (
	"fmt"

	"github.com/ebitengine/purego"
)

// Load opens the library at a path, or of a name.
func Load(path string) (*Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("cannot load NCCL: %w", err)
	}
	l := &Library{}
	for name, function := range map[string]any{
		"ncclGetVersion": &l.GetVersion, "ncclGetUniqueId": &l.GetUniqueID, "ncclCommInitRank": &l.CommInitRank,
		"ncclCommAbort": &l.CommAbort, "ncclCommGetAsyncError": &l.GetAsyncError, "ncclGroupStart": &l.GroupStart,
		"ncclGroupEnd": &l.GroupEnd, "ncclAllReduce": &l.AllReduce, "ncclGetErrorString": &l.GetErrorString,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("%s is not NCCL 2.4 or later: %w", path, err)
		}
		purego.RegisterFunc(function, address)
	}
	return l, nil
}
