package wasm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/wasm"
)

func TestThePageShowsAndReadsKindsAsTheModelDid(t *testing.T) {
	text := "day;rate;paid;wait;age;offset;y\n"
	for i := range 48 {
		day, rate, paid, wait := i%12, i%4, i%2 == 0, i/24
		y := 100*(day/6) + 20*rate + 5*wait
		text += fmt.Sprintf("15/%02d/2023;1%d,5%%;%t;%dh30m;%d;1000;%d\n", day+1, rate, paid, wait+1, []int{-999, 30, 40}[i%3], 1000+y)
	}
	rows := must(data.ReadCSVFrom(strings.NewReader(text), "rows", data.TableOptions{Label: "y", Missing: []string{"-999"}, BaseMargin: []string{"offset"}}))
	m := must(booster.Train(t.Context(), rows, booster.Params{Objective: "reg:squarederror"}, booster.Options{Rounds: 20})).Model

	u := visit(t, m, wasm.Options{Data: rows}, "#view=tree&tree=0&node=1")
	u.sees("#rule", "day is before 2023-07-15")
	u.click("#tab-whatif")
	for feature, want := range []string{"2023-01-15", "10,5%", "1", "1h30m"} {
		u.holds(fmt.Sprintf(`document.querySelector("#field-%d").value === %q`, feature, want))
	}
	u.sees("#view", "2023-01-15", "10.5%", "1h30m")
	u.click("#tab-splits")
	u.sees("#effect", "this row: 2023-01-15", "2023-07")

	const scored = "day;rate;paid;wait;age;offset\n05/09/2023;12,5%;no;02:30:00;-999;2000\n"
	want := must(m.Predict(must(data.ReadCSVFrom(strings.NewReader(scored), "new", data.TableOptions{Features: m.Features})), model.PredictOptions{})).Values[0]
	u.drop(writeFile(t, "new.csv", scored), toOpen)
	u.holds(`document.querySelector("#field-0").value === "2023-09-05"`)
	if got := string(u.download("#score-download", "new-scored.csv")); want < 2100 || !strings.HasSuffix(got, strings.Replace(fmt.Sprintln(";"+fmt.Sprint(want)), ".", ",", 1)) {
		t.Errorf("the download is %q, and the library predicts %v", got, want)
	}
	u.holds(`(field => (field.value = "1 Feb 2023", field.dispatchEvent(new Event("input"))))(document.querySelector("#field-0"))`)
	u.settle()
	u.sees("#view", "2023-02-01")
	u.press("#field-0", "2023-08-28 20:48")
	u.press("#field-0", kb.Escape)
	u.holds(`$("#field-0").value.includes(" 20:") && $("#field-0").scrollWidth <= $("#field-0").clientWidth`)
	u.click("#tab-overview")
	u.sees("#features", "day date", "rate percentage", "age number")
}
