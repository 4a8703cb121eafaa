//go:build !linux || race

package testenv

import "time"

const capsHold = false

func setCaps(int64, time.Duration) error { return nil }
