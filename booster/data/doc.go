// Package data holds the rows that a model trains on or scores, and reads them from files.
//
// A [Dataset] is a matrix of features with labels and, if needed, weights, query groups and base
// margins. Most come from a file:
//
//	rows, err := data.ReadCSV("penguins.csv", data.TableOptions{Label: "species"})
//	train, test, err := rows.Split(0.2, 1)
//
// [ReadCSV] works out the delimiter, encoding, header and the type of each column. Where a file could
// be read in two ways it returns an error that names the option to set, and what it assumed is in
// [Dataset.Warnings]. To read a second file in the same way as the first, or for a trained model, pass
// their Features and Classes in [TableOptions]. [ReadLibSVM] reads sparse rows, and the subpackages
// parquet and xlsx read those formats.
//
// For values in memory there is [FromStructs], or a Dataset literal around a matrix from [NewDense],
// [DenseFromRows], [DenseFromMatrix] or [NewSparse]. All values are float32, and NaN is missing.
//
// Rows that do not fit in memory stay on disk with [TableOptions.Paged] or [FromBatches].
package data
