package trainer

import (
	"bytes"

	"github.com/coppice-ml/coppice/gpu/internal/abi/growabi"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
)

// guess is the work that the driver will ask for next, if the next round is like the last. Starting it unasked keeps
// the GPU busy while the host stores trees and calls OnRound. A wrong guess does no harm, since only Finish changes margins.
type guess struct {
	program program
	control []byte
	// held is set if the last guess was right.
	held bool
	// started is set while the guessed work is on the stream.
	started bool
	// wasted is set once work was started in vain. None is started after that.
	wasted bool
}

// claim reports whether some work has been started already, and guesses the next from it.
func (g *guess) claim(p program, control []byte) bool {
	if g.program != p || !bytes.Equal(g.control, control) {
		g.drop()
	} else {
		g.held = true
	}
	started := g.started
	g.program, g.control, g.started = p, append(g.control[:0], control...), false
	cuda.View[growabi.Control](g.control)[0].Round++
	return started
}

func (g *guess) drop() { *g = guess{control: g.control[:0], wasted: g.wasted || g.started} }

// runAhead starts the next round if the last two were alike, and each needed the host only once.
func (b *backend) runAhead() {
	g, next := &b.queue.guess, b.queue.control.Round+1
	if !g.held || g.wasted || int(next) >= b.job.Rounds || b.objective == nil || !b.capturable(g.program) {
		return
	}
	// The host needs this round's scores first.
	b.startScores()
	b.stream.Set32(b.grower.Control.Add(roundOffset), uint32(next), 1)
	b.run(g.program)
	g.started = true
}
