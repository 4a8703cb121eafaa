package booster

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/table/matrix"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

// newJob describes the run to the engine, and gives a new model its objective and base score.
func (r *run) newJob(sets []*data.Dataset) (*engine.Job, error) {
	p := &r.params
	job := &engine.Job{
		Features: r.model.Features, Rules: p.rules(len(r.model.Features)), Pool: r.pool, Weights: sets[0].Weight,
		Rounds: r.total, MaxBin: *p.MaxBin, MaxDepth: p.depthLimit(), MaxLeaves: *p.MaxLeaves,
		BestFirst: p.GrowPolicy == "lossguide", ParallelTrees: *p.NumParallelTree,
		MemoryLimit: r.opts.MemoryLimit, CacheDir: r.opts.CacheDir, Team: r.team, AllRows: r.whole.Rows,
	}
	job.Rules.FirstRow, job.Rules.Rows = uint64(r.firstRow), int64(r.whole.Rows)
	if err := p.constrain(job); err != nil {
		return nil, err
	}
	if err := r.bindObjective(job, sets[0]); err != nil {
		return nil, err
	}
	if err := r.shapeLeaves(job); err != nil {
		return nil, err
	}
	refit, err := r.newRefit(job)
	if err != nil {
		return nil, err
	}
	job.Refit = refit
	for i, d := range sets {
		set := engine.Set{Name: d.Name, X: d.X}
		if want := d.Rows() * job.Outputs(); r.whole.BaseMargin && len(d.BaseMargin) != want {
			return nil, fault.New("%s: there are %d base margins, but %d rows with %d outputs need %d", fault.Set(d.Name), len(d.BaseMargin), d.Rows(), job.Outputs(), want)
		}
		if len(d.Label) != d.Rows()*r.whole.Labels {
			return nil, fault.New("%s: the rows have %d labels each, but the training rows have %d", fault.Set(d.Name), len(d.Label)/d.Rows(), r.whole.Labels)
		}
		if i > 0 || r.opts.EvalTrain {
			set.Metrics, err = r.bindMetrics(d)
			if err != nil {
				return nil, fault.New("%s: %w", fault.Set(d.Name), err)
			}
		}
		job.Sets = append(job.Sets, set)
	}
	return job, nil
}

func (p *Params) rules(features int) treemath.Rules {
	// Sampling keeps at least one feature. Without the 1e-9, 0.29 of 100 would round down to 28.
	share := func(count int32, part float64) int32 { return max(int32(float64(float64(count)*part)+1e-9), 1) }
	rules := treemath.Rules{
		Lambda: *p.Lambda, Alpha: *p.Alpha, Gamma: *p.Gamma, MinChildWeight: *p.MinChildWeight, MaxDeltaStep: *p.MaxDeltaStep,
		Seed: uint64(*p.Seed), SampleBelow: uint64(*p.Subsample * treemath.AllRows), Features: int32(features),
		OneHotBelow: int32(min(*p.MaxCatToOnehot, math.MaxInt32)), MaxCategories: int32(min(*p.MaxCatThreshold, math.MaxInt32)),
		Bounded: *p.MaxDeltaStep > 0, Symmetric: p.symmetric(), RandomStrength: *p.RandomStrength,
		RandomThresholds: *p.ExtraTrees, ByGradient: p.samplesByGradient(),
		CatSmooth: *p.CatSmooth, MinCatWeight: *p.MinCatWeight, AbsentToNeutral: p.AbsentCategories == "neutral",
	}
	if *p.MinChildRows > 1 {
		rules.MinRows = int32(*p.MinChildRows)
		rules.CountMask = treemath.CountMask(rules.MinRows)
	}
	rules.TreeFeatures = share(rules.Features, *p.ColsampleBytree)
	rules.LevelFeatures = share(rules.TreeFeatures, *p.ColsampleBylevel)
	rules.NodeFeatures = share(rules.LevelFeatures, *p.ColsampleBynode)
	return rules
}

