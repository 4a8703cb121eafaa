//go:build cuda

package gorgonia

import (
	"errors"
	"fmt"

	"gorgonia.org/cu"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/internal/predict"
)

// PredictorOptions adjusts a predictor.
type PredictorOptions struct {
	// MemoryLimit caps the device memory of the model and the working buffers, in bytes. Zero means no limit.
	MemoryLimit int64
}

// Predictor is a model in a context of gorgonia.org/cu. It is safe for concurrent use, from any
// thread, and leaves the thread's current context as it found it.
type Predictor struct {
	device    *device.Device
	predictor *predict.Predictor
	features  int
}

// NewPredictor copies a model into a context, which must outlive the predictor.
func NewPredictor(gpu cu.CUContext, m *model.Model, opts PredictorOptions) (*Predictor, error) {
	d, err := adopt(gpu)
	if err != nil {
		return nil, err
	}
	p, err := predict.New(m, []*device.Device{d}, opts.MemoryLimit)
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return &Predictor{d, p, len(m.Features)}, nil
}

// Predict writes to out, row after row, the float32 values that [model.Model.Predict] gives:
// [model.Model.ColumnNames] says how many each row has. It does not compute interactions.
// The columns of x are the model's features, in its order and category codes. The results are
// complete when Predict returns.
func (p *Predictor) Predict(out cu.DevicePtr, x Matrix, opts model.PredictOptions) error {
	if x.Cols != p.features {
		return fmt.Errorf("the matrix has %d columns, but the model has %d features", x.Cols, p.features)
	}
	if err := p.device.Context.Borrow(0).Sync(); err != nil {
		return err
	}
	return p.predictor.PredictResident(cuda.Ptr(out), cuda.Ptr(x.Data), x.Rows, x.stride(), opts)
}

// Close frees all that the predictor has in the context.
func (p *Predictor) Close() error { return errors.Join(p.predictor.Close(), p.device.Close()) }
