package notebook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/search"
	"github.com/coppice-ml/coppice/notebook/internal/store"
	"github.com/coppice-ml/coppice/notebook/internal/view"
	"github.com/coppice-ml/coppice/viz"
)

// CV is a cross-validation that runs when a cell first needs it, and is read from the store after that.
type CV struct{ job job }

// CrossValidate describes a run of [booster.CrossValidate]. Without a Device in opts it picks one as [Train] does.
// Set opts.Stratify for the folds that the command makes by default.
func CrossValidate(rows *Data, params booster.Params, opts booster.CVOptions) *CV {
	run := Train(rows, params, Options{Rounds: opts.Rounds, Objective: opts.Objective, Metrics: opts.Metrics})
	return &CV{job{work: &crossValidation{run.recipe, opts}}}
}

// Err cross-validates if need be, and returns the error with which any other use would end the cell.
func (cv *CV) Err() error {
	_, err := cv.job.result()
	return err
}

// Delete removes the cross-validation from the store.
func (cv *CV) Delete() { deleteJobs(&cv.job) }

// Curves returns the mean and the deviation of each metric after each round.
func (cv *CV) Curves() []booster.CVCurve { return Must(cv.job.result()).Band }

// Best returns the count of rounds with the best mean score on the held-out rows, and that score.
func (cv *CV) Best() (rounds int, score float64) {
	score, rounds = search.Best(watched(Must(cv.job.result()).History))
	return rounds, score
}

// crossValidation is the work of a cross-validation. Its record's History holds the mean curves.
type crossValidation struct {
	recipe *recipe
	opts   booster.CVOptions
}

func (f *crossValidation) identify() (*store.Record, error) {
	record, err := f.recipe.identify()
	if err != nil {
		return nil, err
	}
	o := f.opts
	if o.From != nil {
		return nil, errors.New("a stored cross-validation continues by itself: leave CVOptions.From empty")
	}
	record.Kind, record.Dealing = store.Folds, f.dealing()
	record.Family = store.Key(record.Family, o.Folds, o.Stratify, o.KeepTogether, o.Seed, o.EvalTrain, o.EarlyStopping)
	record.Family, err = inOrder(record.Family, f.recipe.train, o.OrderBy)
	return record, err
}

// inOrder adds a column of times to a key, and without one leaves the key as it has always been.
// The fingerprint of the rows leaves out their id columns, so the values of such a column are added too.
func inOrder(key string, rows *Data, orderBy string) (string, error) {
	if orderBy == "" {
		return key, nil
	}
	d, err := rows.identity()
	isFeature := func(f model.Feature) bool { return f.Name == orderBy }
	if err != nil || d.IDs == nil || slices.ContainsFunc(d.Features, isFeature) {
		return store.Key(key, orderBy), err
	}
	_, times, err := d.Column(orderBy)
	return store.Key(key, orderBy, times), err
}

// dealing says how the rows go into the folds.
func (f *crossValidation) dealing() string {
	count := spell.Count(cmp.Or(f.opts.Folds, 5), "fold")
	// Paged rows are not read for this, and have no query groups here.
	rows, _ := f.recipe.train.identity()
	switch {
	case f.opts.OrderBy != "":
		return count + " in the order of " + f.opts.OrderBy
	case f.opts.Stratify:
		return count + ", stratified"
	case len(f.opts.KeepTogether) > 0 || len(rows.Group) > 0:
		return count + " of whole groups"
	}
	return count + notStratified
}

const notStratified = ", not stratified"

