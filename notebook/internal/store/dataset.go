package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/table"
)

// Dataset is a dataset with the hash of its content, which is slow to compute.
type Dataset struct {
	*data.Dataset
	Fingerprint string
}

type datasetHeader struct {
	// Stamp describes what the dataset was made from.
	Stamp string
	// Layout describes the machine's numbers, in which the columns are stored.
	Layout      string
	Fingerprint string
	Name        string
	Rows, Cols  int
	// Absent is zero for a dense matrix.
	Absent                        data.Absent
	Features                      []model.Feature
	LabelNames, Classes, Warnings []string
	// AboutIDs has the positions of the Warnings that are of a column of ids.
	AboutIDs []int
	// FeatureReading is kept once, and not in each of Features. The first release stored neither of these.
	Reading, FeatureReading *model.Reading
}

var layout = fmt.Sprint(strconv.IntSize, binary.NativeEndian.Uint16([]byte{1, 0}))

const (
	datasetSections = 8
	// maxCheckedColumn spares large columns the check, which would have to read all of them to reopen one.
	maxCheckedColumn = 16 << 20
)

// SaveDataset stores a dense or sparse dataset under a key, in place of any earlier one.
func (s Store) SaveDataset(key, stamp string, d Dataset) error {
	header := datasetHeader{Stamp: stamp, Layout: layout, Fingerprint: d.Fingerprint, Name: d.Name,
		Features: table.WithReading(d.Features, nil), Reading: d.Reading, LabelNames: d.LabelNames, Classes: d.Classes, Warnings: d.Warnings}
	if len(d.Features) > 0 {
		header.FeatureReading = d.Features[0].Reading
	}
	for i, warning := range d.WarningErrors {
		if errors.Is(warning, fault.ErrID) {
			header.AboutIDs = append(header.AboutIDs, i)
		}
	}
	header.Rows, header.Cols = d.X.Dims()
	var values, indices, rowStarts []byte
	switch x := d.X.(type) {
	case *data.Dense:
		values = cast[byte](x.Values)
	case *data.Sparse:
		header.Absent = x.Absent
		values, indices, rowStarts = cast[byte](x.Values), cast[byte](x.Indices), cast[byte](x.RowStarts)
	default:
		return fmt.Errorf("a matrix of type %T cannot be stored", x)
	}
	return s.write(key+".data", header, values, indices, rowStarts,
		cast[byte](d.Label), cast[byte](d.LabelUpper), cast[byte](d.Weight), cast[byte](d.BaseMargin), cast[byte](d.Group))
}

// OpenDataset maps a stored dataset into memory for the rest of the process. Changes to its values
// stay private. A dataset that was saved with another stamp is fs.ErrNotExist.
func (s Store) OpenDataset(key, stamp string) (Dataset, error) {
	return openMapped(s.path(key+".data"), stamp, parseDataset)
}

func openMapped[T any](path, stamp string, parse func(file []byte, stamp string) (T, error)) (none T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return none, err
	}
	defer func() { _ = file.Close() }()
	mapped, err := mmap.Map(file, mmap.COPY, 0)
	if err != nil {
		return none, fmt.Errorf("map %s: %w", file.Name(), err)
	}
	d, err := parse(mapped, stamp)
	if err != nil {
		_ = mapped.Unmap()
	}
	return d, err
}

func parseDataset(file []byte, stamp string) (Dataset, error) {
	var header datasetHeader
	sections, err := parse(file, &header, datasetSections, maxCheckedColumn)
	if err != nil {
		return Dataset{}, err
	}
	if header.Stamp != stamp || header.Layout != layout {
		return Dataset{}, fs.ErrNotExist
	}
	d := &data.Dataset{
		Name: header.Name, Features: table.WithReading(header.Features, header.FeatureReading), Reading: header.Reading, LabelNames: header.LabelNames, Classes: header.Classes,
		Warnings: header.Warnings, WarningErrors: header.warningErrors(),
		Label: cast[float32](sections[3]), LabelUpper: cast[float32](sections[4]), Weight: cast[float32](sections[5]),
		BaseMargin: cast[float32](sections[6]), Group: cast[int64](sections[7]),
	}
	values := cast[float32](sections[0])
	if header.Absent == 0 {
		if len(values) != header.Rows*header.Cols {
			return Dataset{}, errDamaged
		}
		d.X = &data.Dense{Rows: header.Rows, Cols: header.Cols, Values: values}
	} else {
		d.X = &data.Sparse{Cols: header.Cols, Absent: header.Absent, Values: values,
			Indices: cast[int32](sections[1]), RowStarts: cast[int](sections[2])}
	}
	return Dataset{d, header.Fingerprint}, nil
}

// warningErrors is nil unless a warning is of ids, the only kind that a notebook tells from the others.
func (h *datasetHeader) warningErrors() (warnings []error) {
	if len(h.AboutIDs) == 0 {
		return nil
	}
	for i, text := range h.Warnings {
		warning := errors.New(text)
		if slices.Contains(h.AboutIDs, i) {
			warning = fault.Mark(fault.ErrID, warning)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// cast views the same memory as numbers of another type. It returns nil for none.
func cast[To, From byte | int | int32 | int64 | float32 | float64](from []From) []To {
	count := len(from) * int(unsafe.Sizeof(*new(From))) / int(unsafe.Sizeof(*new(To)))
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), count)
}
