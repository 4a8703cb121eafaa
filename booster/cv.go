package booster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/booster/objective"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/task"
)

// CVOptions says how to cross-validate. The zero value trains 100 rounds on 5 random folds.
type CVOptions struct {
	// Folds is the number of parts that the rows are dealt into. Zero means 5.
	Folds int
	// Stratify gives each fold the same share of each class, or of each tenth of a numeric label.
	Stratify bool
	// KeepTogether has an id for each row, and rows with the same id stay in one fold: the visits of one
	// patient, say. The query groups of a dataset stay whole without it.
	KeepTogether []int64
	// OrderBy names a column of dates or numbers, and puts the folds in its order. The rows are cut into one period
	// more than there are folds, and each fold is scored on one period after training on all before it.
	OrderBy string
	// Seed decides which rows go to which fold.
	Seed int
	// Rounds is the most rounds that a fold trains. Zero means 100.
	Rounds int
	// EvalTrain scores each fold's training rows too, as "train".
	EvalTrain bool
	// EarlyStopping ends the run after this many rounds in which the mean of the last metric on the
	// held-out rows did not improve. Zero turns it off.
	EarlyStopping int
	// Objective, Metrics, Device and Threads are as in Options.
	Objective *objective.Custom
	Metrics   []metric.Custom
	Device    Device
	Threads   int
	// From continues the folds of an earlier result, or of CVRound.Snapshot, that had the same rows,
	// parameters and options but for Rounds. The result is as if the run had gone straight through.
	From []CVFold
	// OnRound is called on the goroutine of CrossValidate whenever all folds have finished a round. An
	// error ends the run, and is returned with the result so far.
	OnRound func(*CVRound) error
}

// CVCurve is one metric after each round, summed up over the folds.
type CVCurve struct {
	// Dataset is "test" for the held-out rows, or "train".
	Dataset        string
	Metric         string
	HigherIsBetter bool
	Mean           []float64
	// StdDev divides by the number of folds, as XGBoost's does.
	StdDev []float64
}

// CVRound tells CVOptions.OnRound about a round that all folds have finished.
type CVRound struct {
	// Done is the count of finished rounds.
	Done int
	// Total is the count of rounds at which the run ends. Lower it to Done to stop.
	Total int
	// Curves may be kept, but not changed.
	Curves []CVCurve
	// Folds holds the history of each fold. It is valid until the callback returns.
	Folds []*History
	// BestRounds is the best count of rounds so far, or 0 without early stopping.
	BestRounds int
	// Params are the parameters in use, with the objective and all defaults filled in.
	Params *Params

	runs []*foldRun
}

// Snapshot copies the folds as they are now, for CVOptions.From. Call it before the callback returns.
func (r *CVRound) Snapshot() []CVFold {
	folds := make([]CVFold, len(r.runs))
	for i, run := range r.runs {
		folds[i] = CVFold{TestRows: run.testRows, Model: run.last.Model(), History: run.last.History.Clone()}
	}
	return folds
}

// CVResult is the outcome of cross-validation.
type CVResult struct {
	// Curves ends with the one that early stopping watches.
	Curves []CVCurve
	// BestRounds is the count of rounds that early stopping chose, or 0 without early stopping.
	BestRounds int
	Folds      []CVFold
	// Params are the parameters that were used, with the objective and all defaults filled in.
	Params   Params
	Ending   Ending
	Warnings []string
	// WarningErrors is as in Result.
	WarningErrors []error `json:"-"`
}

// CVFold is one model of a cross-validation, with the rows that it did not see.
type CVFold struct {
	// TestRows are the numbers of the held-out rows, ascending.
	TestRows []int
	// Model predicts with CVResult.BestRounds rounds by default. It is nil if the fold never started.
	Model   *model.Model
	History *History
}

