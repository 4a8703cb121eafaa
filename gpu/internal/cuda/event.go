package cuda

import (
	"time"
	"unsafe"
)

// Event marks a point in a stream. One that was never recorded counts as reached.
type Event struct {
	context *Context
	handle  uintptr
}

// NewEvent makes an event for ordering work.
func (c *Context) NewEvent() (*Event, error) {
	const disableTiming = 2
	return c.newEvent(disableTiming)
}

// NewTimedEvent makes an event that also serves [Event.Since].
func (c *Context) NewTimedEvent() (*Event, error) { return c.newEvent(0) }

func (c *Context) newEvent(flags uintptr) (*Event, error) {
	e := &Event{context: c}
	if err := c.call(cuEventCreate, uintptr(unsafe.Pointer(&e.handle)), flags); err != nil {
		return nil, err
	}
	return e, nil
}

// Record moves e to the present end of the stream.
func (s *Stream) Record(e *Event) { s.enqueue(cuEventRecord, e.handle, uintptr(s.handle)) }

// Wait makes later work on the stream wait for the point that e marks now.
func (s *Stream) Wait(e *Event) { s.enqueue(cuStreamWaitEvent, uintptr(s.handle), e.handle, 0) }

// Sync waits until the event is reached.
func (e *Event) Sync() error { return e.context.call(cuEventSynchronize, e.handle) }

// Reached reports whether the event is reached, without waiting.
func (e *Event) Reached() (bool, error) {
	err := e.context.call(cuEventQuery, e.handle)
	if hasCode(err, codeNotReady) {
		return false, nil
	}
	return err == nil, err
}

// Since waits for e, and returns the device's time from start to it.
func (e *Event) Since(start *Event) (time.Duration, error) {
	if err := e.Sync(); err != nil {
		return 0, err
	}
	var milliseconds float32
	err := e.context.call(cuEventElapsedTime, uintptr(unsafe.Pointer(&milliseconds)), start.handle, e.handle)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

// Close destroys the event. Waits that are already enqueued still hold.
func (e *Event) Close() error {
	if e == nil {
		return nil
	}
	return e.context.destroy(cuEventDestroy, &e.handle)
}

// destroy releases a handle once.
func (c *Context) destroy(p proc, handle *uintptr) error {
	h := *handle
	if h == 0 {
		return nil
	}
	*handle = 0
	return c.call(p, h)
}
