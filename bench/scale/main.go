// Scale shows how the cost of training grows. For each way in which a job can be large, it trains a
// usual size and ten times that, each on one thread in a process of its own, and prints the ratios.
//
//	go run ./bench/scale [NAME...]
//
// Time is the least of three runs, and memory all that the Go runtime took, the data included.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/coppice-ml/coppice/booster"
)

// childVariable holds the job of a process that measures one.
const childVariable = "COPPICE_SCALE_JOB"

const runs = 3

type cost struct{ seconds, bytes float64 }

func main() {
	log.SetFlags(0)
	run := compare
	if os.Getenv(childVariable) != "" {
		run = measure
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	for _, name := range os.Args[1:] {
		if !slices.ContainsFunc(dimensions, func(d dimension) bool { return d.name == name }) {
			return fmt.Errorf("there is no dimension %q", name)
		}
	}
	fmt.Println("| Ten times the | From | Time | Memory |\n|---|---|---|---|")
	for i, d := range dimensions {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], d.name) {
			continue
		}
		usual, usualErr := spawn(i, d.usual)
		large, largeErr := spawn(i, 10*d.usual)
		if err := errors.Join(usualErr, largeErr); err != nil {
			return fmt.Errorf("%s: %w", d.name, err)
		}
		fmt.Printf("| %s | %d | %.2f s, %.1fx | %.0f MiB, %.1fx |\n", d.name, d.usual,
			usual.seconds, large.seconds/usual.seconds, usual.bytes/(1<<20), large.bytes/usual.bytes)
	}
	return nil
}

func spawn(dimension, size int) (cost, error) {
	self, err := os.Executable()
	if err != nil {
		return cost{}, err
	}
	least := cost{seconds: math.Inf(1)}
	for range runs {
		child := exec.CommandContext(context.Background(), self)
		child.Env, child.Stderr = append(os.Environ(), fmt.Sprintf("%s=%d %d", childVariable, dimension, size)), os.Stderr
		out, err := child.Output()
		if err != nil {
			return cost{}, err
		}
		var c cost
		if _, err := fmt.Sscan(string(out), &c.seconds, &c.bytes); err != nil {
			return cost{}, err
		}
		if c.seconds < least.seconds {
			least = c
		}
	}
	return least, nil
}

func measure() error {
	var dimension, size int
	if _, err := fmt.Sscan(os.Getenv(childVariable), &dimension, &size); err != nil {
		return err
	}
	j := dimensions[dimension].job(size)
	j.options.Threads = 1
	start := time.Now()
	if _, err := booster.Train(context.Background(), j.rows, j.params, j.options); err != nil {
		return err
	}
	took := time.Since(start)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	fmt.Println(took.Seconds(), memory.Sys)
	return nil
}
