package data

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/coppice-ml/coppice/internal/csvtext"
)

const (
	// chunkBytes is the text that one goroutine parses at a time. It fits a core's cache.
	chunkBytes = 1 << 20
	// maxRowBytes is the limit on the length of a row.
	maxRowBytes = 64 << 20
)

var errLongRow = fmt.Errorf("the row is longer than the limit of %d MiB; is a quote left open?", maxRowBytes>>20)

// chunker cuts text into chunks of whole rows.
type chunker struct {
	source io.Reader
	// wholeRows returns the length of the complete rows at the start of some text.
	wholeRows func([]byte) int
	// pending was read but not yet handed out, and ended says that nothing follows it.
	pending []byte
	ended   bool
}

// fill reads on until text has the given size.
func (c *chunker) fill(text []byte, size int) ([]byte, error) {
	if c.ended || len(text) >= size {
		return text, nil
	}
	text = slices.Grow(text, size-len(text))
	n, err := csvtext.Fill(c.source, text[len(text):size])
	if c.ended = errors.Is(err, io.EOF); c.ended {
		err = nil
	}
	return text[:len(text)+n], err
}

// next returns the next chunk, in buf if there is room. It is the last if c.ended is then set.
func (c *chunker) next(buf []byte) (text []byte, err error) {
	text = append(buf[:0], c.pending...)
	for size := chunkBytes; size <= maxRowBytes; size *= 2 {
		if text, err = c.fill(text, size); err != nil || c.ended {
			return text, err
		}
		if end := c.wholeRows(text); end > 0 {
			c.pending = append(c.pending[:0], text[end:]...)
			return text[:end], nil
		}
	}
	return nil, errLongRow
}

// chunkParser holds one chunk's rows between parsing, which runs beside that of others, and merging.
type chunkParser interface {
	// parse returns the number of lines in text.
	parse(text []byte, last bool) (lines int)
	merge(linesBefore int) error
}

type chunkJob struct {
	parser chunkParser
	text   []byte
	lines  int
	parsed chan struct{}
}

// parseChunks parses the chunks on several goroutines and merges them in order, the first before any
// other is parsed. The memory that it takes does not depend on the size of the input.
func parseChunks(c *chunker, name string, lines, threads int, newParser func() chunkParser) error {
	if threads < 1 {
		threads = runtime.GOMAXPROCS(0)
	}
	// Two more jobs than threads are being read and merged.
	idle, started := make(chan *chunkJob, threads+2), make(chan *chunkJob, threads+2)
	running := make(chan struct{}, threads)
	var failed atomic.Bool
	merged := make(chan error)
	go func() {
		var err error
		for job := range started {
			if <-job.parsed; err == nil {
				err = job.parser.merge(lines)
				lines += job.lines
				failed.Store(err != nil)
			}
			idle <- job
		}
		merged <- err
	}()

	var readErr error
	for count, last := 0, false; !last; count++ {
		var job *chunkJob
		if count == 1 || count > cap(idle) {
			job = <-idle
		} else {
			job = &chunkJob{parser: newParser(), parsed: make(chan struct{}, 1)}
		}
		if failed.Load() {
			break
		}
		if job.text, readErr = c.next(job.text); readErr != nil {
			break
		}
		last = c.ended
		started <- job
		running <- struct{}{}
		go func(last bool) {
			job.lines = job.parser.parse(job.text, last)
			<-running
			job.parsed <- struct{}{}
		}(last)
	}
	close(started)
	switch err := <-merged; {
	case err != nil || readErr == nil:
		return err
	case errors.Is(readErr, errLongRow):
		return fmt.Errorf("%s: line %d: %w", name, lines+1, readErr)
	}
	return fmt.Errorf("%s: %w", name, readErr)
}
