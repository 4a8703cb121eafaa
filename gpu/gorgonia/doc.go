// Package gorgonia lets a program that uses gorgonia.org/cu train on and predict from a matrix that
// is already on the device, and leave the predictions there.
//
// gorgonia.org/cu needs cgo, the headers of CUDA 12 and a driver to link against, so this package
// is empty without the build tag "cuda":
//
//	$ CGO_CFLAGS=-I$CUDA/include CGO_LDFLAGS=-L$CUDA/lib/stubs go build -tags cuda
//
// Train and NewPredictor work in the program's own context, and a Matrix holds its device pointer.
package gorgonia
