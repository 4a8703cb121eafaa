// Package pack is the form in which a page carries its model.
//
// A model file spends most of its bytes on nodes, and a page must hold them as text, which adds a
// third. So the first piece is the model's rounds and then its UBJSON file without any trees, and the
// others hold the trees, in columns that compress well and decode quickly. Writer and reader always
// travel together, in one page, so the format has no version.
package pack

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/task"
)

// A column holds 32-bit words, and is stored as four planes of one byte from each word. A plane of
// zeros is empty.
const (
	sizes = iota // of each tree, as are the next two
	outputs
	weights
	kinds // of each node
	covers
	values // of each leaf
	lefts  // of each split, as are the next four
	rights
	features
	thresholds
	gains
	sets       // of each categorical split: how many different sets ago it was first listed, or 0 if it is new
	categories // a count and then the gaps between the codes, of each new set
	columns
)

// The bits of a kind. In a leaf, the rest of the word is the length of its vector.
const (
	isSplit = 1 << iota
	isCategorical
	missingLeft
	kindBits = iota
)

// pieceNodes is about how many nodes a piece holds. While Go unpacks one, the page inflates the next.
const pieceNodes = 250_000

// Encode packs a valid model into pieces. It drops the base weights of splits and all attributes but
// those of the link, since nothing in a page uses them.
func Encode(m *model.Model) ([][]byte, error) {
	outline := &model.Model{
		Objective: m.Objective, Features: m.Features, BaseScore: m.BaseScore, Classes: m.Classes, Threshold: m.Threshold,
	}
	outline.Attributes = map[string]string{}
	for _, key := range []string{task.LinkAttribute, task.UnsortedAttribute} {
		if value, found := m.Attributes[key]; found {
			outline.Attributes[key] = value
		}
	}
	pieces := [][]byte{nil}
	first, nodes := 0, 0
	for t := range m.Trees {
		nodes += len(m.Trees[t].Nodes)
		if nodes >= pieceNodes || t == len(m.Trees)-1 {
			pieces, first, nodes = append(pieces, encodeTrees(m.Trees[first:t+1])), t+1, 0
		}
	}
	// The column of rounds has the best one, and then the number of trees in each.
	rounds, start := []uint32{uint32(m.BestRounds)}, 0
	for _, end := range m.RoundEnds {
		rounds, start = append(rounds, uint32(end-start)), end
	}
	file := bytes.NewBuffer(appendColumn(nil, rounds))
	err := outline.Write(file, model.UBJSON)
	pieces[0] = file.Bytes()
	return pieces, err
}

func encodeTrees(trees []model.Tree) []byte {
	var words [columns][]uint32
	put := func(column int, word uint32) { words[column] = append(words[column], word) }
	listed := map[string]int{}
	for _, tree := range trees {
		put(sizes, uint32(len(tree.Nodes)))
		put(outputs, uint32(tree.Output))
		put(weights, math.Float32bits(tree.Weight))
		nextChild := int32(1)
		for i := range tree.Nodes {
			if node := &tree.Nodes[i]; node.IsLeaf() {
				encodeLeaf(node, put)
			} else {
				encodeSplit(node, nextChild, listed, put)
				nextChild = node.Right + 1
			}
		}
	}
	var piece []byte
	for _, column := range words {
		piece = appendColumn(piece, column)
	}
	return piece
}

func appendColumn(piece []byte, column []uint32) []byte {
	var usedBits uint32
	for _, word := range column {
		usedBits |= word
	}
	for shift := 0; shift < 32; shift += 8 {
		// The first plane is always there, and gives the count.
		if shift > 0 && byte(usedBits>>shift) == 0 {
			piece = appendPlane(piece, nil, shift)
		} else {
			piece = appendPlane(piece, column, shift)
		}
	}
	return piece
}

func appendPlane(piece []byte, column []uint32, shift int) []byte {
	piece = binary.LittleEndian.AppendUint32(piece, uint32(len(column)))
	for _, word := range column {
		piece = append(piece, byte(word>>shift))
	}
	return piece
}

func encodeLeaf(leaf *model.Node, put func(int, uint32)) {
	put(kinds, uint32(len(leaf.Vector))<<kindBits)
	put(covers, math.Float32bits(leaf.Cover))
	if len(leaf.Vector) == 0 {
		put(values, math.Float32bits(leaf.Value))
	}
	for _, value := range leaf.Vector {
		put(values, math.Float32bits(value))
	}
}

// encodeSet lists each set once in a piece. Symmetric trees and label statistics repeat large ones many times.
func encodeSet(codes []int32, listed map[string]int, put func(int, uint32)) {
	key := make([]byte, 0, 4*len(codes))
	for _, code := range codes {
		key = binary.LittleEndian.AppendUint32(key, uint32(code))
	}
	if at, found := listed[string(key)]; found {
		put(sets, uint32(len(listed)-at))
		return
	}
	listed[string(key)] = len(listed)
	put(sets, 0)
	put(categories, uint32(len(codes)))
	previous := int32(0)
	for _, code := range codes {
		put(categories, uint32(code-previous))
		previous = code
	}
}

func encodeSplit(split *model.Node, nextChild int32, listed map[string]int, put func(int, uint32)) {
	kind := uint32(isSplit)
	if split.MissingLeft {
		kind |= missingLeft
	}
	if split.Categorical {
		kind |= isCategorical
		encodeSet(split.Categories, listed, put)
	} else {
		put(thresholds, math.Float32bits(split.Threshold))
	}
	put(kinds, kind)
	put(covers, math.Float32bits(split.Cover))
	put(lefts, uint32(split.Left-nextChild))
	put(rights, uint32(split.Right-split.Left-1))
	put(features, uint32(split.Feature))
	put(gains, math.Float32bits(split.Gain))
}
