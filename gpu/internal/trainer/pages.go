package trainer

import (
	"cmp"
	"errors"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/internal/device"
	"github.com/coppice-ml/coppice/gpu/memory"
	"github.com/coppice-ml/coppice/internal/train/cpu"
)

// pager keeps on the device the pages that fit. The others pass through two frames, so that one is
// copied while the kernels read the other.
type pager struct {
	// frames is how many pages the device has room for, from first on.
	frames int
	first  cuda.Ptr

	copies *cuda.Stream
	// turn is the frame of the last page that passed through.
	turn int
	// loaded is reached when that page has arrived, and unused when the kernels no longer read a frame.
	loaded *cuda.Event
	unused [passingFrames]*cuda.Event
}

const (
	passingFrames = 2
	// largestPageBytes hides the cost of a page's launches behind its copy, and leaves the most room for pages that stay.
	largestPageBytes = 32 << 20
	// Pages in pinned memory are copied twice as fast as those in the file. They may take one part in pinnedShare of the host's memory.
	pinnedShare = 4
)

// home is where a page waits for its turn: on the device, in pinned memory, or with neither only in the file.
type home struct {
	frame  cuda.Ptr
	pinned []byte
}

// planPages spends what the passing frames and the slabs would take for pages of so many rows.
func (b *backend) planPages(rows int) {
	rowBytes, slabBytes := b.layout.RowBytes(), b.slabRowBytes()
	b.pageRows = min(rows, max(largestPageBytes/rowBytes, 1))
	spare := (rows - b.pageRows) * (passingFrames*rowBytes + slabBytes)
	b.pager.frames = min(passingFrames+spare/b.frameBytes(), b.allPages())
}

func (b *backend) frameBytes() int { return cuda.Aligned(b.pageRows * b.layout.RowBytes()) }

// pages is the number of pages of the training rows.
func (b *backend) pages() int {
	if b.pageRows == 0 {
		return 1
	}
	return max(blocks(b.sets[0].Rows(), b.pageRows), 1)
}

func (b *backend) allPages() (pages int) {
	for _, set := range b.sets {
		pages += max(blocks(set.Rows(), b.pageRows), 1)
	}
	return pages
}

// housePages gives each page the fastest home that is left. The training rows come first, since they are read most often.
func (b *backend) housePages() error {
	p, frame := &b.pager, 0
	if p.frames < b.allPages() {
		frame = passingFrames
		if err := p.open(b.device.Context); err != nil {
			return err
		}
	}
	pinnable := cmp.Or(b.tuning.PinnedBytes, int(cpu.MachineMemory()/pinnedShare))
	for i := range b.sets {
		set := &b.sets[i]
		set.homes = make([]home, set.paged.Pages())
		for page := range set.homes {
			own, bytes := &set.homes[page], b.pageBytes(set, page)
			switch {
			case frame < p.frames:
				own.frame = p.first.Add(frame * b.frameBytes())
				frame++
				b.uploadPage(b.stream, set, page, own.frame)
			case bytes <= pinnable:
				pinnable -= bytes
				b.pinPage(set, page)
			}
		}
	}
	return b.stream.Err()
}

func (b *backend) pageBytes(set *dataset, page int) int {
	_, rows := set.paged.Bounds(page)
	return rows * b.layout.RowBytes()
}

// pinPage leaves a page in the file if the driver will pin no more.
func (b *backend) pinPage(set *dataset, page int) {
	pinned, err := memory.NewPinned(b.work.Job).Bytes(b.pageBytes(set, page))
	if errors.Is(err, memory.ErrOutOfMemory) {
		return
	}
	if err == nil {
		err = set.paged.ReadWholePage(page, pinned, b.job.Pool)
	}
	set.homes[page].pinned = pinned
	b.stream.Fail(err)
}

func (b *backend) uploadPage(stream *cuda.Stream, set *dataset, page int, frame cuda.Ptr) {
	if pinned := set.homes[page].pinned; pinned != nil {
		stream.Upload(frame, pinned)
		return
	}
	transfer := device.Transfer{Device: frame, Count: b.pageBytes(set, page), ItemBytes: 1, Threads: b.job.Pool.Threads()}
	// The stream keeps the error.
	_ = b.device.Ring.Upload(stream, transfer, func(slot []byte, from, _ int) error { return set.paged.ReadPage(page, from, slot) })
}

func (p *pager) open(context *cuda.Context) (err error) {
	p.copies, err = context.NewStream()
	for _, event := range []**cuda.Event{&p.loaded, &p.unused[0], &p.unused[1]} {
		if err == nil {
			*event, err = context.NewEvent()
		}
	}
	return err
}

func (p *pager) close() error {
	return errors.Join(p.copies.Close(), p.loaded.Close(), p.unused[0].Close(), p.unused[1].Close())
}

// loadPage points a set's codes at a page. Work that is enqueued before the next call finds it there.
func (b *backend) loadPage(set *dataset, page int) {
	p, frame := &b.pager, set.homes[page].frame
	if frame == 0 {
		b.stream.Record(p.unused[p.turn])
		p.turn = (p.turn + 1) % passingFrames
		frame = p.first.Add(p.turn * b.frameBytes())
		p.copies.Wait(p.unused[p.turn])
		b.uploadPage(p.copies, set, page, frame)
		p.copies.Record(p.loaded)
		b.stream.Fail(p.copies.Err())
		b.stream.Wait(p.loaded)
	}
	first, count := set.paged.Bounds(page)
	set.codes.First, set.codes.Count = int32(first), int32(count)
	pointAt(&set.codes, frame, b.layout)
}

// selectPage tells the kernels which of the training rows to work on, without loading their codes.
func (b *backend) selectPage(page int) {
	paged := b.sets[0].paged
	if paged == nil {
		return
	}
	first, count := paged.Bounds(page)
	b.grower.Page, b.grower.Codes.First, b.grower.Codes.Count = int32(page), int32(first), int32(count)
}

// eachPage calls visit when each page of a set is on the device.
func (b *backend) eachPage(set *dataset, visit func()) {
	if set.paged == nil {
		visit()
		return
	}
	for page := range set.paged.Pages() {
		b.loadPage(set, page)
		visit()
	}
}

// enqueueSlabs copies the current page of the training rows into the slabs.
func (b *backend) enqueueSlabs() {
	g := &b.grower
	grid := cuda.Dim{X: blocks(int(g.Codes.Count), rowThreads), Y: min(b.slabs(), cuda.MaxGridY)}
	if g.Columns > 0 {
		b.stream.Launch(b.makeSlabs, grid, cuda.X(rowThreads), 0, g.Codes.Bytes, g.Codes.Count, g.Columns, g.Slabs)
	}
	if g.Wide.Columns > 0 {
		grid.Y = b.wideParts()
		b.stream.Launch(b.makeWideSlabs, grid, cuda.X(rowThreads), 0, b.grower)
	}
}
