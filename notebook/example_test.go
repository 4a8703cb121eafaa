package notebook_test

import (
	"fmt"
	"os"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/notebook"
)

// temporaryStore keeps an example from leaving a .coppice folder behind.
func temporaryStore() (remove func()) {
	dir := notebook.Must(os.MkdirTemp("", "store"))
	_ = os.Setenv("COPPICE_STORE", dir)
	return func() { _ = os.RemoveAll(dir) }
}

func Example() {
	defer temporaryStore()()
	split := notebook.CSV("../tutorials/data/penguins.csv", data.TableOptions{Label: "species"}).Split(0.25, 1)
	run := notebook.Train(split.Train, booster.Params{MaxDepth: new(3)}, notebook.Options{Valid: split.Valid, Rounds: 20})

	fmt.Println(run.Ending(), run.Model().Rounds(), run.Model().Classes)
	// Output: finished 20 [Adelie Chinstrap Gentoo]
}

func ExampleRun_GridSearch() {
	defer temporaryStore()()
	split := notebook.CSV("../tutorials/data/flights_sample.csv", data.TableOptions{Label: "arr_delay"}).Split(0.2, 1)
	run := notebook.Train(split.Train, booster.Params{}, notebook.Options{Valid: split.Valid, Rounds: 20})

	search := run.GridSearch(notebook.Space{"eta": {0.001, 0.3}})
	fmt.Println(*search.Best().Params().Eta)
	// Output: 0.3
}

func ExampleShow() {
	notebook.Show([]struct {
		Model string
		RMSE  float64
	}{{"shallow", 17.03125}, {"deep", 18.5}})
	// Output:
	// Model    RMSE
	// shallow  17.03
	// deep     18.5
}

func ExampleCrossValidate() {
	defer temporaryStore()()
	penguins := notebook.CSV("../tutorials/data/penguins.csv", data.TableOptions{Label: "species"})
	cv := notebook.CrossValidate(penguins, booster.Params{EvalMetric: []string{"merror"}}, booster.CVOptions{Rounds: 20})

	_, share := cv.Best()
	fmt.Println("under 5% wrong:", share < 0.05)
	// Output: under 5% wrong: true
}
