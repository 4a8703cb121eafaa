package trainer

import (
	"errors"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/memory"
)

const margins memory.Purpose = "margins"

// cachedBelow is the size from which rounding up to a power of two wastes too much.
const cachedBelow = 1 << 20

// bySize takes small allocations from the cache, and large ones from the driver.
type bySize struct {
	memory.Allocator
	large memory.Allocator
}

func (a bySize) choose(bytes int64) memory.Allocator {
	if bytes > cachedBelow {
		return a.large
	}
	return a.Allocator
}

func (a bySize) Size(bytes int64) int64 { return a.choose(bytes).Size(bytes) }

func (a bySize) Alloc(size int64, stream memory.Stream) (memory.Ptr, error) {
	return a.choose(size).Alloc(size, stream)
}

func (a bySize) Free(p memory.Ptr, size int64, stream memory.Stream) error {
	return a.choose(size).Free(p, size, stream)
}

// buffer is device memory that is planned first, so that its size is known before it is taken.
type buffer struct {
	purpose memory.Purpose
	at      *cuda.Ptr
	bytes   int
	// content, unless nil, is uploaded.
	content []byte
}

func filled[T any](purpose memory.Purpose, at *cuda.Ptr, values []T) buffer {
	content := cuda.Bytes(values)
	return buffer{purpose, at, len(content), content}
}

// byPurpose adds up buffers, since those of one purpose share an allocation.
func byPurpose(buffers []buffer) (purposes []memory.Purpose, sizes map[memory.Purpose]int) {
	sizes = map[memory.Purpose]int{}
	for _, buf := range buffers {
		if _, seen := sizes[buf.purpose]; !seen {
			purposes = append(purposes, buf.purpose)
		}
		sizes[buf.purpose] += cuda.Aligned(buf.bytes)
	}
	return purposes, sizes
}

func (b *backend) logged(bytes int64) int64 {
	if bytes == 0 {
		return 0
	}
	return bySize{b.device.Memory.Caching(), b.device.Memory.Plain()}.Size(bytes)
}

// sizeOf is what take adds to the log.
func (b *backend) sizeOf(buffers []buffer) (total int64) {
	_, sizes := byPurpose(buffers)
	for _, bytes := range sizes {
		total += b.logged(int64(bytes))
	}
	return total
}

// held is buffers that can be freed before the run ends.
type held []*memory.Vector[byte]

func (h held) free() (err error) {
	for _, vector := range h {
		err = errors.Join(err, vector.Free())
	}
	return err
}

// take allocates buffers, sets their addresses and uploads their contents.
func (b *backend) take(buffers []buffer) (held, error) {
	var vectors held
	purposes, sizes := byPurpose(buffers)
	next := map[memory.Purpose]cuda.Ptr{}
	for _, purpose := range purposes {
		vector, err := memory.NewVector[byte](b.work.Job, purpose, sizes[purpose])
		if err != nil {
			return nil, err
		}
		vectors, next[purpose] = append(vectors, vector), vector.Ptr()
	}
	for _, buf := range buffers {
		*buf.at = next[buf.purpose]
		next[buf.purpose] = buf.at.Add(cuda.Aligned(buf.bytes))
		if err := b.device.Ring.UploadBytes(b.stream, *buf.at, buf.content); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}
