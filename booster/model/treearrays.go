package model

import (
	"math"

	"github.com/coppice-ml/coppice/booster/model/internal/document"
)

// noNode is XGBoost's parent of a root, and its feature of a deleted node.
const noNode = math.MaxInt32

// treeArrays is a tree as the file holds it: one array for each property of a node. Its memory
// serves one tree after another.
type treeArrays struct {
	id, nodes, deleted, vectorSize           int64
	left, right, parents, features           []int64
	missingLeft, categorical                 []int64
	conditions, baseWeights, leafWeights     []float32
	gains, covers                            []float32
	codes, codeNodes, codeStarts, codeCounts []int64

	shape         shapeChecker
	sawCategories bool
}

// arrayField ties a key to one of the arrays. The fields are in the order of the file.
type arrayField struct {
	key    string
	floats *[]float32
	ints   *[]int64
	kind   document.IntType
}

func (a *treeArrays) fields() [15]arrayField {
	return [...]arrayField{
		{key: "base_weights", floats: &a.baseWeights},
		{key: "categories", ints: &a.codes, kind: document.Int32},
		{key: "categories_nodes", ints: &a.codeNodes, kind: document.Int32},
		{key: "categories_segments", ints: &a.codeStarts, kind: document.Int64},
		{key: "categories_sizes", ints: &a.codeCounts, kind: document.Int64},
		{key: "default_left", ints: &a.missingLeft, kind: document.Uint8},
		{key: "leaf_weights", floats: &a.leafWeights},
		{key: "left_children", ints: &a.left, kind: document.Int32},
		{key: "loss_changes", floats: &a.gains},
		{key: "parents", ints: &a.parents, kind: document.Int32},
		{key: "right_children", ints: &a.right, kind: document.Int32},
		{key: "split_conditions", floats: &a.conditions},
		{key: "split_indices", ints: &a.features, kind: document.Int32},
		{key: "split_type", ints: &a.categorical, kind: document.Uint8},
		{key: "sum_hessian", floats: &a.covers},
	}
}

func (a *treeArrays) reset() {
	for _, field := range a.fields() {
		if field.floats != nil {
			*field.floats = (*field.floats)[:0]
		} else {
			*field.ints = (*field.ints)[:0]
		}
	}
	a.id, a.nodes, a.deleted, a.vectorSize = -1, -1, 0, 1
}
