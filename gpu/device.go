package gpu

import (
	"context"
	"errors"
	"fmt"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/internal/kernels"
	"github.com/coppice-ml/coppice/gpu/internal/trainer"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/train/cpu"
)

// Device is an opened GPU. Several goroutines may train and predict on it at once.
type Device struct {
	device *device.Device
	// automatic is set if the user did not ask for a GPU, so that the CPU may stand in.
	automatic bool
}

// Open opens a GPU, counted from 0, and makes sure that it can run the kernels. Close it after use.
func Open(ordinal int) (*Device, error) {
	d, err := device.Open(ordinal)
	if err != nil {
		return nil, fmt.Errorf("cannot use cuda:%d: %w", ordinal, err)
	}
	if _, err := kernels.Load(d.Context, "binning"); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use cuda:%d: %w", ordinal, err), d.Close())
	}
	d.WarmUp()
	return &Device{device: d}, nil
}

// Name names the GPU, such as "NVIDIA H100 (cuda:0)". It is "CPU" for the nil that Select returns.
func (d *Device) Name() string {
	if d == nil {
		return cpu.Device{}.Name()
	}
	return d.device.String()
}

// Close lets go of the GPU, once all work on it has returned. A second call does nothing.
func (d *Device) Close() error {
	if d == nil {
		return nil
	}
	return d.device.Close()
}

// Start makes a Device a booster.Device. It is for package booster alone.
func (d *Device) Start(ctx context.Context, job *engine.Job) (engine.Trainer, error) {
	if d == nil {
		return cpu.Device{}.Start(ctx, job)
	}
	started, err := trainer.Start(ctx, d.device, job, trainer.Tuning{})
	// A worker cannot start again, since the others have had its first messages.
	if !d.automatic || job.Team != nil || !causedByGPU(err) {
		return started, err
	}
	job.MovedToCPU(err)
	return cpu.Device{}.Start(ctx, job)
}

func causedByGPU(err error) bool {
	_, ofDriver := errors.AsType[*cuda.Error](err)
	return ofDriver || errors.Is(err, cuda.ErrOutOfMemory)
}
