package federated

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/coppice-ml/coppice/booster/collective"
)

// Processor transforms a party's values around each sum. The server adds what Encode returns, index
// by index and modulo 2^64. All parties use the same kind of processor.
type Processor interface {
	// Start runs once, when all have joined. Calls on comm bypass the processor.
	Start(ctx context.Context, comm collective.Communicator, identity Identity) error
	// Encode returns what to send in place of values, which it must not change.
	Encode(values []int64) ([]int64, error)
	// Decode turns the sum of the encoded values into the sum of the values. It may reuse the storage.
	Decode(sum []int64) ([]int64, error)
}

// NewProcessor makes a processor from its parameters, and refuses those it does not know.
type NewProcessor func(params map[string]string) (Processor, error)

const defaultProcessor = "secure-sum"

func (c *Config) newProcessor() (Processor, error) {
	known := map[string]NewProcessor{defaultProcessor: newSecureSum, "plain": newPlain}
	maps.Copy(known, c.Processors)
	if known[c.Processor] == nil {
		return nil, fmt.Errorf("the processor is %q, but must be one of: %s", c.Processor, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
	}
	processor, err := known[c.Processor](c.ProcessorParams)
	if err != nil {
		return nil, fmt.Errorf("processor %s: %w", c.Processor, err)
	}
	return processor, nil
}

// plain shows the server each party's values.
type plain struct{}

func newPlain(params map[string]string) (Processor, error) {
	for name := range params {
		return nil, fmt.Errorf("there is no parameter %q", name)
	}
	return plain{}, nil
}

func (plain) Start(context.Context, collective.Communicator, Identity) error { return nil }

func (plain) Encode(values []int64) ([]int64, error) { return values, nil }

func (plain) Decode(sum []int64) ([]int64, error) { return sum, nil }
