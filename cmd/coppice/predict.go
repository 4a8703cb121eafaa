package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/table"
	"github.com/coppice-ml/coppice/internal/table/csvtext"
	"github.com/coppice-ml/coppice/internal/table/quantity"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/task/scores"
)

// batchValues bounds the results that are in memory at once. SHAP interactions can be far larger
// than the file that they explain.
var batchValues = 1 << 24

var outputKinds = map[string]model.Output{
	"value": model.Value, "class": model.Value, "text": model.Value, "margin": model.Margin, "leaf": model.Leaf,
	"contribs": model.Contribs, "interactions": model.Interactions,
}

// scoring holds the flags that predict and eval share.
type scoring struct {
	reader
	hardware
	rounds string
	strict bool
}

func (s *scoring) addFlags(cmd *cobra.Command) {
	addRoundsFlag(cmd, &s.rounds)
	cmd.Flags().BoolVar(&s.strict, "strict", false, "fail on a category or class that training never saw, rather than warn")
	s.hardware.addFlags(cmd)
	cmd.Flags().Var(&s.memoryLimit, "memory-limit", "on a GPU, take at most a `SIZE` of its memory, such as 512MiB")
	s.reader.addFlags(cmd)
}

func addRoundsFlag(cmd *cobra.Command, rounds *string) {
	cmd.Flags().StringVarP(rounds, "rounds", "n", "best", "the rounds to use: best (all, unless training stopped early), all or a count `N`")
	offer(cmd, "rounds", "best", "all")
}

// loadWithRounds loads a model, and reads --rounds for it.
func loadWithRounds(path, text string) (m *model.Model, rounds int, err error) {
	switch text {
	case "best":
	case "all":
		rounds = model.AllRounds
	default:
		rounds, err = strconv.Atoi(text)
		if err != nil || rounds < 1 {
			return nil, 0, usagef("--rounds must be best, all or a count of 1 or more, not %q", text)
		}
	}
	m, err = loadModel(path)
	if err != nil {
		return nil, 0, err
	}
	_, err = m.TreeCount(rounds)
	return m, rounds, err
}

// start loads the model and opens the device, which the caller closes.
func (s *scoring) start(path string) (*model.Model, model.PredictOptions, error) {
	m, rounds, err := loadWithRounds(path, s.rounds)
	if err == nil {
		err = s.open()
	}
	s.table.Threads = s.threads
	return m, model.PredictOptions{Rounds: rounds, Threads: s.threads}, err
}

// reportUnseen runs before any result is written.
func (s *scoring) reportUnseen(m *model.Model, ds *data.Dataset, path string) error {
	_, unseen, err := model.Align(m.Features, ds)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, warning := range m.Review(ds) {
		s.con.warn(path + ": " + fault.Command.Word(warning))
	}
	for _, report := range unseen {
		if s.strict {
			return fmt.Errorf("%s: %w", path, report.Err())
		}
		s.con.warn(fmt.Sprintf("%s: %s; it counts as missing (--strict makes this an error)", path, fault.Command.Word(report.Err())))
	}
	return nil
}

type prediction struct {
	scoring
	kind, out string
	keep      []string
	// unused holds the columns of labels.
	unused []string
	// appendKept adds the cells of --keep to a line.
	appendKept func(line []byte, row int) []byte
}

