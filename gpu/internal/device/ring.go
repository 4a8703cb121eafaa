package device

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/memory"
)

const (
	// slotBytes is large enough to hide the cost of enqueueing a copy, and small enough to pin quickly.
	slotBytes = 2 << 20
	// maxThreads is about where more goroutines stop adding memory bandwidth.
	maxThreads = 16
)

// Ring moves data between ordinary memory and the device through a few pinned slots, which several
// goroutines fill or drain while others are in flight. Slots are pinned when first needed or
// by Device.WarmUp, and kept. It is safe for concurrent use, and cannot be used inside a capture.
type Ring struct {
	context *cuda.Context
	job     *memory.Job
	threads int
	// idle holds the slots that no goroutine has, oldest copy first.
	idle chan *slot

	mu    sync.Mutex
	slots []*slot
}

type slot struct {
	buffer *memory.Pinned
	// copied is reached when the slot's last copy has ended.
	copied *cuda.Event
}

func newRing(context *cuda.Context, m *memory.Device) *Ring {
	threads := min(runtime.GOMAXPROCS(0), maxThreads)
	return &Ring{context: context, job: m.NewJob(memory.Options{}), threads: threads, idle: make(chan *slot, threads+threads/2+1)}
}

// pinAhead pins the slots, until stopped says so. A failure shows again in a transfer.
func (r *Ring) pinAhead(stopped func() bool) {
	// The driver cuts small buffers from a block that takes over 1 ms to pin. This one keeps that block between runs.
	_, _ = memory.NewPinned(r.job).Bytes(1)
	for !stopped() {
		s, _ := r.add()
		if s == nil {
			return
		}
		_, _ = s.buffer.Bytes(slotBytes)
		r.idle <- s
	}
}

// Transfer describes Count items of ItemBytes each, which lie one after another on the device.
type Transfer struct {
	Device           cuda.Ptr
	Count, ItemBytes int
	// Threads limits the goroutines. Zero means the ring's own limit.
	Threads int
}

// Upload enqueues a transfer to the device. Several goroutines call fill, in any order, each to write
// items first to end-1 into its slot. When Upload returns, all copies are on the stream, and fill is
// no longer called. An error is also recorded in the stream.
func (r *Ring) Upload(stream *cuda.Stream, t Transfer, fill func(slot []byte, first, end int) error) error {
	return r.run(stream, t, func(s *cuda.Stream, copied *cuda.Event, bytes []byte, first, end int) error {
		if err := fill(bytes, first, end); err != nil {
			return err
		}
		s.Upload(t.Device.Add(first*t.ItemBytes), bytes)
		s.Record(copied)
		return s.Err()
	})
}

// Download waits for the stream and runs a transfer to the host. Several goroutines call drain, in
// any order, each with items first to end-1 in its slot. An error is also recorded in the stream.
func (r *Ring) Download(stream *cuda.Stream, t Transfer, drain func(slot []byte, first, end int) error) error {
	return r.run(stream, t, func(s *cuda.Stream, copied *cuda.Event, bytes []byte, first, end int) error {
		s.Download(bytes, t.Device.Add(first*t.ItemBytes))
		s.Record(copied)
		if err := errors.Join(s.Err(), copied.Sync()); err != nil {
			return err
		}
		return drain(bytes, first, end)
	})
}

// UploadBytes is Upload from a slice.
func (r *Ring) UploadBytes(stream *cuda.Stream, dst cuda.Ptr, src []byte) error {
	return r.Upload(stream, Transfer{Device: dst, Count: len(src), ItemBytes: 1}, func(slot []byte, first, _ int) error {
		copy(slot, src[first:])
		return nil
	})
}

// DownloadBytes is Download into a slice.
func (r *Ring) DownloadBytes(stream *cuda.Stream, dst []byte, src cuda.Ptr) error {
	return r.Download(stream, Transfer{Device: src, Count: len(dst), ItemBytes: 1}, func(slot []byte, first, _ int) error {
		copy(dst[first:], slot)
		return nil
	})
}

type step func(s *cuda.Stream, copied *cuda.Event, bytes []byte, first, end int) error

func (r *Ring) run(stream *cuda.Stream, t Transfer, move step) error {
	if stream.Err() != nil || t.Count == 0 || t.ItemBytes == 0 {
		return stream.Err()
	}
	perSlot := max(slotBytes/t.ItemBytes, 1)
	threads := min(r.threads, (t.Count+perSlot-1)/perSlot)
	if t.Threads > 0 {
		threads = min(threads, t.Threads)
	}
	var next atomic.Int64
	var failure atomic.Pointer[error]
	work := func() {
		view := r.context.Borrow(stream.Handle())
		for failure.Load() == nil {
			first := int(next.Add(1)-1) * perSlot
			if first >= t.Count {
				return
			}
			if err := r.withSlot(view, t.ItemBytes, first, min(first+perSlot, t.Count), move); err != nil {
				failure.CompareAndSwap(nil, &err)
			}
		}
	}
	var group sync.WaitGroup
	for range threads - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	if err := failure.Load(); err != nil {
		stream.Fail(*err)
	}
	return stream.Err()
}

func (r *Ring) withSlot(view *cuda.Stream, itemBytes, first, end int, move step) error {
	s, err := r.acquire()
	if err != nil {
		return err
	}
	defer func() { r.idle <- s }()
	if err := s.copied.Sync(); err != nil {
		return err
	}
	bytes, err := s.buffer.Bytes(max(slotBytes, itemBytes))
	if err != nil {
		return err
	}
	return move(view, s.copied, bytes[:(end-first)*itemBytes], first, end)
}

// acquire prefers a slot whose copy has ended, then a new slot, then waiting.
func (r *Ring) acquire() (*slot, error) {
	var busy *slot
	select {
	case busy = <-r.idle:
		// A failure shows again when the caller waits for the event.
		if reached, err := busy.copied.Reached(); reached || err != nil {
			return busy, nil
		}
	default:
	}
	added, err := r.add()
	switch {
	case added == nil && busy != nil:
		return busy, nil
	case added == nil && err == nil:
		return <-r.idle, nil
	case busy != nil:
		r.idle <- busy
	}
	return added, err
}

// add makes a slot, or returns nil if the ring has all of its slots.
func (r *Ring) add() (*slot, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.slots) == cap(r.idle) {
		return nil, nil
	}
	copied, err := r.context.NewEvent()
	if err != nil {
		return nil, err
	}
	s := &slot{memory.NewPinned(r.job), copied}
	r.slots = append(r.slots, s)
	return s, nil
}

func (r *Ring) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var err error
	for _, s := range r.slots {
		err = errors.Join(err, s.copied.Sync(), s.copied.Close())
	}
	return errors.Join(err, r.job.Close())
}
