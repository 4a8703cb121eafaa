package shard

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/data"
)

// Holdout returns this worker's rows of the two parts that data.Dataset.Split makes of the whole table.
// Split cuts the sorted draws of the rows; here the workers find that cut by bisection, counting together.
func (s Set) Holdout(ctx context.Context, comm collective.Communicator, share float64, seed int) (train, held *data.Dataset, err error) {
	units := s.Numbers
	if len(s.Group) > 0 {
		units = s.Group
	}
	draws := make([]uint64, len(units))
	for row, unit := range units {
		draws[row] = scramble(scramble(uint64(seed)) + uint64(unit))
	}
	sorted := slices.Clone(draws)
	slices.Sort(sorted)
	// upTo counts all workers' draws that are not above a value.
	upTo := func(value uint64) int64 {
		own := len(sorted)
		if value < math.MaxUint64 {
			own, _ = slices.BinarySearch(sorted, value+1)
		}
		count := []int64{int64(own)}
		if err == nil {
			err = comm.Allreduce(ctx, count, collective.Sum)
		}
		return count[0]
	}
	total := upTo(math.MaxUint64)
	cut := min(int64(math.Round(share*float64(total))), total-1)
	// The draw at the cut lies from low to high. Below low there are before draws, and up to high after.
	low, high, before, after := uint64(0), uint64(math.MaxUint64), int64(0), total
	for low < high {
		middle := low + (high-low)/2
		if count := upTo(middle); count > cut {
			high, after = middle, count
		} else {
			low, before = middle+1, count
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if after-before == total {
		return nil, nil, fmt.Errorf("cannot split %d rows: it takes at least two rows, or two query groups", total)
	}
	holdsCut := before == 0 || after < total && after-cut < cut-before
	var trainRows, heldRows []int
	for row, draw := range draws {
		if draw < low || holdsCut && draw == low {
			heldRows = append(heldRows, row)
		} else {
			trainRows = append(trainRows, row)
		}
	}
	if train, err = s.Subset(trainRows); err == nil {
		held, err = s.Subset(heldRows)
	}
	return train, held, err
}

// scramble is the SplitMix64 step, as in package data.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
