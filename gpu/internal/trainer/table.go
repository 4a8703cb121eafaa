package trainer

import (
	"cmp"

	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/gpu/memory"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/treemath"
)

// table holds the nodes of the trees that are growing.
type table struct {
	held     held
	capacity int
	values   cuda.Ptr
	host     *memory.Pinned
	// read is the host's copy. It is complete when the queue's event is reached.
	read engine.Table
}

func (t *table) buffers(g *grower, nodes, setWords int) []buffer {
	return []buffer{
		{purpose: memory.Model, at: &g.Nodes, bytes: nodes * cuda.SizeOf[treemath.Node]()},
		{purpose: memory.Model, at: &g.Forks, bytes: nodes * cuda.SizeOf[treemath.Fork]()},
		{purpose: memory.Model, at: &g.Spans, bytes: nodes * spanBytes},
		{purpose: memory.Model, at: &g.Sets, bytes: nodes * 4 * setWords},
		{purpose: memory.Model, at: &t.values, bytes: nodes * 4},
	}
}

// firstTableSize fits trees of a limited depth, and nearly all with a limit on their leaves,
// counting the splits that are tried and not used.
func (b *backend) firstTableSize() int {
	nodes := 16 * engine.MaxTasks
	if b.job.MaxLeaves > 0 {
		nodes = 16 * min(b.job.MaxLeaves, engine.MaxTasks)
	}
	if b.job.MaxDepth > 0 && b.job.MaxDepth < 20 {
		nodes = min(nodes, 2<<b.job.MaxDepth)
	}
	return cmp.Or(b.tuning.Nodes, nodes) * b.capacity.Trees
}

// growTable moves the table to a larger one. Work that is not yet enqueued will use that.
func (b *backend) growTable(nodes int) error {
	t, words := &b.table, int(b.job.Rules.SetWords)
	oldGrower, oldTable := b.grower, *t
	fresh := t.buffers(&b.grower, nodes, words)
	vectors, err := b.take(fresh)
	if err != nil {
		return err
	}
	for i, old := range oldTable.buffers(&oldGrower, t.capacity, words) {
		if old.bytes > 0 {
			b.stream.Copy(*fresh[i].at, *old.at, old.bytes)
		}
	}
	b.queue.dropGraphs(b.stream)
	t.held, t.capacity = vectors, nodes
	if _, err := t.host.Bytes(nodes * (cuda.SizeOf[treemath.Node]() + 4*words)); err != nil {
		return err
	}
	return oldTable.held.free()
}

// download enqueues the copy of the nodes so far to the host.
func (b *backend) download() {
	nodeBytes, setBytes := b.queue.nodes*cuda.SizeOf[treemath.Node](), b.queue.nodes*4*int(b.job.Rules.SetWords)
	host, err := b.table.host.Bytes(nodeBytes + setBytes)
	if err != nil {
		b.stream.Fail(err)
		return
	}
	b.stream.Download(host[:nodeBytes], b.grower.Nodes)
	b.table.read = engine.Table{Nodes: cuda.View[treemath.Node](host[:nodeBytes])}
	if setBytes > 0 {
		b.stream.Download(host[nodeBytes:], b.grower.Sets)
		b.table.read.Sets = cuda.View[uint32](host[nodeBytes:])
	}
	b.stream.Record(b.queue.copied)
}
