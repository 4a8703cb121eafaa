package data

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/table"
)

// Validate reports the first inconsistency in the dataset, counting rows from 0. A dataset without
// labels, or without rows, is valid. The values of X are not read: training checks them as it goes.
func (d *Dataset) Validate() error {
	if d == nil {
		return errors.New("the dataset is nil")
	}
	for _, check := range []func() error{d.checkMatrix, d.checkLengths, d.checkNames, d.checkLabels, d.checkWeights, d.checkMargins} {
		if err := check(); err != nil {
			if d.Name != "" {
				return fmt.Errorf("dataset %q: %w", d.Name, err)
			}
			return err
		}
	}
	return nil
}

func (d *Dataset) checkMatrix() error {
	switch x := d.X.(type) {
	case nil:
		return errors.New("the feature matrix X is nil")
	case *Dense:
		return x.Validate()
	case *Sparse:
		return x.Validate()
	case *Paged:
		return x.Err()
	}
	if rows, cols := d.X.Dims(); rows < 0 || cols < 0 {
		return fmt.Errorf("the feature matrix has %d rows and %d columns", rows, cols)
	}
	return nil
}

// Validate checks that Values has Rows times Cols entries.
func (m *Dense) Validate() error {
	if m == nil {
		return errors.New("the feature matrix X is nil")
	}
	return checkShape(len(m.Values), m.Rows, m.Cols)
}

func checkShape(values, rows, cols int) error {
	overflows := cols > 0 && rows > math.MaxInt/cols
	if rows < 0 || cols < 0 || overflows || values != rows*cols {
		return fmt.Errorf("%d values do not make a matrix of %d rows and %d columns", values, rows, cols)
	}
	return nil
}

// Validate checks the structure of the matrix, but not its values.
func (m *Sparse) Validate() error {
	switch {
	case m == nil:
		return errors.New("the feature matrix X is nil")
	case m.Absent != AbsentIsMissing && m.Absent != AbsentIsZero:
		return errors.New("the sparse matrix does not say what an absent entry means: set Absent to AbsentIsMissing or AbsentIsZero")
	case m.Cols < 0 || m.Cols > math.MaxInt32:
		return fmt.Errorf("the sparse matrix has %d columns", m.Cols)
	case len(m.Indices) != len(m.Values):
		return fmt.Errorf("the sparse matrix has %d indices but %d values", len(m.Indices), len(m.Values))
	case len(m.RowStarts) == 0 && len(m.Values) == 0:
		return nil
	case len(m.RowStarts) == 0 || m.RowStarts[0] != 0 || m.RowStarts[len(m.RowStarts)-1] != len(m.Values):
		return fmt.Errorf("the sparse matrix's RowStarts must begin with 0 and end with the number of entries, %d", len(m.Values))
	}
	for row, to := range m.RowStarts[1:] {
		from := m.RowStarts[row]
		if to < from || to > len(m.Indices) {
			return fmt.Errorf("row %d of the sparse matrix runs from entry %d to %d of %d", row, from, to, len(m.Indices))
		}
		columns := m.Indices[from:to]
		rising := countRising(columns)
		if rising == len(columns) && (rising == 0 || int(columns[rising-1]) < m.Cols) {
			continue
		}
		if at := slices.IndexFunc(columns, func(col int32) bool { return col < 0 || int(col) >= m.Cols }); at >= 0 {
			return fmt.Errorf("row %d of the sparse matrix has column %d, but there are %d columns", row, columns[at], m.Cols)
		}
		return fmt.Errorf("row %d of the sparse matrix has column %d after column %d: columns must ascend", row, columns[rising], columns[rising-1])
	}
	return nil
}

// countRising counts the first columns, each of which is above the one before and not negative.
func countRising(columns []int32) int {
	previous := int32(-1)
	for at, col := range columns {
		if col <= previous {
			return at
		}
		previous = col
	}
	return len(columns)
}

