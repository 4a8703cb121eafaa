// Package engine grows trees. Its one driver decides the order of the work, and a Backend does it.
package engine

import (
	"context"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
	"github.com/coppice-ml/coppice/internal/sys/parallel"
	"github.com/coppice-ml/coppice/internal/train/bins"
	"github.com/coppice-ml/coppice/internal/train/loss"
	"github.com/coppice-ml/coppice/internal/train/team"
)

// Job is a validated training run.
type Job struct {
	Features []model.Feature
	// Sets holds the training rows, and then the eval sets.
	Sets []Set
	// Weights are those of the training rows, or nil. They shape the bins; the Objective has its own.
	Weights   []float32
	Objective loss.Objective
	// BaseMargins holds the margin of each output before the first tree.
	BaseMargins []float32
	Rules       treemath.Rules
	// Monotone holds each feature's direction, or is nil.
	Monotone []int8
	// Groups holds Rules.GroupWords words for each feature.
	Groups []uint64

	// Rounds is where the run ends, unless it stops early or OnRound changes that.
	Rounds        int
	MaxBin        int
	MaxDepth      int
	MaxLeaves     int // 0 means no limit
	BestFirst     bool
	ParallelTrees int
	// Refit is nil if the leaves keep their Newton steps.
	Refit *Refit

	// MemoryLimit is 0 without one.
	MemoryLimit int64
	CacheDir    string
	// Team is nil for a worker on its own. AllRows counts the training rows of all workers.
	Team    *team.Team
	AllRows int

	Pool *parallel.Pool
	// Observe gets reports of the trainer's memory while it starts.
	Observe func(Usage)
	// MovedToCPU is told why, if a device that cannot start the job hands it to the CPU.
	MovedToCPU func(reason error)
}

// Set is a dataset whose margins a trainer keeps.
type Set struct {
	Name string
	X    model.Matrix
	// Margins holds the starting margins, output after output. Nil means Job.BaseMargins.
	Margins []float32
	Metrics []loss.Metric
}

// Rows is the number of rows.
func (s *Set) Rows() int {
	rows, _ := s.X.Dims()
	return rows
}

// Outputs is the number of margins per row.
func (j *Job) Outputs() int { return len(j.BaseMargins) }

// TreesPerRound counts the trees that a backend grows in a round. treemath.OutputOf gives their order.
func (j *Job) TreesPerRound() int { return j.Outputs() * j.ParallelTrees }

// StartMargins fills the margins of a set as they are before training.
func (j *Job) StartMargins(set *Set, margins []float32) {
	if set.Margins != nil {
		copy(margins, set.Margins)
		return
	}
	rows := set.Rows()
	for output, base := range j.BaseMargins {
		own := margins[output*rows : (output+1)*rows]
		for row := range own {
			own[row] = base
		}
	}
}

// Binner returns the host's binner for the job.
func (j *Job) Binner() *bins.Binner {
	return &bins.Binner{Pool: j.Pool, Team: j.Team, Described: j.Features, MaxBin: j.MaxBin, Weights: j.Weights, CacheDir: j.CacheDir}
}

// UseLayout sizes the rules' sets of codes for a layout, and copies the monotone constraints into it.
func (j *Job) UseLayout(layout *bins.Layout) {
	j.Rules.SetWords = layout.SetWords()
	for feature, direction := range j.Monotone {
		layout.Features[feature].Monotone = int32(direction)
	}
}

// Starter makes trainers.
type Starter interface {
	// Start bins a job's rows and returns its trainer. It is for package booster alone.
	Start(ctx context.Context, job *Job) (Trainer, error)
}

// Trainer adds rounds to the margins of a job's sets. After an error it can only be closed.
type Trainer interface {
	// Grow grows the trees of a round and adds them to the margins.
	Grow(ctx context.Context, round int, eta float64) ([]model.Tree, error)
	// Replay sets the margins to the starting ones plus the given trees.
	Replay(trees []model.Tree) error
	// Scores evaluates the metrics, set after set.
	Scores() ([]float64, error)
	Usage() Usage
	Close() error
}

// Usage is the memory that a trainer holds.
type Usage struct {
	OnDevice bool
	// Bytes holds the live bytes by purpose.
	Bytes map[string]int64
	Peak  int64
	// Estimate is the expected peak, or 0.
	Estimate int64
}
