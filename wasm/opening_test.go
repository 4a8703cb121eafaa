package wasm_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/coppice-ml/coppice/wasm"
)

const noFirstScreen = `<template id="first-screen"></template>`

func TestTheOverviewIsDrawnWhileTheRestArrives(t *testing.T) {
	u, whole := newUser(t), write(rentModel(), wasm.Options{Data: rentRows()})
	const piece = `<template class="piece">`
	stops := []int{strings.Index(whole, `id="program"`) + 1000, strings.LastIndex(whole, piece) + len(piece) + 40, len(whole)}
	onward := make(chan bool, len(stops))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		sent := 0
		for _, stop := range stops {
			<-onward
			_, _ = io.WriteString(w, whole[sent:stop])
			_ = http.NewResponseController(w).Flush()
			sent = stop
		}
	}))
	defer server.Close()
	defer close(onward)

	onward <- true
	must(chromedp.Call(u.tab.Context(), page.Navigate, page.NavigateParams{URL: server.URL}))
	u.check(u.tab.Wait(`document.querySelector("#trends svg")`))
	u.sees("#trends li", "area", "a higher value raises it")
	eval[bool](u, `($("#tab-whatif").click(), true)`)

	// The first piece is taken, and the second is not, though the page has added elements after it by now.
	onward <- true
	u.check(u.tab.Wait(`document.querySelector("#progress")?.value !== 0`))
	u.holds(`$("#progress").value === 1 && $("#prediction").ariaBusy === "true"`)

	onward <- true
	u.settle()
	u.sees("#prediction", "8.75")
	if problems := u.tab.Problems(); len(problems) != 1 || !strings.Contains(problems[0], server.URL) {
		t.Errorf("the page should ask only for itself, but had the problems %q", problems)
	}
}

func TestTheExportedFirstScreenIsWhatTheProgramAnswers(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	table := "y,day,share,kind,unused"
	for i := range 200 {
		table += fmt.Sprintf("\n%d,2024-%02d-%02d,%d%%,k%d,1", i%12%5+i%3+i%40/20, 1+i%12, 1+i%28, i%40, i%3)
	}
	shell(t, dir, "coppice train "+writeFile(t, "rows.csv", table)+" -l y -n 5 -o m.json")
	whole := shell(t, dir, "coppice view m.json -o -")
	before, rest, _ := strings.Cut(whole, `<template id="first-screen">`)
	carried, after, _ := strings.Cut(rest, "</template>")
	if carried == "" {
		t.Fatal("the page has no first screen")
	}
	shown := func(path string) string {
		u.open(path, "")
		u.sees("#trends", "2024-")
		overview := eval[string](u, `$("#view").innerHTML`)
		u.click("#tab-whatif")
		return overview + eval[string](u, `$("#view").innerHTML + location.hash`)
	}
	if shown(writeFile(t, "with.html", whole)) != shown(writeFile(t, "without.html", before+noFirstScreen+after)) {
		t.Error("the views differ")
	}
}

func TestManyNamesAreNotCarriedTwice(t *testing.T) {
	m := rentModel()
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		m.Features[1].Categories = append(m.Features[1].Categories, fmt.Sprint("city ", random.Uint64()))
	}
	if !strings.Contains(write(m, wasm.Options{}), noFirstScreen) {
		t.Error("the page has a first screen")
	}
}
