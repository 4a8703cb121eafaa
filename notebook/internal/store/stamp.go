package store

import (
	"fmt"
	"os"
	"time"
)

// FileStamp describes a file so that any later change to it gives another description, without
// reading it.
func FileStamp(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", path)
	}
	// File times are coarse: a write in the same tick as the last would go unseen. So let it pass.
	changed, tick := changeTime(info), 20*time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	if age := time.Since(changed); age > -tick && age < tick {
		time.Sleep(tick - age)
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changed.UnixNano()), nil
}
