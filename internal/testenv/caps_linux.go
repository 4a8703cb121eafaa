//go:build !race

package testenv

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
	"time"
)

const capsHold = true

func processorTime() (used time.Duration, ok bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}

// setCaps has the kernel end this process when it has taken this much more than it has now.
func setCaps(memory int64, cpu time.Duration) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var other, dataPages int64
	if _, err := fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &dataPages); err != nil {
		return err
	}
	used, _ := processorTime()
	// As in a container, the collector is told of the cap, so that garbage does not count.
	debug.SetMemoryLimit(memory * 3 / 4)
	size := uint64(dataPages*int64(os.Getpagesize()) + memory)
	seconds := uint64((cpu+used)/time.Second + 1)
	return errors.Join(
		syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: size, Max: size}),
		syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: seconds, Max: seconds}))
}
