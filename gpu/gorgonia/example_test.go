//go:build cuda

package gorgonia_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/gpu/gorgonia"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	gpu := must(cu.Device(0).MakeContext(cu.SchedAuto))

	// The program has four rows of two features on the device, and room for the predictions.
	rows, predictions := []float32{0, 1, 0, 5, 9, 2, 9, 6}, make([]float32, 4)
	x, out := gorgonia.Matrix{Data: must(cu.MemAlloc(4 * 8)), Rows: 4, Cols: 2}, must(cu.MemAlloc(4*4))
	if err := cu.MemcpyHtoD(x.Data, unsafe.Pointer(&rows[0]), 4*8); err != nil {
		panic(err)
	}

	labels := data.Dataset{Label: []float32{10.5, 30.5, 10.5, 30.5}}
	result := must(gorgonia.Train(context.Background(), gpu, x, labels, booster.Params{}, booster.Options{Rounds: 50}))
	predictor := must(gorgonia.NewPredictor(gpu, result.Model, gorgonia.PredictorOptions{}))
	err := errors.Join(
		predictor.Predict(out, x, model.PredictOptions{}),
		predictor.Close(),
		cu.MemcpyDtoH(unsafe.Pointer(&predictions[0]), out, 4*4),
		gpu.Destroy())
	fmt.Printf("%.1f %v\n", predictions, err)
	// Output: [10.5 30.5 10.5 30.5] <nil>
}
