// Package parallel spreads loops over goroutines.
package parallel

import (
	"runtime"
	"sync/atomic"
	"time"
)

// spinTime is how long an idle worker looks for work before it sleeps. A tree level runs several
// loops of some microseconds each, and waking a thread takes longer than that.
const spinTime = 200 * time.Microsecond

// Pool runs one loop at a time on a fixed set of workers.
type Pool struct {
	threads int
	current atomic.Pointer[loop]
	closed  atomic.Bool
	wake    chan struct{}
}

type loop struct {
	body       func(worker, item int)
	items      int64
	next, done atomic.Int64
}

// NewPool starts a pool; threads below 1 means one per core. Close it after use.
func NewPool(threads int) *Pool {
	if threads < 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	p := &Pool{threads: threads, wake: make(chan struct{}, threads-1)}
	for worker := 1; worker < threads; worker++ {
		go p.serve(worker)
	}
	return p
}

// Threads is the number of workers, the caller included.
func (p *Pool) Threads() int { return p.threads }

// Close ends the workers.
func (p *Pool) Close() {
	if !p.closed.Swap(true) {
		close(p.wake)
	}
}

// For calls body for each item below items, starting them in order, and waits for all.
// No two running calls have the same worker. The body must not use the pool.
func (p *Pool) For(items int, body func(worker, item int)) {
	if items <= 1 || p.threads == 1 {
		for item := range items {
			body(0, item)
		}
		return
	}
	l := &loop{body: body, items: int64(items)}
	p.current.Store(l)
	for range min(items-1, cap(p.wake)-len(p.wake)) {
		p.wake <- struct{}{}
	}
	l.run(0)
	for start := time.Now(); l.done.Load() < l.items; {
		if time.Since(start) < 10*spinTime {
			runtime.Gosched()
		} else {
			time.Sleep(spinTime)
		}
	}
	p.current.Store(nil)
}

// Ranges cuts 0 to n into pieces of the given size, and calls body for each as For does.
func (p *Pool) Ranges(n, size int, body func(worker, from, to int)) {
	p.For((n+size-1)/size, func(worker, item int) {
		body(worker, item*size, min(n, (item+1)*size))
	})
}

func (p *Pool) serve(worker int) {
	for range p.wake {
		for idle := time.Now(); time.Since(idle) < spinTime && !p.closed.Load(); {
			if l := p.current.Load(); l != nil && l.next.Load() < l.items {
				l.run(worker)
				idle = time.Now()
			}
			for range 200 {
				if l := p.current.Load(); l != nil && l.next.Load() < l.items {
					break
				}
			}
		}
	}
}

func (l *loop) run(worker int) {
	for {
		item := l.next.Add(1) - 1
		if item >= l.items {
			return
		}
		l.body(worker, int(item))
		l.done.Add(1)
	}
}
