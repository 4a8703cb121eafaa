package cuda

import (
	"errors"
	"structs"
	"unsafe"
)

// StreamHandle is a CUstream. Zero is the default stream.
type StreamHandle uintptr

// Stream is a queue of work on a GPU, for one goroutine at a time. After its first error it
// enqueues nothing more, and [Stream.Err] and [Stream.Sync] return that error.
type Stream struct {
	context   *Context
	handle    StreamHandle
	owned     bool
	err       error
	arguments *arguments
}

// NewStream makes a stream that does not wait for the default stream.
func (c *Context) NewStream() (*Stream, error) {
	const nonBlocking = 1
	s := &Stream{context: c, owned: true}
	if err := c.call(cuStreamCreate, uintptr(unsafe.Pointer(&s.handle)), nonBlocking); err != nil {
		return nil, err
	}
	return s, nil
}

// Borrow returns a view, with its own first error, of a stream that someone else closes. Several
// goroutines can feed one queue through a view each.
func (c *Context) Borrow(handle StreamHandle) *Stream { return &Stream{context: c, handle: handle} }

// Context returns the stream's context.
func (s *Stream) Context() *Context { return s.context }

// Handle returns the driver's name for the stream.
func (s *Stream) Handle() StreamHandle { return s.handle }

// Err returns the first error so far, without waiting.
func (s *Stream) Err() error { return s.err }

// Fail records err, if it is the first.
func (s *Stream) Fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

//go:uintptrescapes
func (s *Stream) enqueue(p proc, args ...uintptr) {
	if s.err == nil {
		s.err = s.context.call(p, args...)
	}
}

// Sync waits for all that was enqueued, even after an error, and returns the first error.
func (s *Stream) Sync() error {
	s.Fail(s.context.call(cuStreamSynchronize, uintptr(s.handle)))
	return s.err
}

// Close waits for the stream and destroys it. It does not repeat the stream's first error.
func (s *Stream) Close() error {
	if s == nil || !s.owned {
		return nil
	}
	s.owned = false
	s.Fail(errors.New("the stream is closed"))
	return errors.Join(s.context.call(cuStreamSynchronize, uintptr(s.handle)), s.context.call(cuStreamDestroy, uintptr(s.handle)))
}

// Bytes returns the memory of a slice of plain values.
func Bytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*SizeOf[T]())
}

// View returns memory as a slice of plain values.
func View[T any](memory []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), len(memory)/SizeOf[T]())
}

// SizeOf returns the bytes of one T.
func SizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// Upload enqueues a copy to the device. Ordinary memory has been read when it returns, and cannot
// be captured. Pinned memory is read when the stream gets there.
func (s *Stream) Upload(dst Ptr, src []byte) {
	if len(src) > 0 {
		s.enqueue(cuMemcpyHtoDAsync, uintptr(dst), uintptr(unsafe.Pointer(&src[0])), uintptr(len(src)), uintptr(s.handle))
	}
}

// Download enqueues a copy to the host. With ordinary memory it waits for the copy, and cannot be
// captured. Pinned memory is written when the stream gets there.
func (s *Stream) Download(dst []byte, src Ptr) {
	if len(dst) > 0 {
		s.enqueue(cuMemcpyDtoHAsync, uintptr(unsafe.Pointer(&dst[0])), uintptr(src), uintptr(len(dst)), uintptr(s.handle))
	}
}

// Copy enqueues a copy within the device.
func (s *Stream) Copy(dst, src Ptr, bytes int) {
	if bytes > 0 {
		s.enqueue(cuMemcpyDtoDAsync, uintptr(dst), uintptr(src), uintptr(bytes), uintptr(s.handle))
	}
}

// Set8 enqueues the setting of count bytes.
func (s *Stream) Set8(dst Ptr, value uint8, count int) {
	if count > 0 {
		s.enqueue(cuMemsetD8Async, uintptr(dst), uintptr(value), uintptr(count), uintptr(s.handle))
	}
}

// Set32 enqueues the setting of count aligned words.
func (s *Stream) Set32(dst Ptr, value uint32, count int) {
	if count > 0 {
		s.enqueue(cuMemsetD32Async, uintptr(dst), uintptr(value), uintptr(count), uintptr(s.handle))
	}
}

// Zero enqueues the clearing of bytes.
func (s *Stream) Zero(dst Ptr, bytes int) { s.Set8(dst, 0, bytes) }

// Rect is the shape of a strided copy: Rows runs of Width bytes, whose starts are a pitch apart.
type Rect struct{ Width, Rows, DstPitch, SrcPitch int }

// copySide and copy2D mirror CUDA_MEMCPY2D.
type copySide struct {
	_      structs.HostLayout
	_, _   uintptr // x, y
	kind   uint32
	host   *byte
	device Ptr
	_      uintptr // array
	pitch  uintptr
}

type copy2D struct {
	_           structs.HostLayout
	src, dst    copySide
	width, rows uintptr
}

func hostSide(memory []byte, pitch int, r Rect) copySide {
	_ = memory[(r.Rows-1)*pitch+r.Width-1]
	return copySide{kind: 1, host: &memory[0], pitch: uintptr(pitch)}
}

func deviceSide(p Ptr, pitch int) copySide {
	return copySide{kind: 2, device: p, pitch: uintptr(pitch)}
}

func (s *Stream) copyRect(dst, src copySide, r Rect) {
	description := &copy2D{src: src, dst: dst, width: uintptr(r.Width), rows: uintptr(r.Rows)}
	s.enqueue(cuMemcpy2DAsync, uintptr(unsafe.Pointer(description)), uintptr(s.handle))
}

// Download2D is a strided [Stream.Download].
func (s *Stream) Download2D(dst []byte, src Ptr, r Rect) {
	if r.Width > 0 && r.Rows > 0 {
		s.copyRect(hostSide(dst, r.DstPitch, r), deviceSide(src, r.SrcPitch), r)
	}
}

// Copy2D is a strided [Stream.Copy].
func (s *Stream) Copy2D(dst, src Ptr, r Rect) {
	if r.Width > 0 && r.Rows > 0 {
		s.copyRect(deviceSide(dst, r.DstPitch), deviceSide(src, r.SrcPitch), r)
	}
}
