package cluster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coppice-ml/coppice/booster/collective/cluster"
)

// What is configured wins over the environment.
func ExampleJoin() {
	comms, err := cluster.Join(context.Background(), cluster.Config{Type: cluster.InMemory, Workers: 2})
	if err != nil {
		log.Fatal(err)
	}
	for _, comm := range comms {
		fmt.Println("rank", comm.Rank(), "of", comm.WorldSize())
	}
	// Output:
	// rank 0 of 2
	// rank 1 of 2
}
