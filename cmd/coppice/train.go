package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/sys/atomicfile"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/holdout"
)

type training struct {
	settings
	job
	auto                         automatic
	order                        timeOrder
	out, from, history, cacheDir string
	evals                        []string
	holdout                      float64
	checkpoint                   booster.Checkpoint
}

func trainCommand(con *console) *cobra.Command {
	t := &training{}
	t.con = con
	cmd := &cobra.Command{
		Use:   "train FILE --label COLUMN -o MODEL [flags]",
		Short: "Train a model",
		Long: `Train a model on a CSV, LibSVM, Parquet or Excel file, or on standard input for "-".

Columns of text become categorical features, and empty cells missing values. Without
-p objective=NAME the label decides. Ctrl-C keeps the rounds that are finished.

--auto gives the best model with no tuning. Without it the defaults are XGBoost's.`,
		Example: `  coppice train loans.csv --label bad -o loans.ubj --auto
  coppice train loans.csv --label bad -o loans.json --eval valid.csv --early-stopping 20 \
      --rounds 2000 -p eta=0.05 -p max_depth=4 -p eval_metric=auc
  coppice train clicks.libsvm.gz -o ranker.ubj -p objective=rank:ndcg --checkpoint ranker.run`,
		Args: arguments("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cmp.Or(t.checkAuto(), t.checkOrder()); err != nil {
				return err
			}
			return t.runInJob(cmd.Context(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&t.out, "out", "o", "", "the `MODEL` file to write, ending in .json or .ubj")
	flags.StringArrayVar(&t.evals, "eval", nil, "a `FILE`, or NAME=FILE, to score after each round; may be repeated")
	flags.Float64Var(&t.holdout, "holdout", 0, "keep a random `SHARE` of the rows, such as 0.2, out of training, and score it")
	t.order.addFlags(cmd)
	t.auto.addFlags(cmd)
	t.addFlags(cmd)
	t.addScoreFlags(flags)
	flags.StringVar(&t.from, "from", "", "a `MODEL` to continue; --rounds includes its rounds, and by default adds 100")
	flags.StringVar(&t.checkpoint.Dir, "checkpoint", "", "a `FOLDER` to save the run in as it goes; the same command resumes it")
	flags.IntVar(&t.checkpoint.Every, "checkpoint-every", 0, "save a checkpoint every `N` rounds (default 10, or more once saving takes a tenth of the time)")
	flags.Var(&t.memoryLimit, "memory-limit", "train within a `SIZE` such as 512MiB, of the GPU's memory or the host's, by paging from disk")
	flags.StringVar(&t.cacheDir, "cache-dir", "", "the `FOLDER` for those pages (default: in your cache folder)")
	flags.StringVar(&t.history, "history", "", "write the scores, times and memory of the run to a JSON `FILE`")
	t.addJobFlags(cmd)
	return cmd
}

func (t *training) run(ctx context.Context, path string) error {
	params, err := t.check()
	if err != nil {
		return err
	}
	if err := t.checkFiles(path, t.evals); err != nil {
		return err
	}
	opts := booster.Options{
		Rounds: t.rounds, EarlyStopping: t.earlyStopping, Threads: t.threads, Checkpoint: t.checkpoint,
		MemoryLimit: int64(t.memoryLimit), CacheDir: t.cacheDir,
	}
	if err := t.loadStart(&opts); err != nil {
		return err
	}
	if err := t.open(); err != nil {
		return err
	}
	defer t.close(t.con)
	t.openAhead(path)
	defer t.keepToMemoryLimit()()
	t.table.Paged, t.table.CacheDir = t.memoryLimit > 0, t.cacheDir
	defer t.closeFiles()
	if t.auto.on && t.remote() {
		return usagef("--auto runs on one machine, but the environment makes this process a worker of a job")
	}
	if t.auto.on {
		t.con.untrue = fault.ErrID
	}
	train, err := t.readShards(ctx, path, params, &opts)
	if err != nil {
		return err
	}
	t.choose(train, params, t.expectedRounds(opts))
	if t.auto.on {
		return t.runAuto(ctx, train, params, opts.Evals)
	}
	// With nothing else to watch, the training score at least shows that the model learns.
	opts.EvalTrain = t.evalTrain || len(opts.Evals) == 0 && !t.flags.Changed("eval-train")

	bar := progress{con: t.con, every: t.logEvery}
	opts.OnRound = func(round *booster.Round) error {
		if bar.firstTime.IsZero() {
			t.announce(round, params.Objective == "" && opts.From == nil)
		}
		bar.round(round.Done, round.Total, func() []string { return scoresAt(round.History, round.Done) })
		return nil
	}
	defer outliveReader()()
	ctx, stop := interruptible(ctx)
	defer stop()
	t.con.status("Binning the features")
	start := time.Now()
	result, err := t.train(ctx, train, params, opts)
	t.con.clearStatus()
	if err != nil && ctx.Err() != nil {
		err = errInterrupted
	}
	if result == nil || result.Model.Rounds() == 0 {
		return err
	}
	t.con.warnOf(result.Warnings, result.WarningErrors)
	if err != nil {
		return t.savePartial(result, err)
	}
	t.summarize(result, time.Since(start))
	if opts.EvalTrain && len(opts.Evals) == 0 {
		t.con.note("That is the training score, which new rows will not reach; --auto estimates theirs, and gives a better model")
	}
	return t.saveWhole(result)
}

// checkFiles takes the eval sets that are files of this machine.
func (t *training) checkFiles(path string, localEvals []string) error {
	switch {
	case t.out == "":
		return usagef("name the model to write with -o, such as -o model.json")
	case t.flags.Changed("holdout") && !(t.holdout > 0 && t.holdout < 1):
		return usagef("--holdout must be between 0 and 1, such as 0.2, not %v", t.holdout)
	case t.earlyStopping > 0 && len(t.evals) == 0 && !t.holdsOut():
		return usagef("--early-stopping needs rows to watch: add --eval FILE or --holdout 0.2")
	case t.checkpoint.Every != 0 && t.checkpoint.Dir == "":
		return usagef("--checkpoint-every needs --checkpoint FOLDER")
	case t.cacheDir != "" && t.memoryLimit == 0:
		return usagef("--cache-dir needs --memory-limit")
	case t.history == "-":
		return usagef("--history needs the name of a file")
	case filepath.Clean(t.history) == filepath.Clean(t.out):
		return usagef("--history and -o name the same file")
	}
	if _, err := model.FormatOf(t.out); err != nil {
		return usageError{err}
	}
	inputs := []string{path, t.paramsFile}
	for _, eval := range localEvals {
		_, file := evalSet(eval)
		if _, err := t.formatOf(file); err != nil {
			return err
		}
		inputs = append(inputs, file)
	}
	if err := checkOutput(t.out, inputs...); err != nil {
		return err
	}
	if err := checkReplacesModel(t.out); err != nil {
		return err
	}
	return checkResult(t.history, append(inputs, t.from)...)
}

// evalSet takes NAME=FILE apart, or names a file after itself.
func evalSet(argument string) (name, path string) {
	if name, path, found := strings.Cut(argument, "="); found && checkInput(argument) != nil {
		return name, path
	}
	if argument == "-" {
		return "eval", argument
	}
	name = strings.TrimSuffix(filepath.Base(argument), ".gz")
	return strings.TrimSuffix(name, filepath.Ext(name)), argument
}

func (t *training) loadStart(opts *booster.Options) (err error) {
	if t.from == "" {
		return nil
	}
	t.table.WarnUnused = true
	opts.From, err = loadModel(t.from)
	if err != nil {
		return err
	}
	for _, part := range t.table.DateParts {
		if !slices.ContainsFunc(opts.From.Features, func(f model.Feature) bool { return f.Part == part }) {
			return usagef("--date-parts has %s, which %s lacks; train a new model to use it", part, t.from)
		}
	}
	if had := opts.From.Rounds(); !t.flags.Changed("rounds") {
		opts.Rounds += had
	} else if opts.Rounds <= had {
		return usagef("%s has %s already, and --rounds includes them; to add %d, give --rounds %d",
			t.from, spell.Count(had, "round"), opts.Rounds, had+opts.Rounds)
	}
	return nil
}

// readSets returns the training rows, and adds the eval sets to opts.
func (t *training) readSets(path string, params booster.Params, opts *booster.Options) (*data.Dataset, error) {
	var like *shape
	if opts.From != nil {
		like = shapeOfModel(opts.From)
	}
	train, err := t.readLabelled(path, like)
	if err != nil {
		return nil, err
	}
	if err := t.keepOrder(train, path, t.order.column); err != nil {
		return nil, err
	}
	t.con.note("Read %s: %s", path, describe(train))
	if like == nil {
		like = shapeOfData(train)
	}
	t.expectEvals()
	for _, argument := range t.evals {
		name, file := evalSet(argument)
		eval, err := t.readLabelled(file, like)
		if err != nil {
			return nil, err
		}
		eval.Name = name
		opts.Evals = append(opts.Evals, eval)
		t.con.note("Read %s: %s", file, spell.Count(eval.Rows(), "row"))
	}
	if !t.holdsOut() {
		return train, nil
	}
	train, held, err := t.holdOut(train, path, params, opts.From)
	if err != nil {
		return nil, err
	}
	held.Name = "holdout"
	opts.Evals = append(opts.Evals, held)
	t.con.note("Held out %s", spell.Count(held.Rows(), "row"))
	return train, nil
}

// expectEvals sets the reader for the files after the training rows.
func (t *training) expectEvals() { t.table.WarnUnused, t.table.NewClasses = false, true }

// holdOut draws with the seed of a model that is continued, so that the same rows stay out.
func (t *training) holdOut(rows *data.Dataset, path string, params booster.Params, from *model.Model) (train, held *data.Dataset, err error) {
	if t.order.column != "" {
		return t.order.split(rows, path, t.holdout)
	}
	if from != nil {
		recorded, err := booster.ParamsOf(from)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", t.from, err)
		}
		params.Objective, params.Seed = from.Objective.Name, cmp.Or(params.Seed, cmp.Or(recorded, &params).Seed)
	}
	if holdout.MayClassify(params.Objective) {
		return rows.SplitClasses(t.holdout, seedOf(params))
	}
	return rows.Split(t.holdout, seedOf(params))
}

func (t *training) announce(round *booster.Round, objectiveChosen bool) {
	t.announceObjective(round.Params, objectiveChosen)
	t.con.note("Device: %s%s", round.History.Device, t.cpuReason())
	if round.Done > 1 {
		t.con.note("Going on after %s", spell.Count(round.Done-1, "round"))
	}
}

// scoresAt spells each curve's value after a count of rounds.
func scoresAt(h *booster.History, rounds int) (scores []string) {
	for _, curve := range h.Curves {
		if at := rounds - h.FirstRound - 1; at >= 0 && at < len(curve.Values) {
			scores = append(scores, fmt.Sprintf("%s %s %s", curve.Dataset, curve.Metric, score(curve.Values[at])))
		}
	}
	return scores
}

func (t *training) summarize(result *booster.Result, took time.Duration) {
	m, verb := result.Model, "Finished"
	if result.Ending == booster.EarlyStopped {
		verb = "Stopped early"
	}
	t.con.note("%s after %s, in %s", verb, spell.Count(m.Rounds(), "round"), spell.Duration(took))
	if m.BestRounds > 0 {
		t.con.note("Best after %s, which prediction will use: %s", spell.Count(m.BestRounds, "round"),
			strings.Join(scoresAt(result.History, m.BestRounds), ", "))
	} else if scores := scoresAt(result.History, m.Rounds()); scores != nil {
		t.con.note("Scores: %s", strings.Join(scores, ", "))
	}
}

func (t *training) saveHistory(result *booster.Result) error {
	if t.history == "" {
		return nil
	}
	return atomicfile.Write(t.history, func(w io.Writer) error { return json.NewEncoder(w).Encode(result.History) })
}

// saveWhole falls back on the temporary folder, since a full disk should not cost hours of training.
func (t *training) saveWhole(result *booster.Result) error {
	err := result.Model.Save(t.out)
	if err == nil {
		t.con.note("Saved %s", t.out)
		return t.saveHistory(result)
	}
	dir, dirErr := os.MkdirTemp("", "coppice-")
	if dirErr != nil {
		return err
	}
	rescued := filepath.Join(dir, filepath.Base(t.out))
	if result.Model.Save(rescued) != nil {
		_ = os.Remove(dir)
		return err
	}
	return fmt.Errorf("%w; the model is in %s instead", err, rescued)
}

// partialPath is where the model of a broken run goes. It never replaces a model that is there, and after
// a failure it never takes the name of a whole one.
func (t *training) partialPath(cause error) string {
	if _, err := os.Stat(t.out); err != nil && errors.Is(cause, errInterrupted) {
		return t.out
	}
	ending := filepath.Ext(t.out)
	return strings.TrimSuffix(t.out, ending) + ".partial" + ending
}

// savePartial keeps the finished rounds of a broken run.
func (t *training) savePartial(result *booster.Result, cause error) error {
	path := t.partialPath(cause)
	if path != t.out {
		t.history = ""
	}
	if err := result.Model.Save(path); err != nil {
		return fmt.Errorf("%v, and the rounds so far could not be kept: %w", cause, err) //nolint:errorlint // this is a failure, whatever the cause
	}
	next := "--from " + path + " goes on from there"
	if t.checkpoint.Dir != "" {
		next = "the same command resumes from the last checkpoint"
	}
	t.con.say("Saved the %s so far in %s; %s", spell.Count(result.Model.Rounds(), "round"), path, next)
	return cmp.Or(t.saveHistory(result), cause)
}
