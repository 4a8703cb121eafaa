package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/text/bytesize"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/blend"
)

// automatic holds the flags of train --auto.
type automatic struct {
	on           bool
	effort       string
	maxModelSize bytesize.Size
}

func (a *automatic) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&a.on, "auto", false, "try several recipes on folds of the rows, and merge the best into one model")
	flags.StringVar(&a.effort, "effort", "medium", "the `LEVEL` of work for --auto: low, medium or high")
	flags.Var(&a.maxModelSize, "max-model-size", "keep the model of --auto within a `SIZE`, as a .ubj file (default 64MiB)")
	offer(cmd, "effort", "low", "medium", "high")
}

// checkAuto refuses the flags that would have no effect, with --auto or without it.
func (t *training) checkAuto() (err error) {
	refused := map[string]string{
		"rounds": "chooses the rounds itself", "early-stopping": "always stops early",
		"from": "trains from the start", "checkpoint": "keeps its best model when it is interrupted, but cannot resume",
		"memory-limit": "keeps the rows in memory", "history": "has no single history; its members are printed",
		"eval-train": "scores held-out rows only", "log-every": "reports each member as it ends",
	}
	t.flags.Visit(func(flag *pflag.Flag) {
		_, ofJob := flag.Annotations[jobFlag]
		switch {
		case !t.auto.on && (flag.Name == "effort" || flag.Name == "max-model-size"):
			err = usagef("--%s needs --auto", flag.Name)
		case t.auto.on && ofJob:
			err = usagef("--%s does not go with --auto, which runs on one machine", flag.Name)
		case t.auto.on && refused[flag.Name] != "":
			err = usagef("--%s does not go with --auto, which %s", flag.Name, refused[flag.Name])
		}
	})
	if t.auto.on && (len(t.evals) > 1 || len(t.evals) > 0 && t.holdsOut()) {
		return usagef("--auto watches one set of rows: give one --eval or --holdout, or neither for folds")
	}
	return err
}

// expectedRounds is about how many rounds the command trains in all.
func (t *training) expectedRounds(opts booster.Options) int {
	if t.auto.on {
		return blend.UsualRounds
	}
	return opts.Rounds
}

func (t *training) runAuto(ctx context.Context, train *data.Dataset, params booster.Params, evals []*data.Dataset) error {
	opts := booster.AutoOptions{Effort: booster.Effort(t.auto.effort), MaxModelBytes: int64(t.auto.maxModelSize), Threads: t.threads}
	if t.gpu != nil {
		opts.Device = t.gpu
	}
	if len(evals) > 0 {
		opts.Valid = evals[0]
	} else {
		opts.OrderBy = t.order.column
	}
	opts.OnProgress = t.autoProgress(params.Objective == "")
	defer outliveReader()()
	ctx, stop := interruptible(ctx)
	defer stop()
	start := time.Now()
	result, err := booster.Auto(ctx, train, params, opts)
	t.con.clearStatus()
	if err != nil && ctx.Err() != nil {
		err = errInterrupted
	}
	if result == nil {
		return err
	}
	t.con.warnOf(result.Warnings, result.WarningErrors)
	t.summarizeAuto(result, time.Since(start))
	if err == nil {
		return t.saveWhole(&booster.Result{Model: result.Model})
	}
	path := t.partialPath(err)
	if saveErr := result.Model.Save(path); saveErr != nil {
		return fmt.Errorf("%v, and the best model so far could not be kept: %w", err, saveErr) //nolint:errorlint // this is a failure, whatever the cause
	}
	t.con.say("Saved the best model so far in %s", path)
	return err
}

func (t *training) autoProgress(objectiveChosen bool) func(*booster.AutoReport) error {
	announced, scored := false, map[string]bool{}
	return func(report *booster.AutoReport) error {
		if !announced {
			announced = true
			t.announceObjective(&report.Params, objectiveChosen)
			for _, name := range report.LeftOut {
				t.con.say("Left out column %s, which looks like an id", fault.Quote(name))
			}
			t.con.note("Trying %s, scored on %s", spell.Count(len(report.Members), "recipe"), report.ScoredOn)
		}
		for _, member := range report.Members {
			// A terminal has the bar, and then the table.
			if !math.IsNaN(member.Score) && !scored[member.Name] && t.con.screen == nil {
				scored[member.Name] = true
				t.con.note("%s: %s %s", member.Name, report.Metric, score(member.Score))
			}
		}
		if t.con.screen != nil {
			count := fmt.Sprintf("fit %d/%d", report.Fits, report.PlannedFits)
			t.con.status(statusLine(t.con.screen.Width()-1, count, float64(report.Fits)/float64(report.PlannedFits), "", nil))
		}
		return nil
	}
}

func (t *training) summarizeAuto(result *booster.AutoResult, took time.Duration) {
	rows := [][]string{{"Recipe", "Rounds", result.Metric, "Weight"}}
	for _, member := range result.Members {
		if !math.IsNaN(member.Score) {
			rows = append(rows, []string{member.Name, spell.Whole(member.Rounds), score(member.Score), strconv.Itoa(int(math.Round(100*member.Weight))) + "%"})
		}
	}
	if len(rows) == 1 {
		return
	}
	var table strings.Builder
	_ = printTable(&table, "lrrr", rows) // a Builder cannot fail
	for line := range strings.Lines(table.String()) {
		t.con.note("  %s", strings.TrimSuffix(line, "\n"))
	}
	t.con.note("Merged %s in %s, on %s%s", spell.Count(len(result.Model.Trees), "tree"), spell.Duration(took), result.Device, t.cpuReason())
	t.con.note("Expected %s on new rows: %s, where a constant gets %s", result.Metric, score(result.Score), score(result.ConstantScore))
}
