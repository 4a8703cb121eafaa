package main

import (
	"os"
	"regexp"
	"runtime/metrics"
	"strconv"

	"github.com/coppice-ml/coppice/booster"
)

// hostWatch follows the process's memory during a fit.
type hostWatch struct {
	// residentBefore is 0 where the system does not tell.
	residentBefore float64
	allocated      uint64
	roundKilobytes []float64
}

func watchHost() *hostWatch {
	// This has Linux forget the peak so far.
	if os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) != nil {
		return &hostWatch{}
	}
	return &hostWatch{residentBefore: peakResidentMegabytes()}
}

func peakResidentMegabytes() float64 {
	status, _ := os.ReadFile("/proc/self/status")
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseFloat(string(match[1]), 64)
	return kilobytes / 1024
}

func (h *hostWatch) peakMegabytes() float64 {
	if h.residentBefore == 0 {
		return 0
	}
	return peakResidentMegabytes() - h.residentBefore
}

func (h *hostWatch) noteRound(*booster.Round) error {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	allocated := sample[0].Value.Uint64()
	if h.allocated > 0 {
		h.roundKilobytes = append(h.roundKilobytes, float64(allocated-h.allocated)/1024)
	}
	h.allocated = allocated
	return nil
}