func (f *crossValidation) do(ctx context.Context, record, earlier *store.Record, panel *livePanel) error {
	params, err := decodeParams(f.recipe.params)
	if err != nil {
		return err
	}
	opts := f.opts
	if opts.Device == nil {
		device, note, err := f.recipe.openDevice(params, cmp.Or(opts.Folds, 5)*f.recipe.opts.Rounds)
		if err != nil {
			return err
		}
		defer func() { _ = device.Close() }()
		opts.Device, record.DeviceNote = device, note
	}
	if start := furthest(record, earlier); start != nil {
		opts.From, err = readFolds(start)
		if err != nil {
			return err
		}
		record.Elapsed = start.Elapsed
		panel.say(title(record), "continuing from round "+spell.Whole(start.Done))
	}
	var speed pace
	started, saver := time.Now(), newAutosaver()
	opts.OnRound = func(round *booster.CVRound) error {
		saver.offer(record, func(interim *store.Record) error {
			interim.Elapsed += time.Since(started)
			return fillFolds(interim, &booster.CVResult{Curves: round.Curves, Folds: round.Snapshot(), Params: *round.Params})
		})
		panel.offer(func() (view.View, string) {
			record.Done, record.History = round.Done, meanHistory(round.Curves)
			stats := append(scoreStats(record, record.History), speed.stats(round.Done, round.Total, opts.EarlyStopping > 0)...)
			header := state(record)
			header.Aside = record.Dealing
			return card(header, record, stats, bandView(round.Curves)), view.Stats(stats...).Text()
		})
		if f.opts.OnRound != nil {
			return f.opts.OnRound(round)
		}
		return nil
	}
	result, err := booster.CrossValidate(ctx, f.recipe.train.Dataset(), params, opts)
	if result == nil {
		return err
	}
	record.Elapsed += time.Since(started)
	result.Warnings = slices.Concat(f.recipe.train.Dataset().Warnings, result.Warnings)
	return errors.Join(err, fillFolds(record, result))
}

func fillFolds(record *store.Record, result *booster.CVResult) (err error) {
	folds := make([]store.Fold, len(result.Folds))
	for i, fold := range result.Folds {
		if fold.Model == nil {
			continue
		}
		folds[i].History = fold.History
		folds[i].Model, err = encodeModel(fold.Model)
		if err != nil {
			return err
		}
	}
	record.Folds, record.Band, record.History = folds, result.Curves, meanHistory(result.Curves)
	record.Done, record.Ending, record.Warnings = len(watched(record.History).Values), result.Ending, result.Warnings
	record.Used, _ = json.Marshal(result.Params) // they passed validation, so they are finite
	if result.Ending == booster.Stopped {
		record.Folds = nil // OnRound stopped it, and only from the start would it stop at the same round again
	}
	if first := result.Folds[0].History; first != nil {
		record.History.Device = first.Device
	}
	return nil
}

func readFolds(record *store.Record) (folds []booster.CVFold, err error) {
	folds = make([]booster.CVFold, len(record.Folds))
	for i, fold := range record.Folds {
		if len(fold.Model) == 0 {
			continue
		}
		folds[i].History = fold.History
		folds[i].Model, err = model.Read(bytes.NewReader(fold.Model))
		if err != nil {
			return nil, fmt.Errorf("read a stored fold of %s (Delete it to start over): %w", title(record), err)
		}
	}
	return folds, nil
}

// meanHistory lets the mean curves be summed up like those of a run.
func meanHistory(curves []booster.CVCurve) *booster.History {
	history := &booster.History{}
	for _, c := range curves {
		history.Curves = append(history.Curves, booster.Curve{Dataset: c.Dataset, Metric: c.Metric, HigherIsBetter: c.HigherIsBetter, Values: c.Mean})
	}
	return history
}

func bandView(curves []booster.CVCurve) view.View {
	return view.Chart(viz.CurveBand(curves).WithSize(fullWidth, 0))
}

func (*crossValidation) card(record *store.Record) view.View {
	header, body := state(record), bandView(record.Band)
	header.Aside = strings.TrimPrefix(record.Dealing+", "+record.History.Device, ", ")
	if strings.HasSuffix(record.Dealing, notStratified) {
		body = view.Stack(body, view.Footnote("Set Stratify to spread the labels evenly over the folds, as coppice cv does."))
	}
	return card(header, record, append(scoreStats(record, record.History), timeStats(record)...), body)
}
