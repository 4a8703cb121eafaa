package wasm_test

import (
	"bytes"
	"image/png"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/coppice-ml/coppice/wasm"
)

const nodes = "#tree-canvas [role=treeitem]"

func TestATreeShowsNamesDirectionsAndRules(t *testing.T) {
	u := visit(t, rentModel(), wasm.Options{}, "#view=tree")
	u.counts(nodes, 7)
	u.sees("#node-0", "area < 50 gain 60 · cover 100%")
	u.sees("#node-1", "city in {Oslo, 東京} gain 20 · cover 60%")
	u.sees("#node-6", "+3 10%")
	// Edges come level by level, "yes" first; listed categories go right, and so are the "yes".
	u.sees("#scene > g > g:first-child", "yes or missing no yes no or missing yes no or missing")
	if u.box("#node-4").Top >= u.box("#node-3").Top {
		t.Error("the leaf of the listed categories is not the upper one")
	}
	for node, rule := range map[string]string{
		"3": "area is below 50, or is missing city is Lima, or is missing",
		"4": "area is below 50, or is missing city is one of Oslo, 東京",
		"5": "area is at least 50 and below 80",
	} {
		u.click("#node-" + node)
		u.sees("#rule", rule)
	}
	u.click("#node-1")
	u.sees("#details", "Node 1", "Gain 20", "Cover 60 (60%)", "Missing values go to “no”")
}

func TestALeafIsExplainedOnItsObjectivesScale(t *testing.T) {
	m := rentModel()
	m.Objective.Name, m.BaseScore, m.Classes = "binary:logistic", []float32{0.5}, []string{"vacant", "let"}
	m.Trees[0].Weight = 0.5
	u := visit(t, m, wasm.Options{}, "#tree=0&node=3")
	u.sees("#meaning", "adds −1 to the log-odds of let", "multiplies the odds by 0.3679")
}

func TestFoldZoomPanAndFit(t *testing.T) {
	u := visit(t, rentModel(), wasm.Options{}, "#view=tree")
	fitted := u.box("#node-0")
	u.holds(`!$("#minimap").checkVisibility()`)
	u.click("#node-2 .fold")
	u.counts(nodes, 5)
	u.counts("#node-2[aria-expanded=false]", 1)
	u.click("#node-2 .fold")
	u.counts(nodes, 7)
	u.choose("#tree-depth", "1")
	u.counts(nodes, 3)
	u.choose("#tree-depth", "2")

	u.click("[aria-label='Zoom in']")
	zoomed := u.box("#node-0")
	if ratio := zoomed.Width / fitted.Width; math.Abs(ratio-1.4) > 0.01 {
		t.Errorf("zooming in scaled the tree by %v", ratio)
	}
	mouse := func(kind input.DispatchMouseEventType, x, y, wheel float64) {
		params := input.DispatchMouseEventParams{Type: kind, X: x, Y: y, Button: "left", Buttons: 1, ClickCount: 1, DeltaY: wheel}
		must(chromedp.Call(u.tab.Context(), input.DispatchMouseEvent, params))
		u.settle()
	}
	mouse("mousePressed", 500, 220, 0)
	mouse("mouseMoved", 620, 260, 0)
	mouse("mouseReleased", 620, 260, 0)
	if panned := u.box("#node-0"); math.Abs(panned.Left-zoomed.Left-120) > 1 || math.Abs(panned.Top-zoomed.Top-40) > 1 {
		t.Errorf("dragging by (120, 40) moved the root from %v to %v", zoomed, panned)
	}
	panned := u.box("#node-0")
	u.clickAt("#minimap", 0.85)
	if steered := u.box("#node-0"); steered.Left > panned.Left-100 {
		t.Errorf("a click on the right of the minimap moved the root from %v to %v", panned, steered)
	}
	u.click("[aria-label=Fit]")
	if again := u.box("#node-0"); again != fitted {
		t.Errorf("after Fit the root is at %v, and at first it was at %v", again, fitted)
	}
}

