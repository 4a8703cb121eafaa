package booster

import (
	"testing"
	"time"
)

func TestOnlyTheDefaultIntervalWidens(t *testing.T) {
	result, err := Train(t.Context(), noisyLine(20), Params{}, Options{Rounds: 10})
	if err != nil {
		t.Fatal(err)
	}
	r := &run{model: result.Model, recorder: &recorder{History: result.History}}
	// The run is ten hours old.
	for _, c := range []struct {
		every, want int
		saving      time.Duration
	}{{0, 1, time.Hour / 2}, {0, 0, 2 * time.Hour}, {10, 1, 2 * time.Hour}} {
		folder := &checkpoints{Checkpoint: Checkpoint{Dir: t.TempDir(), Every: c.every}, began: time.Now().Add(-10 * time.Hour), saving: c.saving}
		err := folder.saveIfDue(r)
		if saved, _ := folder.list(); err != nil || len(saved) != c.want {
			t.Errorf("%+v: saved %v, %v", c, saved, err)
		}
	}
}
