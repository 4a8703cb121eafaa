package interactive_test

import (
	"fmt"
	"log"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/viz/interactive"
)

func ExampleCurves() {
	history := &booster.History{Curves: []booster.Curve{{Dataset: "valid", Metric: "rmse", Values: []float64{9, 6, 7}}}}
	page, err := interactive.Curves(history).HTML() // or Save("curves.html")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.15s\n", page)
	// Output: <!DOCTYPE html>
}
