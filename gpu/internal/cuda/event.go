package cuda

import (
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
	e := &Event{context: c}
	if err := c.call(cuEventCreate, uintptr(unsafe.Pointer(&e.handle)), disableTiming); err != nil {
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
