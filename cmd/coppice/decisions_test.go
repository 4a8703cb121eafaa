package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/table"
)

func cellNumber(t *testing.T, text string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestThresholdDecidesTheClassEverywhere(t *testing.T) {
	inLoanFolder(t)
	coppice(t, "train train.csv -l outcome -n 20 --ignore home -o m.json")
	coppice(t, "calibrate m.json test.csv -o m.json --plot calibration.svg")
	coppice(t, "threshold m.json test.csv -o m.json --false-alarm-cost 9 --miss-cost 1 --plot cost.svg")
	wantAll(t, read(t, "cost.svg"), "the least cost")
	m, err := model.Load("m.json")
	if err != nil || m.Threshold <= 0.6 {
		t.Fatalf("a dear false alarm gave the threshold %v: %v", m.Threshold, err)
	}
	values, flagged := parseCSV(t, coppice(t, "predict m.json test.csv").stdout), 0.0
	for row, class := range parseCSV(t, coppice(t, "predict m.json test.csv --output class").stdout)[1:] {
		above := float32(cellNumber(t, values[row+1][0])) > m.Threshold
		if above != (class[0] == "repaid") {
			t.Errorf("row %d has the probability %s and the class %s", row, values[row+1][0], class[0])
		}
		if above {
			flagged++
		}
	}
	matrix := parseCSV(t, coppice(t, "eval m.json test.csv --by-class").stdout)
	if got := cellNumber(t, matrix[1][6]) + cellNumber(t, matrix[2][6]); got != flagged {
		t.Errorf("the confusion matrix flags %v rows, and predict %v", got, flagged)
	}
	wantAll(t, coppice(t, "eval m.json test.csv --all").stdout, "\nrecall,"+matrix[2][3]+",1\n")
	segments, rows := parseCSV(t, coppice(t, "eval m.json test.csv --by home").stdout), 0.0
	for _, segment := range segments[3:] {
		rows += cellNumber(t, segment[1])
	}
	if len(segments) != 6 || rows != 100 {
		t.Errorf("the segments of a column that is no feature are %q", segments)
	}
	if first := parseCSV(t, coppice(t, "eval m.json test.csv --importance -m auc").stdout)[1]; first[0] != "income" {
		t.Errorf("the most important feature is %q", first)
	}
}

// inSalesFolder has sales.csv: 360 days in random order, whose sales rise by 1 a day and are 50 higher on Saturdays.
func inSalesFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	random, text := rand.New(rand.NewPCG(1, 1)), "day,price,sales\n"
	for _, number := range random.Perm(360) {
		day, sales := time.Date(2024, 1, 1+number, 0, 0, 0, 0, time.UTC), number
		if day.Weekday() == time.Saturday {
			sales += 50
		}
		text += fmt.Sprintf("%s,%d,%d\n", day.Format(time.DateOnly), random.IntN(9), sales)
	}
	write(t, "sales.csv", text)
}

func TestFoldsInTimeOrder(t *testing.T) {
	inSalesFolder(t)
	const hint = "--order-by"
	random, ordered := coppice(t, "cv sales.csv -l sales -n 20"), coppice(t, "cv sales.csv -l sales -n 20 --order-by day")
	if !strings.Contains(random.stderr, hint) || strings.Contains(ordered.stderr, hint) {
		t.Errorf("random folds said %q, and ordered ones %q", random.stderr, ordered.stderr)
	}
	// Trees cannot follow the rise, so they fall behind by 30 on average in a period of 60 days.
	if easy, hard := cellNumber(t, parseCSV(t, random.stdout)[1][3]), cellNumber(t, parseCSV(t, ordered.stdout)[1][3]); easy > 30 || hard < 33 {
		t.Errorf("the RMSE is %v on random folds and %v in order", easy, hard)
	}
	wantAll(t, coppice(t, "train sales.csv -l sales -o m.json --order-by day --split-at 2024-12-01").stderr, "Held out 25 rows")
	wantAll(t, coppice(t, "train sales.csv -l sales -o m.json --order-by day --holdout 0.25").stderr, "Held out 90 rows")
	wantAll(t, coppice(t, "train sales.csv -l sales -o m.json --order-by day --auto --effort low").stderr, "the latest 72 rows, from 2024-10-15")
	wantAll(t, attempt(t, "train sales.csv -l sales -o m.json --order-by day --split-at 2030-01-01").stderr, "runs from 2024-01-01 to 2024-12-25")
	wantAll(t, attempt(t, "cv sales.csv -l sales --order-by dya").stderr, `no column "dya"`)
}

