package booster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
)

func ExampleCrossValidate() {
	// The label says whether a point lies above the diagonal.
	points := &data.Dense{Rows: 400, Cols: 2}
	ds := &data.Dataset{X: points, Label: make([]float32, 400)}
	for row := range ds.Label {
		x, y := float32(row%20), float32(row/20)
		points.Values = append(points.Values, x, y)
		if y > x {
			ds.Label[row] = 1
		}
	}

	params := booster.Params{EvalMetric: []string{"auc"}}
	result, err := booster.CrossValidate(context.Background(), ds, params, booster.CVOptions{Stratify: true, EarlyStopping: 10})
	if err != nil {
		log.Fatal(err)
	}
	auc := result.Curves[0]
	fmt.Printf("%s of %d folds: %.1f\n", auc.Metric, len(result.Folds), auc.Mean[result.BestRounds-1])
	// Output: auc of 5 folds: 1.0
}

func ExampleParams_Set() {
	var params booster.Params
	fmt.Println(params.Set("learning_rate", "0.05"), *params.Eta)
	fmt.Println(params.Set("max_dept", "8"))
	// Output:
	// <nil> 0.05
	// unknown parameter "max_dept"; did you mean "max_depth"?
}
