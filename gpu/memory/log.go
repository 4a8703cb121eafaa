package memory

import (
	"maps"
	"slices"
	"time"
)

// Purpose says what memory is for. Any text will do.
type Purpose string

// The purposes of Coppice's own allocations.
const (
	Bins       Purpose = "bins"
	Gradients  Purpose = "gradients"
	Histograms Purpose = "histograms"
	RowIndex   Purpose = "row index"
	Model      Purpose = "model"
	Staging    Purpose = "staging"
)

// Level is a count of bytes: now, and at its highest.
type Level struct{ Live, Peak int64 }

// Usage is the use of memory at one moment. Allocations count at the size that their allocator rounds them to.
type Usage struct {
	// Level is the device memory in use.
	Level
	ByPurpose map[Purpose]Level
	// Cached is the device memory that allocators keep for reuse. It belongs to the device, and to no job.
	Cached int64
	// Host is the pinned host memory in use.
	Host Level
}

// Report is the use of memory so far.
type Report struct {
	Usage
	// Phases holds the phases in the order in which they first began.
	Phases []PhasePeak
	// Rounds holds the peak of live bytes in each round, by its number. For a device, that is over all of its jobs.
	Rounds []int64
	// Samples holds the changes in order. Past 2,048 of them, the lower of neighbouring samples are dropped.
	Samples []Sample
}

// PhasePeak is the peak of live bytes in one phase.
type PhasePeak struct {
	Name string
	Peak int64
}

// Sample is the live device memory from one moment until the next sample.
type Sample struct {
	Time  time.Time
	Phase string
	Round int
	Live  int64
	// ByPurpose is shared between reports, and must not be changed.
	ByPurpose map[Purpose]int64
}

const maxSamples = 2048

// moment is where a job has got to.
type moment struct {
	phase string
	round int
}

// ledger is the log of a job or a device. The device's mutex guards it.
type ledger struct {
	device, host Level
	byPurpose    map[Purpose]Level
	phases       []PhasePeak
	rounds       []int64
	samples      []Sample
}

func newLedger() ledger { return ledger{byPurpose: map[Purpose]Level{}} }

func (l Level) plus(bytes int64) Level { return Level{l.Live + bytes, max(l.Peak, l.Live+bytes)} }

func (l *ledger) add(purpose Purpose, bytes int64, at moment) {
	l.device = l.device.plus(bytes)
	l.byPurpose[purpose] = l.byPurpose[purpose].plus(bytes)
	l.notePeaks(at)
	l.sample(at)
}

func (l *ledger) notePeaks(at moment) {
	live := l.device.Live
	if at.phase != "" {
		i := slices.IndexFunc(l.phases, func(p PhasePeak) bool { return p.Name == at.phase })
		if i < 0 {
			i, l.phases = len(l.phases), append(l.phases, PhasePeak{Name: at.phase})
		}
		l.phases[i].Peak = max(l.phases[i].Peak, live)
	}
	if at.round >= 0 {
		l.rounds = append(l.rounds, make([]int64, max(at.round+1-len(l.rounds), 0))...)
		l.rounds[at.round] = max(l.rounds[at.round], live)
	}
}

func (l *ledger) sample(at moment) {
	if len(l.samples) == maxSamples {
		for i := range maxSamples / 2 {
			kept := l.samples[2*i]
			if next := l.samples[2*i+1]; next.Live > kept.Live {
				kept = next
			}
			l.samples[i] = kept
		}
		l.samples = l.samples[:maxSamples/2]
	}
	live := make(map[Purpose]int64, len(l.byPurpose))
	for purpose, level := range l.byPurpose {
		if level.Live != 0 {
			live[purpose] = level.Live
		}
	}
	l.samples = append(l.samples, Sample{time.Now(), at.phase, max(at.round, 0), l.device.Live, live})
}

func (l *ledger) usage(cached int64) Usage {
	return Usage{Level: l.device, ByPurpose: maps.Clone(l.byPurpose), Cached: cached, Host: l.host}
}

func (l *ledger) report(cached int64) Report {
	return Report{l.usage(cached), slices.Clone(l.phases), slices.Clone(l.rounds), slices.Clone(l.samples)}
}
