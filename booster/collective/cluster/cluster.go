// Package cluster chooses a communicator by configuration, else by environment, so that one program
// runs alone, under mpirun or Slurm, in a Kubeflow job or as a federated party.
//
//	comms, err := cluster.Join(ctx, cluster.Config{})
//	defer comms[0].Shutdown()
//	result, err := booster.Train(ctx, shard, params, booster.Options{Communicator: comms[0]})
//
// It imports every transport, gRPC included. A program that needs only one imports that package.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/collective/federated"
	"github.com/coppice-ml/coppice/booster/collective/rabit"
	"github.com/coppice-ml/coppice/internal/sys/loopback"
)

// Type is a kind of communicator.
type Type string

// The types.
const (
	None      Type = "none"
	InMemory  Type = "in-memory"
	Rabit     Type = "rabit"
	Federated Type = "federated"
)

// Config describes this process's place in a job. The environment variables that are named here
// fill the fields that are left unset.
type Config struct {
	// Type is, if unset, Federated with a Server, Rabit with a Tracker, TaskID or StartTracker, and
	// InMemory with Workers alone. Failing that it is DMLC_COMMUNICATOR, or follows from the
	// variables for Server or Tracker, or is None.
	Type Type
	// Workers is the number of workers or parties: DMLC_NUM_WORKER, the number of tasks under
	// mpirun, Slurm or Kubeflow, or FEDERATED_WORLD_SIZE.
	Workers int

	// Tracker is HOST:PORT: DMLC_TRACKER_URI and DMLC_TRACKER_PORT. With several tasks it is else
	// MASTER_ADDR and MASTER_PORT, where task 0 then starts the tracker.
	Tracker string
	// TaskID decides the rank, as in [rabit.Config]: DMLC_TASK_ID, or the rank under mpirun, Slurm or Kubeflow.
	TaskID string
	// StartTracker has task 0 run the tracker, at the address Tracker: COPPICE_START_TRACKER=1.
	StartTracker bool
	// Port is where this worker listens for the others: DMLC_WORKER_PORT.
	Port int
	// Security is COPPICE_JOB_TOKEN and COPPICE_TLS=1.
	rabit.Security

	// Server is HOST:PORT: FEDERATED_SERVER_ADDRESS.
	Server string
	// Credentials are FEDERATED_SERVER_CERT_PATH (the authority), FEDERATED_CLIENT_CERT_PATH and
	// FEDERATED_CLIENT_KEY_PATH.
	federated.Credentials
	// Processor and ProcessorParams are as in [federated.Config].
	Processor       string
	ProcessorParams map[string]string

	// The time-outs are as in [rabit.Config]. DMLC_TIMEOUT, in seconds, stands for all three.
	Timeout, JoinTimeout, CallTimeout time.Duration
}

// Join resolves the configuration and joins the job. It returns the communicators of this process's
// workers: all of them for InMemory, and otherwise one.
func Join(ctx context.Context, config Config) ([]collective.Communicator, error) {
	c, err := config.Resolve()
	if err != nil {
		return nil, err
	}
	var comm collective.Communicator
	switch c.Type {
	case None:
		comm = collective.Alone()
	case InMemory:
		return collective.InMemory(c.Workers), nil
	case Rabit:
		comm, err = c.joinRabit(ctx)
	case Federated:
		comm, err = federated.Join(ctx, federated.Config{
			Server: c.Server, Parties: c.Workers, Credentials: c.Credentials,
			Processor: c.Processor, ProcessorParams: c.ProcessorParams, Timeout: c.Timeout, JoinTimeout: c.JoinTimeout,
		})
	}
	if err != nil {
		return nil, err
	}
	return []collective.Communicator{comm}, nil
}

func (c Config) joinRabit(ctx context.Context) (*rabit.Worker, error) {
	if launcher := findLauncher(); launcher.spansHosts() {
		if err := loopback.Check(ctx, c.Tracker); err != nil {
			return nil, fmt.Errorf("%s started tasks on several hosts, but %w", launcher.name, err)
		}
	}
	worker, err := c.meet(ctx)
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, loopback.Check(ctx, c.Tracker))
	}
	return worker, err
}

func (c Config) meet(ctx context.Context) (*rabit.Worker, error) {
	if c.StartTracker && c.task() == 0 {
		tracker, err := rabit.StartTracker(rabit.TrackerConfig{Workers: c.Workers, Address: c.Tracker, Security: c.Security, JoinTimeout: c.JoinTimeout})
		if err != nil {
			return nil, fmt.Errorf("task 0: %w", err)
		}
		// Once the workers are connected, they watch each other.
		defer tracker.Close() //nolint:errcheck // never fails
	}
	return rabit.Join(ctx, rabit.Config{
		Tracker: c.Tracker, TaskID: c.TaskID, Workers: c.Workers, Port: c.Port, Security: c.Security,
		Timeout: c.Timeout, JoinTimeout: c.JoinTimeout, CallTimeout: c.CallTimeout,
	})
}
