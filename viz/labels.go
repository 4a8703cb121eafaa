package viz

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table/quantity"
	"github.com/coppice-ml/coppice/viz/internal/canvas"
	"github.com/coppice-ml/coppice/viz/internal/treeview"
)

// spellValue spells a value of a feature.
func spellValue(feature *model.Feature, value float32) string {
	switch {
	case math.IsNaN(float64(value)):
		return "missing"
	case feature.Categorical && value >= 0 && value < math.MaxInt32:
		return feature.CategoryName(int(value))
	}
	return treeview.FeatureValue(feature.Kind, value)
}

// isListed reports whether a feature's values are shown as a list, and not along an axis.
func isListed(feature *model.Feature) bool {
	return feature.Categorical || feature.Kind == model.Boolean
}

// featureAxis is an axis for the values of a feature.
func featureAxis(m *model.Model, feature int) canvas.Axis {
	return canvas.Axis{Label: m.FeatureName(feature), Kind: quantity.Kind(m.Features[feature].Kind)}
}

// labelsOf returns the one label of each row. If there are classes, it is the model's number of one.
func labelsOf(m *model.Model, d *data.Dataset, classes []string) ([]float64, error) {
	switch len(d.Label) {
	case 0:
		return nil, errors.New("the dataset has no label")
	case d.Rows():
	default:
		return nil, fmt.Errorf("the dataset has %d labels a row, and this plot takes one", len(d.Label)/d.Rows())
	}
	labels := make([]float64, len(d.Label))
	for row, label := range d.Label {
		labels[row] = float64(label)
		if d.Classes != nil && m.Classes != nil {
			name := d.Classes[int(label)]
			labels[row] = float64(slices.Index(m.Classes, name))
			if labels[row] < 0 {
				return nil, fmt.Errorf("row %d has the label %q, which is not one of the model's classes", row, name)
			}
		}
		if l := labels[row]; classes != nil && (l != math.Floor(l) || l < 0 || l >= float64(len(classes))) {
			return nil, fmt.Errorf("row %d has the label %g, but the classes are 0 to %d", row, l, len(classes)-1)
		}
	}
	return labels, nil
}
