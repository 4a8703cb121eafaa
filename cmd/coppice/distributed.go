package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/collective/cluster"
	"github.com/coppice-ml/coppice/booster/collective/federated"
	"github.com/coppice-ml/coppice/booster/collective/rabit"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/gpu"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/sys/loopback"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/team"
)

// jobFlag annotates the flags that help lists apart, as they concern several workers.
const jobFlag = "job"

// job is this process's part in training with several workers.
type job struct {
	config cluster.Config
	nccl   string
	// comms are this process's workers: one, unless the job is in memory.
	comms []collective.Communicator
}

func (j *job) addJobFlags(cmd *cobra.Command) {
	c, flags := &j.config, pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.IntVar(&c.Workers, "workers", 0, "split the rows among `N` workers in this process; with --tracker or --server, the size of the job")
	flags.StringVar((*string)(&c.Type), "communicator", "", "the `TYPE`: none, in-memory, rabit or federated (default: by the flags, else the environment)")
	flags.StringVar(&c.Tracker, "tracker", "", "join the job of the tracker at `HOST:PORT`; {rank} in a file's name stands for the rank")
	flags.StringVar(&c.TaskID, "rank", "", "this worker's `RANK`, from 0 (default: DMLC_TASK_ID, or that under mpirun, Slurm or Kubeflow)")
	flags.BoolVar(&c.StartTracker, "start-tracker", false, "have rank 0 run the tracker")
	flags.BoolVar(&c.TLS, "tls", false, "encrypt the job's traffic, with keys made from COPPICE_JOB_TOKEN")
	flags.StringVar(&c.Server, "server", "", "join the federated server at `HOST:PORT` as a party")
	addCredentialFlags(flags, &c.Credentials)
	flags.StringVar(&c.Processor, "processor", "", "the `NAME` of what guards a party's sums: secure-sum (the default) or plain")
	flags.StringToStringVar(&c.ProcessorParams, "processor-param", nil, "a parameter of the processor, as `NAME=VALUE`")
	flags.DurationVar(&c.Timeout, "timeout", 0, "give up on a worker that shows no sign of life for a `TIME` (default 1m)")
	flags.DurationVar(&c.JoinTimeout, "join-timeout", 0, "give up unless all workers join within a `TIME` (default 5m)")
	flags.DurationVar(&c.CallTimeout, "call-timeout", 0, "give up on a worker that is alive but keeps the others waiting for a `TIME` (default 30m)")
	flags.StringVar(&j.nccl, "nccl", "", "the `PATH` of libnccl.so.2, or the word off (default: COPPICE_NCCL_PATH, or the system's)")
	flags.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{jobFlag: {}}
		cmd.Flags().AddFlag(flag)
	})
	offer(cmd, "communicator", "none", "in-memory", "rabit", "federated")
	offer(cmd, "processor", "secure-sum", "plain")
}

func addCredentialFlags(flags *pflag.FlagSet, c *federated.Credentials) {
	flags.StringVar(&c.Authority, "ca", "", "the PEM `FILE` of the authority that vouches for the server and the parties")
	flags.StringVar(&c.Certificate, "cert", "", "the PEM `FILE` of one's own certificate")
	flags.StringVar(&c.Key, "key", "", "the PEM `FILE` of its key")
}

// remote reports whether the other workers are other processes, each with its own files.
func (j *job) remote() bool {
	return j.config.Type == cluster.Rabit || j.config.Type == cluster.Federated
}

// isFollower reports whether another process shows the progress and writes the model. Each federated
// party does both for itself.
func (j *job) isFollower() bool { return j.config.Type == cluster.Rabit && j.comms[0].Rank() > 0 }

// runInJob joins first, so that the others hear of whatever goes wrong here.
func (t *training) runInJob(ctx context.Context, path string) (err error) {
	if err := t.checkJob(); err != nil {
		return err
	}
	if t.remote() {
		t.con.warnOfLoopback(ctx, t.config.Tracker)
		t.con.status("Waiting for the other workers")
	}
	joining, stop := interruptible(ctx)
	t.comms, err = cluster.Join(joining, t.config)
	t.con.clearStatus()
	if err != nil && joining.Err() != nil {
		err = errInterrupted
	}
	stop()
	if err != nil {
		return err
	}
	comm := t.comms[0]
	defer func() {
		if err != nil {
			team.Abort(comm, err)
		}
		_ = comm.Shutdown() // the model is safe
	}()
	if worker, isRabit := comm.(*rabit.Worker); isRabit {
		t.comms[0] = staying{worker}
	}
	if t.remote() {
		rank := strconv.Itoa(comm.Rank())
		path = strings.ReplaceAll(path, "{rank}", rank)
		for i, eval := range t.evals {
			t.evals[i] = strings.ReplaceAll(eval, "{rank}", rank)
		}
		if task, err := strconv.Atoi(t.config.TaskID); err == nil && task != comm.Rank() && t.config.Type == cluster.Rabit {
			t.con.warn(fmt.Sprintf("the tracker made task %d rank %d; ranks give the order of the shards, and rank 0 writes the model", task, comm.Rank()))
		}
		t.con.quiet = t.con.quiet || t.isFollower()
		t.con.note("Joined as rank %d of %s", comm.Rank(), spell.Count(comm.WorldSize(), "worker"))
	}
	if err := t.assignGPUs(ctx); err != nil {
		return err
	}
	err = t.run(ctx, path)
	_, namesRow := fault.Find[fault.Row](err)
	_, namesFile := fault.Find[fault.File](err)
	if set, namesSet := fault.Find[fault.Set](err); t.holdsOut() && namesRow && !namesFile && (!namesSet || set == "train" || set == "holdout") {
		return fmt.Errorf("%w; that is its number after the split, and without --holdout you get the file's", err)
	}
	return err
}

