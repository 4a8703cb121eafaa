package wasm

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/wasm/internal/content"
	"github.com/coppice-ml/coppice/wasm/internal/explore"
)

// shownTrends is how many features page/trends.js shows.
const shownTrends = 6

// firstScreen holds the viewer's answers to the overview's questions. With it a page is drawn before its
// program has started, and no walk of all trees holds up the reader's own questions.
type firstScreen struct {
	Info *explore.Summary
	// Trends are those of the first output.
	Trends []featureTrend
}

type featureTrend struct {
	Feature int
	Trend   *explore.Trend
	Spelled []explore.Spelled
}

// packFirstScreen returns gzipped JSON, or nil if that would add much to a packed model of so many bytes,
// as it does if most of those are names. The page then asks its program.
func packFirstScreen(m *model.Model, summary *explore.Summary, modelBytes int) ([]byte, error) {
	const freeBytes, modelShare = 8 << 10, 16
	screen := firstScreen{Info: summary}
	for _, feature := range leadingFeatures(&summary.Use) {
		screen.Trends = append(screen.Trends, featureTrend{Feature: feature})
	}
	failures := make([]error, len(screen.Trends))
	var workers sync.WaitGroup
	for i := range screen.Trends {
		workers.Go(func() {
			e, t := explore.New(m), &screen.Trends[i]
			t.Trend, failures[i] = e.Trend(t.Feature, 0)
			t.Spelled = e.TakeSpelled()
		})
	}
	workers.Wait()
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	text, err := json.Marshal(content.ForJSON(reflect.ValueOf(screen), exactNumbers))
	zipped := deflate(text)
	if err != nil || len(zipped) > freeBytes+modelBytes/modelShare {
		return nil, err
	}
	return zipped, nil
}

func leadingFeatures(use *explore.Use) (features []int) {
	for feature, splits := range use.Splits {
		if splits > 0 {
			features = append(features, feature)
		}
	}
	slices.SortStableFunc(features, func(a, b int) int { return cmp.Compare(use.Gain[b], use.Gain[a]) })
	return features[:min(len(features), shownTrends)]
}

// exactNumbers encodes numbers so that page/firstscreen.js gets what viewer/convert.go would make of them.
// Slices travel as their bytes, which keeps infinities and every bit.
func exactNumbers(v reflect.Value) (any, bool) {
	switch v.Kind() {
	case reflect.Float32:
		return v.Float(), true
	case reflect.Slice:
		if kind := v.Type().Elem().Kind(); kind == reflect.Int32 || kind == reflect.Float32 || kind == reflect.Float64 {
			// Slices of these kinds can always be encoded.
			raw, _ := binary.Append([]byte{}, binary.LittleEndian, v.Interface())
			return map[string]any{"arrayOf": kind.String(), "bytes": raw}, true
		}
	}
	return nil, false
}
