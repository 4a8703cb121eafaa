package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/metric"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/loss"
)

type evaluation struct {
	scoring
	metrics []string
}

func evalCommand(con *console) *cobra.Command {
	e := &evaluation{}
	e.con = con
	cmd := &cobra.Command{
		Use:   "eval MODEL FILE --label COLUMN [flags]",
		Short: "Score a model on labelled rows",
		Long:  "Score a model on labelled rows, exactly as training does, and print each metric as a row of CSV.",
		Example: `  coppice eval loans.json test.csv --label bad
  coppice eval loans.json test.csv --label bad --metric auc,logloss,error@0.3
  coppice eval ranker.ubj test.libsvm --metric ndcg@10`,
		Args: arguments("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return e.run(cmd.OutOrStdout(), args[0], args[1]) },
	}
	cmd.Flags().StringSliceVarP(&e.metrics, "metric", "m", nil, "the `METRICS` to compute (default: that of the model's objective)")
	offer(cmd, "metric", loss.MetricNames()...)
	e.addLabelFlags(cmd)
	e.addFlags(cmd)
	return cmd
}

func (e *evaluation) run(stdout io.Writer, modelPath, path string) error {
	for _, name := range e.metrics {
		if err := new(booster.Params).Set("eval_metric", name); err != nil {
			return usageError{err}
		}
	}
	m, opts, err := e.start(modelPath)
	if err != nil {
		return err
	}
	defer e.close(e.con)
	ds, err := e.readLabelled(path, shapeOfModel(m))
	if err != nil {
		return err
	}
	if err := e.reportUnseen(m, ds, path); err != nil {
		return err
	}
	opts.Output = model.Margin
	margins, err := e.predict(m, ds, opts)
	if err != nil {
		return err
	}
	if len(e.metrics) == 0 {
		e.metrics = []string{metric.Default(m.Objective)}
	}
	rows := [][]string{{"metric", "value"}}
	for _, name := range e.metrics {
		value, err := metric.Score(name, m.Objective, ds, margins.Values)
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
