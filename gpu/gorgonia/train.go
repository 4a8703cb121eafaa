//go:build cuda

package gorgonia

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/internal/trainer"
	"github.com/coppice-ml/coppice/internal/engine"
)

// Matrix is float32 rows on a device, with NaN for a missing value. Before it is read, the context's
// default stream is waited for, and so all but its non-blocking streams: wait for those yourself.
type Matrix struct {
	Data       cu.DevicePtr
	Rows, Cols int
	// Stride is the count of values from one row to the next. Zero means Cols.
	Stride int
}

func (x Matrix) stride() int { return cmp.Or(x.Stride, x.Cols) }

func adopt(gpu cu.CUContext) (*device.Device, error) {
	driver, err := cuda.System()
	if err != nil {
		return nil, err
	}
	// A CUContext is the driver's handle and nothing else, and has no method that returns it.
	adopted, err := driver.Adopt(*(*uintptr)(unsafe.Pointer(&gpu)))
	if err != nil {
		return nil, err
	}
	return device.New(adopted), nil
}

// Train is [booster.Train] in the context gpu, with x in place of train.X. The labels and the
// rest of train, and any eval sets, are on the host; train.X and opts.Device must be nil.
//
// The rows stay on the device, unless they need what only the host does: a checkpoint's
// fingerprint, a model to continue, or binning into more than one byte a value.
func Train(ctx context.Context, gpu cu.CUContext, x Matrix, train data.Dataset, params booster.Params, opts booster.Options) (result *booster.Result, err error) {
	if train.X != nil || opts.Device != nil {
		return nil, errors.New("train.X and opts.Device must be nil: the matrix and the context take their places")
	}
	d, err := adopt(gpu)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	matrix, err := device.NewMatrix(d.Context, cuda.Ptr(x.Data), x.Rows, x.Cols, x.stride())
	if err != nil {
		return nil, fmt.Errorf("the matrix: %w", err)
	}
	if err := d.Context.Borrow(0).Sync(); err != nil {
		return nil, err
	}
	train.X, opts.Device = matrix, backend{d}
	result, err = booster.Train(ctx, &train, params, opts)
	if _, readErr := matrix.Reads(); readErr != nil {
		return nil, fmt.Errorf("reading the matrix: %w", readErr)
	}
	return result, err
}

type backend struct{ device *device.Device }

func (b backend) Name() string { return b.device.String() }

func (b backend) Start(ctx context.Context, job *engine.Job) (engine.Trainer, error) {
	return trainer.Start(ctx, b.device, job, trainer.Tuning{})
}
