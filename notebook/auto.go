package notebook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/booster/model"
	"github.com/coppice-ml/coppice/internal/fault"
	"github.com/coppice-ml/coppice/internal/text/bytesize"
	"github.com/coppice-ml/coppice/internal/text/spell"
	"github.com/coppice-ml/coppice/internal/train/blend"
	"github.com/coppice-ml/coppice/notebook/internal/store"
	"github.com/coppice-ml/coppice/notebook/internal/view"
	"github.com/coppice-ml/coppice/wasm"
)

// AutoOptions says how hard [Auto] tries, and where. The zero value suits most tables.
type AutoOptions struct {
	// Name, Device and Threads are as in [Options].
	Name    string
	Device  string
	Threads int
	// Params may give the objective with its settings, the metric, constraints and the seed.
	Params booster.Params
	// Valid, Effort, MaxModelBytes, KeepTogether and OrderBy are as in [booster.AutoOptions].
	Valid         *Data
	Effort        booster.Effort
	MaxModelBytes int64
	KeepTogether  []int64
	OrderBy       string
}

// AutoRun is a model that [booster.Auto] trains when a cell first needs it, and that is read from the
// store after that. An interrupt keeps the best model so far.
type AutoRun struct{ run Run }

// Auto describes a run of [booster.Auto]. Nothing happens until it is shown or used, so it can be a top-level variable.
func Auto(train *Data, opts AutoOptions) *AutoRun {
	plain := Train(train, opts.Params, Options{Name: opts.Name, Valid: opts.Valid, Device: opts.Device})
	opts.Valid = plain.recipe.opts.Valid
	return &AutoRun{Run{job: job{work: &blending{plain.recipe, opts}}, recipe: plain.recipe}}
}

// Err trains if need be, and returns the error with which any other use would end the cell.
func (a *AutoRun) Err() error { return a.run.Err() }

// Delete removes the run from the store.
func (a *AutoRun) Delete() { a.run.Delete() }

// Model returns the merged model. That of a partial run comes with a notice that says so.
func (a *AutoRun) Model() *model.Model { return a.run.Model() }

// Report returns the members, and the estimate of the model's score.
func (a *AutoRun) Report() booster.AutoReport {
	record := Must(a.run.job.result())
	report := *record.Auto
	report.Params, report.Members = Must(decodeParams(record.Used)), slices.Clone(report.Members)
	for i := range report.Members {
		report.Members[i].Params = Must(decodeParams(record.MemberParams[i]))
	}
	return report
}

// Viewer is the page of the model, with a sample of [AutoOptions.Valid] to try it on.
func (a *AutoRun) Viewer() Page {
	return Page{func() (*model.Model, wasm.Options) {
		m, opts := a.run.Viewer().get()
		opts.History = nil // a blend has no curves
		return m, opts
	}}
}

func (a *AutoRun) display() error { return a.run.display() }

// blending is the work of Auto.
type blending struct {
	recipe *recipe
	opts   AutoOptions
}

func (b *blending) identify() (*store.Record, error) {
	record, err := b.recipe.identify()
	if err != nil {
		return nil, err
	}
	record.Kind, record.Rounds, record.Total = store.Blend, 0, 0
	record.Family = store.Key(record.Family, cmp.Or(b.opts.Effort, booster.MediumEffort), b.opts.MaxModelBytes, b.opts.KeepTogether)
	record.Family, err = inOrder(record.Family, b.recipe.train, b.opts.OrderBy)
	return record, err
}

func (b *blending) do(ctx context.Context, record, _ *store.Record, panel *livePanel) error {
	params, err := decodeParams(b.recipe.params)
	if err != nil {
		return err
	}
	opts := booster.AutoOptions{Effort: b.opts.Effort, MaxModelBytes: b.opts.MaxModelBytes, KeepTogether: b.opts.KeepTogether, OrderBy: b.opts.OrderBy, Threads: b.opts.Threads}
	if b.opts.Valid != nil {
		opts.Valid = b.opts.Valid.Dataset()
	}
	device, note, err := b.recipe.openDevice(b.opts.Params, blend.UsualRounds)
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }()
	if device != nil {
		opts.Device = device
	}
	record.DeviceNote = note
	started := time.Now()
	opts.OnProgress = func(report *booster.AutoReport) error {
		panel.offer(func() (view.View, string) {
			fillBlend(record, report, time.Since(started))
			return b.card(record), view.Stats(blendStats(record)...).Text()
		})
		return nil
	}
	result, err := booster.Auto(ctx, b.recipe.train.Dataset(), params, opts)
	if result == nil {
		return err
	}
	encoded, encodeErr := encodeModel(result.Model)
	if encodeErr != nil {
		return errors.Join(err, encodeErr)
	}
	fillBlend(record, &result.AutoReport, time.Since(started))
	record.Model, record.Ending = encoded, result.Ending
	record.Warnings = append(warningsForAuto(b.recipe.train.Dataset()), result.Warnings...)
	return err
}

