package gpu_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/gpu"
)

func ExampleSelect() {
	device, note, err := gpu.Select("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = device.Close() }()
	fmt.Fprintln(os.Stderr, note)

	train := &data.Dataset{X: &data.Dense{Rows: 4, Cols: 1, Values: []float32{1, 2, 8, 9}}, Label: []float32{10, 10, 30, 30}}
	result, err := booster.Train(context.Background(), train, booster.Params{}, booster.Options{Rounds: 1, Device: device})
	if err != nil {
		fmt.Println(err)
		return
	}
	// The model is the same with and without a GPU.
	fmt.Println("the first split is at", result.Model.Trees[0].Nodes[0].Threshold)
	// Output: the first split is at 8
}
