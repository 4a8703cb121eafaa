//go:build !linux || !amd64 || android

package gputest

import "errors"

func (e *emulator) bind() error { return errors.ErrUnsupported }
