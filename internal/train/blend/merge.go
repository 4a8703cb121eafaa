package blend

import (
	"cmp"
	"slices"

	"github.com/coppice-ml/coppice/booster/model"
)

// UsualRounds is about how many rounds an automatic run trains in all its fits, by which a device is chosen for it.
const UsualRounds = 5000

// Part is a model with its share of a blend. All its rounds count.
type Part struct {
	Model  *model.Model
	Weight float64
}

// Merge fills a model that has no trees yet, so that its margins are the weighted sum of the
// parts'. The weights must sum to 1, and all models must have the same features and outputs.
//
// The parts' rounds are interleaved, so that the first rounds of the result are a blend of their
// first rounds. Gains are weighted too, which makes total gain the blend of the parts' importances.
// fromStartMargins says that the rows bring their own margins, which replace all base scores.
func Merge(into *model.Model, parts []Part, fromStartMargins bool) {
	type round struct {
		part, number int
		progress     float64
	}
	var rounds []round
	for i, part := range parts {
		for number := range part.Model.Rounds() {
			rounds = append(rounds, round{i, number, float64(number) / float64(part.Model.Rounds())})
		}
	}
	slices.SortStableFunc(rounds, func(a, b round) int { return cmp.Compare(a.progress, b.progress) })
	base := into.BaseMargins()
	for _, r := range rounds {
		part := parts[r.part]
		// The first tree of each output makes up for the part's own base score.
		shifts := make([]float64, len(base))
		first := 0
		if r.number > 0 {
			first = part.Model.RoundEnds[r.number-1]
		} else if !fromStartMargins {
			for output, own := range part.Model.BaseMargins() {
				shifts[output] = float64(own) - float64(base[output])
			}
		}
		for _, tree := range part.Model.Trees[first:part.Model.RoundEnds[r.number]] {
			into.Trees = append(into.Trees, weighted(tree, part.Weight, shifts[tree.Output]))
			shifts[tree.Output] = 0
		}
		into.RoundEnds = append(into.RoundEnds, len(into.Trees))
	}
}

func weighted(tree model.Tree, weight, shift float64) model.Tree {
	tree.Nodes = slices.Clone(tree.Nodes)
	for i := range tree.Nodes {
		if n := &tree.Nodes[i]; n.IsLeaf() {
			n.Value = float32(weight * (float64(n.Value) + shift))
		} else {
			n.Gain = float32(weight * float64(n.Gain))
		}
	}
	return tree
}

// Bytes is at least the size of some trees in a UBJSON file.
func Bytes(trees []model.Tree) (bytes int64) {
	const perTree, perNode, perSet, perCategory = 690, 34, 20, 4
	for i := range trees {
		nodes := trees[i].Nodes
		bytes += perTree + perNode*int64(len(nodes))
		for id := range nodes {
			if nodes[id].Categorical {
				bytes += perSet + perCategory*int64(len(nodes[id].Categories))
			}
		}
	}
	return bytes
}
