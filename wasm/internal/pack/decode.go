package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/coppice-ml/coppice/booster/model"
)

var errDamaged = errors.New("the model in this page is damaged")

// reader reads one column. Past its end it gives zeros, and remembers that.
type reader struct {
	words []uint32
	at    int
	// zeros stands in for the planes that are left out.
	zeros []byte
}

// load takes the column from the start of a piece, and returns the rest.
func (r *reader) load(piece []byte) ([]byte, error) {
	var planes [4][]byte
	for i := range planes {
		if len(piece) < 4 || uint64(binary.LittleEndian.Uint32(piece)) > uint64(len(piece)-4) {
			return nil, errDamaged
		}
		planes[i] = piece[4:][:binary.LittleEndian.Uint32(piece)]
		piece = piece[4+len(planes[i]):]
		if len(planes[i]) == 0 {
			r.zeros = slices.Grow(r.zeros, len(planes[0]))
			planes[i] = r.zeros[:len(planes[0])]
		} else if len(planes[i]) != len(planes[0]) {
			return nil, errDamaged
		}
	}
	r.words, r.at = slices.Grow(r.words[:0], len(planes[0]))[:len(planes[0])], 0
	joinPlanes(r.words, planes[0], planes[1], planes[2], planes[3])
	return piece, nil
}

func joinPlanes(words []uint32, a, b, c, d []byte) {
	a, b, c, d = a[:len(words)], b[:len(words)], c[:len(words)], d[:len(words)]
	for i := range words {
		words[i] = uint32(a[i]) | uint32(b[i])<<8 | uint32(c[i])<<16 | uint32(d[i])<<24
	}
}

func (r *reader) word() uint32 {
	r.at++
	if r.at > len(r.words) {
		return 0
	}
	return r.words[r.at-1]
}

func (r *reader) float() float32 { return math.Float32frombits(r.word()) }

// bound cuts a length down to what the column can still supply, so that damage cannot exhaust memory.
func (r *reader) bound(length uint32) int {
	return int(min(int64(length), int64(max(len(r.words)-r.at, 0))+1))
}

// Decoder puts a model together from its pieces. It does not validate the nodes again: the exporter
// did, and the page has checked each piece's checksum.
type Decoder struct {
	model *model.Model
	// trees is how many the rounds hold.
	trees int
	in    [columns]reader
}

// Add takes the next piece, and keeps no reference to it.
func (d *Decoder) Add(piece []byte) (err error) {
	if d.model == nil {
		return d.addOutline(piece)
	}
	in := &d.in
	for column := range in {
		piece, err = in[column].load(piece)
		if err != nil {
			return err
		}
	}
	// The trees share one allocation, because WebAssembly's memory is slow to grow in small steps.
	free := make([]model.Node, len(in[kinds].words))
	var listed [][]int32
	for _, size := range in[sizes].words {
		if uint64(size) > uint64(len(free)) {
			return errDamaged
		}
		tree := model.Tree{Output: int(in[outputs].word()), Weight: in[weights].float(), Nodes: free[:size:size]}
		decodeTree(tree.Nodes, in, &listed)
		d.model.Trees, free = append(d.model.Trees, tree), free[size:]
	}
	for _, column := range in[sizes+1:] {
		if column.at != len(column.words) {
			return errDamaged
		}
	}
	return nil
}

func (d *Decoder) addOutline(piece []byte) error {
	var rounds reader
	file, err := rounds.load(piece)
	if err != nil {
		return err
	}
	d.model, err = model.Read(bytes.NewReader(file))
	if err != nil {
		return err
	}
	d.model.BestRounds = int(rounds.word())
	for rounds.at < len(rounds.words) {
		d.trees += int(rounds.word())
		d.model.RoundEnds = append(d.model.RoundEnds, d.trees)
	}
	return nil
}

// Model returns the model, once all pieces are in.
func (d *Decoder) Model() (*model.Model, error) {
	if d.model == nil || len(d.model.Trees) != d.trees {
		return nil, errDamaged
	}
	return d.model, nil
}

// decodeTree fills in the nodes, and adds the new sets to those listed in the piece. Splits with equal sets share one.
func decodeTree(nodes []model.Node, in *[columns]reader, listed *[][]int32) {
	nextChild := int32(1)
	for i := range nodes {
		node := &nodes[i]
		kind := in[kinds].word()
		node.Cover = in[covers].float()
		if kind&isSplit == 0 {
			node.Left, node.Right = -1, -1
			if kind>>kindBits == 0 {
				node.Value = in[values].float()
				continue
			}
			node.Vector = make([]float32, in[values].bound(kind>>kindBits))
			for output := range node.Vector {
				node.Vector[output] = in[values].float()
			}
			continue
		}
		node.Left = nextChild + int32(in[lefts].word())
		node.Right = node.Left + 1 + int32(in[rights].word())
		nextChild = node.Right + 1
		node.Feature, node.Gain = int32(in[features].word()), in[gains].float()
		node.MissingLeft, node.Categorical = kind&missingLeft != 0, kind&isCategorical != 0
		if !node.Categorical {
			node.Threshold = in[thresholds].float()
			continue
		}
		if ago := int(in[sets].word()); ago > 0 && ago <= len(*listed) {
			node.Categories = (*listed)[len(*listed)-ago]
			continue
		}
		node.Categories = make([]int32, in[categories].bound(in[categories].word()))
		code := int32(0)
		for at := range node.Categories {
			code += int32(in[categories].word())
			node.Categories[at] = code
		}
		*listed = append(*listed, node.Categories)
	}
}
