package rabit_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"sync"

	"github.com/coppice-ml/coppice/booster/collective/rabit"
)

// The workers would be processes, each given the tracker's address, the token and its number.
func Example() {
	ctx, security := context.Background(), rabit.Security{Token: rand.Text(), TLS: true}
	tracker, err := rabit.StartTracker(rabit.TrackerConfig{Workers: 2, Security: security})
	if err != nil {
		log.Fatal(err)
	}
	var workers sync.WaitGroup
	for _, task := range []string{"0", "1"} {
		workers.Go(func() {
			worker, err := rabit.Join(ctx, rabit.Config{Tracker: tracker.Address(), TaskID: task, Security: security})
			if err != nil {
				log.Fatal(err)
			}
			defer worker.Shutdown() //nolint:errcheck // never fails

			// To train, pass worker as booster.Options.Communicator.
			greetings, err := worker.Allgather(ctx, []byte("hello from "+task))
			if worker.Rank() == 0 {
				fmt.Printf("%q %v\n", greetings, err)
			}
		})
	}
	workers.Wait()
	fmt.Println(tracker.Wait(ctx))
	// Output:
	// ["hello from 0" "hello from 1"] <nil>
	// <nil>
}
