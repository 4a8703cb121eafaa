package memory

import (
	"errors"
	"sync"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
)

// Allocator supplies a job's device memory. The job does the logging and keeps the limit, so an
// allocator of your own gets both. Its methods may be called from several goroutines at once.
type Allocator interface {
	// Size returns how much memory a request for so many bytes takes.
	Size(bytes int64) int64
	// Alloc returns size bytes, as Size gave them, aligned to 256, for later work on the stream.
	// If there is no room, the error wraps ErrOutOfMemory.
	Alloc(size int64, stream Stream) (Ptr, error)
	// Free takes memory back. Work that is already on the stream may still be using it.
	Free(p Ptr, size int64, stream Stream) error
	// Cache returns where freed memory is kept for reuse, or nil. An allocator that wraps another
	// returns that one's cache, which then counts once.
	Cache() Cache
}

// Cache is the memory that an allocator keeps for reuse. Once a job has used the allocator, the
// device logs its cache, and empties it when memory runs out and when the device is closed.
type Cache interface {
	// Bytes returns how much is kept.
	Bytes() int64
	// Trim gives those bytes back to the driver.
	Trim() error
}

const (
	// smallestBlock and driverPage are the units in which the driver serves small and large allocations.
	smallestBlock = 512
	driverPage    = 2 << 20
)

func roundUp(bytes, unit int64) int64 { return (bytes + unit - 1) / unit * unit }

// driverSize returns what an allocation takes from the driver.
func driverSize(bytes int64) int64 {
	if bytes > driverPage/2 {
		return roundUp(bytes, driverPage)
	}
	return roundUp(bytes, smallestBlock)
}

// Plain returns the allocator that asks the driver each time. It wastes least, and each free waits for the device.
func (d *Device) Plain() Allocator { return d.plain }

type plainAllocator struct{ context *cuda.Context }

func (*plainAllocator) Size(bytes int64) int64 { return driverSize(bytes) }
func (*plainAllocator) Cache() Cache           { return nil }

func (a *plainAllocator) Alloc(size int64, _ Stream) (Ptr, error) { return a.context.Alloc(size) }

func (a *plainAllocator) Free(p Ptr, _ int64, stream Stream) error {
	return errors.Join(a.context.Borrow(stream).Sync(), a.context.Free(p))
}

// Pool returns the allocator on CUDA's stream-ordered memory pools. It rounds little and never
// waits for the device; the driver grows the pool in large steps, whose rest counts as cached.
func (d *Device) Pool() (Allocator, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pool == nil {
		pool, err := d.context.NewPool()
		if err != nil {
			return nil, err
		}
		d.pool = &poolAllocator{context: d.context, pool: pool, lastFree: map[Stream]*cuda.Event{}}
		d.register(d.pool)
	}
	return d.pool, nil
}

type poolAllocator struct {
	context *cuda.Context
	pool    *cuda.Pool

	mu sync.Mutex
	// lastFree marks each stream's latest free: the pool releases only what the host has waited for.
	lastFree map[Stream]*cuda.Event
}

func (*poolAllocator) Size(bytes int64) int64 { return roundUp(bytes, smallestBlock) }

func (a *poolAllocator) Alloc(size int64, stream Stream) (Ptr, error) {
	return a.pool.Alloc(size, stream)
}

func (a *poolAllocator) Free(p Ptr, _ int64, stream Stream) error {
	if err := a.pool.Free(p, stream); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.lastFree[stream] == nil {
		event, err := a.context.NewEvent()
		if err != nil {
			return err
		}
		a.lastFree[stream] = event
	}
	s := a.context.Borrow(stream)
	s.Record(a.lastFree[stream])
	return s.Err()
}

func (a *poolAllocator) Cache() Cache { return a }

func (a *poolAllocator) Bytes() int64 {
	idle, _ := a.pool.Idle() // It fails only once the context is lost, and its memory with it.
	return idle
}

func (a *poolAllocator) Trim() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var err error
	for _, event := range a.lastFree {
		err = errors.Join(err, event.Sync(), event.Close())
	}
	clear(a.lastFree)
	return errors.Join(err, a.pool.Trim())
}

func (a *poolAllocator) close() error { return a.pool.Close() }
