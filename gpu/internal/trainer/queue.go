package trainer

import (
	"unsafe"

	"github.com/coppice-ml/coppice/gpu/internal/abi/growabi"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
	"github.com/coppice-ml/coppice/internal/engine"
	"github.com/coppice-ml/coppice/internal/formula/treemath"
)

const (
	// stagedTasks fits all levels of the trees that grow together.
	stagedTasks  = 2 * engine.MaxTasks
	tasksOffset  = int(unsafe.Sizeof(growabi.Control{}))
	roundOffset  = int(unsafe.Offsetof(growabi.Control{}.Round))
	controlBytes = tasksOffset + stagedTasks*int(unsafe.Sizeof(treemath.Task{}))
)

// program is the shape of the work between two waits. Kernels read all sizes from the control
// block, so work of one shape is captured once as a graph, and replayed.
type program struct {
	gradients, roots, scores bool
	steps                    int
	// searched marks the steps whose children get histograms.
	searched [growabi.MaxSteps]bool
}

// queue collects the driver's calls until it wants an answer.
type queue struct {
	pending program
	// staged is the control block in pinned memory, which control and tasks view.
	staged  []byte
	control *growabi.Control
	tasks   []treemath.Task
	// nodes is the size of the table after the pending work.
	nodes  int
	graphs map[program]*cuda.Graph
	guess  guess
	// copied is reached when the host has the nodes, and scored when it has the metrics' sums.
	copied, scored *cuda.Event
}

func (q *queue) stage(pinned []byte) {
	clear(pinned[:tasksOffset])
	q.staged, q.control = pinned, &cuda.View[growabi.Control](pinned[:tasksOffset])[0]
	q.tasks = cuda.View[treemath.Task](pinned[tasksOffset:])
}

func (q *queue) dropGraphs(stream *cuda.Stream) {
	for _, graph := range q.graphs {
		if err := graph.Close(); err != nil {
			stream.Fail(err)
		}
	}
	q.graphs = map[program]*cuda.Graph{}
}

func (b *backend) Gradients(round int, eta float64) {
	b.work.Job.SetRound(round)
	b.queue.control.Round, b.queue.control.Eta = int32(round), eta
	b.queue.pending.gradients = true
	if b.objective == nil {
		b.hostGradients(round)
	}
}

func (b *backend) StartTrees(first, count int) {
	q := &b.queue
	q.control.FirstTree, q.control.Trees = int32(first), int32(count)
	q.pending.roots, q.nodes, b.table.copied = true, count, 0
}

func (b *backend) Expand(tasks []treemath.Task) {
	q := &b.queue
	q.nodes += 2 * len(tasks)
	if q.nodes > b.table.capacity {
		if err := b.growTable(max(q.nodes, 2*b.table.capacity)); err != nil {
			b.stream.Fail(err)
		}
	}
	start := q.control.StepStarts[q.pending.steps]
	copy(q.tasks[start:], tasks)
	for _, task := range tasks {
		if task.Slot != treemath.NoSlot {
			q.pending.searched[q.pending.steps] = true
		}
	}
	q.pending.steps++
	q.control.StepStarts[q.pending.steps] = start + int32(len(tasks))
}

// flush enqueues the pending work, and the copy of the nodes that it makes. The control block must
// not change until that copy has been waited for.
func (b *backend) flush() {
	q := &b.queue
	if q.pending == (program{}) {
		return
	}
	used := tasksOffset + int(q.control.StepStarts[q.pending.steps])*cuda.SizeOf[treemath.Task]()
	if !q.guess.claim(q.pending, q.staged[:used]) {
		b.stream.Upload(b.grower.Control, q.staged[:used])
		b.run(q.pending)
	}
	b.download()
	q.pending = program{}
}

// capturable reports whether a program can be a graph. Workers and pages need the host along the way, and
// the batches of lists have no fixed shape. Scoring touches neither pages nor lists.
func (b *backend) capturable(p program) bool {
	if b.job.Team != nil {
		return false
	}
	return p.scores || (b.pageRows == 0 && len(b.layout.Lists) == 0)
}

func (b *backend) run(p program) {
	if !b.capturable(p) {
		b.enqueue(p)
		return
	}
	graph := b.queue.graphs[p]
	if graph == nil {
		var err error
		graph, err = b.stream.Capture(func() { b.enqueue(p) })
		if err != nil {
			b.stream.Fail(err)
			return
		}
		b.queue.graphs[p] = graph
	}
	b.stream.Replay(graph)
}

func (b *backend) Read(int) (engine.Table, error) {
	b.flush()
	if err := b.stream.Err(); err != nil {
		return engine.Table{}, err
	}
	return b.table.read, b.queue.copied.Sync()
}

// Finish copies the nodes out first, so that the host builds the trees while the margins change.
func (b *backend) Finish(values []float32) {
	b.flush()
	replaced := cuda.Ptr(0)
	if values != nil {
		replaced = b.table.values
		b.stream.Upload(replaced, cuda.Bytes(values))
	}
	c := b.queue.control
	b.addForest(b.roundTrees.Add(int(c.FirstTree)*cuda.SizeOf[engine.ForestTree]()), int(c.Trees), b.grower.FlatNodes, b.grower.Sets, replaced)
	b.runAhead()
}
