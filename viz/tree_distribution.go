package viz

import (
	"maps"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table/quantity"
	"github.com/coppice-ml/coppice/internal/task/scores"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/viz/internal/canvas"
	"github.com/coppice-ml/coppice/viz/internal/sample"
	"github.com/coppice-ml/coppice/viz/internal/stats"
	"github.com/coppice-ml/coppice/viz/internal/style"
	"github.com/coppice-ml/coppice/viz/internal/treeview"
)

// treeDistribution is how the rows of a dataset spread over the nodes of a view.
type treeDistribution struct {
	summary string
	keys    []canvas.Key
	nodes   []*nodeDistribution

	// labels is nil without a label. With classes, it is 1 for the class that the tree scores and
	// 0 for the others.
	labels  []float64
	classes bool
	// low and high are the labels at the ends of the colour ramp.
	low, high float64
}

// nodeDistribution is the rows at one node. A nil one takes no room and draws nothing.
type nodeDistribution struct {
	kind  quantity.Kind
	notes []string
	// bars is the histogram of a split's feature, in which the first cut bars go left.
	bars []histogramBar
	cut  int
	// ends label the histogram.
	ends [2]string
}

type histogramBar struct {
	rows float64
	// Part of the rows have the colour top, and the others the colour bottom.
	topRows     float64
	top, bottom style.Color
}

const (
	censusRows    = 100_000
	histogramBars = 22
)

func (t *treeDistribution) at(node int) *nodeDistribution {
	if t == nil {
		return nil
	}
	return t.nodes[node]
}

func takeDistribution(m *model.Model, tree *model.Tree, view *treeview.View, d *data.Dataset) (*treeDistribution, error) {
	s, err := sample.Take(m, d, censusRows)
	if err != nil {
		return nil, err
	}
	t := &treeDistribution{summary: s.Summary, nodes: make([]*nodeDistribution, len(view.Nodes))}
	if len(s.Label) == s.Rows() && !tree.HasVectorLeaves() {
		if err := t.readLabels(m, tree, s); err != nil {
			return nil, err
		}
	}
	var visit func(at int, rows []int)
	visit = func(at int, rows []int) {
		node, distribution := &view.Nodes[at], &nodeDistribution{notes: []string{spell.Count(len(rows), "row")}}
		t.nodes[at] = distribution
		if node.Kind != treeview.Split {
			distribution.notes = append(distribution.notes, t.describeLabels(rows)...)
			return
		}
		split := &tree.Nodes[node.ID]
		var left, right, present []int
		for _, row := range rows {
			value := s.Row(row)[split.Feature]
			if split.GoesLeft(value) {
				left = append(left, row)
			} else {
				right = append(right, row)
			}
			if !math.IsNaN(float64(value)) {
				present = append(present, row)
			}
		}
		if missing := len(rows) - len(present); missing > 0 {
			distribution.notes = append(distribution.notes, spell.Whole(missing)+" missing")
		}
		distribution.kind = quantity.Kind(m.Features[split.Feature].Kind)
		group := groupByValue
		if split.Categorical {
			group = groupByCategory
		}
		for _, rows := range group(distribution, split, s.Column(int(split.Feature)), present) {
			distribution.bars = append(distribution.bars, t.bar(rows))
		}
		visit(node.Left, left)
		visit(node.Right, right)
	}
	visit(0, stats.UpTo(s.Rows()))
	return t, nil
}

func (t *treeDistribution) readLabels(m *model.Model, tree *model.Tree, s *sample.Rows) (err error) {
	classes := scores.ClassNames(m)
	t.labels, err = labelsOf(m, &s.Dataset, classes)
	if err != nil {
		return err
	}
	if classes == nil {
		sorted := stats.FiniteSorted(t.labels)
		t.low, t.high = stats.Quantile(sorted, 0.05), stats.Quantile(sorted, 0.95)
		t.keys = []canvas.Key{{Label: "bars: mean label", Symbol: canvas.ColorRamp}}
		return nil
	}
	scored, prefix, others := tree.Output, "label ", "other labels"
	if m.Classes != nil {
		prefix = ""
	}
	if m.Outputs() == 1 {
		scored, others = 1, prefix+classes[0]
	}
	for row, label := range t.labels {
		t.labels[row] = stats.Indicator(int(label) == scored)
	}
	t.classes = true
	t.keys = []canvas.Key{{Label: prefix + classes[scored], Symbol: canvas.Swatch, Color: style.Orange}, {Label: others, Symbol: canvas.Swatch, Color: style.Blue}}
	return nil
}

func (t *treeDistribution) meanLabel(rows []int) float64 {
	sum := 0.0
	for _, row := range rows {
		sum += t.labels[row]
	}
	return sum / float64(len(rows))
}

func (t *treeDistribution) describeLabels(rows []int) []string {
	switch {
	case t.labels == nil || len(rows) == 0:
		return nil
	case t.classes:
		return []string{spell.Percent(t.meanLabel(rows)) + " " + canvas.Small.Fit(t.keys[0].Label, 80)}
	}
	return []string{"mean " + spell.Number(t.meanLabel(rows), 3)}
}

