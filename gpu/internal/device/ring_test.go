package device_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/internal/gputest"
	"github.com/coppice-ml/coppice/gpu/memory"
)

func withVector(d *device.Device, size int, use func(*device.Work, *memory.Vector[byte]) error) error {
	w, err := d.NewWork(memory.Options{Allocator: d.Memory.Plain()})
	if err != nil {
		return err
	}
	v, err := memory.NewVector[byte](w.Job, memory.Staging, size)
	if err == nil {
		err = use(w, v)
	}
	return errors.Join(err, w.Close())
}

func TestRingRoundTripsOnSeveralGoroutines(t *testing.T) {
	d := gputest.Device(t)
	var group sync.WaitGroup
	for seed, shape := range [][2]int{{0, 4}, {1, 1}, {150_001, 113}, {5, 3 << 20}} {
		group.Go(func() {
			count, size := shape[0], shape[1]
			sent, received := make([]byte, count*size), make([]byte, count*size)
			_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(sent)
			err := withVector(d, len(sent), func(w *device.Work, v *memory.Vector[byte]) error {
				_ = d.Ring.Upload(w.Stream, device.Transfer{Device: v.Ptr(), Count: count, ItemBytes: size}, func(slot []byte, first, end int) error {
					copy(slot, sent[first*size:end*size])
					return nil
				})
				return d.Ring.DownloadBytes(w.Stream, received, v.Ptr())
			})
			if err != nil || !bytes.Equal(sent, received) {
				t.Errorf("%d items of %d bytes changed on the way: %v", count, size, err)
			}
		})
	}
	group.Wait()
}

func TestRingPassesOnAnError(t *testing.T) {
	d, failure := gputest.Emulated(t, 64<<20), errors.New("the disk failed")
	err := withVector(d, 16<<20, func(w *device.Work, v *memory.Vector[byte]) error {
		_ = d.Ring.Upload(w.Stream, device.Transfer{Device: v.Ptr(), Count: v.Len(), ItemBytes: 1}, func(_ []byte, first, _ int) error {
			if first > 0 {
				return failure
			}
			return nil
		})
		return w.Stream.Sync()
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRing(b *testing.B) {
	d, host := gputest.Real(b), bytes.Repeat([]byte{1}, 1<<30)
	for name, move := range map[string]func(*device.Work, *memory.Vector[byte]) error{
		"upload": func(w *device.Work, v *memory.Vector[byte]) error { return d.Ring.UploadBytes(w.Stream, v.Ptr(), host) },
		"download": func(w *device.Work, v *memory.Vector[byte]) error {
			return d.Ring.DownloadBytes(w.Stream, host, v.Ptr())
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(host)))
			err := withVector(d, len(host), func(w *device.Work, v *memory.Vector[byte]) error {
				for err := move(w, v); err == nil && b.Loop(); {
					err = errors.Join(move(w, v), w.Stream.Sync())
				}
				return w.Stream.Sync()
			})
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
