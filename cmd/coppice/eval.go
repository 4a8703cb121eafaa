package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

type evaluation struct {
	scoring
	metrics                  []string
	byClass, all, importance bool
	by                       string
}

func evalCommand(con *console) *cobra.Command {
	e := &evaluation{}
	e.con = con
	cmd := &cobra.Command{
		Use:   "eval MODEL FILE [flags]",
		Short: "Score a model on labelled rows",
		Long:  "Score a model on labelled rows, exactly as training does, and print each metric as a row of CSV.\nWithout --label, the label is the column that the model was trained on.",
		Example: `  coppice eval loans.json test.csv
  coppice eval loans.json test.csv --label bad --metric auc,logloss,error@0.3
  coppice eval loans.json test.csv --label bad --by-class
  coppice eval loans.json test.csv --all
  coppice eval loans.json test.csv --by region
  coppice eval ranker.ubj test.libsvm --metric ndcg@10`,
		Args: arguments("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return e.run(cmd.OutOrStdout(), args[0], args[1]) },
	}
	cmd.Flags().StringSliceVarP(&e.metrics, "metric", "m", nil, "the `METRICS` to compute (default: that of the model's objective)")
	cmd.Flags().BoolVar(&e.byClass, "by-class", false, "print precision, recall, F1 and the confusion matrix instead, with a row for each class")
	cmd.Flags().BoolVar(&e.all, "all", false, "print the scores that people report, such as R², Brier, F1, lift and coverage, beside a constant's")
	cmd.Flags().StringVar(&e.by, "by", "", "print those scores for each value of a `COLUMN`, which need not be a feature")
	cmd.Flags().BoolVar(&e.importance, "importance", false, "print how much worse a score of --all gets when each feature is shuffled; --metric names it")
	offer(cmd, "metric", loss.MetricNames()...)
	e.addLabelFlags(cmd)
	e.addFlags(cmd)
	return cmd
}

func (e *evaluation) checkMetrics() error {
	if e.reports() {
		return e.checkReport()
	}
	if e.byClass && (len(e.metrics) > 0 || len(e.labels) > 1) {
		return usagef("--by-class takes one --label and no --metric")
	}
	for _, name := range e.metrics {
		switch strings.ToLower(name) {
		case "accuracy", "acc":
			return usagef("there is no metric %s; it is 1 minus error, or minus merror with more than two classes; --all prints it", name)
		case "precision", "recall", "f1":
			return usagef("there is no metric %s; --by-class prints it for each class", name)
		case "r2", "brier", "lift", "coverage":
			return usagef("there is no metric %s; --all prints it", name)
		}
		if err := new(booster.Params).Set("eval_metric", name); err != nil {
			return usagef("--metric: %w", cmp.Or(errors.Unwrap(err), err)) // without the name eval_metric
		}
	}
	return nil
}

func (e *evaluation) run(stdout io.Writer, modelPath, path string) error {
	if err := e.checkMetrics(); err != nil {
		return err
	}
	m, opts, err := e.start(modelPath)
	if err != nil {
		return err
	}
	defer e.close(e.con)
	if err := e.checkBy(m); err != nil {
		return err
	}
	e.table.NewClasses = !e.strict
	ds, err := e.readWithColumn(path, m, e.by)
	if err != nil {
		return err
	}
	if err := e.reportUnseen(m, ds, path); err != nil {
		return err
	}
	settings, err := loss.SettingsOf(m.Objective)
	if err != nil {
		return err
	}
	settings.KnownClasses = loss.KnownClasses(m.Objective.Name, m.Classes, m.Outputs())
	if unseen := loss.ReportUnseen(ds, settings.KnownClasses); unseen != nil && e.strict {
		return fmt.Errorf("%s: %w", path, unseen)
	} else if unseen != nil {
		e.con.warn(fmt.Sprintf("%s: %s; %s (--strict makes this an error)", path, fault.Command.Word(unseen), loss.UnseenTreatment))
	}
	if e.reports() {
		return e.writeReport(stdout, withRounds(m, opts.Rounds), ds)
	}
	if e.byClass {
		classes, err := classifierOf(m, "--by-class")
		if err != nil {
			return err
		}
		values, err := e.predict(m, ds, opts)
		if err != nil {
			return err
		}
		ds, err = loss.Unsigned(settings, ds)
		if err != nil {
			return err
		}
		return writeByClass(stdout, classes, settings.KnownClasses, ds, values)
	}
	opts.Output = model.Margin
	margins, err := e.predict(m, ds, opts)
	if err != nil {
		return err
	}
	ds, err = loss.AsLearned(m, ds)
	if err != nil {
		return err
	}
	if task.LogsLabel(m.Attributes) {
		e.con.say("As in training, this compares logarithms; --all scores in the label's own units")
	}
	if len(e.metrics) == 0 {
		e.metrics = []string{metric.Default(m.Objective)}
	}
	if m.Threshold != 0 && slices.Contains(e.metrics, "error") {
		e.con.say("As in training, error cuts at 0.5; --all and --by-class use the model's threshold, %s", spell.Number(float64(m.Threshold), 4))
	}
	rows := [][]string{{"metric", "value"}}
	for _, name := range e.metrics {
		value, err := loss.ScoreRows(name, settings, ds, margins.Values)
		if err != nil {
			return err
		}
		rows = append(rows, []string{name, exact(value)})
	}
	for _, row := range rows {
		if err := writeCSVRow(stdout, row...); err != nil {
			return err
		}
	}
	return nil
}
