//go:build !(linux && !android && (amd64 || arm64))

package nccl

import "errors"

// Load fails here.
func Load(string) (*Library, error) {
	return nil, errors.New("cannot load NCCL: it exists only for Linux on amd64 and arm64")
}
