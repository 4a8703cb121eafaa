package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/search"
)

// usualSpace is searched unless --try is given. A parameter that -p sets is left out.
var usualSpace = []string{
	"eta=0.03,0.06,0.1", "max_depth=3,4,6,8,10", "min_child_weight=1,3,10,30", "lambda=0.1,1,10",
	"subsample=0.6,0.8,1", "colsample_bynode=0.4,0.7,1",
}

type tuning struct {
	validation
	space  []string
	trials int
	out    string

	// tried, curves and dropped describe each finished trial.
	tried   []search.Setting
	curves  []booster.Curve
	dropped []bool
}

func tuneCommand(con *console) *cobra.Command {
	t := &tuning{}
	t.con = con
	cmd := &cobra.Command{
		Use:   "tune FILE --label COLUMN [flags]",
		Short: "Search for good parameters",
		Long: `Cross-validate settings of the parameters that are drawn at random, and print the trials as CSV,
the best first. Hopeless trials are dropped early. With -o, the best is trained on all rows.

The best score is a little flattering, having been picked from many. Ctrl-C prints the trials
so far. train --auto usually gives a better model sooner; tune gives one set of parameters.`,
		Example: `  coppice tune loans.csv --label bad -o loans.json
  coppice tune loans.csv --label bad -p eta=0.05 --try max_depth=3,5,7 --try lambda=1,10
  coppice tune sales.csv --label units --order-by day --trials 50 > trials.csv`,
		Args: arguments("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return t.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&t.out, "out", "o", "", "train the best trial on all rows, and write it to a `MODEL` file ending in .json or .ubj")
	flags.StringArrayVar(&t.space, "try", nil, "values of a parameter, as `NAME=A,B,C`; may be repeated (default: six parameters that shape the trees)")
	flags.IntVar(&t.trials, "trials", 20, "try at most `N` settings")
	t.addFoldFlags(cmd)
	t.addFlags(cmd)
	for name, value := range map[string]string{"rounds": "1000", "early-stopping": "30"} {
		flag := flags.Lookup(name)
		flag.DefValue, _ = value, flag.Value.Set(value) // both take a count
	}
	return cmd
}

func (t *tuning) settingsToTry(params booster.Params) ([]search.Setting, error) {
	space := map[string][]string{}
	for _, entry := range t.space {
		name, values, found := strings.Cut(entry, "=")
		if !found {
			return nil, usagef("--try takes NAME=A,B,C, such as max_depth=3,5,7, not %q", entry)
		}
		space[name] = append(space[name], strings.Split(values, ",")...)
	}
	if len(t.space) == 0 {
		given, err := givenParams(params)
		if err != nil {
			return nil, err
		}
		for _, entry := range usualSpace {
			if name, values, _ := strings.Cut(entry, "="); given[name] == nil {
				space[name] = strings.Split(values, ",")
			}
		}
	}
	settings, err := search.Settings(space, t.trials)
	if err != nil {
		return nil, usageError{err}
	}
	return settings, nil
}

func givenParams(params booster.Params) (given map[string]any, err error) {
	encoded, err := json.Marshal(params)
	if err == nil {
		err = json.Unmarshal(encoded, &given)
	}
	return given, err
}

func (t *tuning) checkTuning(path string) error {
	if t.trials < 1 {
		return usagef("--trials must be 1 or more, not %d", t.trials)
	}
	if t.out == "" {
		return nil
	}
	if _, err := model.FormatOf(t.out); err != nil {
		return usageError{err}
	}
	return cmp.Or(checkOutput(t.out, path, t.paramsFile), checkReplacesModel(t.out))
}

func (t *tuning) run(cmd *cobra.Command, path string) error {
	params, err := t.check()
	if err := cmp.Or(err, t.checkFolds(), t.checkTuning(path)); err != nil {
		return err
	}
	settings, err := t.settingsToTry(params)
	if err != nil {
		return err
	}
	if err := t.open(); err != nil {
		return err
	}
	defer t.close(t.con)
	ds, opts, err := t.readFolds(path, params, len(settings))
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	for _, setting := range settings {
		err = t.try(ctx, ds, setting, len(settings), opts)
		if err != nil {
			break
		}
	}
	t.con.clearStatus()
	if len(t.tried) > 0 {
		err = cmp.Or(t.writeTrials(cmd.OutOrStdout()), err)
	}
	if err == nil {
		err = t.refit(ctx, ds)
	}
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// paramsWith reads the flags anew, so that no two trials share a list.
func (t *tuning) paramsWith(setting search.Setting) (booster.Params, error) {
	params, err := t.check()
	err = cmp.Or(err, setting.Apply(&params))
	return params, err
}

func (t *tuning) try(ctx context.Context, ds *data.Dataset, setting search.Setting, trials int, opts booster.CVOptions) error {
	params, err := t.paramsWith(setting)
	if err != nil {
		return err
	}
	number, dropped := len(t.tried)+1, false
	opts.OnRound = func(round *booster.CVRound) error {
		if number == 1 && round.Done == 1 {
			t.announceObjective(round.Params, params.Objective == "")
		}
		curve := search.MeanCurve(round.Curves)
		if number > 1 && curve.Metric != t.curves[0].Metric {
			return fmt.Errorf("it is scored by %s and the first by %s: set -p eval_metric", curve.Metric, t.curves[0].Metric)
		}
		dropped = search.ShouldDrop(curve, round.Total, t.curves)
		if dropped {
			round.Total = round.Done
		}
		t.con.status(fmt.Sprintf("Trial %d of %d, round %d", number, trials, round.Done))
		return nil
	}
	result, err := booster.CrossValidate(ctx, ds, params, opts)
	if err != nil {
		return fmt.Errorf("the trial with %s: %w", setting, err)
	}
	if number == 1 {
		t.con.warnOf(result.Warnings, result.WarningErrors)
	}
	curve := search.MeanCurve(result.Curves)
	t.tried, t.curves, t.dropped = append(t.tried, setting), append(t.curves, curve), append(t.dropped, dropped)
	best, _ := search.Best(curve)
	t.con.note("Trial %d of %d: %s %s with %s", number, trials, curve.Metric, score(best), setting)
	return nil
}

func (t *tuning) writeTrials(w io.Writer) error {
	names := slices.Sorted(maps.Keys(t.tried[0]))
	err := writeCSVRow(w, slices.Concat([]string{"trial", t.curves[0].Metric, "rounds"}, names, []string{"dropped"})...)
	for _, trial := range search.Ranking(t.curves) {
		best, rounds := search.Best(t.curves[trial])
		row := []string{strconv.Itoa(trial + 1), exact(best), strconv.Itoa(rounds)}
		for _, name := range names {
			row = append(row, t.tried[trial][name])
		}
		err = cmp.Or(err, writeCSVRow(w, append(row, strconv.FormatBool(t.dropped[trial]))...))
	}
	return err
}

// refit names the best trial, and trains it on all rows if a model is wanted.
func (t *tuning) refit(ctx context.Context, ds *data.Dataset) error {
	winner := search.Ranking(t.curves)[0]
	_, rounds := search.Best(t.curves[winner])
	if rounds == 0 {
		return fmt.Errorf("no trial has a score: %s is undefined on some fold", t.curves[0].Metric)
	}
	flags := "--rounds " + strconv.Itoa(rounds)
	for _, name := range slices.Sorted(maps.Keys(t.tried[winner])) {
		flags += " -p " + name + "=" + t.tried[winner][name]
	}
	t.con.note("Best: %s", flags)
	if t.out == "" {
		return nil
	}
	params, err := t.paramsWith(t.tried[winner])
	if err != nil {
		return err
	}
	result, err := booster.Train(ctx, ds, params, booster.Options{Rounds: rounds, Device: t.gpu, Threads: t.threads})
	if err == nil {
		err = result.Model.Save(t.out)
	}
	if err == nil {
		t.con.note("Saved %s, trained on all %s", t.out, spell.Count(ds.Rows(), "row"))
	}
	return err
}
