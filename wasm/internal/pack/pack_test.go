package pack

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/coppice-ml/coppice/booster/model"
)

// randomModel has nodes in no tidy order, both kinds of split, and both kinds of leaf.
func randomModel(trees, splits int) *model.Model {
	random := rand.New(rand.NewPCG(1, 1))
	m := &model.Model{
		Objective: model.Objective{Name: "multi:softprob"}, BaseScore: []float32{0.5, 0.25}, Classes: []string{"a", "b"}, BestRounds: 1,
		Features: []model.Feature{{Name: "x"}, {Name: "c", Categorical: true}},
	}
	for t := range trees {
		leaf := func() model.Node {
			if t >= trees/2 {
				return model.Node{Left: -1, Right: -1, Vector: []float32{random.Float32(), -1}, Cover: random.Float32()}
			}
			return model.Node{Left: -1, Right: -1, Value: random.Float32(), Cover: random.Float32()}
		}
		nodes := []model.Node{leaf()}
		for len(nodes) < 2*splits {
			at := random.IntN(len(nodes))
			if !nodes[at].IsLeaf() {
				continue
			}
			side := random.IntN(2)
			split := model.Node{Left: int32(len(nodes) + side), Right: int32(len(nodes) + 1 - side), MissingLeft: at%2 == 0, Gain: random.Float32(), Cover: 2}
			if at%3 == 0 {
				split.Feature, split.Categorical, split.Categories = 1, true, []int32{0, 3, 70000 + int32(at)}
			} else {
				split.Threshold = -random.Float32()
			}
			nodes[at] = split
			nodes = append(nodes, leaf(), leaf())
		}
		m.Trees, m.RoundEnds = append(m.Trees, model.Tree{Weight: 0.5, Nodes: nodes}), append(m.RoundEnds, t+1)
	}
	m.Trees[0].Output, m.Trees[0].Weight = 1, 0.25
	return m
}

func decode(pieces [][]byte) (*model.Model, error) {
	var d Decoder
	for _, piece := range pieces {
		if err := d.Add(piece); err != nil {
			return nil, err
		}
	}
	return d.Model()
}

func TestAModelComesBackAsItWas(t *testing.T) {
	want := randomModel(140, 1000)
	pieces, err := Encode(want)
	if err != nil || len(pieces) != 3 {
		t.Fatalf("got %d pieces and the error %v", len(pieces), err)
	}
	got, err := decode(pieces)
	if err != nil {
		t.Fatal(err)
	}
	fields := func(m *model.Model) []any {
		return []any{m.Objective.Name, m.Features, m.BaseScore, m.Classes, m.RoundEnds, m.BestRounds, m.Trees}
	}
	if !reflect.DeepEqual(fields(got), fields(want)) {
		t.Error("the model changed")
	}
	for _, damaged := range [][][]byte{nil, pieces[:2], {pieces[0], pieces[1][:1000]}, append(pieces, pieces[1])} {
		if _, err := decode(damaged); err == nil {
			t.Errorf("%d wrong pieces gave no error", len(damaged))
		}
	}
}

func FuzzDecoder(f *testing.F) {
	pieces, err := Encode(randomModel(2, 3))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(pieces[1])
	f.Fuzz(func(t *testing.T, piece []byte) {
		if m, err := decode([][]byte{pieces[0], piece}); err == nil && len(m.Trees[0].Nodes) > len(piece) {
			t.Errorf("%d bytes became %d nodes", len(piece), len(m.Trees[0].Nodes))
		}
	})
}

func TestARepeatedSetIsStoredOnce(t *testing.T) {
	m := randomModel(20, 30)
	size := func() int {
		pieces, err := Encode(m)
		if err != nil {
			t.Fatal(err)
		}
		return len(pieces[1])
	}
	before, large := size(), make([]int32, 1000)
	for code := range large {
		large[code] = int32(code)
	}
	for _, tree := range m.Trees {
		tree.Nodes[0].Categories = large
	}
	if added := size() - before; added > 4*len(large) {
		t.Errorf("one set of %d codes in %d trees adds %d bytes", len(large), len(m.Trees), added)
	}
}