func TestAnIgnoredColumnStillOrdersTheRows(t *testing.T) {
	inSalesFolder(t)
	const rows = " sales.csv -l sales --ignore day --order-by day"
	wantAll(t, coppice(t, "train"+rows+" -o m.json --split-at 2024-12-01").stderr, "1 feature", "Held out 25 rows")
	wantAll(t, coppice(t, "train"+rows+" -o m.json --auto --effort low").stderr, "the latest 72 rows, from 2024-10-15")
	// Without the date, the model of the earlier periods is 120 and then 180 too low for the next.
	if score := cellNumber(t, parseCSV(t, coppice(t, "cv"+rows+" -k 2 -n 5").stdout)[1][3]); score < 130 {
		t.Errorf("the RMSE is %v, which takes later rows to reach", score)
	}
	wantAll(t, coppice(t, "train sales.csv -l sales -o m.json --ignore price --order-by price --holdout 0.2").stderr, "1 feature", "Held out")

	write(t, "gap.csv", "day,price,sales\n2024-01-01,1,2\n,2,3\n2024-01-03,3,4\n")
	if got := attempt(t, "train gap.csv -l sales -o m.json --ignore day --order-by day --holdout 0.5").stderr; !strings.HasSuffix(got, "row 2, so that row has no place in time\n") {
		t.Errorf("a row without a date gave %q", got)
	}
}

func TestScoresInLogarithmsSaySo(t *testing.T) {
	inSalesFolder(t)
	for _, command := range []string{"cv -n 2", "tune -n 2 --trials 1", "train --auto --effort low -o m.json", "train -n 2 --date-parts month -o m.json"} {
		wantAll(t, coppice(t, command+" sales.csv -l sales -q -p log_label=true").stderr, "compare logarithms")
	}
	wantAll(t, coppice(t, "train sales.csv --from m.json -n 3 --date-parts month -o more.json").stderr, "compare logarithms")
	wantAll(t, attempt(t, "train sales.csv --from m.json --date-parts year -o more.json").stderr, "--date-parts has year, which m.json lacks")
}

func TestSegmentsByAFeatureInAnotherCase(t *testing.T) {
	inLoanFolder(t)
	coppice(t, "train train.csv -l outcome -n 2 -o m.json")
	if got, want := coppice(t, "eval m.json test.csv --by HOME").stdout, coppice(t, "eval m.json test.csv --by home").stdout; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantAll(t, attempt(t, "eval m.json test.csv --by outcome").stderr, "--by cannot be the label")
}

func TestABooleanClassIsWrittenAsTextOnRequest(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "t.csv", "x,paid\n"+strings.Repeat("1,True\n2,False\n", 20))
	coppice(t, "train t.csv -l paid -n 5 -o m.json")
	wantAll(t, coppice(t, "predict m.json t.csv --output class").stdout, "class\n1\n0\n")
	wantAll(t, coppice(t, "predict m.json t.csv --output text").stdout, "class\ntrue\nfalse\n")
}

func TestSkipUnlabelledGivesTheModelOfTheCleanFile(t *testing.T) {
	inLoanFolder(t)
	lines := slices.Collect(strings.Lines(read(t, "train.csv")))
	write(t, "gaps.csv", strings.Join(slices.Concat(lines[:3], []string{"1,own,2,\n"}, lines[3:], []string{"7,rent,,NA\n"}), ""))
	wantAll(t, attempt(t, "train gaps.csv -l outcome -o m.json").stderr, "line 4", "--skip-unlabelled")
	coppice(t, "train train.csv -l outcome -n 5 -o clean.json")
	for _, paging := range []string{"", "--memory-limit 256MiB --cache-dir pages"} {
		wantAll(t, coppice(t, "train gaps.csv -l outcome -n 5 -o m.json --skip-unlabelled "+paging).stderr, "skipped 2 rows without a label, first in line 4")
		if left, _ := os.ReadDir("pages"); read(t, "m.json") != read(t, "clean.json") || len(left) > 0 {
			t.Errorf("with %q, the model differs or %d files are left", paging, len(left))
		}
	}
}

