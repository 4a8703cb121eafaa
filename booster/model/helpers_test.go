package model_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(t testing.TB, m *model.Model, format model.Format) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := m.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// assertClose takes the tolerance relative to max(1, |want|).
func assertClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if gap := math.Abs(float64(got[i]) - float64(want[i])); gap > tolerance*max(1, math.Abs(float64(want[i]))) || math.IsNaN(gap) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func assertSameBits(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if math.Float32bits(got[i]) != math.Float32bits(want[i]) {
			t.Fatalf("%s: value %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func assertError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}
