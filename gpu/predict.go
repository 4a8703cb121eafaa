package gpu

import (
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/internal/predict"
)

// PredictorOptions says where a [Predictor] works.
type PredictorOptions struct {
	// Devices share the rows of each call. There must be at least one, and they must outlive the predictor.
	Devices []*Device
	// MemoryLimit caps what the predictor takes on each device, in bytes, by making its batches
	// smaller. If the model and one row do not fit, the error is a *memory.OutOfMemoryError. Zero means no limit.
	MemoryLimit int64
}

// Predictor is a model that stays on GPUs, however many calls follow. It is safe for concurrent
// use: calls on one predictor take turns, and those on different predictors overlap.
type Predictor struct {
	predictor *predict.Predictor
}

// NewPredictor copies a model to the devices. The model must not change afterwards. Close the predictor after use.
func NewPredictor(m *model.Model, opts PredictorOptions) (*Predictor, error) {
	devices := make([]*device.Device, len(opts.Devices))
	for i, d := range opts.Devices {
		if d != nil {
			devices[i] = d.device
		}
	}
	p, err := predict.New(m, devices, opts.MemoryLimit)
	if err != nil {
		return nil, err
	}
	return &Predictor{p}, nil
}

// Predict gives the same bits as [model.Model.Predict], for values, margins, leaves and SHAP
// values. For SHAP interactions the error is errors.ErrUnsupported. Threads limits the
// goroutines that copy each batch.
func (p *Predictor) Predict(t model.Table, opts model.PredictOptions) (*model.Predictions, error) {
	return p.predictor.Predict(t, opts)
}

// Close frees the predictor's memory on its devices.
func (p *Predictor) Close() error { return p.predictor.Close() }
