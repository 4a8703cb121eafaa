package scores

import (
	"cmp"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/internal/formula/fmath"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/text/spell"
)

// Score is one measure of a model. Its values are NaN where it is undefined, as AUC is on one class.
type Score struct {
	// Name is for programs, and Title for people.
	Name, Title string
	Value       float64
	// Constant is the score of the best prediction that is the same for all these rows.
	Constant float64
	// Better is 1 if higher is better, -1 if lower is, and 0 if the score has a target.
	Better int
}

const (
	lower, target, higher = -1, 0, 1
	// LiftShare is the share of the rows, from the top, whose lift is reported.
	LiftShare = 0.1
	// leastProbability keeps the log loss finite, as in training.
	leastProbability = 1e-16
)

// Scores returns the scores that suit the model. The first is its loss.
func (r *Rows) Scores() []Score {
	switch {
	case r.Levels != nil:
		return r.quantileScores()
	case r.Classes == nil:
		return r.Errors(0)
	case len(r.Classes) == 2:
		return r.binaryScores()
	}
	return r.multiclassScores()
}

// Errors returns the scores of one output as a prediction of a number.
func (r *Rows) Errors(output int) []Score {
	residual := func(row int) float64 { return r.residual(row, output) }
	centre, median := r.MeanLabel(), Quantile(r.Labels, r.Weights, 0.5)
	squares := r.meanSquare(output)
	variance := r.mean(func(row int) float64 { return square(r.Labels[row] - centre) })
	explained := Score{"r2", "R²", 1 - squares/variance, 0, higher}
	if Quantile(r.Labels, r.Weights, 0) == Quantile(r.Labels, r.Weights, 1) {
		explained.Value, explained.Constant = math.NaN(), math.NaN()
	}
	return []Score{
		{"rmse", "RMSE", math.Sqrt(squares), math.Sqrt(variance), lower},
		{
			"mae", "MAE", r.mean(func(row int) float64 { return math.Abs(residual(row)) }),
			r.mean(func(row int) float64 { return math.Abs(r.Labels[row] - median) }), lower,
		},
		explained,
		{"bias", "bias", -r.mean(residual), 0, target},
	}
}

func (r *Rows) residual(row, output int) float64 { return r.Labels[row] - float64(r.Row(row)[output]) }

func (r *Rows) meanSquare(output int) float64 {
	return r.mean(func(row int) float64 { return square(r.residual(row, output)) })
}

// MeanLabel is the weighted mean of the labels.
func (r *Rows) MeanLabel() float64 { return r.mean(func(row int) float64 { return r.Labels[row] }) }

// Loss is the first of [Rows.Scores] alone, which takes no sorting. Without probabilities, a classifier has none.
func (r *Rows) Loss() (name string, value float64) {
	switch {
	case r.Levels != nil:
		return "quantile", r.mean(func(row int) float64 { return r.pinball(r.Row(row), r.Labels[row]) })
	case r.Classes == nil:
		return "rmse", math.Sqrt(r.meanSquare(0))
	case r.hasProbabilities:
		return "logloss", r.mean(r.logLoss)
	}
	return "", math.NaN()
}

func square(x float64) float64 { return float64(x * x) }

// Quantile is the least value at or below which lies a share of the weight. It is NaN without any weight.
func Quantile(values, weights []float64, share float64) float64 {
	type entry struct{ value, weight float64 }
	entries, total := make([]entry, 0, len(values)), 0.0
	for row, weight := range weights {
		if weight > 0 {
			entries, total = append(entries, entry{values[row], weight}), total+weight
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.value, b.value) })
	// The slack lets a share such as 19/20 end on the row that it means.
	wanted, below, found := share*total*(1-1e-12), 0.0, math.NaN()
	for _, e := range entries {
		below, found = below+e.weight, e.value
		if below >= wanted {
			break
		}
	}
	return found
}

// Promised is the share of labels that belongs between the outer quantiles, or at or below a single one.
func (r *Rows) Promised() float64 {
	if r.Outputs == 1 {
		return r.Levels[0]
	}
	return r.Levels[r.Outputs-1] - r.Levels[0]
}

// Covers reports whether a row's label is where [Rows.Promised] says.
func (r *Rows) Covers(row int) bool { return covers(r.Row(row), r.Labels[row]) }

func covers(quantiles []float32, label float64) bool {
	if len(quantiles) == 1 {
		return label <= float64(quantiles[0])
	}
	return label >= float64(slices.Min(quantiles)) && label <= float64(slices.Max(quantiles))
}

func (r *Rows) quantileScores() []Score {
	constant := make([]float32, r.Outputs)
	for output, level := range r.Levels {
		constant[output] = float32(Quantile(r.Labels, r.Weights, level))
	}
	score := func(name, title string, better int, of func(quantiles []float32, label float64) float64) Score {
		return Score{
			name, title, r.mean(func(row int) float64 { return of(r.Row(row), r.Labels[row]) }),
			r.mean(func(row int) float64 { return of(constant, r.Labels[row]) }), better,
		}
	}
	scores := []Score{
		score("quantile", "pinball loss", lower, r.pinball),
		score("coverage", "coverage ("+spell.Number(100*r.Promised(), 4)+"% promised)", target,
			func(quantiles []float32, label float64) float64 { return indicator(covers(quantiles, label)) }),
	}
	if r.Outputs > 1 {
		scores = append(scores, score("width", "width of the band", lower, func(quantiles []float32, _ float64) float64 {
			return float64(slices.Max(quantiles)) - float64(slices.Min(quantiles))
		}))
	}
	if median := slices.Index(r.Levels, 0.5); median >= 0 {
		scores = append(scores, r.Errors(median)...)
	}
	return scores
}

