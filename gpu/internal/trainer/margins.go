package trainer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/memory"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/train/loss"
)

func (b *backend) resetMargins() {
	for _, set := range b.sets {
		if set.Margins != nil {
			_ = b.device.Ring.UploadBytes(b.stream, set.margins, cuda.Bytes(set.Margins)) // the stream keeps the error
			continue
		}
		for output, base := range b.job.BaseMargins {
			b.stream.Set32(set.margins.Add(4*output*set.Rows()), math.Float32bits(base), set.Rows())
		}
	}
}

func (b *backend) addForest(trees cuda.Ptr, count int, flatNodes, sets, values cuda.Ptr) {
	for i := range b.sets {
		set := &b.sets[i]
		b.eachPage(set, func() {
			b.stream.Launch(b.addTrees, cuda.Blocks(int(set.codes.Count), rowThreads), cuda.X(rowThreads), 0,
				set.codes, trees, int32(count), flatNodes, sets, b.job.Rules.SetWords, values, set.margins)
		})
	}
}

func (b *backend) Replay(forest *engine.Forest) error {
	var trees, flatNodes, sets cuda.Ptr
	copies, err := b.take([]buffer{
		filled(memory.Model, &trees, forest.Trees), filled(memory.Model, &flatNodes, forest.Nodes), filled(memory.Model, &sets, forest.Sets),
	})
	if err != nil {
		return err
	}
	b.queue.guess.drop()
	b.resetMargins()
	b.addForest(trees, len(forest.Trees), flatNodes, sets, 0)
	return errors.Join(copies.free(), b.stream.Err())
}

func (b *backend) hostMargins(set *dataset) ([]float32, error) {
	values := make([]float32, set.Rows()*b.job.Outputs())
	return values, b.device.Ring.DownloadBytes(b.stream, cuda.Bytes(values), set.margins)
}

// hostGradients serves an objective that is written in Go.
func (b *backend) hostGradients(round int) {
	values, err := b.hostMargins(&b.sets[0])
	if err != nil {
		return
	}
	gradients := make([]loss.Gradient, len(values))
	if err := b.job.Objective.Gradients(b.job.Pool, round, values, gradients); err != nil {
		b.stream.Fail(err)
	}
	_ = b.device.Ring.UploadBytes(b.stream, b.grower.Pairs, cuda.Bytes(gradients)) // the stream keeps the error
}

func (b *backend) enqueueScores() {
	for _, set := range b.sets {
		for _, metric := range set.metrics {
			if metric != nil {
				metric.Enqueue(b.stream, set.margins)
			}
		}
	}
}

func (b *backend) startScores() {
	if slices.ContainsFunc(b.sets, func(set dataset) bool { return len(set.metrics) > 0 }) {
		b.run(program{scores: true})
		b.stream.Record(b.queue.scored)
	}
}

func (b *backend) Scores() ([]float64, error) {
	if !b.queue.guess.started {
		b.startScores()
	}
	if err := cmp.Or(b.stream.Err(), b.queue.scored.Sync()); err != nil {
		return nil, err
	}
	var scores []float64
	for i := range b.sets {
		set := &b.sets[i]
		for j, metric := range set.metrics {
			if metric != nil {
				scores = append(scores, metric.Value())
				continue
			}
			values, err := b.hostMargins(set)
			if err != nil {
				return nil, err
			}
			score, err := set.Metrics[j].Score(b.job.Pool, values)
			if err != nil {
				return nil, fmt.Errorf("%s on %s: %w", set.Metrics[j].Name(), set.Name, err)
			}
			scores = append(scores, score)
		}
	}
	return scores, nil
}
