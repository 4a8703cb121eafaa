package notebook

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/notebook/internal/store"
)

// find returns the stored result of the work that a blank record describes, or nil.
func find(blank *store.Record, warn func(string)) *store.Record {
	record, err := theStore().Load(blank.ID)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		warn(fmt.Sprintf("Training anew, because the stored result cannot be read: %v", err))
	}
	if err != nil && blank.Kind != store.Search {
		// A run that stopped early would have stopped at the same round under any higher limit.
		family, _ := theStore().List(blank.Kind, blank.Family)
		for _, other := range family {
			if other.Ending == booster.EarlyStopped && other.Done <= blank.Rounds && !other.Steered() {
				record = other
			}
		}
	}
	return record
}

// lookUp is find for work that will be used. It adds the blank record's name to those of the stored one.
func lookUp(blank *store.Record, warn func(string)) *store.Record {
	record := find(blank, warn)
	if record == nil {
		return nil
	}
	names := record.AllNames()
	isNew := !slices.Contains(names, blank.Name)
	if isNew {
		record.Names = append(names, blank.Name)
	}
	// The release that stored the record may not have noted the rest.
	record.Name, record.ScoredOn, record.ScoredName, record.Dealing = blank.Name, blank.ScoredOn, blank.ScoredName, blank.Dealing
	if isNew && record.Settled() {
		_ = theStore().Save(record) // only the list of runs depends on it
	}
	return record
}

// furthest returns the stored record that leaves the least to do, or nil.
func furthest(record, earlier *store.Record) *store.Record {
	if startsOver(record) {
		return nil
	}
	usable := func(r *store.Record) bool {
		return r != nil && r.Ending != booster.Failed && r.Done > 0 && (r.Kind != store.Folds || r.Folds != nil)
	}
	if usable(earlier) {
		return earlier
	}
	var best *store.Record
	family, _ := theStore().List(record.Kind, record.Family)
	for _, other := range family {
		if usable(other) && !other.Steered() && other.Done <= record.Rounds && (best == nil || other.Done > best.Done) {
			best = other
		}
	}
	return best
}

// startsOver reports whether stored rounds are of no use to more. A model does not hold the out-of-fold label
// statistics that its trees were grown on, so going on from it gives other trees than going straight through.
func startsOver(record *store.Record) bool {
	from := paramTexts(record.Given)["cat_stats_from"]
	return record.Kind != store.Search && from != "" && from != "0"
}

func keep(record *store.Record, failure error) {
	if record.Ending == booster.Failed && failure != nil {
		record.Error = failure.Error()
	}
	record.Saved = time.Now()
	if err := theStore().Save(record); err != nil {
		record.Warnings = append(record.Warnings, fmt.Sprintf("This could not be stored, so the next cell will train it again: %v", err))
	}
}

// autosaveInterval is the least time between two saves of work in progress.
var autosaveInterval = 5 * time.Second

// An autosaver stores work in progress, so that a process that is killed loses little.
type autosaver struct{ due time.Time }

func newAutosaver() *autosaver { return &autosaver{time.Now().Add(autosaveInterval)} }

// offer stores a copy of the record, which fill completes, if a save is due. It is cheap enough for every round.
func (a *autosaver) offer(record *store.Record, fill func(interim *store.Record) error) {
	const restPerSave = 50
	started := time.Now()
	if started.Before(a.due) {
		return
	}
	interim := *record
	if fill(&interim) == nil {
		interim.Ending, interim.Interim, interim.Saved = booster.Cancelled, true, started
		_ = theStore().Save(&interim) // the last save reports a store that cannot be written
	}
	a.due = time.Now().Add(max(autosaveInterval, restPerSave*time.Since(started)))
}