// staying is a worker that only runInJob can report as done, so that the tracker hears of a failure to save the model.
type staying struct{ *rabit.Worker }

func (staying) Shutdown() error { return nil }

func (c *console) warnOfLoopback(ctx context.Context, address string) {
	if err := loopback.Check(ctx, address); err != nil {
		c.warn(err.Error())
	}
}

func (t *training) checkJob() (err error) {
	if _, err := t.check(); err != nil {
		return err
	}
	if t.flags.Changed("workers") && t.config.Workers < 1 {
		return usagef("--workers must be 1 or more, not %d", t.config.Workers)
	}
	t.config, err = t.config.Resolve()
	if err != nil {
		return usageError{err}
	}
	for _, only := range []struct {
		kind  cluster.Type
		flags string
	}{{cluster.Rabit, "tracker rank start-tracker tls call-timeout"}, {cluster.Federated, "server ca cert key processor processor-param"}} {
		for _, name := range strings.Fields(only.flags) {
			if t.flags.Changed(name) && t.config.Type != only.kind {
				return usagef("--%s is for the communicator %s, but this run's is %s", name, only.kind, t.config.Type)
			}
		}
	}
	switch {
	case t.remote() && t.order.column != "":
		return usagef("--order-by needs all rows in one process; give each worker its own --eval FILE")
	case t.remote() && t.holdout != 0:
		return usagef("--holdout needs all rows in one process; give each worker its own --eval FILE")
	case t.nccl != "" && t.nccl != "off" && (t.config.TLS || t.config.Type == cluster.Federated):
		return usagef("--nccl would send histograms unencrypted, so it goes with neither --tls nor --server")
	}
	return nil
}

// anyGPU reports whether workers may pick among the GPUs.
func (t *training) anyGPU() bool { return t.device == "auto" || t.device == "cuda" }

// assignGPUs gives the worker processes on one machine a GPU each, in turn.
func (t *training) assignGPUs(ctx context.Context) error {
	if t.config.Type != cluster.Rabit {
		return nil
	}
	host, _ := os.Hostname()
	hosts, err := t.comms[0].Allgather(ctx, []byte(host))
	if err != nil || !t.anyGPU() {
		return err
	}
	before := 0
	for _, other := range hosts[:t.comms[0].Rank()] {
		if string(other) == host {
			before++
		}
	}
	if count := gpu.Count(); count > 1 {
		t.device = fmt.Sprint("cuda:", before%count)
	}
	return nil
}

// train is booster.Train for this process's workers. A process that follows gets no result.
func (t *training) train(ctx context.Context, rows *data.Dataset, params booster.Params, opts booster.Options) (*booster.Result, error) {
	if len(t.comms) > 1 {
		return t.trainInMemory(ctx, rows, params, opts)
	}
	if t.isFollower() {
		opts.OnRound = nil
	}
	result, err := t.trainAs(ctx, t.comms[0], t.gpu, rows, params, opts)
	if errors.Is(err, fault.ErrSplitQuery) && t.table.Group != "" {
		err = fmt.Errorf("%w; ids must be whole numbers here, as each file numbers its text ids from 0", err)
	}
	if result != nil && t.isFollower() {
		t.con.warnOf(result.Warnings, result.WarningErrors)
		return nil, err
	}
	return result, err
}

// trainAs trains as one worker, with NCCL if all can.
func (t *training) trainAs(ctx context.Context, comm collective.Communicator, device *gpu.Device,
	rows *data.Dataset, params booster.Params, opts booster.Options,
) (_ *booster.Result, err error) {
	if comm.WorldSize() > 1 && t.config.Type != cluster.Federated && !t.config.TLS {
		offered, note := device, ""
		if t.nccl == "off" {
			offered = nil
		}
		host := comm
		comm, note, err = gpu.WithNCCL(ctx, host, offered, gpu.NCCLOptions{Path: t.nccl, Timeout: t.config.Timeout})
		if err != nil {
			return nil, errors.Join(err, host.Shutdown())
		}
		if comm != host {
			// NCCL must let go before the device closes.
			defer func() { err = cmp.Or(err, comm.Shutdown()) }()
		}
		if offered != nil && comm.Rank() == 0 {
			t.con.note("Workers are %s", note)
		}
	}
	opts.Communicator, opts.Device = comm, device
	return booster.Train(ctx, rows, params, opts)
}