func (p *Params) constrain(job *engine.Job) error {
	monotone, groups, err := p.constraints(job.Features)
	if err != nil {
		return err
	}
	job.Monotone = monotone
	job.Rules.Bounded = job.Rules.Bounded || slices.ContainsFunc(monotone, func(direction int8) bool { return direction != 0 })
	words := (len(groups) + 63) / 64
	job.Rules.GroupWords, job.Groups = int32(words), make([]uint64, words*len(job.Features))
	for number, group := range groups {
		for _, feature := range group {
			job.Groups[feature*words+number/64] |= 1 << (number % 64)
		}
	}
	return nil
}

func (r *run) lossSettings() loss.Settings {
	settings := r.params.lossSettings()
	settings.Team, settings.Pool = r.team, r.pool
	return settings
}

func (r *run) bindObjective(job *engine.Job, train *data.Dataset) (err error) {
	if custom := r.opts.Objective; custom != nil {
		job.Objective, err = loss.NewCustomObjective(custom, r.lossSettings(), train)
	} else {
		job.Objective, err = loss.NewObjective(r.lossSettings(), train)
	}
	if err != nil {
		return err
	}
	m, outputs := r.model, job.Objective.Outputs()
	switch {
	case r.opts.From != nil && m.Outputs() != outputs:
		return fmt.Errorf("the model to continue has %d outputs, but this data and these parameters make %d", m.Outputs(), outputs)
	case r.opts.From != nil:
	case r.params.BaseScore != nil:
		m.BaseScore = slices.Repeat([]float32{float32(*r.params.BaseScore)}, outputs)
	default:
		m.BaseScore = job.Objective.BaseScore(r.pool)
	}
	if err := r.team.Err(); err != nil {
		return err
	}
	m.Objective = job.Objective.Stored()
	job.BaseMargins = m.BaseMargins()
	for output, margin := range job.BaseMargins {
		if !(math.Abs(float64(margin)) <= math.MaxFloat32) {
			return fmt.Errorf("base_score %v is outside the range of objective %s", m.BaseScore[output], m.Objective.Name)
		}
	}
	return nil
}

func (r *run) bindMetrics(d *data.Dataset) ([]loss.Metric, error) {
	var metrics []loss.Metric
	settings := r.lossSettings()
	settings.KnownClasses = r.knownClasses()
	for _, name := range r.params.EvalMetric {
		metric, err := loss.NewMetric(name, settings, d)
		if err != nil {
			return nil, err
		}
		metrics = append(metrics, metric)
	}
	for _, custom := range r.opts.Metrics {
		metric, err := loss.NewCustomMetric(custom.Name, int(custom.Direction), custom.Score, settings, d)
		if err != nil {
			return nil, err
		}
		metrics = append(metrics, metric)
	}
	if len(metrics) == 0 {
		return nil, errors.New("there is no metric to score it with: a custom objective needs eval_metric or Options.Metrics")
	}
	return metrics, nil
}

// setStartMargins gives each set its base margins plus the trees that the model has. With DART the
// trainer adds all but the fixed rounds itself, since it must be able to leave some out.
func (r *run) setStartMargins(job *engine.Job, sets []*data.Dataset) error {
	r.marginsStale = r.params.Booster == "dart" && len(r.model.Trees) > 0
	added := r.model
	if r.marginsStale {
		added, _ = r.model.Slice(0, r.fixedRounds) // only a range outside the model fails
	}
	for i, d := range sets {
		byRow := d.BaseMargin
		if len(added.Trees) > 0 && d.Rows() > 0 {
			// Predict with a copy: a model must not change after it has predicted, and this one gains trees.
			predictions, err := cloneForTraining(added).Predict(d, model.PredictOptions{Output: model.Margin, Threads: r.pool.Threads()})
			if err != nil {
				return fault.New("%s: %w", fault.Set(d.Name), err)
			}
			byRow = predictions.Values
		}
		if len(byRow) == 0 {
			continue
		}
		job.Sets[i].Margins = matrix.Transposed(byRow, job.Outputs())
	}
	return nil
}
