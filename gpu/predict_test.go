package gpu_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/gpu"
	"github.com/coppice-ml/coppice/gpu/internal/gputest"
)

func ExampleNewPredictor() {
	m, modelErr := model.Load("model.json")
	rows, rowsErr := data.ReadCSV("new.csv", data.TableOptions{})
	device, deviceErr := gpu.Open(0)
	if err := errors.Join(modelErr, rowsErr, deviceErr); err != nil {
		log.Fatal(err)
	}
	predictor, err := gpu.NewPredictor(m, gpu.PredictorOptions{Devices: []*gpu.Device{device}, MemoryLimit: 256 << 20})
	if err != nil {
		log.Fatal(err)
	}
	shap, err := predictor.Predict(rows, model.PredictOptions{Output: model.Contribs})
	if err := errors.Join(err, predictor.Close(), device.Close()); err != nil {
		log.Fatal(err)
	}
	fmt.Println(shap.Row(0))
}

func TestPredictorMatchesColumnsAndCategoriesByName(t *testing.T) {
	gputest.Device(t)
	size, colour := model.Feature{Name: "size"}, model.Feature{Name: "colour", Categorical: true, Categories: []string{"red", "green", "blue"}}
	x := &data.Dense{Rows: 60, Cols: 2}
	train := &data.Dataset{X: x, Features: []model.Feature{size, colour}}
	for i := range x.Rows {
		x.Values, train.Label = append(x.Values, float32(i), float32(i%3)), append(train.Label, float32(i+i%3*40))
	}
	result, trainErr := booster.Train(context.Background(), train, booster.Params{}, booster.Options{Rounds: 3})
	device, err := gpu.Open(0)
	if err := errors.Join(trainErr, err); err != nil {
		t.Fatal(err)
	}
	if _, err := gpu.NewPredictor(result.Model, gpu.PredictorOptions{Devices: []*gpu.Device{nil}}); err == nil {
		t.Error("the CPU's nil device was accepted")
	}
	p, err := gpu.NewPredictor(result.Model, gpu.PredictorOptions{Devices: []*gpu.Device{device}})
	if err != nil {
		t.Fatal(err)
	}
	colour.Categories = []string{"blue", "mauve", "red"}
	rows := &data.Dataset{X: &data.Dense{Rows: 3, Cols: 2, Values: []float32{0, 5, 1, 30, 2, 55}}, Features: []model.Feature{colour, size}}
	want, wantErr := result.Model.Predict(rows, model.PredictOptions{})
	got, err := p.Predict(rows, model.PredictOptions{})
	if _, err := p.Predict(rows, model.PredictOptions{Strict: true}); err == nil {
		t.Error("an unseen category passed a strict call")
	}
	if err := errors.Join(wantErr, err, p.Close(), device.Close()); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Values, want.Values) || len(got.Unseen) != 1 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
