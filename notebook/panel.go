package notebook

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/internal/text/bytesize"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/search"
	"github.com/coppice-ml/coppice/notebook/internal/store"
	"github.com/coppice-ml/coppice/notebook/internal/view"
	"github.com/coppice-ml/coppice/viz"
)

// The sizes of charts in a card, in CSS pixels.
const (
	fullWidth   = 940
	halfWidth   = 470
	chartHeight = 350
)

// runCard is the panel of a run, during training and after it.
func runCard(header view.Header, record *store.Record, stats []view.Stat) view.View {
	history := record.History
	header.Aside = history.Device
	stats = append(stats, view.Stat{Label: "peak host memory", Value: bytesize.Format(history.Memory.Peak)})
	if history.Memory.OnDevice {
		stats[len(stats)-1].Label = "peak GPU memory"
	}
	memory := view.Chart(viz.Memory(history).WithSize(halfWidth, chartHeight))
	return card(header, record, stats, withCurves(viz.Curves(history), history, memory))
}

// withCurves puts learning curves and a chart of half the width together.
func withCurves(curves *viz.Chart, history *booster.History, other view.View) view.View {
	switch {
	case len(history.Curves) == 0:
		return other
	case slices.ContainsFunc(history.Curves, func(c booster.Curve) bool { return c.Metric != history.Curves[0].Metric }):
		return view.Stack(view.Chart(curves.WithSize(fullWidth, 0)), other)
	}
	return view.Beside(view.Chart(curves.WithSize(halfWidth, chartHeight)), other)
}

// card frames the body of any kind of record with its progress and its notices.
func card(header view.Header, record *store.Record, stats []view.Stat, body view.View) view.View {
	share := float64(record.Done) / float64(max(record.Total, 1))
	if record.Complete() {
		share = 1
	}
	return view.Card(header, view.Bar(share, header.Tone), view.Stats(stats...), partialNotice(record), body,
		view.Warnings(record.Warnings), view.Footnote(smallPrint(record)))
}

func partialNotice(record *store.Record) view.View {
	switch {
	case record.Ending == "" || record.Complete():
		return view.Stack()
	case record.Ending == booster.Failed:
		return view.Notice(view.Bad, fmt.Sprintf("Failed after %s: %s", progressText(record), record.Error))
	case record.Settled():
		next := "Raise Rounds to go on, or Delete the run to start over."
		if record.Steered() {
			next = "Delete the run, or change Rounds, to start over."
		}
		return view.Notice(view.Warn, fmt.Sprintf("Stopped after %s, and it stays so. %s", progressText(record), next))
	case record.Kind == store.Blend:
		return view.Notice(view.Warn, fmt.Sprintf("Partial: this is the best model after %s. Run the cell again to start over.", progressText(record)))
	case record.Kind == store.Folds && record.Folds == nil, startsOver(record):
		return view.Notice(view.Warn, fmt.Sprintf("Partial: these are %s. Run the cell again to start over.", progressText(record)))
	}
	return view.Notice(view.Warn, fmt.Sprintf("Partial: %s are done and kept. Run the cell again to continue.", progressText(record)))
}

func smallPrint(record *store.Record) string {
	settings := chosenParams(record)
	if record.CustomObjective != "" {
		settings["custom objective"] = record.CustomObjective
	} else if objective := paramTexts(record.Used)["objective"]; objective != "" && settings["objective"] == "" {
		settings["objective"] = objective + " (chosen from the label)"
	}
	spelled := search.Setting(settings).String()
	if len(record.Trials) > 0 && record.Trials[0].Setting != nil {
		spelled = "the best trial: " + spelled
	}
	parts := slices.Concat([]string{spelled}, record.Steering, []string{gist(record.DeviceNote), savedText(record)})
	if settings["log_label"] == "true" {
		parts = append(parts, "the scores compare logarithms")
	}
	if record.Waited > 0 && record.Ending != "" {
		parts = append(parts, "the time leaves out "+spell.Duration(record.Waited)+" of pauses and slow motion")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// gist keeps the choice and the reason of a note such as "using the CPU: no driver: details".
func gist(note string) string {
	parts := strings.SplitN(note, ": ", 3)
	return strings.Join(parts[:min(len(parts), 2)], ": ")
}

// chosenParams spells the parameters that were given. From a long list, such as Run.Params returns,
// it leaves out the defaults.
func chosenParams(record *store.Record) map[string]string {
	const few = 8
	settings := paramTexts(record.Given)
	if len(settings) > few {
		for field := range reflect.TypeFor[booster.Params]().Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); settings[name] == field.Tag.Get("default") {
				delete(settings, name)
			}
		}
	}
	return settings
}

// paramTexts spells each parameter that is set, from JSON that this package made.
func paramTexts(params []byte) map[string]string {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(params, &values)
	texts := map[string]string{}
	for name, value := range values {
		texts[name] = strings.ReplaceAll(string(value), `"`, "")
	}
	return texts
}

// watched returns the curve that early stopping would watch, which has no values if nothing was scored.
func watched(history *booster.History) booster.Curve {
	if history == nil || len(history.Curves) == 0 {
		return booster.Curve{}
	}
	return history.Curves[len(history.Curves)-1]
}

func scoreStats(record *store.Record, history *booster.History) []view.Stat {
	stats := []view.Stat{{Label: "round", Value: spell.Whole(record.Done) + " of " + spell.Whole(record.Total)}}
	curve := watched(history)
	if value, round := search.Best(curve); round > 0 {
		stats = append(stats, view.Stat{Label: "best " + curve.Dataset + " " + curve.Metric, Value: view.Number(value)},
			view.Stat{Label: "best round", Value: spell.Whole(history.FirstRound + round)})
	}
	return stats
}

// modelScore returns the score of the rounds that a run's model predicts with: those that early stopping
// chose, or else all. The curve must have values.
func modelScore(history *booster.History) float64 {
	values := watched(history).Values
	if at := history.BestRounds - history.FirstRound - 1; at >= 0 && at < len(values) {
		return values[at]
	}
	return values[len(values)-1]
}

// finalStats gives the model's own score, if the best round's is better.
func finalStats(history *booster.History) []view.Stat {
	curve := watched(history)
	if value, round := search.Best(curve); round == 0 || value == modelScore(history) {
		return nil
	}
	return []view.Stat{{Label: "the model's " + curve.Dataset + " " + curve.Metric, Value: view.Number(modelScore(history))}}
}

func timeStats(record *store.Record) []view.Stat {
	return []view.Stat{speedStat(float64(record.Done) / record.Elapsed.Seconds()), {Label: "took", Value: spell.Duration(record.Elapsed)}}
}
