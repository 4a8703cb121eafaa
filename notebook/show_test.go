package notebook

import (
	"encoding/base64"
	"image"
	"os"
	"regexp"
	"strings"
	"testing"

	"gonum.org/v1/plot"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/viz"
	"github.com/coppice-ml/coppice/viz/interactive"
)

func TestShow(t *testing.T) {
	newFolder(t)
	check(os.WriteFile("sparse.txt", []byte("1 qid:1 1:2.5 900:1\n0 qid:2 2:1\n"), 0o666))
	run := penguinRun(sampled, Options{Rounds: 5})
	tumours := Train(CSV("breast_cancer.csv", data.TableOptions{Label: "malignant"}), booster.Params{}, Options{Rounds: 2})
	inCell(t, func() { Show(run, tumours) })
	titled := plot.New()
	titled.Title.Text = "My own plot"
	for _, c := range []struct {
		value any
		want  []string
	}{
		{penguins(), []string{"344 rows, 7 features", "category, the label", "11 (3.2%)", "32.1 to 59.6, mean 43.92", "Biscoe, Dream, Torgersen"}},
		{LibSVM("sparse.txt", data.LibSVMOptions{Absent: data.AbsentIsMissing}), []string{"901 features, 2 query groups", "2.5", "first 40"}},
		{run.Model(), []string{"trees 15", "Learning curves", "importance", "Confusion", "Tree 0", "max_bin"}},
		{tumours.Model(), []string{"Confusion", "breast_cancer", "ROC"}},
		{Must(model.Load("penguins_xgboost.json")), []string{"reg:squarederror", "rounds 25", "importance"}},
		{run.History(), []string{"Learning curves", "ost memory"}},
		{&booster.Result{Model: run.Model(), History: run.History(), Ending: booster.Cancelled}, []string{"interrupted"}},
		{run.Params(), []string{"multi:softprob"}},
		{Predict(run.Model(), penguins()), []string{"Chinstrap", "Torgersen", "first 8 of 344 rows"}},
		{interactive.Curves(run.History()), []string{"Learning curves"}},
		{run.Viewer(), []string{"viewer"}},
		{titled, []string{"My own plot"}},
		{image.NewGray(image.Rect(0, 0, 2, 2)), []string{"An image"}},
		{map[int]float64{10: 0.5, 9: 1}, []string{"9    1\n10   0.5"}},
		{make([]struct{ A *int }, 70), []string{"missing", "first 50 of 70"}},
		{[]float32{1.5}, []string{"[1.5]"}},
	} {
		inCell(t, func() { Show(c.value, nil) }).mustShow(t, c.want...)
	}
	inCell(t, func() { run.Viewer().Save("a page.html") }).mustShow(t, "a page.html", "86 rows of data")
	if page := Must(os.ReadFile("a page.html")); len(page) < 100_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

func TestUsersTextStaysText(t *testing.T) {
	newFolder(t)
	const hostile = "</script><b onload=x>$a$"
	rows := hostile + ",y\n" + strings.Repeat(hostile+"1,1\n"+hostile+"2,5\n", 10)
	check(os.WriteFile("names.csv", []byte(rows), 0o666))
	d := CSV("names.csv", data.TableOptions{Label: "y"})
	run := Train(d, booster.Params{}, Options{Name: hostile, Rounds: 2})
	c := inCell(t, func() {
		Show(d, run, run.Model(), Runs{run, run}, Predict(run.Model(), d), hostile, Table{[]string{hostile}, [][]any{{hostile}}},
			interactive.Importance(run.Model(), viz.ImportanceOptions{}))
	})
	c.mustShow(t, hostile)
	if html := c.html.String(); strings.Contains(html, "<b onload") || strings.Contains(html, "</script") {
		t.Error("the name became markup")
	}
}

func TestChartsFollowTheTheme(t *testing.T) {
	newFolder(t)
	c := inCell(t, func() {
		run := penguinRun(sampled, Options{Rounds: 5})
		Show(run.Model(), flightRun(Options{Rounds: 5}).Model(), viz.Beeswarm(run.Model(), penguins().Dataset(), viz.ExplainOptions{}))
	})
	pictures := regexp.MustCompile(`base64,([^"]+)" alt="([^"]*)"`).FindAllStringSubmatch(c.html.String(), -1)
	if len(pictures) < 10 {
		t.Fatalf("there are %d pictures", len(pictures))
	}
	for _, picture := range pictures {
		if svg := string(Must(base64.StdEncoding.DecodeString(picture[1]))); !strings.Contains(svg, `dark){[fill="#ffffff"]{fill:#1`) {
			t.Errorf("no dark form of: %s", picture[2])
		}
	}
}

func TestPredictReadsAFileAsTheModelsTypes(t *testing.T) {
	newFolder(t)
	check(os.WriteFile("old.csv", []byte("zip,y\n"+strings.Repeat("007,1\nA1,5\n", 10)), 0o666))
	check(os.WriteFile("new.csv", []byte("zip\n007\n"), 0o666))
	inCell(t, func() {
		old := CSV("old.csv", data.TableOptions{Label: "y"})
		m := Train(old, booster.Params{}, Options{Rounds: 5}).Model()
		if got, want := Predict(m, CSV("new.csv", data.TableOptions{})), Predict(m, old); got.Values[0] != want.Values[0] || len(got.Unseen) > 0 {
			t.Errorf("got %v, want %v", got.Predictions, want.Values[0])
		}
	})
}

func TestMistakesInCellsNameTheirFix(t *testing.T) {
	newFolder(t)
	run := penguinRun(sampled, Options{Rounds: 1})
	for want, code := range map[string]func(){
		`did you mean "penguins.csv"`: func() { Show(CSV("pengiuns.csv", data.TableOptions{})) },
		"TableOptions{Label":          func() { Show(Train(CSV("penguins.csv", data.TableOptions{}), booster.Params{}, Options{})) },
		"must end in .html":           func() { run.Viewer().Save("penguins.csv") },
		"put () after":                func() { Show(run.Model) },
	} {
		if err := new(fakeCell).run(code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
