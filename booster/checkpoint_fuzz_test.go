package booster

import (
	"os"
	"testing"
)

func FuzzReadCheckpoint(f *testing.F) {
	sample, err := os.ReadFile("testdata/checkpoint-v1/round-00000002.checkpoint")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Fuzz(func(t *testing.T, file []byte) {
		if state, m, err := readCheckpoint(file); err == nil && (state.History == nil || m.Validate() != nil) {
			t.Error("an unsound checkpoint was accepted")
		}
	})
}
