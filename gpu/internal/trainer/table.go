package trainer

import (
	"cmp"

	"github.com/coppice-ml/coppice/gpu/internal/abi/growabi"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/memory"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
)

// table holds the nodes of the trees that are growing.
type table struct {
	arrays   []array
	capacity int
	values   cuda.Ptr
	host     *memory.Pinned
	// read is the host's copy. It is complete when the queue's event is reached.
	read engine.Table
	// copied counts the nodes that the host has. A node does not change after the step that makes it.
	copied int
}

// array is device memory that keeps its contents when it grows.
type array interface {
	Grow(bytes int) error
	Ptr() cuda.Ptr
}

// copying is an array that grows by copying itself to a larger allocation.
type copying struct{ *memory.Vector[byte] }

func (c copying) Grow(bytes int) error { return c.Resize(bytes) }

func (b *backend) tableBuffers(nodes int) []buffer {
	g := &b.grower
	return []buffer{
		{at: &g.Nodes, bytes: nodes * cuda.SizeOf[treemath.Node]()},
		{at: &g.FlatNodes, bytes: nodes * cuda.SizeOf[treemath.FlatNode]()},
		{at: &g.Spans, bytes: nodes * b.pages() * cuda.SizeOf[growabi.Span]()},
		{at: &g.Sets, bytes: nodes * 4 * int(b.layout.SetWords())},
		{at: &b.table.values, bytes: nodes * 4},
	}
}

func (b *backend) firstTableSize() int {
	return cmp.Or(b.tuning.Nodes, b.job.UsualNodes()) * b.capacity.Trees
}

// virtualGranule is what virtual memory is mapped in, on all current GPUs.
const virtualGranule = 2 << 20

// virtualTable reports whether only the data limits the size of a tree, so that the table is worth
// keeping in memory that grows without copying.
func (b *backend) virtualTable() bool {
	const manyNodes = 16 * engine.MaxTasks
	fullTreeNodes := 2 << min(b.job.MaxDepth, 20) // The cap keeps the shift from overflowing.
	unlimited := b.job.MaxLeaves == 0 && fullTreeNodes > manyNodes
	return unlimited && b.device.Context.HasVirtualMemory
}

// firstTableBytes is what the table adds to the log before it has to grow.
func (b *backend) firstTableBytes() (total int64) {
	for _, buf := range b.tableBuffers(b.firstTableSize()) {
		if b.virtualTable() {
			total += int64(blocks(buf.bytes, virtualGranule)) * virtualGranule
		} else {
			total += b.logged(int64(buf.bytes))
		}
	}
	return total
}

func (b *backend) newArray() (array, error) {
	if b.virtualTable() {
		return memory.NewVirtual[byte](b.work.Job, memory.Model, memory.OnDevice)
	}
	vector, err := memory.NewVector[byte](b.work.Job, memory.Model, 0)
	return copying{vector}, err
}

// growTable makes room for so many nodes. That may move the table, so it drops the graphs, which hold its addresses.
func (b *backend) growTable(nodes int) error {
	t := &b.table
	b.queue.dropGraphs(b.stream)
	for i, buf := range b.tableBuffers(nodes) {
		if i == len(t.arrays) {
			added, err := b.newArray()
			if err != nil {
				return err
			}
			t.arrays = append(t.arrays, added)
		}
		if err := t.arrays[i].Grow(buf.bytes); err != nil {
			return err
		}
		*buf.at = t.arrays[i].Ptr()
	}
	t.capacity, t.copied = nodes, 0
	nodeBytes := nodes * cuda.SizeOf[treemath.Node]()
	host, err := t.host.Bytes(nodeBytes + nodes*4*int(b.job.Rules.SetWords))
	if err == nil {
		t.read = engine.Table{Nodes: cuda.View[treemath.Node](host[:nodeBytes]), Sets: cuda.View[uint32](host[nodeBytes:])}
	}
	return err
}

// download enqueues the copy of the new nodes to the host. Copying the others again would drive them out of its cache.
func (b *backend) download() {
	if b.stream.Err() != nil {
		return // The table may have failed to grow.
	}
	t, words := &b.table, int(b.job.Rules.SetWords)
	t.read = engine.Table{Nodes: t.read.Nodes[:b.queue.nodes], Sets: t.read.Sets[:b.queue.nodes*words]}
	b.stream.Download(cuda.Bytes(t.read.Nodes[t.copied:]), b.grower.Nodes.Add(t.copied*cuda.SizeOf[treemath.Node]()))
	b.stream.Download(cuda.Bytes(t.read.Sets[t.copied*words:]), b.grower.Sets.Add(4*t.copied*words))
	b.stream.Record(b.queue.copied)
	t.copied = b.queue.nodes
}
