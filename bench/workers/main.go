// Command workers measures what training with several workers costs: the bytes that they send, and
// the time of two workers over loopback TCP against that of two threads. From those it estimates
// larger jobs. It prints Markdown. Run it on a quiet machine with two or more cores.
package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/booster/collective/rabit"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

var (
	rows     = flag.Int("rows", 1_000_000, "the rows to train on")
	features = flag.Int("features", 32, "their features, 4 or more")
	depth    = flag.Int("depth", 6, "max_depth")
	rounds   = flag.Int("rounds", 31, "the rounds, of which the first is not counted")
	repeats  = flag.Int("repeats", 3, "how often to time each run; 0 measures only the bytes")
	jobRows  = flag.Float64("job-rows", 1e8, "the rows of the job to estimate")
	gigabits = flag.Float64("gigabits", 10, "the speed of each machine's link in that job, in Gbit/s")
	latency  = flag.Duration("latency", 100*time.Microsecond, "the time for a message to cross its network")
	perPeer  = flag.Duration("per-peer", 10*time.Microsecond, "the time to send one message and to receive one")
)

func main() {
	flag.Parse()
	if *rows < 64 || *features < 4 || *rounds < 2 {
		log.Fatal("this needs 64 rows, 4 features and 2 rounds at least")
	}
	table := synthetic()
	fmt.Printf("%d rows, %d features, depth %d\n\n", *rows, *features, *depth)
	fmt.Println("| Workers | Sent by a worker up to the end of round 1 | Sent in each later round | Calls a round |\n|---|---|---|---|")
	traffic := map[int]run{}
	for _, workers := range []int{2, 3, 8} {
		r := train(table, workers, 1)
		traffic[workers] = r
		fmt.Printf("| %d | %.1f MB | %.2f MB | %.0f |\n", workers, r.firstBytes/1e6, r.roundBytes/1e6, r.calls)
	}
	if *repeats > 0 {
		compare(table, traffic[2])
	}
}

func compare(table *data.Dataset, traffic run) {
	var threads, workers, eighth []run
	for range *repeats {
		threads, workers = append(threads, train(table, 1, 2)), append(workers, train(table, 2, 1))
		eighth = append(eighth, train(part(table, 0, 8), 1, 2))
	}
	a, b := median(threads), median(workers)
	if !bytes.Equal(a.model, b.model) {
		log.Fatal("the workers' model is not that of the threads")
	}
	fmt.Printf("\n| | Up to the end of round 1 | Each later round |\n|---|---|---|\n")
	fmt.Printf("| Two threads | %.2f s | %.1f ms |\n| Two workers | %.2f s | %.1f ms |\n", a.first, 1e3*a.round, b.first, 1e3*b.round)
	fmt.Printf("| Overhead | %+.0f%% | %+.0f%% |\n", 100*(b.first/a.first-1), 100*(b.round/a.round-1))

	// A round's time is a part that grows with the rows, and one that every machine repeats.
	perRow := (a.round - median(eighth).round) / (float64(*rows) * 7 / 8)
	alone := max(a.round-perRow*float64(*rows), 0)
	fmt.Printf("\nEstimate, not measured: %.0f rows on machines like two threads here, at %g Gbit/s and %v\n\n", *jobRows, *gigabits, *latency)
	fmt.Println("| Machines | Computing | Network | Speed-up |\n|---|---|---|---|")
	for _, machines := range []float64{8, 64} {
		computing := perRow**jobRows/machines + alone + max(b.round-a.round, 0)
		// Two workers send each value once. More send it nearly twice, in two hops.
		sending := traffic.roundBytes * 2 * (machines - 1) / machines * 8 / (*gigabits * 1e9)
		network := sending + 2*traffic.calls*(latency.Seconds()+(machines-1)*perPeer.Seconds())
		fmt.Printf("| %.0f | %.1f ms | %.1f ms | %.1f |\n", machines, 1e3*computing, 1e3*network, (perRow**jobRows+alone)/(computing+network))
	}
}

// run is what rank 0 saw: up to the end of the first round, and on average in the later ones.
type run struct {
	first, round           float64
	firstBytes, roundBytes float64
	calls                  float64
	model                  []byte
}

func median(runs []run) run {
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.round, b.round) })
	return runs[len(runs)/2]
}

// counting counts the calls of a worker. All that a round makes are Allreduces.
type counting struct {
	*rabit.Worker
	calls int
}

func (c *counting) Allreduce(ctx context.Context, values []int64, op collective.Op) error {
	c.calls++
	return c.Worker.Allreduce(ctx, values, op)
}

func train(table *data.Dataset, workers, threads int) run {
	tracker, err := rabit.StartTracker(rabit.TrackerConfig{Workers: workers})
	if err != nil {
		log.Fatal(err)
	}
	runs, errs := make([]run, workers), make([]error, workers)
	var running sync.WaitGroup
	for rank := range workers {
		running.Go(func() { runs[rank], errs[rank] = work(tracker.Address(), rank, part(table, rank, workers), threads) })
	}
	running.Wait()
	if err := errors.Join(append(errs, tracker.Close())...); err != nil {
		log.Fatal(err)
	}
	return runs[0]
}

func work(tracker string, rank int, shard *data.Dataset, threads int) (r run, err error) {
	params := booster.Params{Objective: "reg:squarederror"}
	if err := params.Set("max_depth", strconv.Itoa(*depth)); err != nil {
		return r, err
	}
	worker, err := rabit.Join(context.Background(), rabit.Config{Tracker: tracker, TaskID: strconv.Itoa(rank)})
	if err != nil {
		return r, err
	}
	comm, start := &counting{Worker: worker}, time.Now()
	result, err := booster.Train(context.Background(), shard, params, booster.Options{
		Rounds: *rounds, Threads: threads, Communicator: comm,
		OnRound: func(round *booster.Round) error {
			seconds, sent := time.Since(start).Seconds(), float64(worker.BytesSent())
			if later := float64(round.Done - 1); later == 0 {
				r.first, r.firstBytes, comm.calls = seconds, sent, 0
			} else {
				r.round, r.roundBytes, r.calls = (seconds-r.first)/later, (sent-r.firstBytes)/later, float64(comm.calls)/later
			}
			return nil
		},
	})
	if err != nil {
		return r, err
	}
	var file bytes.Buffer
	err = errors.Join(result.Model.Write(&file, model.UBJSON), worker.Shutdown())
	r.model = file.Bytes()
	return r, err
}

func synthetic() *data.Dataset {
	random := rand.New(rand.NewPCG(1, 1))
	x, label := &data.Dense{Rows: *rows, Cols: *features, Values: make([]float32, *rows**features)}, make([]float32, *rows)
	for i := range x.Values {
		x.Values[i] = float32(random.NormFloat64())
	}
	for row := range label {
		v := x.Values[row*x.Cols:]
		label[row] = v[0]*v[1] + max(v[2], v[3]) + v[x.Cols-1] + float32(random.NormFloat64())
	}
	return &data.Dataset{X: x, Label: label}
}

func part(table *data.Dataset, index, parts int) *data.Dataset {
	x := table.X.(*data.Dense)
	from, to := x.Rows*index/parts, x.Rows*(index+1)/parts
	return &data.Dataset{X: &data.Dense{Rows: to - from, Cols: x.Cols, Values: x.Values[from*x.Cols : to*x.Cols]}, Label: table.Label[from:to]}
}
