package wasm_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/wasm"
)

func ExampleExport() {
	flats := &data.Dataset{
		X:     &data.Dense{Rows: 4, Cols: 1, Values: []float32{30, 45, 60, 90}},
		Label: []float32{700, 900, 1150, 1600},
	}
	result, err := booster.Train(context.Background(), flats, booster.Params{}, booster.Options{Rounds: 10, EvalTrain: true})
	if err != nil {
		log.Fatal(err)
	}

	dir, err := os.MkdirTemp("", "rents")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	err = wasm.Export(filepath.Join(dir, "rents.html"), result.Model, wasm.Options{
		Title:   "Rents",
		History: result.History,
		Data:    flats, // whoever has the page can read these
	})
	if err != nil {
		log.Fatal(err)
	}
	files, _ := os.ReadDir(dir)
	fmt.Println(files)
	// Output: [- rents.html]
}