// CrossValidate estimates how well params do on unseen rows. It deals the rows into folds, trains one model
// for each fold on all the other rows, and scores it on that fold.
//
// The folds take turns, a round each, so all of them are in memory at once. If the run is cancelled
// or fails after its first round, CrossValidate returns the result so far with the error.
func CrossValidate(ctx context.Context, ds *data.Dataset, params Params, opts CVOptions) (*CVResult, error) {
	if ds == nil {
		return nil, errors.New("cross-validation needs a dataset, not nil")
	}
	if err := opts.fillDefaults(); err != nil {
		return nil, err
	}
	if err := ds.Validate(); err != nil {
		return nil, err
	}
	// All rows choose the objective and the number of classes, so that the folds agree on them.
	params, err := params.resolveFor(ds, opts.Objective != nil)
	if err != nil {
		return nil, err
	}
	switch {
	case len(ds.Label) == 0:
		return nil, fault.ErrNoLabel
	case len(params.EvalMetric)+len(opts.Metrics) == 0:
		return nil, errors.New("cross-validation of a custom objective needs a metric: set eval_metric, or give a custom one")
	case params.Booster == "dart" && opts.EarlyStopping > 0:
		return nil, errors.New("early stopping does not work with booster=dart: later rounds reweigh the earlier trees")
	case len(opts.From) > 0 && *params.CatStatsFrom > 0:
		return nil, errors.New("CVOptions.From does not work with cat_stats_from: the held-out statistics of the earlier rounds are not in the models")
	}
	foldOf, err := assignFolds(ds, params.classifies(), &opts)
	if err != nil {
		return nil, err
	}
	if err := opts.checkFrom(foldOf); err != nil {
		return nil, err
	}
	folds := make([]*foldRun, opts.Folds)
	for i := range folds {
		folds[i] = startFold(ctx, ds, foldOf, i, params, &opts)
	}
	result := &CVResult{Params: params}
	if hint := hintAtOrder(ds.Features); hint != nil && opts.OrderBy == "" {
		result.Warnings, result.WarningErrors = []string{hint.Error()}, []error{hint}
	}
	result.Ending, err = result.advance(folds, &opts)
	for _, fold := range folds {
		if stopErr := fold.stop(); err == nil && stopErr != nil {
			result.Ending, err = Failed, stopErr
		}
		result.keep(fold)
	}
	if err != nil && ctx.Err() != nil {
		result.Ending = Cancelled
	}
	if err != nil && len(result.Curves) == 0 {
		return nil, err
	}
	return result, err
}

func (o *CVOptions) fillDefaults() error {
	switch {
	case o.Folds < 0 || o.Folds == 1:
		return fmt.Errorf("cross-validation needs at least 2 folds, not %d", o.Folds)
	case o.Rounds < 0:
		return fmt.Errorf("the count of rounds must not be negative, but is %d", o.Rounds)
	case o.EarlyStopping < 0:
		return fmt.Errorf("early stopping must wait 0 or more rounds, not %d", o.EarlyStopping)
	}
	if o.Folds == 0 {
		o.Folds = 5
	}
	if o.Rounds == 0 {
		o.Rounds = 100
	}
	return nil
}

func (o *CVOptions) checkFrom(foldOf []int) error {
	if len(o.From) > 0 && len(o.From) != o.Folds {
		return fmt.Errorf("CVOptions.From has %d folds, but Folds is %d", len(o.From), o.Folds)
	}
	for i, fold := range o.From {
		elsewhere := func(row int) bool { return row < 0 || row >= len(foldOf) || foldOf[row] != i }
		switch {
		case slices.ContainsFunc(fold.TestRows, elsewhere):
			return fmt.Errorf("fold %d of CVOptions.From held out other rows: the data, Seed, Stratify, KeepTogether or OrderBy differ", i+1)
		case fold.Model == nil:
		case fold.Model.Rounds() > o.Rounds:
			return fmt.Errorf("fold %d of CVOptions.From has %d rounds, but Rounds is %d", i+1, fold.Model.Rounds(), o.Rounds)
		case !scoresEveryRound(fold.History, fold.Model.Rounds()) || o.From[0].History == nil ||
			!slices.Equal(curveNames(fold.History.Curves), curveNames(o.From[0].History.Curves)):
			return fmt.Errorf("fold %d of CVOptions.From lacks the scores of its rounds", i+1)
		}
	}
	return nil
}

