package spark_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/objective"
	"github.com/coppice-ml/coppice/booster/spark"
)

func Example() {
	ctx := context.Background()
	session, err := spark.Open(ctx, spark.Cluster{Master: "yarn", Conf: map[string]string{"spark.task.cpus": "8"}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = session.Close() }()

	result, err := session.Train(ctx, spark.Table{Path: "s3a://lake/loans"}, booster.Params{Eta: new(0.1)}, spark.Options{
		Workers: 4, Columns: spark.Columns{Label: "bad", Ignore: []string{"id"}},
		Rounds: 1000, Holdout: 0.1, EarlyStopping: 20,
	})
	if err != nil {
		log.Print(err)
		return
	}
	scored, err := session.Predict(ctx, result.Model, spark.Table{Path: "s3a://lake/applications"}, "s3a://lake/risk", spark.PredictOptions{Keep: []string{"id"}})
	fmt.Println(scored, err)
}

// A job with Options.Objective "log-cosh" uses this program's function on every executor.
func ExampleServe() {
	spark.Serve(spark.Worker{Objectives: []objective.Custom{{Name: "log-cosh", Gradients: func(b objective.Batch) error {
		for i, margin := range b.Margins {
			slope := math.Tanh(float64(margin - b.Data.Label[i]))
			b.Gradients[i], b.Hessians[i] = float32(slope), float32(1-slope*slope)
		}
		return nil
	}}}})
	fmt.Println("Not on an executor, so the program goes on, and may open a session.")
	// Output: Not on an executor, so the program goes on, and may open a session.
}
