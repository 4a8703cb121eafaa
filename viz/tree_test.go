package viz_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/viz"
)

func TestTreeShowsConditionsCoverAndValues(t *testing.T) {
	svg := parse(t, viz.Tree(handModel("reg:squarederror", 0), 0, viz.TreeOptions{}))
	wantEqual(t, svg.joined("split"), "age", "< 30|or missing|home|40%")
	wantEqual(t, svg.joined("leaf"), "any other|or missing|+0.50|30%", "rent|+2.00|10%", "≥ 30|−1.00|60%")

	var widths, warmth []float64
	for _, branch := range svg.all("branch") {
		widths = append(widths, branch.all("shape")[0].number("stroke-width"))
	}
	perShare := (widths[1] - widths[0]) / 20
	wantNear(t, 0.01, []float64{(widths[0] - widths[2]) / perShare, (widths[0] - widths[3]) / perShare}, 10, 30)
	for _, leaf := range svg.all("leaf") {
		var r, g, b int
		must(fmt.Sscanf(leaf.all("shape")[0].attr("fill"), "#%02x%02x%02x", &r, &g, &b))
		warmth = append(warmth, float64(r-b))
	}
	if perShare <= 0 || warmth[2] >= 0 || warmth[0] <= 0 || warmth[1] <= warmth[0] {
		t.Errorf("branch widths are %v, and leaves are redder than blue by %v", widths, warmth)
	}
}

func TestTreeFoldsBelowTheDepthButNotOnThePath(t *testing.T) {
	m, d := handModel("reg:squarederror", 0), handData()
	wantEqual(t, parse(t, viz.Tree(m, 0, viz.TreeOptions{Depth: 1})).joined("folded"), "< 30|or missing|≈ +0.88|2 leaves|40%")

	svg := parse(t, viz.Tree(m, 0, viz.TreeOptions{Depth: 1, Path: d, PathRow: 1}))
	wantEqual(t, svg.joined("path"), "", "", "age|row: missing", "< 30|or missing|home|40%|row: rent", "rent|+2.00|10%")
}

func TestTreeCountsTheRowsAtEachNode(t *testing.T) {
	svg := parse(t, viz.Tree(handModel("binary:logistic", 0.5), 0, viz.TreeOptions{Data: handData(1, 1, 0, 1, 0, 0, 0)}))
	wantEqual(t, svg.joined("split"), "age|7 rows · 1 missing|20|60", "< 30|or missing|home|4 rows|3 categories")
	wantEqual(t, svg.joined("leaf"), "any other|or missing|+0.50|2 rows|50% label 1", "rent|+2.00|2 rows|100% label 1", "≥ 30|−1.00|3 rows|0% label 1")

	root := svg.all("split")[0]
	points := root.points()
	cut, left := points[len(points)-1].X, 0
	bars := root.all("histogram")[0].points()
	for corner := 0; corner < len(bars); corner += 4 {
		if bars[corner].X < cut {
			left++
		}
	}
	if left != 3 || len(bars) != 6*4 {
		t.Errorf("%d of %d bars are left of the threshold, want 3 of 6", left, len(bars)/4)
	}
}

func TestTreeOfOneLeafOrOfAMissingOnlySplit(t *testing.T) {
	m := handModel("reg:squarederror", 0)
	m.Trees[0].Nodes[0].Threshold = -math.MaxFloat32
	svg := parse(t, viz.Tree(m, 0, viz.TreeOptions{Data: handData()}))
	wantTidy(t, svg)
	wantEqual(t, []string{svg.all("split")[1].texts()[0], svg.all("leaf")[2].texts()[0]}, "missing", "any value")

	m.Trees[0].Nodes = []model.Node{{Left: -1, Right: -1}}
	svg = parse(t, viz.Tree(m, 0, viz.TreeOptions{}))
	wantTidy(t, svg)
	wantEqual(t, svg.joined("leaf"), "0")
}

func TestWideTreesGrowSideways(t *testing.T) {
	chart := viz.Tree(train(awkwardData(2000)).Model, 0, viz.TreeOptions{Depth: 5})
	if width, height := chart.Size(); width > 1300 || height < width {
		t.Errorf("the tree is %d by %d", width, height)
	}
	if width, height := chart.WithSize(500, 500).Size(); height != 500 || width >= 500 {
		t.Errorf("fitted into a square of 500, it is %d by %d", width, height)
	}
}
