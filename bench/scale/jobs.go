package main

import (
	"math"
	"math/rand/v2"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

type job struct {
	rows    *data.Dataset
	params  booster.Params
	options booster.Options
}

// dimension is one way for a job to be large.
type dimension struct {
	name  string
	usual int
	job   func(size int) job
}

var dimensions = []dimension{
	{"rows", 200_000, func(size int) job { return regression(size, 20, 20) }},
	{"columns", 200, func(size int) job { return regression(10_000, size, 10) }},
	{"rounds", 1000, func(size int) job {
		j := regression(2000, 10, size)
		j.params.Eta, j.options.EvalTrain = new(0.001), true
		return j
	}},
	{"dart-rounds", 30, func(size int) job {
		j := regression(5000, 10, size)
		j.params.RateDrop = new(0.1)
		return j
	}},
	{"leaves", 1000, func(size int) job {
		j := regression(100_000, 10, 3)
		j.params = booster.Params{GrowPolicy: "lossguide", MaxDepth: new(0), MaxLeaves: new(size)}
		return j
	}},
	{"bins", 1000, func(size int) job {
		j := regression(100_000, 10, 5)
		j.params.MaxBin = new(size)
		return j
	}},
	{"classes", 20, func(size int) job {
		j := regression(20_000, 10, 5)
		for row, label := range j.rows.Label {
			j.rows.Label[row] = float32(int(math.Abs(float64(label))*float64(size)) % size)
		}
		j.params = booster.Params{Objective: "multi:softprob", NumClass: new(size)}
		return j
	}},
	{"categories", 5000, func(size int) job {
		j := regression(200_000, 2, 10)
		j.rows.Features = []model.Feature{{Name: "kind", Categorical: true}, {Name: "x"}}
		values := j.rows.X.ReadRows(0, j.rows.Rows(), nil)
		for at := 0; at < len(values); at += 2 {
			values[at] = float32(int(values[at] * float32(size)))
		}
		return j
	}},
	{"rows-of-a-query", 100, func(size int) job {
		j := regression(100_000, 10, 5)
		for row, label := range j.rows.Label {
			j.rows.Label[row], j.rows.Group = float32(min(int(math.Abs(float64(label))*2), 4)), append(j.rows.Group, int64(row/size))
		}
		j.params.Objective, j.options.EvalTrain = "rank:ndcg", true
		return j
	}},
	{"sparse-columns", 50_000, func(size int) job { return sparse(50_000, size) }},
	{"sparse-rows", 50_000, func(size int) job { return sparse(size, 10_000) }},
}

// regression has uniform features, of which the first two make the label.
func regression(rows, cols, rounds int) job {
	random := rand.New(rand.NewPCG(1, 1))
	x, label := &data.Dense{Rows: rows, Cols: cols, Values: make([]float32, rows*cols)}, make([]float32, rows)
	for at := range x.Values {
		x.Values[at] = random.Float32()
	}
	for row := range label {
		label[row] = float32(math.Sin(9*float64(x.Values[row*cols]))+0.3*random.NormFloat64()) + x.Values[row*cols+1]
	}
	return job{rows: &data.Dataset{X: x, Label: label}, options: booster.Options{Rounds: rounds}}
}

// sparse has 20 entries a row.
func sparse(rows, cols int) job {
	const entries = 20
	j, random := regression(rows, entries, 5), rand.New(rand.NewPCG(2, 2))
	x := &data.Sparse{Cols: cols, Values: j.rows.X.ReadRows(0, rows, nil), RowStarts: []int{0}, Absent: data.AbsentIsMissing}
	x.Indices = make([]int32, 0, rows*entries)
	for range rows {
		for entry := range entries {
			x.Indices = append(x.Indices, int32(entry*(cols/entries)+random.IntN(cols/entries)))
		}
		x.RowStarts = append(x.RowStarts, len(x.Indices))
	}
	j.rows.X = x
	return j
}
