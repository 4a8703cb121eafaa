// Package gpu trains and predicts on NVIDIA GPUs. It needs the NVIDIA driver, which it loads at run
// time, and no cgo, toolkit or build tag.
//
// [Open] opens a GPU, and fails with an error that says what is missing. [Select] takes a choice as
// users type it, and with "auto" settles for the CPU and says so. A [Device] goes into
// booster.Options:
//
//	device, err := gpu.Open(0)
//	defer device.Close()
//	result, err := booster.Train(ctx, train, params, booster.Options{Device: device})
//
// The model has the same bytes as one trained on the CPU. The result's history holds the device
// memory that the run used, by purpose; package memory has the log of the whole device.
//
// [NewPredictor] keeps a model on one or more GPUs, for predictions and SHAP values with the same
// bits as the CPU's. [WithNCCL] lets the workers of a distributed job sum from GPU to GPU.
package gpu
