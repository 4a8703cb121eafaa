package explore

import (
	"slices"

	"github.com/coppice-ml/coppice/booster/model"
)

// Splits is what a search for the splits on one feature finds.
type Splits struct {
	// Count is how many splits match, and Best holds those of highest gain.
	Count int
	Best  []Split
	// Apart is how many of the splits that the category reaches set it apart.
	Apart int
	// Points holds each threshold, or each category that a split sets apart, ascending.
	// Gains and Counts sum up those splits.
	Points []float32
	Gains  []float64
	Counts []int32
}

// Split is a split and its place in the model.
type Split struct {
	Tree, Node, Depth, Feature int
	Threshold, Gain, Cover     float32
	Categories                 []int32
	Categorical, MissingLeft   bool
}

// SplitQuery says which splits on a feature to find.
type SplitQuery struct {
	Feature int
	// Category, unless negative, keeps the splits that its rows can reach, whichever side they take.
	Category int
	// OnlyApart keeps, of those, the ones that set it apart: no more categories take its side than the other.
	OnlyApart bool
	// Output, unless negative, keeps the trees that add to it.
	Output    int
	AllRounds bool
	// Limit is the length of Splits.Best.
	Limit int
}

type pointSum struct {
	gain  float64
	count int32
}

// pointSums adds up splits by threshold or code. Named categories have a slice, which is faster for large sets.
type pointSums struct {
	byPoint    map[float32]*pointSum
	categories []pointSum
	// last is the latest split by category, and pending sums it with those just before it that list the same.
	last    *model.Node
	pending pointSum
}

func (s *pointSums) add(point float32, splits pointSum) {
	var sum *pointSum
	if code := int(point); code >= 0 && code < len(s.categories) {
		sum = &s.categories[code]
	} else {
		sum = s.byPoint[point]
	}
	if sum == nil {
		sum = &pointSum{}
		s.byPoint[point] = sum
	}
	sum.gain += splits.gain
	sum.count += splits.count
}

// apart reports whether a split sets the categories that it lists apart, and whether the others. Of two, it does both.
func (s *pointSums) apart(split *model.Node) (listed, others bool) {
	if len(s.categories) == 0 {
		return true, false // Bare codes do not tell what the others are.
	}
	rest := len(s.categories) - len(split.Categories)
	return len(split.Categories) <= rest || rest == 0, rest <= len(split.Categories)
}

func (s *pointSums) addSplit(split *model.Node) {
	if hasThreshold(split) {
		s.add(split.Threshold, pointSum{float64(split.Gain), 1})
	}
	if !split.Categorical {
		return
	}
	// A symmetric tree has one set, which may be large, all along a level.
	if s.last != nil && !sameSet(s.last.Categories, split.Categories) {
		s.flush()
	}
	s.last, s.pending = split, pointSum{s.pending.gain + float64(split.Gain), s.pending.count + 1}
}

func sameSet(a, b []int32) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || slices.Equal(a, b))
}

// flush adds the pending splits to the categories that they set apart.
func (s *pointSums) flush() {
	if s.last == nil {
		return
	}
	listed, others := s.apart(s.last)
	rest := s.last.Categories
	for i := 0; listed && i < len(rest); i++ {
		s.add(float32(rest[i]), s.pending)
	}
	for code := 0; others && code < len(s.categories); code++ {
		if len(rest) > 0 && int(rest[0]) == code {
			rest = rest[1:]
		} else {
			s.add(float32(code), s.pending)
		}
	}
	s.last, s.pending = nil, pointSum{}
}

// Splits finds the splits on a feature.
func (e *Explorer) Splits(q SplitQuery) (*Splits, error) {
	feature := q.Feature
	if err := checkIndex("feature", feature, len(e.model.Features)); err != nil {
		return nil, err
	}
	found := &Splits{}
	sums := pointSums{byPoint: map[float32]*pointSum{}, categories: make([]pointSum, len(e.model.Features[feature].Categories))}
	var reached []bool
	trees := e.treesInUse(q.AllRounds)
	for t := range trees {
		if !serves(&trees[t], q.Output) {
			continue
		}
		nodes := trees[t].Nodes
		if q.Category >= 0 {
			reached = append(reached[:0], make([]bool, len(nodes))...)
			markReached(nodes, q, reached)
		}
		// Deleted nodes are leaves, so no walk is needed to pass them over.
		for i := range nodes {
			node := &nodes[i]
			if node.IsLeaf() || int(node.Feature) != feature {
				continue
			}
			sums.addSplit(node)
			wanted := true
			if q.Category >= 0 {
				goesLeft := node.GoesLeft(float32(q.Category))
				listed, others := sums.apart(node)
				apart := reached[i] && (goesLeft && others || !goesLeft && listed)
				if apart {
					found.Apart++
				}
				wanted = apart || reached[i] && !q.OnlyApart
			}
			if wanted {
				found.offer(t, i, node, q.Limit)
			}
		}
	}
	sums.flush()
	for code := range sums.categories {
		if sums.categories[code].count > 0 {
			sums.byPoint[float32(code)] = &sums.categories[code]
		}
	}
	for point := range sums.byPoint {
		found.Points = append(found.Points, point)
	}
	for i := range found.Best {
		split := &found.Best[i]
		split.Depth = len(e.model.Trees[split.Tree].PathTo(split.Node)) - 1
	}
	slices.Sort(found.Points)
	e.spell(feature, found.Points...)
	for _, point := range found.Points {
		found.Gains, found.Counts = append(found.Gains, sums.byPoint[point].gain), append(found.Counts, sums.byPoint[point].count)
	}
	return found, nil
}

// markReached marks the nodes of a tree that rows of the query's category can reach.
func markReached(nodes []model.Node, q SplitQuery, reached []bool) {
	open := make([]int32, 1, 64)
	for len(open) > 0 {
		id := open[len(open)-1]
		open, reached[id] = open[:len(open)-1], true
		switch node := &nodes[id]; {
		case node.IsLeaf():
		case int(node.Feature) != q.Feature:
			open = append(open, node.Left, node.Right)
		case node.GoesLeft(float32(q.Category)):
			open = append(open, node.Left)
		default:
			open = append(open, node.Right)
		}
	}
}

// offer counts a split, and keeps it if it is among the best so far. Ties go to the earlier split.
func (s *Splits) offer(tree, index int, node *model.Node, limit int) {
	s.Count++
	if limit <= 0 {
		return
	}
	if len(s.Best) == limit && node.Gain <= s.Best[limit-1].Gain {
		return
	}
	at := len(s.Best)
	for at > 0 && s.Best[at-1].Gain < node.Gain {
		at--
	}
	s.Best = append(s.Best, Split{})
	copy(s.Best[at+1:], s.Best[at:])
	s.Best[at] = Split{
		Tree: tree, Node: index, Feature: int(node.Feature), Threshold: node.Threshold, Gain: node.Gain, Cover: node.Cover,
		Categories: node.Categories, Categorical: node.Categorical, MissingLeft: node.MissingLeft,
	}
	s.Best = s.Best[:min(len(s.Best), limit)]
}