func (r *Rows) pinball(quantiles []float32, label float64) float64 {
	sum := 0.0
	for output, level := range r.Levels {
		residual := label - float64(quantiles[output])
		sum += max(level*residual, (level-1)*residual)
	}
	return sum / float64(r.Outputs)
}

// probabilityScores returns the log loss and the Brier score, which for two classes counts one of them.
func (r *Rows) probabilityScores() []Score {
	if !r.hasProbabilities {
		return nil
	}
	total, entropy, impurity := r.total(), 0.0, 1.0
	for _, weight := range r.Confusion().Labelled {
		if weight > 0 {
			entropy, impurity = entropy-float64(weight/total*fmath.Log(weight/total)), impurity-square(weight/total)
		}
	}
	brier := r.mean(func(row int) float64 {
		sum := indicator(int(r.Labels[row]) == len(r.Classes))
		for class := range r.Classes {
			sum += square(r.Probability(row, class) - r.Share(row, class))
		}
		return sum
	})
	if len(r.Classes) == 2 {
		brier, impurity = brier/2, impurity/2
	}
	return []Score{{"logloss", "log loss", r.mean(r.logLoss), entropy, lower}, {"brier", "Brier score", brier, impurity, lower}}
}

// logLoss takes a single probability from its margin, since float32 rounds a sure one to 1.
func (r *Rows) logLoss(row int) float64 {
	surprise := func(probability float64) float64 { return -fmath.Log(max(probability, leastProbability)) }
	label := r.Labels[row]
	switch {
	case r.Outputs == 1:
		margin := float64(r.Margins[row])
		return float64(label*surprise(fmath.Sigmoid(margin))) + float64((1-label)*surprise(fmath.Sigmoid(-margin)))
	case int(label) == len(r.Classes):
		return surprise(0)
	}
	return surprise(r.Probability(row, int(label)))
}

func (r *Rows) total() (total float64) {
	for _, weight := range r.Weights {
		total += weight
	}
	return total
}

func (r *Rows) accuracy(matrix *task.Confusion) Score {
	return Score{"accuracy", "accuracy", matrix.Accuracy(), slices.Max(r.ClassWeights()) / r.total(), higher}
}

// needingClasses takes a score that is undefined only where the rows lack a class, and so is the constant's.
func needingClasses(score Score) Score {
	if math.IsNaN(score.Value) {
		score.Constant = math.NaN()
	}
	return score
}

// binaryScores compares precision, recall and F1 with a constant that flags every row.
func (r *Rows) binaryScores() []Score {
	matrix, sweep := r.Confusion(), r.Sweep(1)
	share := matrix.Labelled[1] / r.total()
	ranking := []Score{
		{"auc", "AUC", sweep.ROC().Area, 0.5, higher},
		{"average_precision", "average precision", sweep.PrecisionRecall().Area, share, higher},
		{"lift", "lift in the top 10%", sweep.LiftAt(LiftShare), 1, higher},
	}
	for i := range ranking {
		ranking[i] = needingClasses(ranking[i])
	}
	decisions := []Score{
		r.accuracy(matrix),
		{"precision", "precision", matrix.Precision(1), share, higher},
		needingClasses(Score{"recall", "recall", matrix.Recall(1), 1, higher}),
		{"f1", "F1", matrix.F1(1), 2 * share / (1 + share), higher},
	}
	if !r.hasProbabilities {
		return slices.Concat(decisions, ranking)
	}
	return slices.Concat(r.probabilityScores(), ranking, decisions)
}

// multiclassScores averages over the classes that are a label or a choice. One that is never chosen has a precision of 0.
func (r *Rows) multiclassScores() []Score {
	matrix := r.Confusion()
	var precision, recall, f1, auc, counted, labelled, ranked float64
	for class, weight := range matrix.Labelled {
		if weight+matrix.Predicted[class] > 0 {
			counted++
		}
		if matrix.Correct[class] > 0 {
			precision, recall, f1 = precision+matrix.Precision(class), recall+matrix.Recall(class), f1+matrix.F1(class)
		}
		if weight > 0 {
			labelled++
		}
		if weight > 0 && class < len(r.Classes) {
			auc, ranked = auc+r.Sweep(class).ROC().Area, ranked+1
		}
	}
	accuracy := r.accuracy(matrix)
	share := accuracy.Constant
	return append(r.probabilityScores(),
		needingClasses(Score{"auc", "mean AUC", auc / ranked, 0.5, higher}),
		accuracy,
		Score{"precision", "mean precision", precision / counted, share / labelled, higher},
		Score{"recall", "mean recall", recall / counted, 1 / labelled, higher},
		Score{"f1", "mean F1", f1 / counted, 2 * share / (1 + share) / labelled, higher},
	)
}
