package notebook

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/notebook/internal/view"
)

func TestAutoIsStoredWithItsReport(t *testing.T) {
	newFolder(t)
	auto := func() *AutoRun { return Auto(penguins(), AutoOptions{Name: "birds", Effort: booster.LowEffort}) }
	first := inCell(t, func() { Show(auto()) })
	inCell(t, func() {
		direct := Must(booster.Auto(t.Context(), penguins().Dataset(), booster.Params{}, booster.AutoOptions{Effort: booster.LowEffort}))
		first.mustShow(t, "expected mlogloss "+view.Number(direct.Score), "a constant's mlogloss", "symmetric, depth 6")
		stored := auto()
		if !bytes.Equal(Must(encodeModel(stored.Model())), Must(encodeModel(direct.Model))) || stored.run.job.worked {
			t.Error("the stored model is another one, or was trained again")
		}
		if got, want := stored.Report().Members[0].Params, direct.Members[0].Params; !reflect.DeepEqual(got, want) {
			t.Errorf("the first member has the parameters %+v, want %+v", got, want)
		}
	})
	inCell(t, func() { Show(auto().Model(), StoredResults()) }).mustShow(t, "held-out mlogloss", "birds")
}

func TestAutoShowsTheReadersWarningsButNotThoseOfIDs(t *testing.T) {
	newFolder(t)
	text := "customer,x,y\nnobody,1,\n"
	for row := range 200 {
		text += fmt.Sprintf("c%d,%d,%d\n", row, row%7, 100+row%7)
	}
	check(os.WriteFile("rows.csv", []byte(text), 0o666))
	rows := func() *Data { return CSV("rows.csv", data.TableOptions{Label: "y", SkipUnlabelled: true}) }
	var warnings []string
	inCell(t, func() { warnings = rows().Dataset().Warnings })
	if len(warnings) != 2 {
		t.Fatalf("the reader warns %q, want the row without a label and the ids", warnings)
	}
	// This cell has the rows from the store.
	auto := Auto(rows(), AutoOptions{Effort: booster.LowEffort})
	inCell(t, func() {
		if got := Must(auto.run.job.result()).Warnings; len(got) != 1 || !strings.Contains(got[0], "label") {
			t.Errorf("Auto warns %q", got)
		}
	})
	inCell(t, func() { Show(auto.Report()) }).mustShow(t, "expected rmse", "symmetric, depth 6", `Left out as ids: "customer"`)
	inCell(t, func() { Show(CrossValidate(rows(), booster.Params{}, booster.CVOptions{Rounds: 1})) }).mustShow(t, warnings...)
}
