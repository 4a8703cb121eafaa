// Viewer measures exported pages in headless Chromium, against the targets of docs/viewer.md:
//
//	go run ./bench/viewer [-runs N] [-chromium PATH] [-training] [-page FILE]
//
// It trains its own models on seeded random rows, and exits with status 1 if a target is missed.
// With -page it times that page instead, whose first feature must be a number.
package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/testing/chrome"
	"github.com/coppice-ml/coppice/wasm"
)

// workload is a model, and its targets in milliseconds, where it has any.
type workload struct {
	rows, depth, rounds int
	// copies repeats the trained trees, which is quicker than training more and no easier to show.
	copies  int
	targets map[string]float64
}

var workloads = []workload{
	{rows: 50_000, depth: 6, rounds: 500, copies: 1, targets: map[string]float64{"open": 1000, "prediction": 50, "shap": 300}},
	{rows: 50_000, depth: 10, rounds: 250, copies: 20, targets: map[string]float64{"open": 5000, "next tree": 200, "longest freeze": 200}},
}

// pageBudget is the most bytes that a page may add to its gzipped model file.
const pageBudget = 2_000_000

func main() {
	runs := flag.Int("runs", 5, "times to open each page; the median is reported")
	chromium := flag.String("chromium", "chromium", "the browser to run")
	onlyTraining := flag.Bool("training", false, "measure only training in the page")
	onlyPage := flag.String("page", "", "measure only this exported page")
	flag.Parse()
	if *onlyTraining {
		workloads = nil
	}
	if err := run(*chromium, *onlyPage, max(*runs, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "viewer benchmark:", err)
		os.Exit(1)
	}
}

func run(chromium, onlyPage string, runs int) error {
	dir, err := os.MkdirTemp("", "coppice-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var missed bool
	report := func(name string, value, target float64, unit string) {
		verdict := ""
		if target > 0 {
			verdict = fmt.Sprintf("target %.0f: met", target)
		}
		if target > 0 && value > target {
			verdict, missed = fmt.Sprintf("target %.0f: MISSED", target), true
		}
		fmt.Printf("  %-22s %9.0f %-3s %s\n", name, value, unit, verdict)
	}
	timePage := func(page, script string, names []string, targets map[string]float64) error {
		times := map[string][]float64{}
		for range runs {
			if err := measure(chromium, page, script, times); err != nil {
				return err
			}
		}
		for _, name := range names {
			slices.Sort(times[name])
			report(name, times[name][len(times[name])/2], targets[name], "ms")
		}
		return nil
	}
	if onlyPage != "" {
		page, err := filepath.Abs(onlyPage)
		if err != nil {
			return err
		}
		return timePage(page, script, measures, nil)
	}
	page, err := exportTrainer(dir, 10_000)
	if err != nil {
		return err
	}
	if err := timePage(page, trainingScript, []string{"training", "longest freeze"}, trainingTargets); err != nil {
		return err
	}
	for _, w := range workloads {
		page := filepath.Join(dir, "page.html")
		pageSize, modelSize, err := w.export(page)
		if err != nil {
			return err
		}
		report("page", float64(pageSize)/1000, float64(pageBudget+modelSize)/1000, "kB")
		if err := timePage(page, script, measures, w.targets); err != nil {
			return err
		}
	}
	if missed {
		return errors.New("a target was missed")
	}
	return nil
}

// export writes the page, and returns its size and that of the model's gzipped UBJSON file.
func (w workload) export(path string) (pageSize, modelSize int, err error) {
	rows := randomRows(w.rows)
	var params booster.Params
	if err := errors.Join(params.Set("max_depth", fmt.Sprint(w.depth)), params.Set("eta", "0.03")); err != nil {
		return 0, 0, err
	}
	result, err := booster.Train(context.Background(), rows, params, booster.Options{Rounds: w.rounds})
	if err != nil {
		return 0, 0, err
	}
	trained := result.Model
	m := &model.Model{Objective: trained.Objective, Features: trained.Features, BaseScore: trained.BaseScore, Trees: slices.Repeat(trained.Trees, w.copies)}
	nodes := 0
	for i, tree := range m.Trees {
		m.RoundEnds, nodes = append(m.RoundEnds, i+1), nodes+len(tree.Nodes)
	}
	fmt.Printf("%d trees of depth %d, %d nodes\n", len(m.Trees), w.depth, nodes)
	var page, file bytes.Buffer
	zipper := gzip.NewWriter(&file)
	err = errors.Join(wasm.Write(&page, m, wasm.Options{Data: rows}), m.Write(zipper, model.UBJSON), zipper.Close())
	return page.Len(), file.Len(), errors.Join(err, os.WriteFile(path, page.Bytes(), 0o600))
}

// randomRows has a noisy label in which all features interact, so that trees grow bushy.
func randomRows(rows int) *data.Dataset {
	const features = 20
	random := rand.New(rand.NewPCG(1, 2))
	x := &data.Dense{Rows: rows, Cols: features}
	d := &data.Dataset{X: x}
	for range rows {
		label, previous := 0.3*random.NormFloat64(), 1.0
		for range features {
			value := random.Float64()*2 - 1
			label, previous = label+math.Sin(2*value)*(0.5+previous), value
			x.Values = append(x.Values, float32(value))
		}
		d.Label = append(d.Label, float32(label))
	}
	return d
}

// measure opens the page in a new browser, and adds what it takes to times.
func measure(chromium, page, script string, times map[string][]float64) error {
	tab, err := chrome.Start(chromium)
	if err != nil {
		return err
	}
	defer tab.Close()
	if err := tab.Open(page, ""); err != nil {
		return err
	}
	taken, err := chrome.Eval[map[string][]float64](tab, script)
	for name, values := range taken {
		times[name] = append(times[name], values...)
	}
	if problems := tab.Problems(); len(problems) > 0 {
		return fmt.Errorf("the page had problems: %q", problems)
	}
	return err
}
