package main

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/gpu/memory"
)

// deviceMegabytes is the most memory that the driver sees in use during a fit of 5 rounds, above
// what it saw before. As in peers/bench.py, the fit is one of its own, caches are emptied first, and
// the driver is asked every 5 ms. It is also asked after each round, since a fit may be shorter.
func (b *bench) deviceMegabytes(w *workload) (_ float64, err error) {
	_, number, _ := strings.Cut(b.deviceName, ":")
	ordinal, _ := strconv.Atoi(number)
	device, err := memory.Open(ordinal)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, device.Close()) }()
	if err := device.Trim(); err != nil {
		return 0, err
	}
	freeBefore, _, err := device.Capacity()
	if err != nil {
		return 0, err
	}

	var mutex sync.Mutex
	var sampleErr error
	leastFree := freeBefore
	sample := func() {
		free, _, err := device.Capacity()
		mutex.Lock()
		defer mutex.Unlock()
		leastFree, sampleErr = min(leastFree, free), cmp.Or(sampleErr, err)
	}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for tick := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-tick:
				sample()
			case <-done:
				return
			}
		}
	})
	_, err = b.fit(w.train, w.Params, 5, func(*booster.Round) error {
		sample()
		return nil
	})
	close(done)
	watcher.Wait()
	return float64((freeBefore - leastFree) >> 20), cmp.Or(err, sampleErr)
}
