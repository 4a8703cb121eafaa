// Package objective lets you train on a loss that you write in Go.
//
// The built-in losses need no import: name one in booster.Params.Objective. For another, put a
// [Custom] in booster.Options.Objective. Each round it gets a [Batch] with the current margins,
// and fills in the first and second derivative of the loss for each.
//
// A custom loss replaces only the gradients. Params.Objective still decides how many outputs there
// are, the base score, and how margins become predictions. With binary:logistic, for example, a
// custom loss gives a model that predicts probabilities, and that loads anywhere, XGBoost included.
// There is no default metric, so name one to score eval sets with.
//
// The function runs on the CPU even when the trees grow on a GPU. The model is the same on every
// machine if the function's results are; those of math.Exp and math.Log vary by processor.
package objective
