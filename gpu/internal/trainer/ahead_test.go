package trainer

import (
	"testing"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/booster/data"
	"github.com/coppice-ml/coppice/gpu/internal/gputest"
	"github.com/coppice-ml/coppice/internal/testing/reference"
	"github.com/coppice-ml/coppice/internal/testing/scenario"
)

// alikeRounds samples rows, so that a round that ran under the wrong number would show.
func alikeRounds(rounds int) scenario.Scenario {
	s := scenario.Wide(300, 3, nil, booster.Params{Subsample: new(0.7)})
	s.Options.Rounds = rounds
	return s
}

func TestWrongGuessesKeepTheModel(t *testing.T) {
	d := gputest.Device(t)
	after := func(done int, change func(*booster.Round)) func(*scenario.Scenario) {
		return func(s *scenario.Scenario) {
			s.Options.OnRound = func(r *booster.Round) error {
				if r.Done == done {
					change(r)
				}
				return nil
			}
		}
	}
	for name, change := range map[string]func(*scenario.Scenario){
		"another eta":  after(4, func(r *booster.Round) { r.Eta /= 2 }),
		"an early end": after(4, func(r *booster.Round) { r.Total = 4 }),
		"a late end":   after(7, func(r *booster.Round) { r.Total = 9 }),
		"rare dropout": func(s *scenario.Scenario) {
			s.Params.Booster, s.Params.RateDrop, s.Params.SkipDrop, s.Options.Rounds = "dart", new(0.5), new(0.8), 14
		},
		"early stopping": func(s *scenario.Scenario) {
			s.Options.Evals = []*data.Dataset{{X: s.Train.X, Label: make([]float32, s.Train.Rows())}}
			s.Options.EarlyStopping, s.Options.Rounds = 3, 20
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := alikeRounds(7)
			change(&s)
			want := s.Run(t, reference.Device{}, 1)
			if difference := want.Difference(s.Run(t, tuned{Device: d}, 1)); difference != "" || want.Splits == 0 {
				t.Errorf("%d splits; %s", want.Splits, difference)
			}
		})
	}
}

// A round that was started ahead finds its tasks on the device.
func TestAlikeRoundsStartAhead(t *testing.T) {
	uploaded := func(rounds int) int64 {
		d := gputest.Emulated(t, 1<<30)
		alikeRounds(rounds).Run(t, tuned{Device: d}, 1)
		return gputest.Count(t, d).UploadedBytes
	}
	if one, two, six := uploaded(1), uploaded(2), uploaded(6); two <= one || six != two {
		t.Errorf("1, 2 and 6 rounds upload %d, %d and %d bytes, want no more after the second", one, two, six)
	}
}
