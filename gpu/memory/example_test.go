package memory_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/coppice-ml/coppice/gpu/memory"
)

func Example() {
	device, err := memory.Open(0)
	if err != nil {
		log.Fatal(err) // It says what is missing, such as the driver.
	}
	defer device.Close() //nolint:errcheck // The program ends here.
	job := device.NewJob(memory.Options{Limit: 64 << 20})

	weights, err := memory.VectorOf(job, "weights", []float32{1, 2, 3})
	if err == nil {
		err = weights.ResizeFill(1<<30, 1)
	}
	if full, ok := errors.AsType[*memory.OutOfMemoryError](err); ok {
		fmt.Println(full.Purpose, "needs", full.Asked, "bytes:", full.Advice)
	}
	fmt.Println("peak:", job.Usage().ByPurpose["weights"].Peak)
}