func TestTuneAgreesWithCVAndTrain(t *testing.T) {
	inLoanFolder(t)
	trials := parseCSV(t, coppice(t, "tune train.csv -l outcome -k 3 --try max_depth=1,2,8 --try eta=0.1,0.5 -o tuned.json").stdout)
	if len(trials) != 7 || strings.Join(trials[0], ",") != "trial,logloss,rounds,eta,max_depth,dropped" || trials[1][1] >= trials[6][1] {
		t.Fatalf("the trials are %q", trials)
	}
	best := fmt.Sprintf(" train.csv -l outcome -n %s -p eta=%s -p max_depth=%s", trials[1][2], trials[1][3], trials[1][4])
	wantAll(t, coppice(t, "cv -k 3"+best).stdout, trials[1][1])
	coppice(t, "train -o m.json"+best)
	if read(t, "m.json") != read(t, "tuned.json") {
		t.Error("the refitted model is not the one that train gives")
	}
	if usual := parseCSV(t, coppice(t, "tune train.csv -l outcome -k 2 --trials 2 -p eta=0.5").stdout)[0]; slices.Contains(usual, "eta") || len(usual) != 9 {
		t.Errorf("with eta given, the columns are %q", usual)
	}
}

func TestModelRepeatsDatePartsAndUndoesTheLog(t *testing.T) {
	inSalesFolder(t)
	write(t, "new.csv", "price,day\n3,2024-06-07\n3,2024-06-08\n3,\n")
	for _, flags := range []string{"--auto --effort low", "-p objective=reg:quantileerror -p quantile_alpha=0.5", "-n 50"} {
		coppice(t, "train sales.csv -l sales -o m.json --date-parts weekday,month -p log_label=true "+flags)
		rows := parseCSV(t, coppice(t, "predict m.json new.csv").stdout)
		if friday, saturday := cellNumber(t, rows[1][0]), cellNumber(t, rows[2][0]); math.Abs(friday-158) > 15 || math.Abs(saturday-209) > 25 {
			t.Errorf("with %s, the sales are %v and %v, want about 158 and 209", flags, friday, saturday)
		}
	}
	trained := coppice(t, "train sales.csv -l sales -o more.json --from m.json -n 51").stderr
	wantAll(t, trained, "train rmse "+score(cellNumber(t, parseCSV(t, coppice(t, "eval more.json sales.csv").stdout)[1][1])))
	wantAll(t, attempt(t, "train sales.csv -l sales -o more.json --from m.json -p log_label=false").stderr, "cannot change")
	wantAll(t, coppice(t, "convert m.json -o m.ubj").stderr, "expm1", "day_weekday")

	// A table that was read without the model, and a single request, get the parts too.
	m, err := model.Load("m.json")
	plain, readErr := data.ReadCSV("new.csv", data.TableOptions{})
	if err := cmp.Or(err, readErr); err != nil {
		t.Fatal(err)
	}
	predictions, err := m.Predict(plain, model.PredictOptions{})
	reader, readErr := table.NewRequestReader(m)
	if err := cmp.Or(err, readErr); err != nil {
		t.Fatal(err)
	}
	for row, line := range parseCSV(t, coppice(t, "predict m.json new.csv").stdout)[1:] {
		if want := float32(cellNumber(t, line[0])); predictions.Values[row] != want {
			t.Errorf("row %d: the library predicts %v, and the command %v", row, predictions.Values[row], want)
		}
	}
	row := make([]float32, len(m.Features))
	if _, err := reader.Read(row, 0, "2024-06-08", false); err != nil || len(reader.Fields) != 2 || !slices.Equal(row[2:], []float32{5, 6}) {
		t.Errorf("a request with the fields %q became %v: %v", reader.Fields, row, err)
	}
}
