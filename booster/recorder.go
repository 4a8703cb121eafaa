package booster

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/coppice-ml/coppice/internal/engine"
)

// The phases of training.
const (
	binning    = "binning"
	boosting   = "boosting"
	evaluating = "evaluating"
)

// recorder keeps a run's History.
type recorder struct {
	*History
	// start is when training would have begun, had it never been interrupted.
	start time.Time
	phase string
	since time.Time
}

func newRecorder() *recorder {
	now := time.Now()
	return &recorder{start: now, since: now, phase: binning}
}

// begin starts the history of a model that has some rounds already, or extends its earlier one.
func (r *recorder) begin(device string, job *engine.Job, rounds int, earlier *History) error {
	r.History = &History{FirstRound: rounds}
	for _, set := range job.Sets {
		for _, metric := range set.Metrics {
			r.Curves = append(r.Curves, Curve{Dataset: set.Name, Metric: metric.Name(), HigherIsBetter: metric.HigherIsBetter()})
		}
	}
	if earlier != nil {
		if ends := earlier.FirstRound + len(earlier.Times); ends != rounds || earlier.FirstRound < 0 {
			return fmt.Errorf("the history to continue ends after %d rounds, but the model has %d", ends, rounds)
		}
		if !slices.EqualFunc(earlier.Curves, r.Curves, func(old, now Curve) bool {
			return old.Dataset == now.Dataset && old.Metric == now.Metric && len(old.Values) == len(earlier.Times)
		}) {
			return fmt.Errorf("the history to continue has the curves %v, but this run has %v", curveNames(earlier.Curves), curveNames(r.Curves))
		}
		r.History = earlier.Clone()
		r.BestRounds = 0
		if count := len(r.Times); count > 0 {
			r.start = r.start.Add(-r.Times[count-1])
		}
	}
	r.Device = device
	return nil
}

func curveNames(curves []Curve) []string {
	names := make([]string, len(curves))
	for i, curve := range curves {
		names[i] = curve.Dataset + "-" + curve.Metric
	}
	return names
}

func (r *recorder) currentPhase() *Phase {
	at := slices.IndexFunc(r.Phases, func(p Phase) bool { return p.Name == r.phase })
	if at < 0 {
		at, r.Phases = len(r.Phases), append(r.Phases, Phase{Name: r.phase})
	}
	return &r.Phases[at]
}

// endPhase books the time since the last booking to the current phase.
func (r *recorder) endPhase() {
	r.currentPhase().Time += time.Since(r.since)
	r.skip()
}

func (r *recorder) skip() { r.since = time.Now() }

func (r *recorder) enter(phase string) {
	r.endPhase()
	r.phase = phase
}

func (r *recorder) addRound(scores []float64, usage engine.Usage) {
	for i, score := range scores {
		r.Curves[i].Values = append(r.Curves[i].Values, score)
	}
	r.Times = append(r.Times, time.Since(r.start))
	// Evaluating uses the same buffers as boosting, and one phase keeps the samples few.
	phase := r.phase
	r.phase = boosting
	r.sample(usage)
	peak := r.currentPhase().PeakBytes
	r.phase = phase
	r.currentPhase().PeakBytes = peak
}

// sample notes the memory in use. Of a stretch without change it keeps the two ends.
func (r *recorder) sample(usage engine.Usage) {
	m := &r.Memory
	if m.OnDevice != usage.OnDevice {
		// Host and device memory do not belong on one curve.
		*m = Memory{OnDevice: usage.OnDevice}
	}
	live := int64(0)
	for _, bytes := range usage.Bytes {
		live += bytes
	}
	phase := r.currentPhase()
	phase.PeakBytes = max(phase.PeakBytes, live)
	if usage.Peak > m.Peak {
		m.Peak, phase.PeakBytes = usage.Peak, usage.Peak
	}
	m.Estimate = usage.Estimate
	next := MemorySample{Time: time.Since(r.start), Phase: r.phase, Rounds: r.FirstRound + len(r.Times), Bytes: usage.Bytes}
	unchanged := func(s MemorySample) bool { return s.Phase == next.Phase && maps.Equal(s.Bytes, next.Bytes) }
	if count := len(m.Samples); count >= 2 && unchanged(m.Samples[count-1]) && unchanged(m.Samples[count-2]) {
		m.Samples = m.Samples[:count-1]
	}
	m.Samples = append(m.Samples, next)
}
