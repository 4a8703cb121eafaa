package objective

import "github.com/coppice-ml/coppice/booster/data"

// Custom is a loss written in Go.
type Custom struct {
	// Name identifies the loss in messages.
	Name string
	// Gradients fills the batch's Gradients and Hessians. It is called once a round, on the
	// goroutine of Train. An error ends training.
	Gradients func(Batch) error
}

// Batch is the rows for which a round needs the derivatives of the loss. Its slices have Outputs
// values for each row of Data, row after row, and are valid until the call returns.
type Batch struct {
	// Data has the labels, and any query ids.
	Data *data.Dataset
	// Round is the count of rounds that the model has so far.
	Round   int
	Outputs int
	// Margins are the model's sums so far, before any link such as the sigmoid.
	Margins []float32
	// Gradients and Hessians take the first and second derivative of the loss by each margin.
	// Leave out the row weights: Coppice applies them. A Hessian must not be negative.
	Gradients, Hessians []float32
}