func (t *treeDistribution) bar(rows []int) histogramBar {
	b := histogramBar{rows: float64(len(rows)), bottom: style.Grey}
	switch {
	case t.labels == nil || len(rows) == 0:
	case t.classes:
		b.topRows, b.top, b.bottom = t.meanLabel(rows)*b.rows, style.Orange, style.Blue
	default:
		b.bottom = style.Ramp((t.meanLabel(rows) - t.low) / (t.high - t.low))
	}
	return b
}

// groupByValue bins rows so that the threshold falls between two bins. Outliers join the outer bins.
func groupByValue(distribution *nodeDistribution, split *model.Node, column []float64, rows []int) [][]int {
	values := make([]float64, len(rows))
	whole := true
	for i, row := range rows {
		values[i], whole = column[row], whole && column[row] == math.Floor(column[row])
	}
	values = stats.FiniteSorted(values)
	if len(values) == 0 {
		return nil
	}
	low, high := stats.Quantile(values, 0.005), stats.Quantile(values, 0.995)
	// Both sides of the threshold stay in view, even if one holds only outliers.
	if firstRight, _ := slices.BinarySearch(values, float64(split.Threshold)); firstRight > 0 && firstRight < len(values) {
		low, high = min(low, values[firstRight-1]), max(high, values[firstRight])
	}
	distribution.ends = [2]string{spell.Number(low, 3), spell.Number(high, 3)}
	if kind := distribution.kind; !kind.Plain() {
		distribution.ends = [2]string{quantity.Brief(kind, low), quantity.Brief(kind, high)}
	}
	width, edge := (high-low)/(histogramBars-1), float64(split.Threshold)
	if whole || width == 0 {
		width, edge = max(math.Ceil(width), 1), math.Ceil(edge)
	}
	if low == high {
		edge = low + stats.Indicator(split.GoesLeft(float32(low)))*width
	}
	edge = min(max(edge, low), high+width)
	distribution.cut = int(math.Ceil((edge - low) / width))
	groups := make([][]int, distribution.cut+max(int(math.Floor((high-edge)/width))+1, 0))
	for _, row := range rows {
		bin := min(max(float64(distribution.cut)+math.Floor((column[row]-edge)/width), 0), float64(len(groups)-1))
		groups[int(bin)] = append(groups[int(bin)], row)
	}
	return groups
}

// groupByCategory returns the rows of the commonest categories, those that go left first.
func groupByCategory(distribution *nodeDistribution, split *model.Node, column []float64, rows []int) [][]int {
	byCode := map[float64][]int{}
	for _, row := range rows {
		byCode[column[row]] = append(byCode[column[row]], row)
	}
	codes := slices.Sorted(maps.Keys(byCode))
	slices.SortStableFunc(codes, func(a, b float64) int { return len(byCode[b]) - len(byCode[a]) })
	var left, right [][]int
	for _, code := range codes[:min(len(codes), histogramBars)] {
		if split.GoesLeft(float32(code)) {
			left = append(left, byCode[code])
		} else {
			right = append(right, byCode[code])
		}
	}
	distribution.cut, distribution.ends[0] = len(left), spell.Count(len(codes), "category")
	return append(left, right...)
}

func (n *nodeDistribution) size() (width, height float64) {
	if n == nil || n.bars == nil {
		return 0, 0
	}
	return max(116, canvas.Small.Width(n.ends[0]+n.ends[1])+8), 52
}

func (n *nodeDistribution) draw(c *canvas.Canvas, area canvas.Box) {
	if n == nil || n.bars == nil {
		return
	}
	frame, tallest := area.Inset(5, 0, 14, 0), 0.0
	for _, b := range n.bars {
		tallest = max(tallest, b.rows)
	}
	step := frame.W / float64(len(n.bars))
	gap := max(0.15*step, step-28)
	c.Group("histogram", "", func() {
		for i, b := range n.bars {
			box := canvas.Box{X: frame.X + float64(i)*step + gap/2, W: step - gap, H: max(frame.H*b.rows/tallest, 1)}
			box.Y = frame.Bottom() - box.H
			if b.rows > b.topRows {
				c.Rect(box, 0, b.bottom)
			}
			if b.topRows > 0 {
				box.H *= b.topRows / b.rows
				c.Rect(box, 0, b.top)
			}
		}
	})
	c.Line(baseline(c), canvas.Point{X: frame.X, Y: frame.Bottom() + 0.5}, canvas.Point{X: frame.Right(), Y: frame.Bottom() + 0.5})
	cut := frame.X + float64(n.cut)*step
	c.Line(canvas.Pen{Color: c.Ink, Width: 1.2}, canvas.Point{X: cut, Y: frame.Y - 2}, canvas.Point{X: cut, Y: frame.Bottom() + 2})
	tiny := canvas.Font{Size: 10}
	c.Text(tiny.In(c.Muted, canvas.Left), canvas.Point{X: frame.X, Y: frame.Bottom() + 9}, n.ends[0])
	c.Text(tiny.In(c.Muted, canvas.Right), canvas.Point{X: frame.Right(), Y: frame.Bottom() + 9}, n.ends[1])
}
