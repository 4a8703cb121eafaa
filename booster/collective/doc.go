// Package collective lets several workers train one model, each on its own shard of the rows.
//
// A [Communicator] is one worker's link to the others: it sums, broadcasts and gathers. Put it in
// booster.Options, and training sums its integer histograms over the workers, so that all get the
// model that one machine would make of all rows, byte for byte.
//
// This package has the communicators that need no network: [Alone], and [InMemory] for goroutines.
// Its subpackages have the rest:
//
//   - rabit joins processes over TCP, through Coppice's tracker or XGBoost's.
//   - federated joins parties that must not see each other's rows, through a gRPC server.
//   - cluster chooses among them by configuration or environment, as under mpirun or Slurm.
//   - paramserver sums values by key in the background, on any communicator.
//
// gpu.WithNCCL adds sums from GPU to GPU to a communicator.
package collective
