package notebook

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/text/suggest"
	"github.com/coppice-ml/coppice/notebook/internal/store"
	"github.com/coppice-ml/coppice/notebook/internal/view"
)

func theStore() store.Store { return store.Store{Dir: cmp.Or(os.Getenv("COPPICE_STORE"), ".coppice")} }

// Data is a dataset that is loaded when a cell first uses it. It is a [model.Table].
type Data struct {
	// key names the dataset's place in the store. It is empty for one that is not kept there.
	key string
	// paged rows stay out of the store, which has only their name and fingerprint.
	paged bool
	// describe loads the data, but may leave out the rows.
	load, describe func() (store.Dataset, error)
	// as is the same file, read for a model with these features. It is nil for all but a CSV file or a table.
	as func([]model.Feature) *Data
}

// CSV reads a file as [data.ReadCSV] does, once: later cells map the stored result into memory,
// until the file changes. With opts.Paged the rows are not stored, so the file is read again by each
// cell that needs them; showing a stored run does not.
func CSV(path string, opts data.TableOptions) *Data {
	d := fromFile(path, opts, opts.Paged, func() (*data.Dataset, error) { return data.ReadCSV(path, opts) })
	d.as = func(features []model.Feature) *Data {
		typed := opts
		typed.Features = features
		return CSV(path, typed)
	}
	return d
}

// LibSVM is [CSV] for [data.ReadLibSVM].
func LibSVM(path string, opts data.LibSVMOptions) *Data {
	return fromFile(path, []any{"libsvm", opts}, false, func() (*data.Dataset, error) { return data.ReadLibSVM(path, opts) })
}

func fromFile(path string, opts any, paged bool, read func() (*data.Dataset, error)) *Data {
	absolute, _ := filepath.Abs(path)
	stamp := func() (string, error) {
		// If the file cannot be stamped, let the reader report why: its error is clearer.
		stamp, _ := store.FileStamp(path)
		return stamp, nil
	}
	name := func() string { return nameOfFile(path) }
	return newData(store.Key(absolute, opts), paged, name, stamp, func() (*data.Dataset, error) {
		d, err := read()
		if err != nil {
			return nil, explainRead(path, absolute, err)
		}
		return d, nil
	})
}

// nameOfFile keeps all that may tell a training file from a test file: a9a.t, adult.test.csv, test/part.csv.
func nameOfFile(path string) string {
	name := filepath.Base(path)
	for _, ending := range []string{".gz", ".bz2", ".zst", ".xz", ".zip", ".csv", ".tsv", ".txt", ".svm", ".libsvm"} {
		if strings.EqualFold(filepath.Ext(name), ending) {
			name = name[:len(name)-len(ending)]
		}
	}
	switch folder := filepath.Base(filepath.Dir(path)); strings.ToLower(folder) {
	case "train", "training", "test", "testing", "valid", "validation", "val", "dev", "eval":
		return folder + "/" + name
	}
	return name
}

// explainRead adds what the readers cannot know: where a cell runs, and how it reads other formats.
func explainRead(path, absolute string, err error) error {
	err = explainAbsence(path, absolute, err)
	if reader := strings.ToLower(filepath.Ext(path)); !errors.Is(err, fs.ErrNotExist) && (reader == ".parquet" || reader == ".xlsx") {
		return fmt.Errorf("%w; call %s.Read inside notebook.Make", err, reader[1:])
	}
	return err
}

func explainAbsence(path, absolute string, err error) error {
	if _, statErr := os.Stat(path); errors.Is(statErr, fs.ErrNotExist) {
		entries, _ := os.ReadDir(filepath.Dir(absolute))
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return fmt.Errorf("%w (in %s)%s", err, filepath.Dir(absolute), suggest.Hint(filepath.Base(path), names))
	}
	return err
}

