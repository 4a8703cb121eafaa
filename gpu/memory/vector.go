package memory

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
)

// Vector is an array on the device. T is a sized number, or a struct or array of them. Its copies
// and fills are enqueued on its job's stream. A nil vector has no values and a null address.
type Vector[T any] struct {
	job     *Job
	purpose Purpose
	ptr     Ptr
	length  int
	size    int64
}

// NewVector allocates n values, and does not initialise them.
func NewVector[T any](job *Job, purpose Purpose, n int) (*Vector[T], error) {
	if err := checkElement[T](); err != nil {
		return nil, err
	}
	v := &Vector[T]{job: job, purpose: purpose}
	if err := v.Resize(n); err != nil {
		return nil, err
	}
	return v, nil
}

// VectorOf allocates a copy of values.
func VectorOf[T any](job *Job, purpose Purpose, values []T) (*Vector[T], error) {
	v, err := NewVector[T](job, purpose, len(values))
	if err != nil {
		return nil, err
	}
	if err := v.Write(0, values); err != nil {
		return nil, errors.Join(err, v.Free())
	}
	return v, nil
}

func checkElement[T any]() error {
	if t := reflect.TypeFor[T](); !cuda.IsPlain(t) || t.Size() == 0 {
		return fmt.Errorf("%s cannot be stored on a GPU: use sized numbers, or structs or arrays of them", t)
	}
	return nil
}

// Len returns the count of values.
func (v *Vector[T]) Len() int {
	if v == nil {
		return 0
	}
	return v.length
}

// Ptr returns the address of the first value. It changes when the vector outgrows its memory.
func (v *Vector[T]) Ptr() Ptr {
	if v == nil {
		return 0
	}
	return v.ptr
}

// At returns the address of value i.
func (v *Vector[T]) At(i int) Ptr { return v.Ptr().Add(i * cuda.SizeOf[T]()) }

// Resize sets the length. It keeps the values that were there, and does not initialise new ones.
// A vector that shrinks keeps its memory. After an error the vector is as it was.
func (v *Vector[T]) Resize(n int) error {
	bytes, err := bytesOf[T](n)
	if err != nil {
		return err
	}
	if bytes > v.size {
		if err := v.move(v.job.allocator.Size(bytes)); err != nil {
			return err
		}
	}
	v.length = n
	return nil
}

func (v *Vector[T]) move(size int64) error {
	j := v.job
	if err := j.hold(v); err != nil {
		return err
	}
	var ptr Ptr
	err := j.take(v.purpose, size, func() (err error) {
		ptr, err = j.allocator.Alloc(size, j.options.Stream)
		return err
	})
	if err != nil {
		if v.size == 0 {
			j.drop(v)
		}
		return err
	}
	s := j.stream()
	s.Copy(ptr, v.ptr, v.length*cuda.SizeOf[T]())
	if s.Err() != nil {
		return errors.Join(s.Err(), v.release(ptr, size))
	}
	oldPtr, oldSize := v.ptr, v.size
	v.ptr, v.size = ptr, size
	return v.release(oldPtr, oldSize)
}

func (v *Vector[T]) release(ptr Ptr, size int64) error {
	if size == 0 {
		return nil
	}
	v.job.logDevice(v.purpose, -size)
	return v.job.allocator.Free(ptr, size, v.job.options.Stream)
}

// ResizeFill is Resize with new values set to value.
func (v *Vector[T]) ResizeFill(n int, value T) error {
	old := v.length
	if err := v.Resize(n); err != nil || n <= old {
		return err
	}
	return fill(v.job.stream(), v.At(old), n-old, value)
}

// Fill sets every value.
func (v *Vector[T]) Fill(value T) error { return fill(v.job.stream(), v.ptr, v.length, value) }

func fill[T any](s *cuda.Stream, dst Ptr, n int, value T) error {
	pattern := cuda.Bytes([]T{value})
	total := n * len(pattern)
	repeatsEvery := func(period int) bool {
		return len(pattern)%period == 0 && slices.Equal(pattern[period:], pattern[:len(pattern)-period])
	}
	switch {
	case n == 0:
	case repeatsEvery(1):
		s.Set8(dst, pattern[0], total)
	case repeatsEvery(4):
		s.Set32(dst, cuda.View[uint32](slices.Clone(pattern))[0], total/4)
	default:
		s.Upload(dst, pattern)
		for done := len(pattern); done < total; done *= 2 {
			s.Copy(dst.Add(done), dst, min(done, total-done))
		}
	}
	return s.Err()
}

// Write copies values into the vector, from index offset on. Values in a [Pinned] buffer are read
// when the stream gets there; all others have been read when Write returns.
func (v *Vector[T]) Write(offset int, values []T) error {
	if err := checkRange(offset, len(values), v.length); err != nil {
		return err
	}
	s := v.job.stream()
	s.Upload(v.At(offset), cuda.Bytes(values))
	return s.Err()
}

// Read waits for the job's stream, and fills values from index offset on.
func (v *Vector[T]) Read(offset int, values []T) error {
	if err := checkRange(offset, len(values), v.length); err != nil {
		return err
	}
	s := v.job.stream()
	s.Download(cuda.Bytes(values), v.At(offset))
	return s.Sync()
}

func checkRange(offset, count, length int) error {
	if offset < 0 || count > length-offset {
		return fmt.Errorf("%d values from index %d are outside a vector of %d", count, offset, length)
	}
	return nil
}

// Free gives the memory back, once the work that is on the job's stream has used it, and leaves the vector empty.
func (v *Vector[T]) Free() error {
	if v == nil {
		return nil
	}
	ptr, size := v.ptr, v.size
	v.ptr, v.size, v.length = 0, 0, 0
	v.job.drop(v)
	return v.release(ptr, size)
}