func scoresEveryRound(h *History, rounds int) bool {
	return h != nil && len(h.Curves) > 0 && !slices.ContainsFunc(h.Curves, func(c Curve) bool { return len(c.Values) != rounds })
}

// advance steps all folds, round by round, until something ends the run.
func (r *CVResult) advance(folds []*foldRun, opts *CVOptions) (Ending, error) {
	total := opts.Rounds
	for done := 1; done <= total; done++ {
		trained := false
		for _, fold := range folds {
			if fold.last.Done >= done {
				continue // it came with this round
			}
			trained = true
			if err := fold.step(); err != nil {
				return Failed, err
			}
		}
		r.appendScores(folds)
		if opts.EarlyStopping > 0 {
			r.updateBest()
		}
		if opts.OnRound != nil && trained {
			round := CVRound{Done: done, Total: total, Curves: slices.Clone(r.Curves), BestRounds: r.BestRounds, Params: new(r.Params), runs: folds}
			for _, fold := range folds {
				round.Folds = append(round.Folds, fold.last.History)
			}
			if err := opts.OnRound(&round); err != nil {
				return Failed, err
			}
			total = min(round.Total, opts.Rounds)
		}
		if opts.EarlyStopping > 0 && done-r.BestRounds >= opts.EarlyStopping {
			return EarlyStopped, nil
		}
		if done >= total && done < opts.Rounds {
			return Stopped, nil
		}
	}
	return Finished, nil
}

func (r *CVResult) appendScores(folds []*foldRun) {
	if r.Curves == nil {
		for _, c := range folds[0].last.History.Curves {
			r.Curves = append(r.Curves, CVCurve{Dataset: c.Dataset, Metric: c.Metric, HigherIsBetter: c.HigherIsBetter})
		}
	}
	count := float64(len(folds))
	for i := range r.Curves {
		curve := &r.Curves[i]
		at := len(curve.Mean)
		var sum, squares float64
		for _, fold := range folds {
			sum += fold.last.History.Curves[i].Values[at]
		}
		mean := sum / count
		for _, fold := range folds {
			gap := fold.last.History.Curves[i].Values[at] - mean
			squares += float64(gap * gap)
		}
		curve.Mean = append(curve.Mean, mean)
		curve.StdDev = append(curve.StdDev, math.Sqrt(squares/count))
	}
}

func (r *CVResult) updateBest() {
	watched := r.Curves[len(r.Curves)-1]
	done := len(watched.Mean)
	if r.BestRounds == 0 || task.Better(watched.Mean[done-1], watched.Mean[r.BestRounds-1], watched.HigherIsBetter) {
		r.BestRounds = done
	}
}

// keep takes over what a stopped fold has made.
func (r *CVResult) keep(fold *foldRun) {
	kept := CVFold{TestRows: fold.testRows}
	trained := fold.result
	if trained == nil {
		trained = &Result{Model: fold.last.Model(), History: fold.last.History.Clone()}
	}
	if trained.Model != nil {
		kept.Model, kept.History = trained.Model, trained.History
		kept.Model.BestRounds, kept.History.BestRounds = r.BestRounds, r.BestRounds
		for _, warning := range trained.WarningErrors {
			if text := warning.Error(); !slices.Contains(r.Warnings, text) {
				r.Warnings, r.WarningErrors = append(r.Warnings, text), append(r.WarningErrors, warning)
			}
		}
	}
	r.Folds = append(r.Folds, kept)
}
