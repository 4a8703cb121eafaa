package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/internal/text/spell"
)

type validation struct {
	settings
	folds                     int
	stratify                  bool
	together, orderBy, curves string
}

func cvCommand(con *console) *cobra.Command {
	v := &validation{}
	v.con = con
	cmd := &cobra.Command{
		Use:   "cv FILE --label COLUMN [flags]",
		Short: "Cross-validate parameters",
		Long: `Estimate how well parameters do on unseen rows, by k-fold cross-validation.

It prints, as CSV, the mean and the standard deviation of each score over the folds, after the
best count of rounds with --early-stopping and otherwise after the last. -p seed=N deals the
rows anew.`,
		Example: `  coppice cv loans.csv --label bad -p eval_metric=auc
  coppice cv loans.csv --label bad --rounds 2000 --early-stopping 20 -p eta=0.05
  coppice cv sales.csv --label units --order-by day
  coppice cv visits.csv --label readmitted --keep-together patient --curves curves.csv`,
		Args: arguments("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd, args[0]) },
	}
	v.addFoldFlags(cmd)
	cmd.Flags().StringVar(&v.curves, "curves", "", "write the scores after every round to a CSV `FILE`")
	v.addFlags(cmd)
	v.addScoreFlags(cmd.Flags())
	return cmd
}

func (v *validation) addFoldFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.IntVarP(&v.folds, "folds", "k", 5, "deal the rows into `N` folds")
	flags.BoolVar(&v.stratify, "stratify", true, "spread the labels evenly over the folds, unless rows are grouped or ordered")
	flags.StringVar(&v.together, "keep-together", "", "a `COLUMN` of ids, not a feature, whose rows stay in one fold")
	flags.StringVar(&v.orderBy, "order-by", "", "a `COLUMN` of dates or numbers: each fold is scored on later rows than it trains on")
}

func (v *validation) checkFolds() error {
	if v.folds < 2 {
		return usagef("--folds must be 2 or more, not %d", v.folds)
	}
	return nil
}

// readFolds reads the rows, and chooses the device for so many cross-validations.
func (v *validation) readFolds(path string, params booster.Params, runs int) (*data.Dataset, booster.CVOptions, error) {
	v.openAhead(path)
	ds, groups, err := v.readGrouped(path)
	if err != nil {
		return nil, booster.CVOptions{}, err
	}
	if err := v.keepOrder(ds, path, v.orderBy); err != nil {
		return nil, booster.CVOptions{}, err
	}
	v.con.note("Read %s: %s", path, describe(ds))
	v.choose(ds, params, runs*v.folds*v.rounds)
	canStratify := groups == nil && len(ds.Group) == 0 && len(ds.Label) == ds.Rows() && v.orderBy == ""
	return ds, booster.CVOptions{
		Folds: v.folds, Stratify: v.stratify && (canStratify || v.flags.Changed("stratify")), KeepTogether: groups, OrderBy: v.orderBy, Seed: seedOf(params),
		Rounds: v.rounds, EarlyStopping: v.earlyStopping, EvalTrain: v.evalTrain, Device: v.gpu, Threads: v.threads,
	}, nil
}

func (v *validation) run(cmd *cobra.Command, path string) error {
	params, err := v.check()
	if err := cmp.Or(err, v.checkFolds(), checkCSVOutput(v.curves, path, v.paramsFile)); err != nil {
		return err
	}
	if err := v.open(); err != nil {
		return err
	}
	defer v.close(v.con)
	ds, opts, err := v.readFolds(path, params, 1)
	if err != nil {
		return err
	}
	bar := progress{con: v.con, every: v.logEvery}
	opts.OnRound = func(round *booster.CVRound) error {
		if round.Done == 1 {
			v.announceObjective(round.Params, params.Objective == "")
			v.con.note("Device: %s%s", round.Folds[0].Device, v.cpuReason())
		}
		bar.round(round.Done, round.Total, func() []string { return meanScores(round.Curves, round.Done) })
		return nil
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	v.con.status("Binning the features")
	result, err := booster.CrossValidate(ctx, ds, params, opts)
	v.con.clearStatus()
	if err != nil && ctx.Err() != nil {
		err = errInterrupted
	}
	if result == nil || result.Ending == booster.Failed {
		return err
	}
	v.con.warnOf(result.Warnings, result.WarningErrors)
	return cmp.Or(v.report(cmd.OutOrStdout(), result), err)
}

// readGrouped reads the ids of --keep-together the way query ids are read.
func (v *validation) readGrouped(path string) (ds *data.Dataset, groups []int64, err error) {
	if v.together == "" {
		ds, err = v.readLabelled(path, nil)
		return ds, nil, err
	}
	ids := v.reader
	ids.table.Group, ids.table.Weight = v.together, ""
	if v.table.Group == "" && v.table.Weight == "" {
		ds, err = ids.readLabelled(path, nil)
		if err == nil {
			groups, ds.Group = ds.Group, nil
		}
		return ds, groups, err
	}
	// A file has one column of query ids, whose rows must share a weight, so this takes two passes.
	if path == "-" {
		return nil, nil, usagef("--keep-together with --weight or --group needs a file, not standard input")
	}
	ids.con = &console{out: io.Discard}
	ds, err = ids.readLabelled(path, nil)
	if err != nil {
		return nil, nil, err
	}
	groups = ds.Group
	if v.together != v.table.Group {
		v.table.Ignore = append(slices.Clone(v.table.Ignore), v.together)
	}
	ds, err = v.readLabelled(path, nil)
	return ds, groups, err
}

func meanScores(curves []booster.CVCurve, rounds int) (scores []string) {
	for _, c := range curves {
		scores = append(scores, fmt.Sprintf("%s %s %s ± %.2g", c.Dataset, c.Metric, score(c.Mean[rounds-1]), c.StdDev[rounds-1]))
	}
	return scores
}

func (v *validation) report(stdout io.Writer, result *booster.CVResult) error {
	done := len(result.Curves[0].Mean)
	switch result.Ending {
	case booster.EarlyStopped:
		v.con.note("Stopped early after %s", spell.Count(done, "round"))
	case booster.Cancelled:
		v.con.say("Interrupted after %s", spell.Count(done, "round"))
	}
	if v.curves != "" {
		err := writeResult(stdout, v.curves, func(w io.Writer) error { return writeCurves(w, result.Curves, 1, done) })
		if err != nil || v.curves == "-" {
			return err
		}
	}
	chosen := cmp.Or(result.BestRounds, done)
	return writeCurves(stdout, result.Curves, chosen, chosen)
}

func writeCurves(w io.Writer, curves []booster.CVCurve, first, last int) error {
	err := writeCSVRow(w, "rounds", "dataset", "metric", "mean", "std")
	for rounds := first; rounds <= last && err == nil; rounds++ {
		for _, c := range curves {
			err = cmp.Or(err, writeCSVRow(w, strconv.Itoa(rounds), c.Dataset, c.Metric, exact(c.Mean[rounds-1]), exact(c.StdDev[rounds-1])))
		}
	}
	return err
}
