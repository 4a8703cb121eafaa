package main

import (
	"fmt"
	"io"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

// writeByClass prints each class's precision, recall and F1, and its row of the confusion matrix.
func writeByClass(w io.Writer, classes *classifier, ds *data.Dataset, values *model.Predictions) error {
	count := len(classes.names)
	confusion, labelled, predicted := make([]float64, count*count), make([]float64, count), make([]float64, count)
	for row := range ds.Rows() {
		label, guess, weight := int(ds.Label[row]), classes.pick(values.Row(row)), 1.0
		if float32(label) != ds.Label[row] || label < 0 || label >= count {
			return fmt.Errorf("row %d, counted from 0, has the label %v, but the model's classes are 0 to %d", row, ds.Label[row], count-1)
		}
		if len(ds.Weight) > 0 {
			weight = float64(ds.Weight[row])
		}
		confusion[label*count+guess] += weight
		labelled[label] += weight
		predicted[guess] += weight
	}
	header := []string{"class", "rows", "precision", "recall", "f1"}
	for _, name := range classes.names {
		header = append(header, "as "+name)
	}
	err := writeCSVRow(w, header...)
	for class := 0; class < count && err == nil; class++ {
		guesses := confusion[class*count : (class+1)*count]
		right := guesses[class]
		row := []string{classes.names[class], plain(labelled[class]), ratio(right, predicted[class]), ratio(right, labelled[class]),
			ratio(2*right, predicted[class]+labelled[class])}
		for _, weight := range guesses {
			row = append(row, plain(weight))
		}
		err = writeCSVRow(w, row...)
	}
	return err
}

// ratio is empty where it is undefined.
func ratio(part, whole float64) string {
	if whole == 0 {
		return ""
	}
	return exact(part / whole)
}