// Make is data that a function builds. Code can change unseen, so the function runs again in each
// cell that uses the data. Runs on it are still stored, by its content.
func Make(build func() (*data.Dataset, error)) *Data {
	return newData("", false, nil, func() (string, error) { return "", nil }, build)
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

// newData is data that is built unless the store has it under this key and stamp. Without either,
// it is not stored. name, unless it is nil, replaces the name that was built or stored.
func newData(key string, paged bool, name func() string, stamp func() (string, error), build func() (*data.Dataset, error)) *Data {
	openOrBuild := func(mayOpen bool) (store.Dataset, error) {
		current, err := stamp()
		if err != nil {
			return store.Dataset{}, err
		}
		if key == "" || current == "" {
			return fingerprinted(build())
		}
		if mayOpen {
			if d, err := theStore().OpenDataset(key, current); err == nil {
				return withRecord(d, key, current, build), nil
			}
		}
		d, err := fingerprinted(build())
		if err != nil {
			return d, err
		}
		stored := d
		if paged {
			stored.Dataset = &data.Dataset{Name: d.Name, X: &data.Dense{}}
		}
		if err := theStore().SaveDataset(key, current, stored); err != nil {
			warn(fmt.Sprintf("The dataset could not be stored, so each cell will read it again: %v", err))
		}
		return d, nil
	}
	obtain := func(mayOpen bool) (store.Dataset, error) {
		d, err := openOrBuild(mayOpen)
		if err == nil && name != nil {
			d.Name = name()
		}
		return d, err
	}
	d := &Data{key: key, paged: paged, load: sync.OnceValues(func() (store.Dataset, error) { return obtain(!paged) })}
	d.describe = d.load
	if paged {
		build = sync.OnceValues(build)
		d.describe = sync.OnceValues(func() (store.Dataset, error) { return obtain(true) })
	}
	return d
}

// warn shows a notice that is no result of the program.
func warn(text string) {
	output.draw(rand.Text(), view.Notice(view.Warn, text))
	output.flush()
}

var errNoData = errors.New("there is no data: get some from notebook.CSV, notebook.LibSVM or notebook.Make")

func (d *Data) get() (store.Dataset, error) {
	if d == nil || d.load == nil {
		return store.Dataset{}, errNoData
	}
	return d.load()
}

// identity returns the name and the fingerprint, with no rows if that is quicker.
func (d *Data) identity() (store.Dataset, error) {
	if d == nil || d.describe == nil {
		return store.Dataset{}, errNoData
	}
	return d.describe()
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
	return d.split(func(key string, part int) string { return store.Key(key, part, validShare, seed) },
		func(whole *data.Dataset) (train, valid *data.Dataset, err error) {
			return whole.Split(validShare, seed)
		})
}

// SplitClasses is Split with rows of a rare class on both sides, as [data.Dataset.SplitClasses] has it.
func (d *Data) SplitClasses(validShare float64, seed int) Parts {
	return d.split(func(key string, part int) string { return store.Key(store.Key(key, part, validShare, seed), "classes") },
		func(whole *data.Dataset) (train, valid *data.Dataset, err error) {
			return whole.SplitClasses(validShare, seed)
		})
}

// SplitAt holds out the rows from a date on, as [data.Dataset.SplitAt] does.
func (d *Data) SplitAt(column string, at time.Time) Parts {
	return d.split(func(key string, part int) string { return store.Key(key, part, "at", column, at.Unix()) },
		func(whole *data.Dataset) (train, valid *data.Dataset, err error) { return whole.SplitAt(column, at) })
}

// SplitLatest holds out the last share of the rows, as [data.Dataset.SplitLatest] does.
func (d *Data) SplitLatest(column string, validShare float64) Parts {
	return d.split(func(key string, part int) string { return store.Key(key, part, "latest", column, validShare) },
		func(whole *data.Dataset) (train, valid *data.Dataset, err error) {
			return whole.SplitLatest(column, validShare)
		})
}

func (d *Data) split(keyOf func(key string, part int) string, deal func(*data.Dataset) (train, valid *data.Dataset, err error)) Parts {
	both := sync.OnceValues(func() (parts [2]*data.Dataset, err error) {
		whole, err := d.get()
		if err != nil {
			return parts, err
		}
		parts[0], parts[1], err = deal(whole.Dataset)
		if err == nil {
			parts[0].Warnings, parts[0].WarningErrors = whole.Warnings, whole.WarningErrors
		}
		return parts, err
	})
	stamp := func() (string, error) {
		whole, err := d.identity()
		return whole.Fingerprint, err
	}
	part := func(index int) *Data {
		var key string
		if d != nil && d.key != "" {
			key = keyOf(d.key, index)
		}
		name := func() string {
			whole, _ := d.identity() // stamp has succeeded
			return strings.TrimSpace(whole.Name + [2]string{" (train)", " (valid)"}[index])
		}
		return newData(key, d != nil && d.paged, name, stamp, func() (*data.Dataset, error) {
			parts, err := both()
			return parts[index], err
		})
	}
	return Parts{part(0), part(1)}
}