func TestTheKeyboardReachesEverything(t *testing.T) {
	u := visit(t, rentModel(), wasm.Options{}, "")
	u.press("#strip .plot", kb.End+kb.Enter)
	u.sees("#details", "Tree 1")
	u.press("#tree-index", "0"+kb.Enter)
	for _, step := range [][2]string{{kb.ArrowRight, "0"}, {kb.ArrowRight, "1"}, {kb.ArrowDown, "2"}, {kb.ArrowRight, "5"}, {kb.ArrowLeft, "2"}} {
		u.press("#tree-canvas", step[0])
		u.counts("#tree-canvas[aria-activedescendant=node-"+step[1]+"] #node-"+step[1]+"[aria-selected=true]", 1)
	}
	u.press("#tree-canvas", kb.Enter)
	u.counts(nodes, 5)
	u.press("#tab-tree", kb.ArrowRight)
	u.counts("#tab-whatif[aria-selected=true]:focus", 1)
}

// overlaps counts the pairs of nodes that overlap, and the texts that leave their node.
const overlaps = `(() => {
	const nodes = $$("[role=treeitem]"), boxes = nodes.map(n => n.getBoundingClientRect());
	const crossing = boxes.flatMap((a, i) => boxes.slice(i + 1).filter(b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom));
	const spilling = nodes.flatMap(n => [...n.querySelectorAll(":scope > text")].filter(t => t.getBoundingClientRect().right > n.querySelector("rect").getBoundingClientRect().right));
	return crossing.length + spilling.length;
})()`

func TestADeepTreeIsSketchedFromAfarAndReadableUpClose(t *testing.T) {
	result, _ := trained()
	size := len(result.Model.Trees[0].Nodes)
	u := visit(t, result.Model, wasm.Options{}, "#view=tree")
	u.sees(".toolbar", "3 of 12")
	u.holds(overlaps + " === 0")
	u.choose("#tree-depth", "12")
	u.counts(nodes, 0)
	u.sees(".hint", "Zoom in")
	u.clickAt("#tree-canvas", 0.7)
	u.counts(nodes+"[aria-selected=true]", 1)
	if drawn := eval[int](u, `$$(%q).length`, nodes); drawn < 5 || drawn > size/2 {
		t.Errorf("up close, %d of %d nodes are drawn", drawn, size)
	}
	u.holds(overlaps + " === 0")
	if saved := strings.Count(string(u.download("[aria-label='Save as SVG']", "tree-0.svg")), `role="treeitem"`); saved != size {
		t.Errorf("the saved picture has %d of %d nodes", saved, size)
	}

	// A link to a node unfolds the way to it.
	u.open(export(t, result.Model, wasm.Options{}), "#tree=0&node="+strconv.Itoa(size-1))
	leaf, frame := u.box("#node-"+strconv.Itoa(size-1)), u.box("#tree-canvas")
	if leaf.Left < frame.Left || leaf.Left+leaf.Width > frame.Left+frame.Width || leaf.Top < frame.Top || leaf.Top > frame.Top+frame.Height {
		t.Errorf("the linked leaf at %v is outside the canvas at %v", leaf, frame)
	}
}

func TestATreeSavesAsPNG(t *testing.T) {
	u := visit(t, rentModel(), wasm.Options{}, "#view=tree")
	picture := must(png.Decode(bytes.NewReader(u.download("[aria-label='Save as PNG']", "tree-0.png"))))
	warm, cool := 0, 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, _, b, _ := picture.At(x, y).RGBA(); r > b+0x2000 {
				warm++
			} else if b > r+0x2000 {
				cool++
			}
		}
	}
	if warm < 20_000 || cool < 20_000 {
		t.Errorf("the picture has %d pixels of positive leaves and %d of negative ones", warm, cool)
	}
}
