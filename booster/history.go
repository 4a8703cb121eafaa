package booster

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// History is what was measured during training. It is plain data, and encodes as JSON that later
// releases read.
type History struct {
	// Device names the processor, such as "CPU (8 threads)" or "NVIDIA H100 (cuda:0)".
	Device string `json:"device"`
	// FirstRound is the count of rounds that the model had before the first entry of Curves and Times.
	FirstRound int     `json:"first_round"`
	Curves     []Curve `json:"curves"`
	// BestRounds is the count of rounds that early stopping chose, or 0 without early stopping.
	BestRounds int `json:"best_rounds"`
	// Times holds when each round ended, from the start of training.
	Times  []time.Duration `json:"times"`
	Phases []Phase         `json:"phases"`
	Memory Memory          `json:"memory"`
	// Fingerprint is a hash of the splits of the first of these rounds, by which the viewer refuses the
	// history of another model. It is empty in a history that the first release stored.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Curve is one metric on one dataset, after each round.
type Curve struct {
	Dataset        string `json:"dataset"`
	Metric         string `json:"metric"`
	HigherIsBetter bool   `json:"higher_is_better"`
	// Values may hold NaN, where the metric is undefined.
	Values []float64 `json:"values"`
}

// Phase sums up one kind of work, such as "binning" or "boosting". The time in OnRound
// belongs to no phase, even if a GPU goes on with the next round meanwhile.
type Phase struct {
	Name      string        `json:"name"`
	Time      time.Duration `json:"time"`
	PeakBytes int64         `json:"peak_bytes"`
}

// Memory is the trainer's use of memory over time.
type Memory struct {
	// OnDevice is true for GPU memory, and false for the host memory of the CPU trainer.
	OnDevice bool           `json:"on_device"`
	Samples  []MemorySample `json:"samples"`
	Peak     int64          `json:"peak"`
	// Estimate is the peak that was expected before training, or 0 if there was no estimate.
	Estimate int64 `json:"estimate"`
}

// MemorySample is the memory in use from one moment until the next sample.
type MemorySample struct {
	Time  time.Duration `json:"time"`
	Phase string        `json:"phase"`
	// Rounds is the count of finished rounds.
	Rounds int `json:"rounds"`
	// Bytes holds the live bytes by purpose, such as "bins" or "histograms".
	Bytes map[string]int64 `json:"bytes"`
}

// Clone returns a copy that shares nothing with h.
func (h *History) Clone() *History {
	if h == nil {
		return nil
	}
	c := *h
	c.Curves, c.Times, c.Phases = slices.Clone(h.Curves), slices.Clone(h.Times), slices.Clone(h.Phases)
	for i := range c.Curves {
		c.Curves[i].Values = slices.Clone(c.Curves[i].Values)
	}
	c.Memory.Samples = slices.Clone(h.Memory.Samples)
	for i := range c.Memory.Samples {
		c.Memory.Samples[i].Bytes = maps.Clone(c.Memory.Samples[i].Bytes)
	}
	return &c
}

// historyVersion numbers the meaning of a History's JSON. A field that older readers may ignore needs no new one.
const historyVersion = 1

type historyFields History

type storedHistory struct {
	Version int `json:"version"`
	historyFields
}

// MarshalJSON adds the version of the format.
func (h History) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedHistory{historyVersion, historyFields(h)})
}

// UnmarshalJSON reads what MarshalJSON writes, and refuses a later version.
func (h *History) UnmarshalJSON(text []byte) error {
	var stored storedHistory
	err := json.Unmarshal(text, &stored)
	if stored.Version > historyVersion {
		return fmt.Errorf("the history is in version %d of Coppice's format, and this release reads version %d: upgrade Coppice", stored.Version, historyVersion)
	}
	if err == nil {
		*h = History(stored.historyFields)
	}
	return err
}

type curveFields Curve

type storedCurve struct {
	curveFields
	Values []storedNumber `json:"values"`
}

// MarshalJSON writes the values that JSON has no number for as "NaN", "+Inf" and "-Inf".
func (c Curve) MarshalJSON() ([]byte, error) {
	stored := storedCurve{curveFields(c), make([]storedNumber, len(c.Values))}
	for i, value := range c.Values {
		stored.Values[i] = storedNumber(value)
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (c *Curve) UnmarshalJSON(text []byte) error {
	var stored storedCurve
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	*c = Curve(stored.curveFields)
	for _, value := range stored.Values {
		c.Values = append(c.Values, float64(value))
	}
	return nil
}

type storedNumber float64

func (n storedNumber) MarshalJSON() ([]byte, error) {
	text := strconv.FormatFloat(float64(n), 'g', -1, 64)
	if math.IsNaN(float64(n)) || math.IsInf(float64(n), 0) {
		text = strconv.Quote(text)
	}
	return []byte(text), nil
}

func (n *storedNumber) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	*n = storedNumber(value)
	return err
}
