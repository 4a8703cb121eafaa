// Package device bundles what all work on one opened GPU shares.
package device

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/kernels"
	"github.com/coppice-ml/coppice/gpu/memory"
)

// Device is an opened GPU. It is safe for concurrent use.
type Device struct {
	Context *cuda.Context
	// Memory holds the log and the allocators.
	Memory *memory.Device
	Ring   *Ring

	warming sync.WaitGroup
	closed  atomic.Bool
	closing sync.Once
}

// Open opens a GPU of the default driver.
func Open(ordinal int) (*Device, error) {
	context, err := cuda.Open(ordinal)
	if err != nil {
		return nil, err
	}
	return New(context), nil
}

// New takes over one use of a context.
func New(context *cuda.Context) *Device {
	m, _ := cuda.MemoryOf(context).(*memory.Device)
	return &Device{Context: context, Memory: m, Ring: newRing(context, m)}
}

// String names the GPU, such as "NVIDIA H100 (cuda:0)".
func (d *Device) String() string { return d.Context.String() }

// WarmUp pins the ring and loads kernels in the background, while the caller reads its data.
func (d *Device) WarmUp() {
	d.warming.Go(func() { d.Ring.pinAhead(d.closed.Load) })
	d.warming.Go(func() { kernels.LoadAhead(d.Context, d.closed.Load) })
}

// Close frees the ring and lets go of the GPU. A second call does nothing.
func (d *Device) Close() (err error) {
	d.closed.Store(true)
	d.warming.Wait()
	d.closing.Do(func() { err = errors.Join(d.Ring.close(), d.Memory.Close()) })
	return err
}

// Work is a stream and the memory job that is ordered by it.
type Work struct {
	Stream *cuda.Stream
	Job    *memory.Job
}

// NewWork makes a stream, and a job on it.
func (d *Device) NewWork(options memory.Options) (*Work, error) {
	stream, err := d.Context.NewStream()
	if err != nil {
		return nil, err
	}
	options.Stream = stream.Handle()
	return &Work{stream, d.Memory.NewJob(options)}, nil
}

// Close frees all that the job holds, and waits for and destroys the stream.
func (w *Work) Close() error { return errors.Join(w.Job.Close(), w.Stream.Close()) }
