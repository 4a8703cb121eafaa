package main

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/coppice-ml/coppice/booster"
	"github.com/coppice-ml/coppice/cmd/coppice/internal/paramfile"
)

// settings are the flags that train, cv and tune share.
type settings struct {
	reader
	hardware
	assignments                     []string
	paramsFile                      string
	rounds, earlyStopping, logEvery int
	evalTrain                       bool
	// fileParams keeps what paramsFile held, since a pipe can be read only once.
	fileParams paramfile.File
}

func (s *settings) addFlags(cmd *cobra.Command) {
	s.addLabelFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVarP(&s.assignments, "param", "p", nil, "a parameter under XGBoost's name, as `NAME=VALUE`; may be repeated")
	flags.StringVar(&s.paramsFile, "params", "", "a JSON `FILE` of XGBoost's or LightGBM's parameters, which -p and flags override")
	flags.IntVarP(&s.rounds, "rounds", "n", 100, "train for `N` rounds")
	flags.IntVar(&s.earlyStopping, "early-stopping", 0, "stop after `N` rounds in which the last score did not improve")
	flags.StringSliceVar(&s.table.DateParts, "date-parts", nil, "`PARTS` of each column of dates to add as features, such as month,weekday,hour; the model repeats that")
	s.hardware.addFlags(cmd)
	s.reader.addFlags(cmd)
	_ = cmd.RegisterFlagCompletionFunc("param", completeParam)
}

// addScoreFlags is for the commands that print scores round by round.
func (s *settings) addScoreFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&s.evalTrain, "eval-train", false, "score the training rows too")
	flags.IntVar(&s.logEvery, "log-every", 0, "print the scores every `N` rounds")
}

// check validates the flags, and returns the parameters that they give.
func (s *settings) check() (params booster.Params, err error) {
	if s.paramsFile != "" && s.fileParams.Flags == nil {
		if err := s.readParams(); err != nil {
			return params, err
		}
	}
	switch {
	case s.rounds < 1 || s.rounds > math.MaxInt32:
		return params, usagef("--rounds must be from 1 to %d, not %d", math.MaxInt32, s.rounds)
	case s.earlyStopping < 0:
		return params, usagef("--early-stopping must be 0 or more, not %d", s.earlyStopping)
	case s.logEvery < 0:
		return params, usagef("--log-every must be 1 or more, not %d", s.logEvery)
	}
	s.table.Threads = s.threads
	params = s.fileParams.Params
	fileMetrics := params.EvalMetric
	params.EvalMetric = nil
	for _, assignment := range s.assignments {
		name, value, found := strings.Cut(assignment, "=")
		if !found {
			return params, usagef("-p takes NAME=VALUE, such as eta=0.1, not %q", assignment)
		}
		if err := params.Set(name, value); err != nil {
			if strings.Contains(value, "=") {
				return params, usagef("%w; each parameter needs a -p of its own", err)
			}
			return params, usageError{err}
		}
	}
	if params.EvalMetric == nil {
		params.EvalMetric = fileMetrics
	}
	return params, nil
}

// readParams reads --params, and sets the flags that the file asks for and the command line does not.
func (s *settings) readParams() error {
	text, err := readFile(s.paramsFile)
	if err != nil {
		return err
	}
	// The output of save_config starts as XGBoost's models do.
	if isModel(text) && !bytes.Contains(text, []byte("learner_train_param")) {
		return fmt.Errorf(`%s is a model, and not a JSON object of parameters, such as {"eta": 0.1}`, s.paramsFile)
	}
	s.fileParams, err = paramfile.Read(text)
	if err != nil {
		return fmt.Errorf("%s: %w", s.paramsFile, err)
	}
	var taken []string
	for _, name := range slices.Sorted(maps.Keys(s.fileParams.Flags)) {
		if s.flags.Changed(name) {
			continue
		}
		if err := s.flags.Set(name, s.fileParams.Flags[name]); err != nil {
			return fmt.Errorf("%s: %w", s.paramsFile, err)
		}
		taken = append(taken, "--"+name+" "+s.fileParams.Flags[name])
	}
	if len(taken) > 0 {
		s.con.note("From %s: %s", s.paramsFile, strings.Join(taken, " "))
	}
	for _, note := range s.fileParams.Notes {
		s.con.note("%s: %s", s.paramsFile, note)
	}
	return nil
}

func seedOf(params booster.Params) int {
	if params.Seed == nil {
		return 0
	}
	return *params.Seed
}

// announceObjective speaks up, even with --quiet, when nobody asked for the objective.
func (s *settings) announceObjective(params *booster.Params, chosen bool) {
	if chosen {
		s.con.say("Objective: %s, chosen from the label (-p objective=NAME sets another)", params.Objective)
	} else {
		s.con.note("Objective: %s", params.Objective)
	}
	if params.LogLabel != nil && *params.LogLabel {
		s.con.say("With log_label these scores compare logarithms; eval --all scores in the label's own units")
	}
}
