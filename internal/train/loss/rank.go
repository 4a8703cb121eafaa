package loss

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/formula/fmath"
	"github.com/coppice-ml/coppice/internal/formula/lossmath"
	"github.com/coppice-ml/coppice/internal/task"
)

// segmentBy lists the rows in a given order, and makes a segment of each run of equal ones.
// Equal rows keep the order that they have in the dataset.
func (b *binding) segmentBy(compare func(a, c uint32) int) {
	in := &b.plan.Job.Inputs
	in.Members, in.SegmentAt = make([]uint32, b.rows), make([]uint32, b.rows)
	for row := range in.Members {
		in.Members[row] = uint32(row)
	}
	if !slices.IsSortedFunc(in.Members, compare) {
		slices.SortFunc(in.Members, func(a, c uint32) int { return cmp.Or(compare(a, c), cmp.Compare(a, c)) })
	}
	for position, row := range in.Members {
		if position == 0 || compare(in.Members[position-1], row) != 0 {
			in.Starts = append(in.Starts, uint32(position))
		}
		in.SegmentAt[position] = uint32(len(in.Starts) - 1)
	}
	b.plan.Job.Segments = len(in.Starts)
	in.Starts = append(in.Starts, uint32(b.rows))
}

// members returns the rows of a segment.
func (b *binding) members(segment int) []uint32 {
	in := &b.plan.Job.Inputs
	return in.Members[in.Starts[segment]:in.Starts[segment+1]]
}

// rankQueries plans the sort of each query by margin, and moves the weights from rows to queries.
// Without query ids, all rows are one query.
func (b *binding) rankQueries() error {
	ids, j := b.data.Group, &b.plan.Job
	if !b.grouped {
		ids = make([]int64, b.rows)
	}
	if len(ids) != b.rows {
		return fmt.Errorf("the dataset has %d query ids for %d rows", len(ids), b.rows)
	}
	b.segmentBy(func(a, c uint32) int { return cmp.Compare(ids[a], ids[c]) })
	j.Inputs.Share = make([]float64, j.Segments)
	for query := range j.Segments {
		rows := b.members(query)
		weight := j.RowWeight(int(rows[0]))
		for _, row := range rows {
			if other := j.RowWeight(int(row)); other != weight {
				return fault.New("rows %d and %d have weights %v and %v, but the rows of a query share one weight",
					fault.Row(rows[0]), fault.Row(row), weight, other)
			}
		}
		j.Inputs.Share[query] = float64(weight)
	}
	j.Grouped, j.Weighted, j.Inputs.Weight = true, false, nil
	b.plan.each(lossmath.RankKey, b.rows)
	b.plan.sort(b.rows)
	return nil
}

func (b *binding) totalShare() (float64, error) {
	var sum lossmath.Sum
	for _, share := range b.plan.Job.Inputs.Share {
		sum.Add(float32(share))
	}
	return b.teamTotal(sum)
}

// byLabel lists the rows of each query from the most relevant to the least.
func (b *binding) byLabel() []uint32 {
	in := &b.plan.Job.Inputs
	// A label and a row in one word sort several times as fast as with a comparison of both.
	rows, buffers := make([]uint32, len(in.Members)), make([][]uint64, b.Pool.Threads())
	b.Pool.For(b.plan.Job.Segments, func(thread, query int) {
		keys := buffers[thread][:0]
		for _, row := range b.members(query) {
			keys = append(keys, uint64(^lossmath.AscendingKey(in.Label[row]))<<32|uint64(row))
		}
		slices.Sort(keys)
		for rank, key := range keys {
			rows[int(in.Starts[query])+rank] = uint32(key)
		}
		buffers[thread] = keys
	})
	return rows
}

// bindGains turns the labels into gains, and finds the best DCG of each query over so many ranks.
func (b *binding) bindGains(user string, ranks int) error {
	j := &b.plan.Job
	in := &j.Inputs
	if !b.LinearGain {
		if err := b.checkLabels(user, task.Grade); err != nil {
			return err
		}
		in.Label = make([]float32, b.rows)
		for row, label := range b.data.Label {
			in.Label[row] = float32(uint32(1)<<int(label) - 1)
		}
	}
	ideal := b.byLabel()
	in.InverseIdeal = make([]float64, j.Segments)
	for query := range j.Segments {
		rows := ideal[in.Starts[query]:in.Starts[query+1]]
		for len(in.Discount) < len(rows) {
			in.Discount = append(in.Discount, 1/fmath.Log2(float64(len(in.Discount)+2)))
		}
		best := 0.0
		for rank, row := range rows[:min(len(rows), ranks)] {
			best += float64(float64(in.Label[row]) * in.Discount[rank])
		}
		if best > 0 {
			in.InverseIdeal[query] = 1 / best
		}
	}
	return nil
}

func rankSteps(b *binding) error {
	if !b.grouped {
		return fault.New("%s needs a query id for each row, and the dataset has no groups", b.Objective).
			Advise("name their column with %s", fault.Option("TableOptions.Group"))
	}
	if err := b.rankQueries(); err != nil {
		return err
	}
	p, j := b.plan, &b.plan.Job
	j.Sampled, j.TopK, j.Seed = b.PairMethod == "mean", b.PairsPerSample, uint64(b.Seed)
	j.NormalizeQueries, j.NormalizeScores = !b.NoNormalization, !b.NoScoreNormalization
	total, err := b.totalShare()
	if err != nil {
		return err
	}
	queries, err := b.teamCount(j.Segments)
	if err != nil {
		return err
	}
	for query := range j.Inputs.Share {
		j.Inputs.Share[query] /= total / float64(queries)
	}
	p.Scratch.Ranked, p.Scratch.PerSegment = b.rows, j.Segments
	p.each(lossmath.RankDocument, b.rows)
	if j.Formula == lossmath.MAP {
		p.each(lossmath.RankHits, j.Segments)
	}
	ranks := j.TopK
	if j.Sampled {
		ranks, j.Inputs.ByLabel = math.MaxInt, b.byLabel()
		for query := range j.Segments {
			j.Inputs.QueryID = append(j.Inputs.QueryID, b.data.Group[b.members(query)[0]])
		}
		p.each(lossmath.RankSampledPairs, j.Segments)
	} else {
		p.each(lossmath.RankTopPairs, b.rows).fastEach = fastTopPairs
	}
	p.each(lossmath.RankScale, j.Segments)
	p.each(lossmath.RankGradient, b.rows)
	if j.Formula == lossmath.NDCG {
		return b.bindGains(b.Objective, ranks)
	}
	return nil
}

// queryMetricSteps plans NDCG, MAP and precision.
func queryMetricSteps(b *binding, name string) error {
	if !b.grouped && b.Team != nil {
		return b.needAllRows(name + " without query ids")
	}
	if err := b.rankQueries(); err != nil {
		return err
	}
	total, err := b.totalShare()
	if err != nil {
		return err
	}
	j := &b.plan.Job
	b.plan.total(lossmath.QueryScore, 1, j.Segments)
	b.plan.Finish = func(sum float64) float64 { return sum / total }
	j.Inputs.SegmentAt = nil
	if j.Formula == lossmath.NDCG {
		return b.bindGains(name, j.TopK)
	}
	return nil
}
