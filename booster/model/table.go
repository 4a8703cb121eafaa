package model

// Matrix is rows of feature values, with NaN for a missing one. It must be safe for concurrent use.
// If it has a method Validate() error, prediction calls that first.
type Matrix interface {
	Dims() (rows, cols int)
	// ReadRows returns count rows from first on, one after the other. It either fills and returns
	// buf, which has room for them, or returns its own storage, which the caller must not change.
	ReadRows(first, count int, buf []float32) []float32
}

// Table is a matrix with described columns. A *data.Dataset is one.
type Table interface {
	Matrix() Matrix
	// Columns is nil when the columns are unnamed numbers.
	Columns() []Feature
	// StartMargins replaces the base score, with one value per row and output. It is usually nil.
	StartMargins() []float32
}
