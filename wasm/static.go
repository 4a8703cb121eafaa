package wasm

import (
	"encoding/base64"
	"strconv"

	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/viz"
	"github.com/coppice-ml/coppice/wasm/internal/explore"
)

// staticView is what a page shows where scripts or WebAssembly are turned off.
type staticView struct {
	Facts []fact
	// Picture is the first tree, as base64 of SVG, and Alt describes it.
	Picture, Alt string
}

type fact struct{ Term, Value string }

func newStaticView(m *model.Model, summary *explore.Summary) (staticView, error) {
	s := staticView{Facts: []fact{
		{"Objective", m.Objective.Name},
		{"Rounds", strconv.Itoa(m.Rounds())},
		{"Trees", strconv.Itoa(len(m.Trees))},
		{"Leaves", strconv.Itoa(summary.Leaves)},
		{"Depth", strconv.Itoa(summary.Depth)},
		{"Features", strconv.Itoa(len(m.Features))},
	}}
	if len(m.Trees) == 0 {
		return s, nil
	}
	chart := viz.Tree(m, 0, viz.TreeOptions{})
	picture, err := chart.SVG()
	s.Picture, s.Alt = base64.StdEncoding.EncodeToString(picture), chart.Alt()
	return s, err
}
