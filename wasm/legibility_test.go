package wasm_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/coppice-ml/coppice/wasm"
)

func TestLongNamesAndLargeCategorySetsStayLegible(t *testing.T) {
	m := rentModel()
	m.Features[0].Name = "applicant_monthly_income_before_tax"
	city, split := &m.Features[1], &m.Trees[0].Nodes[1]
	for code := len(city.Categories); code < 600; code++ {
		city.Categories = append(city.Categories, fmt.Sprintf("São %d", code))
		if code < 250 {
			split.Categories = append(split.Categories, int32(code))
		}
	}
	u := visit(t, m, wasm.Options{}, "#view=whatif")
	u.press("#field-0", "10")
	// This model has no record of what a comma means.
	u.press("#field-0", "2,500")
	u.press("#field-1", "sao 24")
	u.sees("#problem-0", "the row still has 10.")
	u.sees("#path", "city in {São 24, Oslo,")
	u.press("#field-1", "Atlantis")
	u.sees("#problem-1", "the row still has São 24")

	u.click("#tab-overview")
	u.sees("#trends", "city of the 24 most used,")

	u.do(chromedp.EmulateViewport(360, 700))
	u.click("#tab-splits")
	u.holds(`$$("#matches .name").every(e => e.scrollHeight <= e.clientHeight + 1 && e.scrollWidth <= e.clientWidth)`)
	u.press("#search", "sao 599"+kb.Enter)
	u.sees("#split-list", "1 split on city with São 599", "+243} no")
	u.press("#search", "sao 222"+kb.Enter)
	u.sees("#split-list", "in {São 222, Oslo,", "} yes")
	u.sees("#thresholds li", "São 222")
	u.click("#split-list tbody button")
	u.sees("#node-0", "applicant_monthly_", "before_tax")
	u.sees("#node-1", "São 222")
	u.press("#tree-canvas", kb.ArrowRight)
	u.click("#node-4")
	u.holds(`$("#rule").getBoundingClientRect().bottom < innerHeight && $("#node-4").getBoundingClientRect().top > $("#top").offsetHeight`)
	u.sees("#rule", "one of São 222, Oslo", "and 236 more")
	u.click("#rule button")
	u.sees("#rule", "São 248, São 249")

	u.do(chromedp.EmulateViewport(screenWidth, screenHeight))
	for name, c := range map[string]struct{ content, want string }{
		"book.xlsx":    {"PK\x03\x04" + strings.Repeat("\x00", 26) + "[Content_Types].xml", "it is a workbook"},
		"rows.parquet": {"PAR1\x15\x04", "it is a Parquet file"},
		"photo.csv":    {"\xff\xd8\xff\xe0", "it is a picture"},
		"other.csv":    {"a,b\n1,2\n", `lacks 3 columns that the model needs: "applicant_monthly_income_before_tax", "city", "floor"`},
	} {
		u.drop(writeFile(t, name, c.content), toOpen)
		u.sees("#message", c.want)
	}
}

func TestViewsCanBeLimitedToOneClass(t *testing.T) {
	result, _ := trained()
	m := result.Model
	splits := 0
	for _, tree := range m.Trees {
		for _, node := range tree.Nodes {
			if tree.Output == 2 && !node.IsLeaf() && node.Feature == 3 {
				splits++
			}
		}
	}
	u := visit(t, m, wasm.Options{}, "#view=tree&feature=3")
	u.choose("#tree-class", "高い")
	u.sees("#details h2", "Tree 2")
	u.click("[aria-label='Next tree']")
	u.sees("#details h2", "Tree 5")
	u.click("#tab-splits")
	u.sees("#matches", fmt.Sprint("x ", splits))
	u.sees("#split-list", fmt.Sprint(splits, " splits on x, for 高い"))
}

func TestATrendWithOneSteepStepHasOneDirection(t *testing.T) {
	for lastStep, want := range map[float32]string{-0.01: "a higher value lowers it", 5: "both ways"} {
		m := rentModel()
		stump := m.Trees[1]
		m.Trees, m.RoundEnds = nil, nil
		for i, step := range append(append([]float32{-5}, slices.Repeat([]float32{-0.01}, 10)...), lastStep) {
			stump.Nodes = slices.Clone(stump.Nodes)
			stump.Nodes[0].Threshold, stump.Nodes[1].Value, stump.Nodes[2].Value = float32(i), 0, step
			m.Trees, m.RoundEnds = append(m.Trees, stump), append(m.RoundEnds, i+1)
		}
		visit(t, m, wasm.Options{}, "").sees("#trends li", "floor", want)
	}
}
