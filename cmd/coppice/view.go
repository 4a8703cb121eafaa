package main

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/wasm"
)

type viewing struct {
	reader
	page               wasm.Options
	out, rows, history string
	train              bool
}

func viewCommand(con *console) *cobra.Command {
	v := &viewing{}
	v.con = con
	cmd := &cobra.Command{
		Use:   "view [MODEL] -o PAGE.html [flags]",
		Short: "Export a model as one interactive web page",
		Long: `Export a model as one HTML file, in which anyone can explore its trees and ask "what if".

The page needs no server and no network. It reveals the whole model, and the rows of --data.
Without MODEL it is a general viewer, which opens the model files that are dropped on it.
With --train its readers can also train models on their own CSV files, in their browsers.`,
		Example: `  coppice view loans.json -o loans.html
  coppice view loans.json -o loans.html --data test.csv --label bad --title "Loan risk"
  coppice view --train -o train.html`,
		Args: arguments("[MODEL]"),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd.OutOrStdout(), append(args, "")[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&v.out, "out", "o", "", "the `PAGE` to write, ending in .html, or - for standard output")
	flags.StringVar(&v.page.Title, "title", "", "the `TEXT` that heads the page (default: the name of the model)")
	flags.StringVar(&v.rows, "data", "", "a `FILE` of rows to try the model on")
	flags.StringArrayVarP(&v.labels, "label", "l", nil, "the `COLUMN` of --data with the true values, to show how well the model does")
	v.addScoredRowFlags(flags)
	flags.IntVar(&v.page.MaxRows, "max-rows", wasm.DefaultMaxRows, "put at most `N` rows of --data in the page")
	flags.StringVar(&v.history, "history", "", "add the learning curves from a `FILE` that train --history wrote")
	flags.BoolVar(&v.train, "train", false, "let readers train models in the page, which adds about 4 MB")
	v.addFlags(cmd)
	return cmd
}

func (v *viewing) run(stdout io.Writer, modelPath string) (err error) {
	switch {
	case v.out == "":
		return usagef("name the page to write with -o, such as -o model.html")
	case !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(v.out))) && !isBlankOutput(v.out):
		return usagef("-o names the page to write, so it must end in .html, and %s does not", v.out)
	case modelPath == "" && (v.rows != "" || v.history != ""):
		return usagef("--data and --history need a MODEL")
	case v.rows == "" && len(v.labels) > 0:
		return usagef("--label needs --data")
	case v.rows == "" && v.table.Weight+v.table.Group+v.table.LabelUpper != "":
		return usagef("--weight, --group and --label-upper need --data")
	case v.page.MaxRows < 1:
		return usagef("--max-rows must be 1 or more, not %d", v.page.MaxRows)
	}
	if err := checkOutput(v.out, modelPath, v.rows, v.history); err != nil {
		return err
	}
	var m *model.Model
	if modelPath != "" {
		m, err = loadModel(modelPath)
		if err != nil {
			return err
		}
		if !v.flags.Changed("title") {
			v.page.Title = strings.TrimSuffix(filepath.Base(modelPath), filepath.Ext(modelPath))
		}
	}
	if v.rows != "" {
		v.page.Data, err = v.read(v.rows, shapeOfModel(m))
		if err != nil {
			return err
		}
	}
	if err := v.readHistory(); err != nil {
		return err
	}
	if v.train {
		v.page.Trainer = wasm.NewTrainer()
	}
	if err := writeResult(stdout, v.out, func(w io.Writer) error { return wasm.Write(w, m, v.page) }); err != nil {
		return err
	}
	if v.page.Data != nil {
		v.noteRows(task.Of(m.Objective.Name))
	}
	if v.out != "-" {
		v.con.note("Saved %s; open it in any browser", v.out)
	}
	return nil
}

// noteRows says what the page reveals of the rows, and what its scores lack.
func (v *viewing) noteRows(objective task.Objective) {
	rows := v.page.Data
	v.con.note("The page reveals %s of %s", spell.Count(min(rows.Rows(), v.page.MaxRows), "row"), v.rows)
	switch {
	case len(rows.Label) == 0:
		v.con.note("With --label it would also show how well the model does on them")
	case objective.Kind == task.Ranking && rows.Group == nil:
		v.con.note("With --group it would also show how well the model ranks them")
	case objective.Intervals && rows.LabelUpper == nil:
		v.con.note("Without --label-upper, its score takes all times as exact")
	}
}

func (v *viewing) readHistory() error {
	if v.history == "" {
		return nil
	}
	text, err := readFile(v.history)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &v.page.History); err != nil {
		return fmt.Errorf("%s is not a file that train --history wrote: %w", v.history, err)
	}
	if v.page.History == nil || len(v.page.History.Times) == 0 {
		return fmt.Errorf("%s is not a file that train --history wrote", v.history)
	}
	return nil
}
