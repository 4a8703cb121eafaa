package collective

import (
	"context"
	"fmt"
)

// Communicator joins one worker to the others of a job. All workers make the same calls in the same
// order, each one call at a time. After an error or a cancelled call, only Shutdown is of use, and
// the calls of the other workers fail too.
type Communicator interface {
	// Rank numbers this worker, from 0.
	Rank() int
	WorldSize() int
	// Allreduce replaces each value by the combination of all workers' values at its index.
	// Sums wrap around.
	Allreduce(ctx context.Context, values []int64, op Op) error
	// Broadcast returns the message of the worker whose rank is root. The others' are ignored.
	Broadcast(ctx context.Context, message []byte, root int) ([]byte, error)
	// Allgather returns all workers' messages by rank. Their lengths may differ.
	Allgather(ctx context.Context, message []byte) ([][]byte, error)
	// Shutdown leaves the job. It may be called at any time, and more than once.
	Shutdown() error
}

// Op says how Allreduce combines values.
type Op int

// The operations. And, Or and Xor are bitwise.
const (
	Sum Op = iota + 1
	Min
	Max
	And
	Or
	Xor
)

// Apply combines other into values, which is as long.
func (op Op) Apply(values, other []int64) error {
	if len(values) != len(other) {
		return fmt.Errorf("cannot combine %d values with %d", len(values), len(other))
	}
	var combine func(a, b int64) int64
	switch op {
	case Sum:
		// Histograms take this path, so it has a loop without a call.
		for i, value := range other {
			values[i] += value
		}
		return nil
	case Min:
		combine = func(a, b int64) int64 { return min(a, b) }
	case Max:
		combine = func(a, b int64) int64 { return max(a, b) }
	case And:
		combine = func(a, b int64) int64 { return a & b }
	case Or:
		combine = func(a, b int64) int64 { return a | b }
	case Xor:
		combine = func(a, b int64) int64 { return a ^ b }
	default:
		return fmt.Errorf("unknown operation %d", op)
	}
	for i, value := range other {
		values[i] = combine(values[i], value)
	}
	return nil
}
