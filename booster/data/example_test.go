package data_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/coppice-ml/coppice/booster/data"
)

func ExampleReadCSVFrom() {
	const text = "species;island;mass\nGentoo;Biscoe;5,2\nAdelie;Dream;NA\n"
	train, err := data.ReadCSVFrom(strings.NewReader(text), "train.csv", data.TableOptions{Label: "species"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(train.Classes, train.Label, train.Features)

	// A second file gets the columns and codes of the first.
	options := data.TableOptions{Label: "species", Features: train.Features, Classes: train.Classes}
	valid, err := data.ReadCSVFrom(strings.NewReader("Mass,Island,Species\n4.9,Dream,Gentoo\n"), "valid.csv", options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(valid.X, valid.Label)
	// Output:
	// [Adelie Gentoo] [1 0] [{island true [Biscoe Dream]} {mass false []}]
	// &{1 2 [1 4.9]} [1]
}

func ExampleFromStructs() {
	type house struct {
		District string
		Rooms    int
		Price    float64 `coppice:"price"`
	}
	houses, err := data.FromStructs([]house{{"north", 3, 410}, {"east", 2, 290}}, data.TableOptions{Label: "price"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(houses.Features, houses.Label)
	// Output: [{District true [east north]} {Rooms false []}] [410 290]
}

func ExampleDataset_Split() {
	x, err := data.DenseFromRows([][]float64{{1, 5}, {2, -999}, {3, 7}, {4, 8}}, -999)
	if err != nil {
		log.Fatal(err)
	}
	rows := &data.Dataset{X: x, Label: []float32{0, 0, 1, 1}}
	train, test, err := rows.Split(0.25, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(train.Rows(), test.Rows())
	// Output: 3 1
}

func ExampleReadLibSVMFrom() {
	const text = "1 0:0.5 3:2\n0 1:7\n"
	rows, err := data.ReadLibSVMFrom(strings.NewReader(text), "train.svm", data.LibSVMOptions{Absent: data.AbsentIsMissing})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows.Label, rows.X.ReadRows(0, 1, make([]float32, 4)))
	// Output: [1 0] [0.5 NaN NaN 2]
}

// Only one batch is in memory at a time, such as a page of a query's result.
func ExampleFromBatches() {
	type sale struct {
		Shop  string
		Units float64
	}
	pages := [][]sale{{{"north", 3}, {"east", 5}}, {{"west", 4}}}
	rows, err := data.FromBatches(func(yield func(*data.Dataset, error) bool) {
		for _, page := range pages {
			if !yield(data.FromStructs(page, data.TableOptions{Label: "Units"})) {
				return
			}
		}
	}, os.TempDir())
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = rows.Close() }()
	fmt.Println(rows.Features[0].Categories, rows.Label)
	// Output: [east north west] [3 5 4]
}
