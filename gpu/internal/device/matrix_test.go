package device_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/gpu"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/internal/gputest"
	"github.com/coppice-ml/coppice/gpu/memory"
)

func TestTrainsOnAMatrixWhereItIs(t *testing.T) {
	const rows, cols = 300, 3
	d, random := gputest.Device(t), rand.New(rand.NewPCG(1, 2))
	host := &data.Dense{Rows: rows, Cols: cols}
	var padded, labels []float32
	for range rows {
		a, b, c := random.Float32(), random.Float32(), random.Float32()
		host.Values, padded, labels = append(host.Values, a, b, c), append(padded, a, b, c, -1), append(labels, a+b*c)
	}
	train := func(x model.Matrix, on booster.Device) []byte {
		var file bytes.Buffer
		result, err := booster.Train(t.Context(), &data.Dataset{X: x, Label: labels}, booster.Params{}, booster.Options{Rounds: 2, Device: on})
		if err == nil {
			err = result.Model.Write(&file, model.UBJSON)
		}
		if err != nil {
			t.Fatal(err)
		}
		return file.Bytes()
	}
	err := withVector(d, 4*len(padded), func(w *device.Work, v *memory.Vector[byte]) error {
		x, matrixErr := device.NewMatrix(d.Context, v.Ptr(), rows, cols, cols+1)
		opened, openErr := gpu.Open(0)
		if err := errors.Join(matrixErr, openErr, v.Write(0, cuda.Bytes(padded)), w.Stream.Sync()); err != nil {
			return err
		}
		want, got := train(host, nil), train(x, opened)
		if read, _ := x.Reads(); read != 0 || !bytes.Equal(got, want) {
			t.Errorf("on the GPU, %d rows went through the host; same model: %t", read, bytes.Equal(got, want))
		}
		if !bytes.Equal(train(x, nil), want) {
			t.Error("on the CPU, the model differs")
		}
		return opened.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
}
