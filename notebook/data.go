package notebook

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/notebook/internal/store"
	"github.com/coppice-ml/coppice/notebook/internal/view"
)

func theStore() store.Store { return store.Store{Dir: cmp.Or(os.Getenv("COPPICE_STORE"), ".coppice")} }

// Data is a dataset that is loaded when a cell first uses it. It is a [model.Table].
type Data struct {
	// key names the dataset's place in the store. It is empty for one that is not kept there.
	key  string
	load func() (store.Dataset, error)
}

// CSV reads a file as [data.ReadCSV] does, once: later cells map the stored result into memory,
// until the file changes.
func CSV(path string, opts data.CSVOptions) *Data {
	return fromFile(path, opts, func() (*data.Dataset, error) { return data.ReadCSV(path, opts) })
}

// LibSVM is [CSV] for [data.ReadLibSVM].
func LibSVM(path string, opts data.LibSVMOptions) *Data {
	return fromFile(path, opts, func() (*data.Dataset, error) { return data.ReadLibSVM(path, opts) })
}

func fromFile(path string, opts any, read func() (*data.Dataset, error)) *Data {
	absolute, _ := filepath.Abs(path)
	key := store.Key(absolute, fmt.Sprintf("%#v", opts))
	return &Data{key, sync.OnceValues(func() (store.Dataset, error) {
		named := func() (*data.Dataset, error) {
			d, err := read()
			if err == nil {
				d.Name, _, _ = strings.Cut(filepath.Base(path), ".")
			}
			return d, err
		}
		stamp, err := store.FileStamp(path)
		if err != nil {
			return fingerprinted(named()) // the reader has the better words for what is wrong
		}
		return kept(key, stamp, named)
	})}
}

// Make is data that a function builds. Code can change unseen, so the function runs again in each
// cell that uses the data. Runs on it are still stored, by its content.
func Make(build func() (*data.Dataset, error)) *Data {
	return &Data{load: sync.OnceValues(func() (store.Dataset, error) { return fingerprinted(build()) })}
}

func fingerprinted(d *data.Dataset, err error) (store.Dataset, error) {
	if err == nil && d == nil {
		err = errors.New("the dataset is nil")
	}
	if err == nil {
		err = d.Validate()
	}
	if err != nil {
		return store.Dataset{}, err
	}
	return store.Dataset{Dataset: d, Fingerprint: d.Fingerprint()}, nil
}

// kept returns the stored dataset with this stamp, or else builds and stores it.
func kept(key, stamp string, build func() (*data.Dataset, error)) (store.Dataset, error) {
	if key == "" {
		return fingerprinted(build())
	}
	if d, err := theStore().OpenDataset(key, stamp); err == nil {
		return d, nil
	}
	d, err := fingerprinted(build())
	if err != nil {
		return d, err
	}
	if err := theStore().SaveDataset(key, stamp, d); err != nil {
		warn(fmt.Sprintf("The dataset could not be stored, so each cell will read it again: %v", err))
	}
	return d, nil
}

// warn shows a notice that is no result of the program.
func warn(text string) {
	output.draw(rand.Text(), view.Notice(view.Warn, text))
	output.flush()
}

func (d *Data) get() (store.Dataset, error) {
	if d == nil || d.load == nil {
		return store.Dataset{}, errors.New("there is no data: get some from notebook.CSV, notebook.LibSVM or notebook.Make")
	}
	return d.load()
}

// Err loads the data, and returns the error with which any other use would end the cell.
func (d *Data) Err() error {
	_, err := d.get()
	return err
}

// Dataset returns the rows. Treat them as read-only: runs are stored by the content as it was loaded.
func (d *Data) Dataset() *data.Dataset { return Must(d.get()).Dataset }

// Matrix returns the features.
func (d *Data) Matrix() model.Matrix { return d.Dataset().Matrix() }

// Columns describes the features.
func (d *Data) Columns() []model.Feature { return d.Dataset().Columns() }

// StartMargins returns the dataset's base margins, if it has any.
func (d *Data) StartMargins() []float32 { return d.Dataset().StartMargins() }

// Subset is the given rows, counted from 0.
func (d *Data) Subset(rows ...int) *Data {
	return Make(func() (*data.Dataset, error) {
		whole, err := d.get()
		if err != nil {
			return nil, err
		}
		return whole.Subset(rows)
	})
}

// Parts is data dealt into rows to learn from and rows to be judged on.
type Parts struct{ Train, Valid *Data }

// Split holds out a random share of the rows, as [data.Dataset.Split] does.
func (d *Data) Split(validShare float64, seed int) Parts {
	both := sync.OnceValues(func() (parts [2]*data.Dataset, err error) {
		parts[0], parts[1], err = d.Dataset().Split(validShare, seed)
		return parts, err
	})
	part := func(index int, name string) *Data {
		var key string
		if d != nil && d.key != "" {
			key = store.Key(d.key, fmt.Sprint(name, validShare, seed))
		}
		return &Data{key, sync.OnceValues(func() (store.Dataset, error) {
			whole, err := d.get()
			if err != nil {
				return whole, err
			}
			return kept(key, whole.Fingerprint, func() (*data.Dataset, error) {
				parts, err := both()
				if err == nil {
					parts[index].Name = strings.TrimSpace(whole.Name + " (" + name + ")")
				}
				return parts[index], err
			})
		})}
	}
	return Parts{part(0, "train"), part(1, "valid")}
}
