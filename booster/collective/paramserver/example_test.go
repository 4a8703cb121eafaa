package paramserver_test

import (
	"context"
	"fmt"
	"log"
	"sync"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/collective/paramserver"
)

// Three workers fit the line y = 3x + 2 by gradient descent, each on its own points.
func Example_linearModel() {
	shards := [][]float64{{-1, -0.5}, {0, 0.25}, {0.5, 1}}
	var workers sync.WaitGroup
	for rank, comm := range collective.InMemory(len(shards)) {
		workers.Go(func() {
			server := paramserver.New[float64](comm, paramserver.Options{Average: true})
			defer server.Close() //nolint:errcheck // never fails

			var slope, intercept float64
			for range 200 {
				gradient := make([]float64, 2)
				for _, x := range shards[rank] {
					residual := slope*x + intercept - (3*x + 2)
					gradient[0] += residual * x
					gradient[1] += residual
				}
				if err := server.Push("gradient", gradient); err != nil {
					log.Fatal(err)
				}
				// Other work can go here, while the sum is under way.
				if err := server.Pull(context.Background(), "gradient", gradient); err != nil {
					log.Fatal(err)
				}
				slope, intercept = slope-0.3*gradient[0], intercept-0.3*gradient[1]
			}
			if rank == 0 {
				fmt.Printf("y = %.3f x + %.3f\n", slope, intercept)
			}
		})
	}
	workers.Wait()
	// Output: y = 3.000 x + 2.000
}
