package federated_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/collective/federated"
)

// Three clinics learn how many patients they have together, and the server learns no count at all.
func Example() {
	dir, err := os.MkdirTemp("", "federated")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // it is temporary
	keys := filepath.Join(dir, "keys")
	if err := federated.IssueCertificates(keys, 3, []string{"127.0.0.1"}); err != nil {
		log.Fatal(err)
	}
	filesOf := func(name string) federated.Credentials {
		own := filepath.Join(keys, name)
		return federated.Credentials{Authority: filepath.Join(keys, "ca.pem"), Certificate: own + ".pem", Key: own + ".key"}
	}
	server, err := federated.StartServer(federated.ServerConfig{Parties: 3, Credentials: filesOf("server")})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	var clinics sync.WaitGroup
	for rank, patients := range []int64{120, 45, 300} {
		clinics.Go(func() {
			party, err := federated.Join(ctx, federated.Config{Server: server.Address(), Parties: 3, Credentials: filesOf(fmt.Sprint("party-", rank))})
			if err != nil {
				log.Fatal(err)
			}
			defer party.Shutdown() //nolint:errcheck // never fails

			// To train, pass party as booster.Options.Communicator.
			total := []int64{patients}
			if err := party.Allreduce(ctx, total, collective.Sum); rank == 0 {
				fmt.Println(total, err)
			}
		})
	}
	clinics.Wait()
	fmt.Println(server.Wait(ctx))
	// Output:
	// [465] <nil>
	// <nil>
}