func (d *Dataset) checkLengths() error {
	rows, cols := d.X.Dims()
	if d.Features != nil && len(d.Features) != cols {
		return fmt.Errorf("there are %d Features for %d columns", len(d.Features), cols)
	}
	for _, field := range []struct {
		name    string
		length  int
		several bool
	}{
		{"Label", len(d.Label), true},
		{"BaseMargin", len(d.BaseMargin), true},
		{"LabelUpper", len(d.LabelUpper), false},
		{"Weight", len(d.Weight), false},
		{"Group", len(d.Group), false},
	} {
		severalPerRow := field.several && rows > 0 && field.length%rows == 0
		if field.length != 0 && field.length != rows && !severalPerRow {
			return fmt.Errorf("%s has %d values for %d rows", field.name, field.length, rows)
		}
	}
	if len(d.LabelUpper) > 0 && len(d.Label) != rows {
		return errors.New("LabelUpper needs one Label for each row as its lower bound")
	}
	if len(d.LabelNames) > 0 && len(d.Label) > 0 && len(d.Label) != rows*len(d.LabelNames) {
		return fmt.Errorf("there are %d LabelNames for %d labels a row", len(d.LabelNames), len(d.Label)/rows)
	}
	return nil
}

func (d *Dataset) checkNames() error {
	var names []string
	for col, feature := range d.Features {
		if (feature.Name == "") != (d.Features[0].Name == "") {
			return fmt.Errorf("of features 0 and %d only one has a name: name all or none", col)
		}
		if feature.Name != "" {
			names = append(names, feature.Name)
		}
		if len(feature.Categories) > 0 && !feature.Categorical {
			return fmt.Errorf("feature %d (%q) has Categories but is not Categorical", col, feature.Name)
		}
		if name, found := firstRepeat(feature.Categories); found {
			return fmt.Errorf("feature %d (%q) has the category %q twice", col, feature.Name, name)
		}
	}
	if name, found := firstRepeat(names); found {
		return fmt.Errorf("two features are named %q", name)
	}
	if name, found := firstRepeat(d.Classes); found {
		return fmt.Errorf("two classes are named %q", name)
	}
	return nil
}

func firstRepeat(names []string) (name string, found bool) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}

func (d *Dataset) checkLabels() error {
	classes := len(d.Classes)
	for at, label := range d.Label {
		if !isFinite(label) {
			return fault.New("the label of row %d is %v: labels must be finite", fault.Row(at/(len(d.Label)/d.Rows())), label)
		}
		if classes > 0 && (label < 0 || label >= float32(classes) || label != float32(int(label))) {
			return fault.New("the label of row %d is %v, which is no position among the %d Classes", fault.Row(at/(len(d.Label)/d.Rows())), label, classes)
		}
	}
	for row, upper := range d.LabelUpper {
		if math.IsNaN(float64(upper)) || upper < d.Label[row] {
			return fault.New("LabelUpper of row %d is %v: it must be at least the label, %v, or +Inf", fault.Row(row), upper, d.Label[row])
		}
	}
	return nil
}

func (d *Dataset) checkWeights() error {
	for row, weight := range d.Weight {
		if weight < 0 || !isFinite(weight) {
			return fault.New("the weight of row %d is %v: weights must be finite and not negative", fault.Row(row), weight)
		}
	}
	if first, other, found := table.UnevenGroup(d.Group, d.Weight); found {
		return fault.New("rows %d and %d are both in group %d but weigh %v and %v: a group has one weight",
			fault.Row(first), fault.Row(other), d.Group[first], d.Weight[first], d.Weight[other])
	}
	return nil
}

func (d *Dataset) checkMargins() error {
	for at, margin := range d.BaseMargin {
		if !isFinite(margin) {
			return fault.New("the base margin of row %d is %v: give a finite one for every row, or none", fault.Row(at/(len(d.BaseMargin)/d.Rows())), margin)
		}
	}
	return nil
}

func isFinite(v float32) bool { return v >= -math.MaxFloat32 && v <= math.MaxFloat32 }
