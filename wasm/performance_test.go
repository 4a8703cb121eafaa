package wasm_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
)

// flightFiles writes train.csv and test.csv, with the label as it is or as whether the flight was late.
func flightFiles(t *testing.T, asClass bool) (dir string) {
	lines := strings.Split(strings.TrimSpace(string(tutorialTable(t, "flights_sample.csv"))), "\n")
	if asClass {
		lines[0] = strings.Replace(lines[0], "arr_delay", "late", 1)
		for i, line := range lines[1:] {
			delay, rest, _ := strings.Cut(line, ",")
			lines[i+1] = map[bool]string{true: "yes,", false: "no,"}[must(strconv.Atoi(delay)) > 15] + rest
		}
	}
	texts := map[bool]string{true: lines[0], false: lines[0]}
	for i, line := range lines[1:] {
		texts[i%4 == 0] += "\n" + line
	}
	dir = t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "train.csv"), []byte(texts[false]), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "test.csv"), []byte(texts[true]), 0o600))
	return dir
}

func records(text string) [][]string { return must(csv.NewReader(strings.NewReader(text)).ReadAll()) }

func (u *user) near(what string, got float64, want string) {
	u.Helper()
	if exact := must(strconv.ParseFloat(want, 64)); !(math.Abs(got-exact) <= 1e-5*math.Abs(exact)+1e-9) {
		u.Errorf("%s is %v in the page, and %v by the command", what, got, exact)
	}
}

// scoresAsTheCommand compares the table of scores with eval --all.
func (u *user) scoresAsTheCommand(dir, file string) {
	u.Helper()
	want := records(shell(u.T, dir, "coppice eval m.json "+file+" --all"))[1:]
	u.counts("#scores tbody tr", len(want))
	for _, record := range want {
		row := fmt.Sprintf("#scores tr:has([data-score=%q])", record[0])
		got := u.numbers(row)
		u.near(record[0], float64(got[0]), record[1])
		u.near("a constant's "+record[0], float64(got[1]), record[2])
	}
}

func TestThePageScoresAClassifierAsTheCommandDoes(t *testing.T) {
	u, dir := newUser(t), flightFiles(t, true)
	shell(t, dir, `coppice train train.csv --label late --rounds 20 -o plain.json &&
		coppice threshold plain.json test.csv --false-alarm-cost 1 --miss-cost 4 -o m.json &&
		coppice view m.json --data test.csv --label late --max-rows 30 -o page.html`)
	u.open(filepath.Join(dir, "page.html"), "")
	u.sees("#purpose", "predicts the probability that late is yes, from 10 features, above all dep_delay,", "1,250 rows", "cannot tell")
	u.sees("#trends li", "dep_delay", "a higher value raises it")

	m := must(model.Load(filepath.Join(dir, "m.json")))
	rows := must(data.ReadCSV(filepath.Join(dir, "test.csv"), data.TableOptions{Features: m.Features}))
	var embedded []int
	for i := range 30 {
		embedded = append(embedded, i*rows.Rows()/30)
	}
	u.check(u.tab.Wait(`document.querySelector("#swarm .aside").innerText === "30 rows" || document.querySelector("#swarm .link:not([hidden])")?.click()`))
	const depDelay = 5
	size := must(m.MeanAbsSHAP(must(rows.Subset(embedded)), model.PredictOptions{}))[depDelay]
	u.near("the mean SHAP value", float64(u.numbers(fmt.Sprintf("#swarm [data-feature='%d']", depDelay))[0]), fmt.Sprint(size))

	u.click("#tab-performance")
	u.scoresAsTheCommand(dir, "test.csv")
	u.counts("#roc svg, #lift svg, #calibration svg", 3)
	byClass, matrix := records(shell(t, dir, "coppice eval m.json test.csv --by-class")), u.numbers(".matrix")
	for i, got := range matrix {
		record := byClass[1+i/2]
		u.near("a cell of the confusion matrix", float64(got), record[len(record)-2+i%2])
	}
	u.choose("#threshold", "0")
	if all := u.numbers(".matrix"); all[0] != 0 || all[2] != 0 || all[1] != matrix[0]+matrix[1] {
		t.Errorf("the lowest threshold gives the matrix %v", all)
	}
	u.choose("#segments select", "carrier")
	segments := records(shell(t, dir, "coppice eval m.json test.csv --by carrier"))
	largest := segments[slices.IndexFunc(segments, func(record []string) bool { return record[0] == "UA" })]
	u.sees("#segments tbody tr", largest[0]+" "+largest[1])
	for column, name := range segments[0] {
		if name == "auc" {
			u.near("the AUC of a segment", float64(u.numbers("#segments tbody tr")[0]), largest[column])
		}
	}

	u.drop(filepath.Join(dir, "train.csv"), toOpen)
	u.sees("#scores", "3,750 rows of train.csv", "look like rows that the model was trained on")
	u.scoresAsTheCommand(dir, "train.csv")
}

func TestThePageScoresQuantilesOnADroppedFile(t *testing.T) {
	u, dir := newUser(t), flightFiles(t, false)
	shell(t, dir, `coppice train train.csv --label arr_delay --rounds 10 -p objective=reg:quantileerror -p quantile_alpha=0.1,0.5,0.9 -o m.json &&
		coppice view m.json -o page.html && sed 1s/arr_delay/truth/ test.csv > renamed.csv`)
	u.open(filepath.Join(dir, "page.html"), "#view=performance")
	u.sees("#scores", "drop a CSV file")
	u.drop(filepath.Join(dir, "renamed.csv"), toOpen)
	u.sees("#scores", "choose the column")
	u.choose("#scores select", "truth")
	u.scoresAsTheCommand(dir, "test.csv")
	u.counts("#residuals svg, #spread svg, #coverage svg", 3)
	u.click("#tab-overview")
	u.sees("#purpose", "arr_delay", "Coverage (80% promised)", "renamed.csv")
}

func TestThePageScoresRankingsSurvivalAndSeveralLabels(t *testing.T) {
	u, dir := newUser(t), t.TempDir()
	table := "grade,time,upper,query,x,z"
	for i := range 300 {
		upper := map[bool]string{true: strconv.Itoa(1 + i%7)}[i%3 > 0]
		table += fmt.Sprintf("\n%d,%d,%s,%d,%d,%d", i%4, 1+i%7, upper, i/10, i%4+i%3, i%7+i%5)
	}
	must(0, os.WriteFile(filepath.Join(dir, "rows.csv"), []byte(table), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, "other.csv"), []byte("x,z\n1,2\n"), 0o600))
	for _, c := range []struct{ columns, settings, meaning string }{
		{"-l grade -l time", "--ignore upper,query", "large ones"},
		{"-l time --label-upper upper", "--ignore grade,query -p objective=survival:aft", "survival times"},
		{"-l grade --group query", "--ignore time,upper -p objective=rank:ndcg", "best order"},
	} {
		shell(t, dir, fmt.Sprintf("coppice train rows.csv -n 3 -o m.json %s %s && coppice view m.json --data rows.csv -o page.html %[1]s", c.columns, c.settings))
		u.open(filepath.Join(dir, "page.html"), "")
		u.sees("#purpose", c.meaning, "300 rows.")
		u.drop(filepath.Join(dir, "other.csv"), toOpen)
		u.click("#tab-performance")
		u.sees("#scores", "300 rows of the page")
		u.scoresAsTheCommand(dir, "rows.csv "+c.columns)
	}
	shell(t, dir, "coppice view m.json --data rows.csv -l grade -o page.html")
	u.open(filepath.Join(dir, "page.html"), "")
	u.sees("#purpose", "without the queries")
}