func predictCommand(con *console) *cobra.Command {
	p := &prediction{}
	p.con = con
	cmd := &cobra.Command{
		Use:   "predict MODEL FILE [flags]",
		Short: "Predict, or explain with SHAP values",
		Long: `Run a model of Coppice, XGBoost, LightGBM or CatBoost on the rows of a file, or of standard
input for "-".

It prints CSV: a header, then one row for each input row, in the same order. Columns are
matched by name, and others are ignored. --output chooses what a row holds:

  value          the prediction, such as a probability: a column for each class or target
  class          the name of the likeliest class, or the one that the model's threshold gives
  text           the prediction as the label was written, such as a date, a percentage, or true
  margin         the sum of the trees, before a link such as the sigmoid
  leaf           the node that the row reaches in each tree
  contribs       SHAP values: for each output, a column for each feature and one for the bias
  interactions   SHAP interaction values: a column for each pair of those`,
		Example: `  coppice predict loans.json applications.csv > risk.csv
  coppice predict loans.json applications.csv --keep id --output class
  coppice predict loans.json applications.csv --output contribs -o reasons.csv
  head -n 20 applications.csv | coppice predict loans.json - --rounds 50`,
		Args: arguments("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return p.run(cmd.OutOrStdout(), args[0], args[1]) },
	}
	cmd.Flags().StringVar(&p.kind, "output", "value", "the `KIND` of result, as above")
	cmd.Flags().StringVarP(&p.out, "out", "o", "", "write to a `FILE` rather than to standard output")
	cmd.Flags().StringSliceVar(&p.keep, "keep", nil, "`COLUMNS` of the file, such as ids, to write before the results")
	cmd.Flags().StringArrayVarP(&p.unused, "label", "l", nil, "a `COLUMN` of labels, which is left out")
	offer(cmd, "output", "value", "class", "text", "margin", "leaf", "contribs", "interactions")
	p.addFlags(cmd)
	return cmd
}

func (p *prediction) run(stdout io.Writer, modelPath, path string) error {
	kind, known := outputKinds[p.kind]
	if !known {
		return usagef("--output must be value, class, text, margin, leaf, contribs or interactions, not %q; -o names a file", p.kind)
	}
	if err := cmp.Or(p.checkKeep(path), checkCSVOutput(p.out, modelPath, path)); err != nil {
		return err
	}
	m, opts, err := p.start(modelPath)
	if err != nil {
		return err
	}
	defer p.close(p.con)
	opts.Output = kind
	header, err := m.ColumnNames(opts)
	if err != nil {
		return err
	}
	batchRows := max(batchValues/max(len(header), 1), 1)
	appendRow := numberAppender(kind)
	if p.kind == "class" {
		classes, err := classifierOf(m, "--output class")
		if err != nil {
			return err
		}
		header, appendRow = []string{"class"}, classes.appender()
	}
	labelKind := table.PredictedKind(m)
	if written := scores.ClassNames(m); p.kind == "text" && written != nil {
		header, appendRow = []string{"class"}, (&classifier{written, m.Class}).appender()
	} else if p.kind == "text" {
		appendRow = textAppender(labelKind)
	} else if unit := numbersOfKind[labelKind]; p.kind == "value" && unit != "" {
		p.con.note("The predictions are %s; --output text writes them as %s", unit, labelKind.Plural())
	}
	p.table.Ignore = append(p.table.Ignore, p.unused...)
	ds, err := p.read(path, shapeOfModel(m))
	if err != nil {
		return err
	}
	if err := p.reportUnseen(m, ds, path); err != nil {
		return err
	}
	p.appendKept, err = p.readKept(path, ds.Rows())
	if err != nil {
		return err
	}
	if p.kind == "value" && len(m.Classes) == 2 && task.Of(m.Objective.Name).Link == task.Sigmoid {
		p.con.note("The prediction is the probability of %q", m.Classes[1])
	}
	sorted := m.Outputs() > 1 && task.Of(m.Objective.Name).ModelLink(m.Attributes).Sorts()
	if sorted && kind != model.Value && kind != model.Leaf {
		p.con.say("Predictions are sorted within a row, and margins and SHAP values are not: " +
			"where quantiles cross, an output's SHAP values add up to the prediction in another column")
	}
	return writeResult(stdout, p.out, func(w io.Writer) error {
		err := writeCSVRow(w, slices.Concat(p.keep, header)...)
		for first := 0; first < ds.Rows() && err == nil; first += batchRows {
			err = p.writeBatch(w, m, ds, first, min(batchRows, ds.Rows()-first), opts, appendRow)
		}
		return err
	})
}

// appender adds the cells of one row of results to a line.
type appender func(line []byte, results []float32) []byte

func (p *prediction) writeBatch(w io.Writer, m *model.Model, ds *data.Dataset, first, count int, opts model.PredictOptions, appendRow appender) (err error) {
	if count < ds.Rows() {
		rows := make([]int, count)
		for i := range rows {
			rows[i] = first + i
		}
		ds, err = ds.Subset(rows)
		if err != nil {
			return err
		}
	}
	results, err := p.predict(m, ds, opts)
	if err != nil {
		return err
	}
	var line []byte
	for row := 0; row < count && err == nil; row++ {
		line = append(appendRow(p.appendKept(line[:0], first+row), results.Row(row)), '\n')
		_, err = w.Write(line)
	}
	return err
}

func numberAppender(kind model.Output) appender {
	format := byte('g')
	if kind == model.Leaf {
		format = 'f'
	}
	return func(line []byte, results []float32) []byte {
		for i, value := range results {
			if i > 0 {
				line = append(line, ',')
			}
			line = strconv.AppendFloat(line, float64(value), format, -1, 32)
		}
		return line
	}
}

// numbersOfKind says what the predictions of such a label are. They stay numbers by default, for the scripts that read them.
var numbersOfKind = map[quantity.Kind]string{
	quantity.Date: "days since 30 December 1899", quantity.Time: "fractions of a day",
	quantity.Duration: "nanoseconds", quantity.Percentage: "shares of 1",
}

func textAppender(kind quantity.Kind) appender {
	return func(line []byte, results []float32) []byte {
		for i, value := range results {
			if i > 0 {
				line = append(line, ',')
			}
			line = append(line, quantity.Format(kind, value)...)
		}
		return line
	}
}

// A classifier turns a row's values into its likeliest class.
type classifier struct {
	names []string
	pick  func(values []float32) int
}

// classifierOf keeps 0 and 1 for a boolean label, for the scripts that read them.
func classifierOf(m *model.Model, flag string) (*classifier, error) {
	objective := task.Of(m.Objective.Name)
	names := objective.ClassNames(m.Outputs(), m.Classes)
	switch {
	case names != nil:
	case m.Outputs() > 1:
		return nil, fmt.Errorf("%s needs a model with one label, and this has several outputs", flag)
	case len(m.Classes) == 2:
		// A custom objective learned two classes, and the model is stored as a regression.
		names = m.Classes
	default:
		return nil, fmt.Errorf("%s needs a classifier, and the objective of this model is %s", flag, m.Objective.Name)
	}
	return &classifier{names, m.Class}, nil
}

func (c *classifier) appender() appender {
	escaped := make([]string, len(c.names))
	for class, name := range c.names {
		escaped[class] = csvtext.Quote(name)
	}
	return func(line []byte, values []float32) []byte { return append(line, escaped[c.pick(values)]...) }
}
