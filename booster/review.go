package booster

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/formula/lossmath"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/team"
)

const (
	// A split must gain 1e-6, and under a squared loss a gain is in the square of the label's unit.
	// Labels within tinyRange of each other, or typically below tinyLabel, lose splits to that.
	tinyRange = 0.005
	tinyLabel = 1e-4
	// Values that are 2^hugeBits times the typical one leave the others few bits of the integer gradients.
	hugeBits = 20
	// mostNamed is how many columns a warning lists.
	mostNamed = 8
)

func (r *run) warn(warning error) { r.warnings = append(r.warnings, warning) }

// warnAll is warn for what every worker finds.
func (r *run) warnAll(warning error) { r.warn(fault.Mark(fault.ErrAllWorkers, warning)) }

// review warns of what trains without an error, but not as the user is likely to expect. guessed says
// that the label chose the objective.
func (r *run) review(train *data.Dataset, guessed bool) {
	objective := task.Of(r.params.Objective)
	var found []error
	if objective.Kind == task.Multiclass && slices.ContainsFunc(sortedKeys(r.params.MonotoneConstraints), r.params.constrains) {
		found = append(found, errors.New("with more than two classes, monotone_constraints hold for each class's margin but not for its "+
			"probability, since probabilities add up to 1; for ordered classes, train a regression or one binary model for each step"))
	}
	found = append(found, r.reviewNames())
	if r.opts.Objective == nil && objective.Kind == task.Regression {
		for target := range r.whole.Labels {
			found = append(found, r.reviewLabel(measure(r.team, train.Label, target, r.whole.Labels), guessed))
		}
	}
	// Ranking scales its weights itself.
	if r.opts.Objective == nil && objective.Kind != task.Ranking {
		found = append(found, r.reviewWeights(measure(r.team, train.Weight, 0, 1)))
	}
	for _, warning := range found {
		if warning != nil {
			r.warnAll(warning)
		}
	}
}

func (p *Params) constrains(feature string) bool { return p.MonotoneConstraints[feature] != 0 }

func (r *run) reviewNames() error {
	var refused []string
	for _, feature := range r.model.Features {
		if strings.ContainsAny(feature.Name, "[]<") {
			refused = append(refused, fault.Quote(feature.Name))
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return fmt.Errorf("XGBoost refuses a column named %s, because of [, ] or <; Coppice keeps the name, "+
		"but to score the model in XGBoost, write _ for those signs", spell.ShortList(refused, mostNamed, "or"))
}

func (r *run) reviewLabel(label sizes, guessed bool) error {
	objective := task.Of(r.params.Objective)
	if guessed && label.twoValued && r.whole.Labels == 1 {
		switch [2]float32{label.least, label.greatest} {
		case [2]float32{-1, 1}:
			return errors.New("every label is -1 or 1, which was taken for a quantity; for two classes, set objective=binary:logistic")
		case [2]float32{1, 2}:
			return fault.New("every label is 1 or 2, which was taken for a quantity; for two classes, number them 0 and 1").
				Advise("or add the label to %s", fault.Option("TableOptions.Categorical"))
		}
	}
	// The gradients of the other losses, such as the absolute one, do not grow with the label.
	grows := slices.Contains([]string{"rmse", "expectile", "poisson-nloglik", "tweedie-nloglik"}, objective.Metric)
	shrinks := grows || slices.Contains([]string{"rmsle", "mphe"}, objective.Metric)
	spread := float64(label.greatest) - float64(label.least)
	switch {
	case grows && label.huge > 0:
		return fmt.Errorf("%s of the labels reach %.3g, while a typical one is near %.1g, so the fit of the others loses its precision; "+
			"correct or remove those rows, or predict the label's logarithm", spell.Whole(label.huge), label.largest(), label.typical)
	case shrinks && spread > 0 && (spread < tinyRange || label.typical < tinyLabel):
		size := min(spread, label.typical)
		return fmt.Errorf("the labels are tiny, or differ little (about %.1g), and a split must gain at least 1e-06, so the trees stop short; "+
			"scale the label, say by %.0e, and the predictions back", size, math.Pow(10, -math.Floor(math.Log10(size))))
	}
	return nil
}

func (r *run) reviewWeights(weight sizes) error {
	if weight.nonzero == 0 {
		return nil
	}
	mean := weight.total / float64(weight.nonzero)
	// Both parameters are in the unit of the weights, and their defaults assume a weight of 1.
	brake := max(*r.params.MinChildWeight, *r.params.Lambda)
	brakesHard := mean < brake/100 || mean < brake/10 && weight.total < 1000*brake
	switch {
	case weight.huge > 0:
		return fmt.Errorf("%s of the weights reach %.3g, while a typical one is near %.1g, so the other rows hardly count; correct or cap them",
			spell.Whole(weight.huge), weight.largest(), weight.typical)
	case mean < tinyLabel || mean < 0.1 && brakesHard:
		return fmt.Errorf("the weights are tiny, %.3g on average, and min_child_weight, lambda and the least gain count in weights, "+
			"so the trees stop short; scale the weights to a mean of 1", mean)
	}
	return nil
}

// sizes describes the values of all workers.
type sizes struct {
	least, greatest float32
	total           float64
	// typical is the median of the sizes that are not zero, to a power of two. huge counts those far above it.
	typical       float64
	nonzero, huge int
	// twoValued says that there is no value between least and greatest.
	twoValued bool
}

func (s sizes) largest() float32 { return max(-s.least, s.greatest) }

// measure looks at every stride-th value from first on.
func measure(t *team.Team, values []float32, first, stride int) (s sizes) {
	const exponents, bias = 256, 127
	var sum lossmath.Sum
	byExponent := make([]int64, exponents)
	least, greatest := float32(math.MaxFloat32), float32(-math.MaxFloat32)
	for at := first; at < len(values); at += stride {
		value := values[at]
		least, greatest = min(least, value), max(greatest, value)
		sum.Add(value)
		if value != 0 {
			byExponent[math.Float32bits(value)>>23%exponents]++
		}
	}
	t.Sum(byExponent)
	t.Sum(sum.Buckets[:])
	s.least, s.greatest, s.total = -greatestOf(t, -least), greatestOf(t, greatest), sum.Total()
	between := 0
	for at := first; at < len(values) && between == 0; at += stride {
		if values[at] != s.least && values[at] != s.greatest {
			between = 1
		}
	}
	s.twoValued = t.One(between, collective.Max) == 0

	for _, count := range byExponent {
		s.nonzero += int(count)
	}
	median := 0
	for below := byExponent[0]; 2*below < int64(s.nonzero); below += byExponent[median] {
		median++
	}
	s.typical = math.Ldexp(1.5, median-bias)
	for _, count := range byExponent[min(median+hugeBits, exponents):] {
		s.huge += int(count)
	}
	return s
}

// greatestOf returns the greatest of all workers' values.
func greatestOf(t *team.Team, own float32) float32 {
	// The bits of a float's size sort as the size does.
	key := []int64{int64(math.Float32bits(lossmath.Abs32(own)))}
	if own < 0 {
		key[0] = -key[0]
	}
	t.Reduce(key, collective.Max)
	if key[0] < 0 {
		return -math.Float32frombits(uint32(-key[0]))
	}
	return math.Float32frombits(uint32(key[0]))
}
