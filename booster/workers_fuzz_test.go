package booster_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/model"
)

// garbling is a worker whose messages pass through a function.
type garbling struct {
	collective.Communicator
	calls  byte
	change func(call byte, message []byte) []byte
}

func (g *garbling) Allgather(ctx context.Context, message []byte) ([][]byte, error) {
	g.calls++
	return g.Communicator.Allgather(ctx, g.change(g.calls, message))
}

// trainPair reports whether two workers came to an end by themselves, with or without an error.
func trainPair(t testing.TB, change func(call byte, message []byte) []byte) (ended bool) {
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	comms := collective.InMemory(2)
	comms[1] = &garbling{Communicator: comms[1], change: change}
	var workers sync.WaitGroup
	for rank, comm := range comms {
		workers.Go(func() {
			defer func() { _ = comm.Shutdown() }()
			d := noisy(uint64(rank), 8, 3, hills)
			d.Features = []model.Feature{{Name: "a"}, {Name: "b"}, {Name: "c", Categorical: true, Categories: []string{"x", "y"}}}
			for row := range d.Label {
				d.X.ReadRows(row, 1, nil)[2], d.Label[row] = float32(row%2), float32(row%3)
				d.Group = append(d.Group, int64(2*rank+row/4))
			}
			_, _ = booster.Train(ctx, d, booster.Params{MaxDepth: new(1)}, booster.Options{Rounds: 1, Threads: 1, Communicator: comm})
		})
	}
	workers.Wait()
	return ctx.Err() == nil
}

// FuzzWorkerMessages replaces one message of a worker, as one of another release might.
func FuzzWorkerMessages(f *testing.F) {
	trainPair(f, func(call byte, message []byte) []byte {
		f.Add(call, append([]byte{}, message...))
		return message
	})
	f.Fuzz(func(t *testing.T, which byte, other []byte) {
		ended := trainPair(t, func(call byte, message []byte) []byte {
			if call == which {
				return other
			}
			return message
		})
		if !ended {
			t.Error("the workers hang")
		}
	})
}
