package model

import (
	"errors"
	"fmt"
	"runtime"
	"strconv"

	"github.com/coppice-ml/coppice/internal/parallel"
)

// Output is a kind of result of prediction.
type Output int

// The outputs, each with the columns that it gives a row.
const (
	// Value is the prediction, such as a probability: one column for each output of the model.
	// multi:softmax has a single one, with the index of the class.
	Value Output = iota
	// Margin is the base margin plus the leaves: one column for each output.
	Margin
	// Leaf is the index of the node that the row reaches: one column for each tree.
	Leaf
	// Contribs is SHAP values, which add up to the margin: for each output in turn, one column for
	// each feature and a last one for the bias.
	Contribs
	// Interactions is SHAP interaction values: for each output in turn, a symmetric matrix with a
	// row and a column for each feature and the bias. Its rows add up to Contribs.
	Interactions
)

// PredictOptions adjusts prediction. The zero value gives predictions from the best rounds.
type PredictOptions struct {
	Output Output
	// Rounds is how many rounds to use, or AllRounds. 0 means BestRounds if the model stopped
	// early, and otherwise all.
	Rounds int
	// Threads limits the cores to use; 0 means all. It never changes the result.
	Threads int
	// Strict makes an unseen category an error.
	Strict bool
}

// Predictions holds the same number of values for each row. [Model.ColumnNames] names them.
type Predictions struct {
	Rows, Cols int
	// Values lies row after row.
	Values []float32
	// Unseen reports the categories that were taken as missing because the model lacks them.
	Unseen []Unseen
}

// Row returns the part of Values that belongs to a row.
func (p *Predictions) Row(row int) []float32 { return p.Values[row*p.Cols : (row+1)*p.Cols] }

// maxResultValues bounds the result of one call, at 16 GiB.
const maxResultValues = min(1<<32, 1<<(strconv.IntSize-3))

// job is a checked request for predictions.
type job struct {
	*predictor
	output      Output
	trees, cols int
}

func (m *Model) newJob(opts PredictOptions, rows int) (job, error) {
	p, err := m.predictor()
	if err != nil {
		return job{}, err
	}
	j := job{predictor: p, output: opts.Output, cols: m.Outputs()}
	if j.trees, err = m.TreeCount(opts.Rounds); err != nil {
		return j, err
	}
	cols, side := float64(j.cols), float64(len(m.Features)+1)
	switch opts.Output {
	case Value:
		if p.link == linkArgmax {
			cols = 1
		}
	case Margin:
	case Leaf:
		cols = float64(j.trees)
	case Contribs:
		cols *= side
	case Interactions:
		cols *= side * side
	default:
		return j, fmt.Errorf("unknown kind of output %d", opts.Output)
	}
	if cols*float64(max(rows, 1)) > maxResultValues {
		return j, fmt.Errorf("%d rows of %.0f values are more than the limit of %d values in one call", rows, cols, maxResultValues)
	}
	j.cols = int(cols)
	if opts.Output >= Contribs {
		err = p.checkCovers(j.trees)
	}
	return j, err
}

// Predict runs the rows of a table, such as a *data.Dataset, through the model. Its columns are
// matched as [Align] describes.
func (m *Model) Predict(t Table, opts PredictOptions) (*Predictions, error) {
	matrix, unseen, err := m.align(t, opts)
	if err != nil {
		return nil, err
	}
	rows, _ := matrix.Dims()
	j, err := m.newJob(opts, rows)
	if err != nil {
		return nil, err
	}
	result := &Predictions{Rows: rows, Cols: j.cols, Values: make([]float32, rows*j.cols), Unseen: unseen}
	j.run(matrix, t.StartMargins(), opts.Threads, result.Values)
	return result, nil
}

// align is Align with the checks that prediction adds.
func (m *Model) align(t Table, opts PredictOptions) (Matrix, []Unseen, error) {
	if opts.Threads < 0 {
		return nil, nil, fmt.Errorf("cannot use %d threads", opts.Threads)
	}
	matrix, unseen, err := Align(m.Features, t)
	if err != nil {
		return nil, nil, err
	}
	if opts.Strict && len(unseen) > 0 {
		return nil, nil, errors.New(unseen[0].String())
	}
	rows, _ := matrix.Dims()
	if count := len(t.StartMargins()); count > 0 && count != rows*m.Outputs() {
		return nil, nil, fmt.Errorf("the data has %d base margins, but %d rows of %d outputs need %d", count, rows, m.Outputs(), rows*m.Outputs())
	}
	return matrix, unseen, nil
}

