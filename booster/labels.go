package booster

import (
	"math"
	"math/bits"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/internal/task"
	"github.com/coppice-ml/coppice/internal/train/team"
)

// A numeric label counts as classes when it holds each of 0 to k-1 and nothing else, for a k of
// at most mostGuessedClasses, with leastRowsPerGuessedClass rows a class on average.
const (
	mostGuessedClasses       = 20
	leastRowsPerGuessedClass = 5
)

// Up to mostIDLikeClasses, a text label may have fewer than two rows a class.
const mostIDLikeClasses = 200

// labels answers the questions that parameters have about the training labels of all workers.
type labels struct {
	shard
	own  []float32
	team *team.Team
}

func labelsOf(train *data.Dataset) *labels { return &labels{shard: shardOf(train), own: train.Label} }

func (l *labels) guessTask(hasNumClass bool) task.Kind {
	switch {
	case hasNumClass || len(l.Classes) > 2:
		return task.Multiclass
	case l.Bounded:
		return task.Survival
	case l.Classes != nil:
		return task.Binary
	case l.Grouped:
		return task.Ranking
	}
	switch classes := l.numberedClasses(); {
	case classes == 2:
		return task.Binary
	case classes > 2 && l.Labels == 1 && l.Rows >= classes*leastRowsPerGuessedClass:
		return task.Multiclass
	}
	return task.Regression
}

// numberedClasses returns k if the labels are exactly the numbers 0 to k-1, and otherwise 0.
func (l *labels) numberedClasses() int {
	seen := 0
	for _, label := range l.own {
		if !(label >= 0 && label < mostGuessedClasses) || label != float32(int(label)) {
			seen = -1
			break
		}
		seen |= 1 << int(label)
	}
	seen = l.team.One(seen, collective.Or)
	if seen < 0 || seen&(seen+1) != 0 {
		return 0
	}
	return bits.Len(uint(seen))
}

// greatest returns the greatest label, but at least 0.
func (l *labels) greatest() float64 {
	greatest := float32(0)
	for _, label := range l.own {
		if label > greatest {
			greatest = label
		}
	}
	// The bits of floats that are not negative sort as they do.
	return float64(math.Float32frombits(uint32(l.team.One(int(math.Float32bits(greatest)), collective.Max))))
}
