package objective_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/booster/objective"
)

// Running out of stock costs nine times as much as having too much, so the forecasts lie well
// above the mean sales of 15 and 150.
func ExampleCustom() {
	sales := &data.Dataset{
		X:     &data.Dense{Rows: 4, Cols: 1, Values: []float32{0, 0, 1, 1}},
		Label: []float32{10, 20, 100, 200},
	}
	shortage := &objective.Custom{Name: "shortage", Gradients: func(b objective.Batch) error {
		for i, forecast := range b.Margins {
			excess, cost := forecast-b.Data.Label[i], float32(1)
			if excess < 0 {
				cost = 9
			}
			b.Gradients[i], b.Hessians[i] = cost*excess, cost
		}
		return nil
	}}

	result, err := booster.Train(context.Background(), sales, booster.Params{}, booster.Options{Objective: shortage})
	if err != nil {
		log.Fatal(err)
	}
	forecasts, err := result.Model.Predict(sales, model.PredictOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", forecasts.Values)
	// Output: [19 19 190 190]
}