// warningsForAuto is the reader's warnings but those of ids, which Auto leaves out by itself.
func warningsForAuto(d *data.Dataset) (warnings []string) {
	for i, text := range d.Warnings {
		if i >= len(d.WarningErrors) || !errors.Is(d.WarningErrors[i], fault.ErrID) {
			warnings = append(warnings, text)
		}
	}
	return warnings
}

func fillBlend(record *store.Record, report *booster.AutoReport, took time.Duration) {
	record.Done, record.Total, record.Elapsed = report.Fits, report.PlannedFits, took
	// The store's encoding cannot tell an explicit zero from none, so parameters go as JSON. They passed
	// validation, so they are finite.
	bare := *report
	record.Used, _ = json.Marshal(report.Params)
	bare.Params, bare.Members, record.MemberParams = booster.Params{}, slices.Clone(report.Members), nil
	for i := range bare.Members {
		encoded, _ := json.Marshal(bare.Members[i].Params)
		bare.Members[i].Params, record.MemberParams = booster.Params{}, append(record.MemberParams, encoded)
	}
	record.Auto = &bare
	// Lists of stored work take a record's score from its history.
	estimate := booster.Curve{Dataset: "held-out", Metric: report.Metric, HigherIsBetter: report.HigherIsBetter, Values: []float64{report.Score}}
	record.History = &booster.History{Device: report.Device, Curves: []booster.Curve{estimate}}
}

func (*blending) card(record *store.Record) view.View {
	header := state(record)
	header.Aside = record.Auto.Device
	return card(header, record, blendStats(record), membersView(record.Auto))
}

// viewOfAuto shows a report that is not stored.
func viewOfAuto(report *booster.AutoReport, warnings []string) view.View {
	return view.Card(view.Header{Title: "Auto", Aside: report.Device}, view.Stats(reportStats(report)...), membersView(report), view.Warnings(warnings))
}

func reportStats(report *booster.AutoReport) []view.Stat {
	stats := []view.Stat{{Label: "fit", Value: spell.Whole(report.Fits) + " of " + spell.Whole(report.PlannedFits)}}
	if !math.IsNaN(report.Score) {
		stats = append(stats, view.Stat{Label: "expected " + report.Metric, Value: view.Number(report.Score)})
	}
	return append(stats, view.Stat{Label: "a constant's " + report.Metric, Value: view.Number(report.ConstantScore)})
}

func blendStats(record *store.Record) []view.Stat {
	stats := reportStats(record.Auto)
	if len(record.Model) > 0 {
		stats = append(stats, view.Stat{Label: "model", Value: bytesize.Format(int64(len(record.Model)))})
	}
	return append(stats, view.Stat{Label: "took", Value: spell.Duration(record.Elapsed)})
}

func membersView(report *booster.AutoReport) view.View {
	note := "Scored on " + report.ScoredOn + "."
	if len(report.LeftOut) > 0 {
		quoted := make([]string, len(report.LeftOut))
		for i, name := range report.LeftOut {
			quoted[i] = fault.Quote(name)
		}
		note += " Left out as ids: " + strings.Join(quoted, ", ") + "."
	}
	return view.Stack(membersTable(report), view.Footnote(note))
}

func membersTable(report *booster.AutoReport) view.View {
	weighed := slices.ContainsFunc(report.Members, func(m booster.AutoMember) bool { return m.Weight > 0 })
	var rows [][]view.Cell
	for _, member := range report.Members {
		row := []view.Cell{{Text: member.Name}, {Number: true}, {Number: true}, {Number: true}, {Number: true}}
		if member.Rounds > 0 {
			row[1].Text = spell.Whole(member.Rounds)
		}
		if !math.IsNaN(member.Score) {
			row[2].Text, row[4].Text = view.Number(member.Score), spell.Duration(member.Time)
		}
		if weighed {
			row[3].Text = spell.Percent(member.Weight)
		}
		rows = append(rows, row)
	}
	return view.Table([]string{"recipe", "rounds", report.Metric, "weight", "time"}, rows)
}
