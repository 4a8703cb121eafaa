// Package memory allocates GPU memory and keeps a log of it. It serves Coppice's trainer and
// predictor, and any other CUDA work in Go: it needs the NVIDIA driver, and no cgo.
//
// A [Device] is one GPU's memory. Work on it is divided into jobs: a [Job] has a stream, an
// [Allocator] and an optional limit, and closing it frees all that it still holds.
//
//	device, err := memory.Open(0)
//	defer device.Close()
//	job := device.NewJob(memory.Options{Limit: 1 << 30})
//	defer job.Close()
//	weights, err := memory.NewVector[float32](job, "weights", 1_000_000)
//
// A job's memory comes in three shapes:
//   - [Vector] is a typed array on the device, which can be resized.
//   - [Virtual] is a typed array, on the device or the host, that grows without copying.
//   - [Pinned] is a host buffer that the GPU copies at full speed.
//
// Every allocation names its [Purpose]. [Job.Report] and [Device.Report] give current and peak bytes
// by purpose, phase and round, with live bytes apart from cached ones. When memory or the limit
// runs out the error is an [*OutOfMemoryError], and the device stays usable.
//
// Nothing is freed by a finalizer.
package memory
