// Package wasm exports a model as one HTML file in which anyone can explore it and ask "what if".
//
// The page holds the model and the library's own code for loading, predicting and explaining,
// compiled to WebAssembly. It makes no request, so it works from a disk, on any static host and
// inside a notebook, and exporting it needs no toolchain:
//
//	err := wasm.Export("model.html", m, wasm.Options{Title: "Flight delays"})
//
// [Options] adds the curves of the training run, and rows to try. A page reveals the whole model,
// and every row that it was given.
package wasm
