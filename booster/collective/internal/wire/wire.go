// Package wire holds what the communicators that cross a network have in common.
package wire

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/coppice-ml/coppice/booster/collective"
)

// Kind is a method of a communicator.
type Kind uint8

// The calls.
const (
	Allreduce Kind = iota + 1
	Broadcast
	Allgather
)

// Call is what all workers must agree on in one call.
type Call struct {
	Kind Kind
	// Argument is the operation of an Allreduce, or the root of a Broadcast.
	Argument int32
	// Count is the number of values in an Allreduce.
	Count uint64
}

func (c Call) String() string {
	switch c.Kind {
	case Allreduce:
		return fmt.Sprintf("Allreduce of %d values with operation %d", c.Count, c.Argument)
	case Broadcast:
		return fmt.Sprint("Broadcast from rank ", c.Argument)
	case Allgather:
		return "Allgather"
	}
	return fmt.Sprint("the unknown call ", uint8(c.Kind))
}

// Check refuses a call that a job of that many workers cannot make.
func (c Call) Check(workers int) error {
	switch c.Kind {
	case Allreduce:
		return collective.Op(c.Argument).Apply(nil, nil)
	case Broadcast:
		if c.Argument < 0 || int(c.Argument) >= workers {
			return fmt.Errorf("there is no rank %d among %d workers", c.Argument, workers)
		}
		return nil
	case Allgather:
		return nil
	}
	return fmt.Errorf("cannot make %v", c)
}

// Mismatch is the error of two workers in different calls.
func Mismatch(rank int, call Call, otherRank int, other Call) error {
	return fmt.Errorf("rank %d called %v, but rank %d called %v", rank, call, otherRank, other)
}

// Bytes views values in the machine's byte order.
func Bytes(values []int64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

// Ranks names workers in a message: "rank 2", or "ranks 2, 3".
func Ranks(ranks []int) string {
	const most = 16
	var names []string
	for _, rank := range ranks[:min(len(ranks), most)] {
		names = append(names, strconv.Itoa(rank))
	}
	list := strings.Join(names, ", ")
	switch {
	case len(ranks) == 1:
		return "rank " + list
	case len(ranks) > most:
		return fmt.Sprintf("ranks %s and %d more", list, len(ranks)-most)
	}
	return "ranks " + list
}

// Printable makes another machine's text safe for a terminal, and cuts it to a few lines' worth.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.TrimSpace(text[:min(len(text), 2000)]))
}