// PredictRow appends the results for one row to dst. The row has one value for each feature, in
// the model's order and category codes. Values, margins and leaves take no allocation if dst has
// room for them.
func (m *Model) PredictRow(dst, row []float32, opts PredictOptions) ([]float32, error) {
	j, err := m.newJob(opts, 1)
	if err != nil {
		return dst, err
	}
	if len(row) != len(m.Features) {
		return dst, fmt.Errorf("the row has %d values, but the model has %d features", len(row), len(m.Features))
	}
	switch opts.Output {
	case Value:
		return j.scoreRow(dst, row, j.trees, j.link), nil
	case Margin:
		return j.scoreRow(dst, row, j.trees, linkIdentity), nil
	case Leaf:
		for i := range j.trees {
			dst = append(dst, float32(m.Trees[i].Leaf(row)))
		}
		return dst, nil
	default:
		// The copies keep the caller's slices from escaping to the heap in the cases above.
		out := make([]float32, j.cols)
		j.run(singleRow(append([]float32(nil), row...)), nil, 1, out)
		return append(dst, out...), nil
	}
}

type singleRow []float32

func (r singleRow) Dims() (rows, cols int) { return 1, len(r) }

func (r singleRow) ReadRows(_, _ int, _ []float32) []float32 { return r }

// blockFunc computes the results of rows from their starting margins, which it may change.
type blockFunc func(first, rows int, margins, out []float32)

// run cuts the rows into blocks and spreads those over workers.
func (j job) run(matrix Matrix, start []float32, threads int, out []float32) {
	rows, _ := matrix.Dims()
	if rows == 0 {
		return
	}
	if threads == 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	size := min(rows, j.blockRows())
	if j.output >= Contribs {
		size = min(j.explainRows(j.output == Interactions), (rows+threads-1)/threads)
	}
	// Small jobs are done before a second thread has woken.
	const minStepsPerThread = 1 << 14
	if j.output < Contribs {
		threads = int(min(int64(threads), 1+int64(rows)*int64(j.trees)/minStepsPerThread))
	}
	pool := parallel.NewPool(min(threads, (rows+size-1)/size))
	defer pool.Close()
	outputs := len(j.base)
	workers, margins := make([]blockFunc, pool.Threads()), make([][]float32, pool.Threads())
	pool.Ranges(rows, size, func(worker, from, to int) {
		if workers[worker] == nil {
			workers[worker], margins[worker] = j.newWorker(matrix, size), make([]float32, size*outputs)
		}
		begin := margins[worker][:(to-from)*outputs]
		if len(start) > 0 {
			copy(begin, start[from*outputs:])
		} else {
			for at := 0; at < len(begin); at += outputs {
				copy(begin[at:], j.base)
			}
		}
		workers[worker](from, to-from, begin, out[from*j.cols:to*j.cols])
	})
}

func (j job) newWorker(matrix Matrix, capacity int) blockFunc {
	if j.output >= Contribs {
		e := j.newExplainer(capacity, j.output == Interactions)
		return func(first, rows int, margins, out []float32) {
			e.block.load(matrix, first, rows)
			e.explain(j.trees, margins, out)
		}
	}
	s := j.newBlockScorer(capacity)
	return func(first, rows int, margins, out []float32) {
		s.block.load(matrix, first, rows)
		if j.output == Leaf {
			s.leafIDs(j.trees, out)
			return
		}
		if s.addMargins(j.trees, margins); j.output == Value {
			margins = j.link.apply(margins, len(j.base))
		}
		copy(out, margins)
	}
}

// ColumnNames returns a header for the columns that prediction gives with these options.
func (m *Model) ColumnNames(opts PredictOptions) ([]string, error) {
	j, err := m.newJob(opts, 1)
	if err != nil {
		return nil, err
	}
	names := make([]string, j.cols)
	side := len(m.Features) + 1
	term := func(i int) string {
		if i == len(m.Features) {
			return "bias"
		}
		return m.FeatureName(i)
	}
	for i := range names {
		output := i
		switch opts.Output {
		case Leaf:
			names[i] = "tree_" + strconv.Itoa(i)
			continue
		case Value:
			if names[i] = "prediction"; j.link == linkArgmax {
				continue
			}
		case Margin:
			names[i] = "margin"
		case Contribs:
			names[i], output = term(i%side), i/side
		case Interactions:
			names[i], output = term(i/side%side)+"*"+term(i%side), i/side/side
		}
		if m.Outputs() > 1 {
			names[i] += ":" + m.OutputName(output)
		}
	}
	return names, nil
}

// OutputName names an output after its class, its quantile or expectile, or else its index.
func (m *Model) OutputName(output int) string {
	spec := objectives[m.Objective.Name]
	if spec.link.isMulticlass() && len(m.Classes) == m.Outputs() {
		return m.Classes[output]
	}
	if spec.link == linkQuantiles || spec.link == linkExpectiles {
		if alphas := splitList(m.Objective.Params[spec.settings[0].name], m.Outputs()); len(alphas) == m.Outputs() {
			if alpha, err := strconv.ParseFloat(alphas[output], 32); err == nil {
				return formatNumber(float32(alpha))
			}
		}
	}
	return strconv.Itoa(output)
}
