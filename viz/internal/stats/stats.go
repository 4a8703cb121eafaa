// Package stats is the small arithmetic on lists of numbers that charts are made from.
package stats

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/coppice-ml/coppice/viz/internal/canvas"
	"github.com/coppice-ml/coppice/viz/internal/style"
)

// Indicator is 1 for true and 0 for false.
func Indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// Mean is NaN for no values.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// Correlation is Pearson's, over the rows in which x is not NaN.
func Correlation(x, y []float64) float64 {
	var rows []int
	for row, value := range x {
		if !math.IsNaN(value) {
			rows = append(rows, row)
		}
	}
	meanX, meanY := Mean(Pick(x, rows)), Mean(Pick(y, rows))
	var xx, xy, yy float64
	for _, row := range rows {
		dx, dy := x[row]-meanX, y[row]-meanY
		xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
	}
	return xy / math.Sqrt(xx*yy)
}

// Pick returns the values at some positions.
func Pick(values []float64, positions []int) []float64 {
	picked := make([]float64, len(positions))
	for i, at := range positions {
		picked[i] = values[at]
	}
	return picked
}

// Every returns one column of values that are stored row after row.
func Every(values []float32, column, width int) []float64 {
	picked := make([]float64, len(values)/width)
	for row := range picked {
		picked[row] = float64(values[row*width+column])
	}
	return picked
}

// AllWhole reports whether no value has a fraction.
func AllWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return style.Finite(v) && v != math.Floor(v) })
}

// FiniteSorted returns the finite ones among values, in ascending order.
func FiniteSorted(values []float64) []float64 {
	sorted := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !style.Finite(v) })
	slices.Sort(sorted)
	return sorted
}

// Quantile picks from values that are sorted. It is NaN if there are none.
func Quantile(sorted []float64, share float64) float64 {
	if len(sorted) == 0 {
		return math.NaN()
	}
	return sorted[int(math.Round(share*float64(len(sorted)-1)))]
}

// Histogram counts the values within an extent, in bins of equal width.
func Histogram(values []float64, extent canvas.Range, bins int) []float64 {
	counts := make([]float64, bins)
	for _, value := range values {
		switch {
		case value == extent.Min && value == extent.Max:
			counts[bins/2]++
		case value >= extent.Min && value <= extent.Max:
			counts[min(int(float64(bins)*(value-extent.Min)/(extent.Max-extent.Min)), bins-1)]++
		}
	}
	return counts
}

// UpTo lists the numbers from 0 to count-1.
func UpTo(count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// LargestFirst returns the positions of up to count values, by falling size.
func LargestFirst(values []float64, count int) []int {
	order := UpTo(len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(math.Abs(values[b]), math.Abs(values[a])), a-b) })
	return order[:min(count, len(order))]
}

// SpreadOver picks one position at random from each of count equal stretches of a total.
func SpreadOver(total, count int) []int {
	random := rand.New(rand.NewPCG(1, 2))
	picks := make([]int, min(total, count))
	for i := range picks {
		from, to := int64(i)*int64(total)/int64(len(picks)), int64(i+1)*int64(total)/int64(len(picks))
		picks[i] = int(from + random.Int64N(to-from))
	}
	return picks
}
